package ent

import (
	"fmt"
	"go/ast"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/skim"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// Catalog returns the tables that ent would migrate for the clients in some packages.
func (r *Reader) Catalog(clients []string) (*catalog.Catalog, error) {
	c := catalog.New(skim.Server())
	for _, client := range slices.Compact(slices.Sorted(slices.Values(clients))) {
		pkg := client + "/migrate"
		m := migration{r.source(pkg), map[ast.Expr]*catalog.Column{}, map[*catalog.Column]*catalog.Table{}}
		if err := m.fill(c); err != nil {
			return nil, fmt.Errorf("the tables in %s %w", pkg, err)
		}
	}
	return c, nil
}

// A migration reads the variables of migrate/schema.go.
type migration struct {
	*source
	columns map[ast.Expr]*catalog.Column // by their literals
	owners  map[*catalog.Column]*catalog.Table
}

func (m migration) fill(c *catalog.Catalog) error {
	tables := m.elements(m.values["Tables"])
	if tables == nil {
		return errShape
	}
	for _, literal := range tables {
		t := m.table(literal)
		if t == nil {
			return errShape
		} else if c.TablesByName[t.Name] != nil {
			return fmt.Errorf("include a second one named %s", t.Name)
		}
		c.Add(t)
	}
	for _, literal := range tables {
		for _, key := range m.elements(m.field(literal, "ForeignKeys")) {
			from, to := m.listed(key, "Columns"), m.listed(key, "RefColumns")
			if from == nil || to == nil {
				return errShape
			}
			(&catalog.ForeignKey{
				Where: m.where(key), Table: m.owners[from[0]], To: m.owners[to[0]], Columns: from, ToColumns: to,
				OnDelete: actions[m.word(key, "OnDelete")], OnUpdate: actions[m.word(key, "OnUpdate")], Cleared: from,
				Lax: true, // a migration can be told to leave them out
			}).Link()
		}
	}
	return nil
}

var actions = map[string]catalog.Action{
	"schema.Cascade": catalog.Cascade, "schema.SetNull": catalog.SetNull, "schema.SetDefault": catalog.SetDefault,
}

func (m migration) table(literal ast.Expr) *catalog.Table {
	t := &catalog.Table{Name: m.name(literal), Where: m.where(literal), IsBare: true}
	for _, element := range m.elements(m.field(literal, "Columns")) {
		column := m.column(element)
		m.columns[element], m.owners[column], t.Columns = column, t, append(t.Columns, column)
		if m.word(element, "Unique") == "true" {
			t.Keys = append(t.Keys, &catalog.Key{Columns: []*catalog.Column{column}})
		}
	}
	if t.Name == "" || t.Columns == nil || t.Column("") != nil {
		return nil
	}
	if primary := m.listed(literal, "PrimaryKey"); primary != nil {
		t.Keys = slices.Insert(t.Keys, 0, &catalog.Key{Columns: primary, Primary: true})
	}
	for _, index := range m.elements(m.field(literal, "Indexes")) {
		if columns := m.listed(index, "Columns"); m.word(index, "Unique") == "true" {
			// An annotation can make it partial, or of prefixes.
			isWeak := columns == nil || m.field(index, "Annotation") != nil
			t.Keys = append(t.Keys, &catalog.Key{Columns: columns, Weak: isWeak})
		}
	}
	return t
}

var (
	exactType = regexp.MustCompile(`(?i)^"((tiny|small|medium|big)?(int|integer|serial)\d?(\(\d+\))?( unsigned)?` +
		`|bool(ean)?|uuid)"$`)
	// computed matches what a type or a default may have the database do unasked.
	computed = regexp.MustCompile(`(?i)\bon\s+update\b|\bas\s*\(`)
)

func (m migration) column(literal ast.Expr) *catalog.Column {
	c := &catalog.Column{Name: m.name(literal), Type: &catalog.Type{}}
	switch name := strings.TrimPrefix(m.word(literal, "Type"), "field.Type"); {
	case strings.HasPrefix(name, "Int"), strings.HasPrefix(name, "Uint"):
		c.Type.Kind = summary.Integer
	case name == "Bool":
		c.Type.Kind = summary.Boolean
	case name == "UUID":
		c.Type.Kind = summary.UUID
	case name == "String", name == "Enum":
		c.Type.Kind, c.Caseless = summary.Text, true
	}
	ownTypes := m.elements(m.field(literal, "SchemaType"))
	for _, entry := range ownTypes {
		if pair, ok := entry.(*ast.KeyValueExpr); !ok || !exactType.MatchString(types.ExprString(pair.Value)) {
			c.Type.Kind = summary.Inexact
		}
	}
	ast.Inspect(literal, func(node ast.Node) bool {
		text, ok := node.(*ast.BasicLit)
		c.SetOnUpdate = c.SetOnUpdate || ok && computed.MatchString(text.Value)
		return true
	})
	c.AutoIncrement = m.word(literal, "Increment") == "true"
	c.StartsNull = m.word(literal, "Nullable") == "true" && m.field(literal, "Default") == nil &&
		ownTypes == nil && !c.AutoIncrement
	return c
}

// elements returns those of the literal that an expression is, names or points to.
func (m migration) elements(e ast.Expr) []ast.Expr {
	switch e := e.(type) {
	case *ast.CompositeLit:
		return e.Elts
	case *ast.UnaryExpr:
		return m.elements(e.X)
	case *ast.Ident:
		return m.elements(m.values[e.Name])
	}
	return nil
}

// field returns what a struct's literal gives a field, or nil.
func (m migration) field(literal ast.Expr, name string) ast.Expr {
	for _, element := range m.elements(literal) {
		if pair, ok := element.(*ast.KeyValueExpr); ok && types.ExprString(pair.Key) == name {
			return pair.Value
		}
	}
	return nil
}

func (m migration) word(literal ast.Expr, field string) string {
	if value := m.field(literal, field); value != nil {
		return types.ExprString(value)
	}
	return ""
}

func (m migration) name(literal ast.Expr) string {
	return strings.Join(m.texts(m.field(literal, "Name")), "")
}

// listed returns the columns in a field such as {UsersColumns[0]}, or nil unless each is known.
func (m migration) listed(literal ast.Expr, field string) (columns []*catalog.Column) {
	for _, element := range m.elements(m.field(literal, field)) {
		item, ok := element.(*ast.IndexExpr)
		if !ok {
			return nil
		}
		list := m.elements(item.X)
		i, err := strconv.Atoi(types.ExprString(item.Index))
		if err != nil || i >= len(list) || m.columns[list[i]] == nil {
			return nil
		}
		columns = append(columns, m.columns[list[i]])
	}
	return columns
}

func (m migration) where(e ast.Expr) string {
	at := m.fset.Position(e.Pos())
	return fmt.Sprintf("migrate/%s:%d", filepath.Base(at.Filename), at.Line)
}
