package gorm

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/summary"
	gotypes "github.com/cachewright/cachewright/generator/model"
)

// maxDepth bounds structs in structs.
const maxDepth = 8

// A model is a struct, as gorm sees it.
type model struct {
	typ    types.Type
	naming naming
	// table is "" if it is not known.
	name, table string
	// fields are all that have a column. Of several with the same one, columns has the nearest.
	fields, columns, primary []*field
	// associations are the fields that hold other structs.
	associations []*field
	// deletedAt is the column of a soft delete, or nil.
	deletedAt *field
	// problem says why its queries are not understood.
	problem error
}

// modelOf returns the model of a struct, or of a pointer to one or a list of them. It returns nil for any other type.
func (r *Reader) modelOf(t types.Type) *model {
	t = rowType(t)
	if !isRow(t) {
		return nil
	}
	key := types.TypeString(types.Unalias(t), nil)
	if declared := library.Declaration(t); declared != nil && declared.Parent() != declared.Pkg().Scope() {
		key += fmt.Sprint(declared.Pos()) // it is local to a function
	}
	if r.models[key] == nil {
		r.models[key] = r.newModel(t)
	}
	return r.models[key]
}

func (r *Reader) newModel(t types.Type) *model {
	m := &model{typ: t, naming: r.naming}
	_, m.name = declarationOf(t)
	switch method := library.Method(t, "TableName"); {
	case method != nil:
		if names := r.code.Returns(method); len(names) == 1 {
			m.table = names[0]
		}
	case m.name != "" && isASCII(m.name) && !r.namesUnknown && !strings.Contains(types.Unalias(t).String(), "["):
		m.table = r.table(m.name)
	}
	m.addFields(t, &field{})
	for _, f := range m.columns {
		if f.tags.isOn("PRIMARYKEY", "PRIMARY_KEY") {
			m.primary = append(m.primary, f)
		}
	}
	if id := cmp.Or(m.find("id"), m.find("ID")); m.primary == nil && id != nil {
		m.primary = []*field{id}
	}
	for _, f := range m.fields {
		m.noteClauses(f)
		if !isASCII(f.name) && !f.tags.has("COLUMN") {
			m.problem = fmt.Errorf("uses %s, whose field %s needs a column tag, since it is not ASCII", m.name, f.name)
		}
	}
	if r.columnsUnknown {
		m.problem = fmt.Errorf("uses %s under a naming strategy that is not constant", m.name)
	}
	return m
}

// noteClauses looks for what a field's type adds to each statement.
func (m *model) noteClauses(f *field) {
	hasMethod := func(verb string) bool { return library.Method(f.typ, verb+"Clauses") != nil }
	isSoft := gotypes.IsNamed(gotypes.Pointee(f.typ), gormPath, "DeletedAt") && !f.tags.has("ZEROVALUE")
	switch {
	case isSoft && (m.deletedAt == nil || m.deletedAt.column == f.column):
		m.deletedAt = m.find(f.column)
	case slices.ContainsFunc([]string{"Query", "Create", "Update", "Delete"}, hasMethod):
		m.problem = fmt.Errorf("uses %s, whose field %s adds clauses that are not understood", m.name, f.name)
	}
}

// addFields adds those of a struct. The column of outer is their prefix.
func (m *model) addFields(t types.Type, outer *field) {
	for i, v := range gotypes.Fields(t) {
		f := &field{name: v.Name(), typ: v.Type(), owner: t, path: append(slices.Clip(outer.path), v.Name())}
		f.tag, f.isOptional = reflect.StructTag(t.Underlying().(*types.Struct).Tag(i)).Get("gorm"), outer.isOptional
		f.tags = parseTags(f.tag, ";")
		inner := rowType(f.typ)
		switch ignored := strings.ToLower(strings.TrimSpace(f.tags["-"])); {
		case !v.Exported(), ignored == "-", ignored == "all":
		case len(f.path) < maxDepth && !isMany(f.typ) && (f.tags.has("EMBEDDED") || v.Embedded() && isRow(inner)):
			f.column, f.isOptional = outer.column+f.tags["EMBEDDEDPREFIX"], f.isOptional || inner != f.typ
			m.addFields(inner, f)
		case isRow(inner) && !f.isEncoded() && !f.tags.has("TYPE"):
			m.associations = append(m.associations, f)
		default:
			f.column = outer.column + cmp.Or(f.tags["COLUMN"], m.naming.column(f.name))
			m.addColumn(f)
		}
	}
}

func (m *model) addColumn(f *field) {
	m.fields = append(m.fields, f)
	i := slices.IndexFunc(m.columns, func(other *field) bool { return other.column == f.column })
	if i < 0 {
		m.columns = append(m.columns, f)
	} else if len(f.path) < len(m.columns[i].path) {
		m.columns[i] = f
	}
}

// allColumns returns none for no model.
func (m *model) allColumns() []*field {
	if m == nil {
		return nil
	}
	return m.columns
}

// find returns the column that gorm takes a name for, or nil. That is the one with this name in SQL, or else the last
// with it in Go, or else the one that a field with it would have. The model may be nil.
func (m *model) find(name string) *field {
	var byColumn, byField, byNaming *field
	for _, f := range m.allColumns() {
		switch {
		case f.column == name:
			byColumn = f
		case f.name == name:
			byField = f
		case f.column == m.naming.column(name):
			byNaming = f
		}
	}
	if m.association(name) != nil {
		return byColumn
	}
	return cmp.Or(byColumn, byField, byNaming)
}

// association returns the field with this name, or nil. The model may be nil.
func (m *model) association(name string) *field {
	if m == nil {
		return nil
	}
	i := slices.IndexFunc(m.associations, func(f *field) bool { return f.name == name })
	if i < 0 {
		return nil
	}
	return m.associations[i]
}

// mayHoldRows reports whether an entry of an update's map may fill an association, which gorm then saves.
func (m *model) mayHoldRows(entry orm.Entry) bool {
	mayBeRows := entry.Value == nil || entry.Value.Type() == nil || isRow(rowType(entry.Value.Type()))
	return m.association(entry.Key) != nil || entry.Key == anyColumn && mayBeRows
}

func (m *model) isPrimary(f *field) bool { return slices.Contains(m.primary, f) }

// sortKey returns the columns that First and Last may sort by.
func (m *model) sortKey() []*field {
	if len(m.primary) == 1 || m.columns == nil || m.isPrimary(m.columns[0]) {
		return m.primary
	}
	return append(slices.Clip(m.primary), m.columns[0])
}

// mayReplace reports whether an insert may store another value than a row's field has, because that is zero or
// gorm sets it. row may be nil.
func (m *model) mayReplace(f *field, row orm.Value) bool {
	value, hasDefault := f.tags["DEFAULT"]
	zero := zeros[summary.KindOf(f.typ)]
	if zero != "" && gotypes.Is[*types.Basic](f.typ) && strings.EqualFold(value, zero) {
		hasDefault = false
	}
	return f.isStamped("Update") || (hasDefault || m.isNumbered(f) || f.isStamped("Create")) && !isSet(f.in(row))
}

// zeros holds the default that changes nothing, for each kind of column.
var zeros = map[summary.Kind]string{summary.Integer: "0", summary.Boolean: "false", summary.Text: "''"}

// isNumbered reports whether the database may number the column.
func (m *model) isNumbered(f *field) bool {
	if f.tags.has("AUTOINCREMENT") {
		return f.tags.isOn("AUTOINCREMENT")
	}
	isMain := m.isPrimary(f) && (len(m.primary) == 1 || f.column == "id" || f.name == "ID")
	return isMain && summary.KindOf(f.typ) == summary.Integer
}
