package gorm

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/skim"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// ErrUnused says that no method shows any model.
var ErrUnused = errors.New("no method of the origin calls gorm.io/gorm")

// Catalog returns the tables that gorm would make of some types, of the structs in some packages that have its
// tags, and of all that those are associated with. Names are in lower case, since some databases ignore it.
func (r *Reader) Catalog(used []types.Type, packages []*types.Package) (*catalog.Catalog, error) {
	var models []*model
	add := func(m *model) {
		if m != nil && !slices.Contains(models, m) {
			models = append(models, m)
		}
	}
	for _, t := range used {
		add(r.modelOf(t))
	}
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			if declared, ok := pkg.Scope().Lookup(name).(*types.TypeName); ok && r.isTagged(declared.Type()) {
				add(r.modelOf(declared.Type()))
			}
		}
	}
	c := catalog.New(skim.Server())
	for i := 0; i < len(models); i++ {
		if models[i].table != "" {
			tableOf(c, models[i])
		}
		if j := slices.IndexFunc(models[i].columns, spellsCascade); j >= 0 {
			return nil, errConstraint(models[i], models[i].columns[j])
		}
		for _, f := range models[i].associations {
			rel, _ := r.relationAt(models[i], f)
			if rel != nil && models[i].table != "" {
				add(rel.other)
				addForeignKeys(c, rel)
			} else if cascades(f) {
				return nil, errConstraint(models[i], f)
			}
		}
	}
	return c, nil
}

func errConstraint(m *model, f *field) error {
	return fmt.Errorf("the constraint of %s.%s is not understood", m.name, f.name)
}

var cascade = regexp.MustCompile(`(?is)\breferences\b.*\b(cascade|set)\b`)

// spellsCascade reports whether a column's type or default goes on with one in SQL.
func spellsCascade(f *field) bool {
	return cascade.MatchString(f.tags["TYPE"] + " " + f.tags["DEFAULT"])
}

func (r *Reader) isTagged(t types.Type) bool {
	m, hasTag := r.modelOf(t), func(f *field) bool { return f.tag != "" }
	return isRow(t) && slices.ContainsFunc(slices.Concat(m.columns, m.associations), hasTag)
}

// tableOf adds a model's columns and keys to its table. Several models may have one.
func tableOf(c *catalog.Catalog, m *model) *catalog.Table {
	name, homes := strings.ToLower(m.table), catalog.Homes{catalog.Default}
	if schema, bare, isQualified := strings.Cut(name, "."); isQualified {
		name, homes = bare, catalog.Homes{schema}
	}
	i := slices.IndexFunc(c.TablesByName[name], func(t *catalog.Table) bool { return t.Same(homes) })
	if i < 0 {
		i = len(c.TablesByName[name])
		c.Add(&catalog.Table{Name: name, Where: m.name, Homes: homes})
		c.HasNamesakes = c.HasNamesakes || i > 0
	}
	t := c.TablesByName[name][i]
	for _, f := range m.columns {
		addColumn(t, m, f)
	}
	for _, key := range keysOf(t, m) {
		isSame := func(other *catalog.Key) bool { return slices.Equal(key.Columns, other.Columns) }
		if !slices.ContainsFunc(t.Keys, isSame) {
			// Of models that disagree, at most one is right.
			key.Weak = key.Weak || key.Primary && len(t.Keys) > 0
			t.Keys = append(t.Keys, key)
		}
	}
	return t
}

// exactTypes start the names of the types of column that keep the values of each kind as they are.
var exactTypes = map[summary.Kind][]string{
	summary.Integer: strings.Fields("int uint bigint smallint tinyint mediumint serial bigserial smallserial"),
	summary.Boolean: {"bool", "tinyint"},
	summary.UUID:    {""},
}

func addColumn(t *catalog.Table, m *model, f *field) {
	own := &catalog.Column{Name: strings.ToLower(f.column), Type: &catalog.Type{}, AutoIncrement: m.isNumbered(f)}
	declared := strings.ToLower(f.tags["TYPE"])
	isExact := func(start string) bool { return declared == "" || strings.HasPrefix(declared, start) }
	if slices.ContainsFunc(exactTypes[f.kind()], isExact) {
		own.Type.Kind = f.kind()
	}
	own.Caseless = f.kind() == summary.Text
	// A type or a default may go on with more of a column's definition.
	definition := declared + strings.ToLower(f.tags["DEFAULT"])
	own.SetOnUpdate = strings.Contains(definition, "on update")
	if strings.Contains(definition, "generated") || strings.Contains(definition, " as ") {
		own.SetOnUpdate, own.Type.Kind = true, summary.Inexact
	}
	other := t.Column(own.Name)
	if other == nil {
		t.Columns = append(t.Columns, own)
		return
	}
	other.AutoIncrement = other.AutoIncrement || own.AutoIncrement
	other.SetOnUpdate = other.SetOnUpdate || own.SetOnUpdate
	if other.Type.Kind != own.Type.Kind {
		other.Type.Kind = summary.Inexact
	}
}

func columnsOf(t *catalog.Table, fields ...*field) (columns []*catalog.Column) {
	for _, f := range fields {
		columns = append(columns, t.Column(strings.ToLower(f.column)))
	}
	return columns
}

// keysOf returns a model's unique keys, the primary one first.
func keysOf(t *catalog.Table, m *model) (keys []*catalog.Key) {
	if m.primary != nil {
		keys = append(keys, &catalog.Key{Columns: columnsOf(t, m.primary...), Primary: true})
	}
	indexes, unique := map[string]*catalog.Key{}, map[string]bool{}
	for _, f := range m.fields {
		if f.tags.isOn("UNIQUE") || strings.Contains(strings.ToLower(f.tags["TYPE"]), "unique") {
			keys = append(keys, &catalog.Key{Columns: columnsOf(t, f)})
		}
		for setting := range strings.SplitSeq(f.tag, ";") {
			kind, value, _ := strings.Cut(setting, ":")
			kind = strings.ToUpper(strings.TrimSpace(kind))
			if kind != "INDEX" && kind != "UNIQUEINDEX" {
				continue
			}
			name, rest, _ := strings.Cut(value, ",")
			options := parseTags(rest, ",")
			name = cmp.Or(name, "\x00"+cmp.Or(options["COMPOSITE"], f.name))
			key := cmp.Or(indexes[name], &catalog.Key{})
			key.Columns = append(key.Columns, columnsOf(t, f)...)
			key.Weak = key.Weak || options.has("WHERE") || options.has("EXPRESSION") || options.has("OPTION")
			isUnique := kind == "UNIQUEINDEX" || options.has("UNIQUE") || strings.EqualFold(options["CLASS"], "unique")
			indexes[name], unique[name] = key, unique[name] || isUnique
		}
	}
	for _, name := range slices.Sorted(maps.Keys(indexes)) {
		if unique[name] {
			keys = append(keys, indexes[name])
		}
	}
	return keys
}

var actions = map[string]catalog.Action{
	"CASCADE": catalog.Cascade, "SET NULL": catalog.SetNull, "SET DEFAULT": catalog.SetDefault,
}

// action returns what an association's constraint does on "ONDELETE" or "ONUPDATE".
func action(f *field, event string) catalog.Action {
	text := parseTags(f.tags["CONSTRAINT"], ",")[event]
	return actions[strings.Join(strings.Fields(strings.ToUpper(text)), " ")]
}

func cascades(f *field) bool { return action(f, "ONDELETE") != "" || action(f, "ONUPDATE") != "" }

// addForeignKeys adds keys that may cascade but need not hold, since a migration can leave them out.
func addForeignKeys(c *catalog.Catalog, rel *relation) {
	for _, l := range rel.links {
		child, parent := tableOf(c, l.child), tableOf(c, l.parent)
		key := &catalog.ForeignKey{
			Where: rel.owner.name + "." + rel.name, Table: child, To: parent, Lax: true,
			Columns: columnsOf(child, l.columns...), ToColumns: columnsOf(parent, l.keys...),
			OnDelete: action(rel.field, "ONDELETE"), OnUpdate: action(rel.field, "ONUPDATE"),
		}
		key.Cleared = key.Columns
		key.Link()
	}
}
