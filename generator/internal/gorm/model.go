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

const gormPath = "gorm.io/gorm"

// A model is a struct, as gorm sees it.
type model struct {
	typ types.Type
	// table is "" if it is not known.
	name, table      string
	columns, primary []*field
	// others are the fields that may be associations.
	others []*field
	// deletedAt is the column of a soft delete, or nil.
	deletedAt *field
	// problem says why its queries are not understood.
	problem error
}

// A field is one of a model, or of a struct that this embeds.
type field struct {
	name, column string
	path         []string
	typ, owner   types.Type
	tag          string
	tags         tags
	// isOptional says that a pointer on its path may be nil.
	isOptional bool
}

// tags holds the settings of a tag by their names in upper case. One with no value has its name.
type tags map[string]string

func parseTags(text, separator string) tags {
	const escaped = "\x00"
	all := tags{}
	for setting := range strings.SplitSeq(strings.ReplaceAll(text, `\`+separator, escaped), separator) {
		name, value, hasValue := strings.Cut(strings.ReplaceAll(setting, escaped, separator), ":")
		name = strings.ToUpper(strings.TrimSpace(name))
		if all[name] = value; !hasValue {
			all[name] = name
		}
	}
	return all
}

func (t tags) has(name string) bool { _, ok := t[name]; return ok }

func (t tags) isOn(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return t[name] != "" && !strings.EqualFold(t[name], "false")
	})
}

// rowType returns the type behind any pointers, slices and arrays, and whether there is a list among those.
func rowType(t types.Type) (_ types.Type, isList bool) {
	for t != nil {
		switch under := t.Underlying().(type) {
		case *types.Pointer:
			t = under.Elem()
		case *types.Slice:
			t, isList = under.Elem(), true
		case *types.Array:
			t, isList = under.Elem(), true
		default:
			return t, isList
		}
	}
	return nil, false
}

// isRow reports whether gorm takes a t for a model, and not for one value.
func isRow(t types.Type) bool {
	if t == nil {
		return false
	}
	fields, isStruct := t.Underlying().(*types.Struct)
	isTime := isStruct && fields.NumFields() > 0 && library.Path(fields.Field(0)) == "time"
	return isStruct && !isTime && library.Method(t, "Value") == nil
}

// modelOf returns the model of a struct, or of a pointer to one or a list of them. It returns nil for any other type.
func (r *Reader) modelOf(t types.Type) *model {
	if t, _ = rowType(t); !isRow(t) {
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
	m := &model{typ: t}
	if declared := library.Declaration(t); declared != nil {
		m.name = declared.Name()
	}
	switch method := library.Method(t, "TableName"); {
	case method != nil:
		if names := r.code.Returns(method); len(names) == 1 {
			m.table = names[0]
		}
	case m.name != "" && !r.namesUnknown && !strings.Contains(types.Unalias(t).String(), "["):
		m.table = r.table(m.name)
	}
	r.addFields(m, t, &field{})
	for _, f := range m.columns {
		if f.tags.isOn("PRIMARYKEY", "PRIMARY_KEY") {
			m.primary = append(m.primary, f)
		}
		if gotypes.IsNamed(gotypes.Pointee(f.typ), gormPath, "DeletedAt") && !f.tags.has("ZEROVALUE") {
			m.deletedAt = f
		} else if slices.ContainsFunc(clauseMethods, func(name string) bool { return library.Method(f.typ, name) != nil }) {
			m.problem = fmt.Errorf("uses %s, whose field %s adds clauses that are not understood", m.name, f.name)
		}
	}
	if id := cmp.Or(m.find("id"), m.find("ID")); m.primary == nil && id != nil {
		m.primary = []*field{id}
	}
	return m
}

var clauseMethods = []string{"QueryClauses", "CreateClauses", "UpdateClauses", "DeleteClauses"}

// addFields adds those of a struct. The column of outer is their prefix.
func (r *Reader) addFields(m *model, t types.Type, outer *field) {
	for i, v := range gotypes.Fields(t) {
		f := &field{name: v.Name(), typ: v.Type(), owner: t, path: append(slices.Clip(outer.path), v.Name())}
		f.tag, f.isOptional = reflect.StructTag(t.Underlying().(*types.Struct).Tag(i)).Get("gorm"), outer.isOptional
		f.tags = parseTags(f.tag, ";")
		inner, isList := rowType(f.typ)
		switch ignored := strings.ToLower(strings.TrimSpace(f.tags["-"])); {
		case !v.Exported(), ignored == "-", ignored == "all":
		case len(f.path) < maxDepth && !isList && (f.tags.has("EMBEDDED") || v.Embedded() && isRow(inner)):
			f.column, f.isOptional = outer.column+f.tags["EMBEDDEDPREFIX"], f.isOptional || inner != f.typ
			r.addFields(m, inner, f)
		case isRow(inner) && !f.isEncoded() && !f.tags.has("TYPE"):
			m.others = append(m.others, f)
		default:
			f.column = outer.column + cmp.Or(f.tags["COLUMN"], r.column(f.name))
			m.addColumn(f)
		}
	}
}

// addColumn keeps the nearest of the fields that have one column.
func (m *model) addColumn(f *field) {
	i := slices.IndexFunc(m.columns, func(other *field) bool { return other.column == f.column })
	if i < 0 {
		m.columns = append(m.columns, f)
	} else if len(f.path) < len(m.columns[i].path) {
		m.columns[i] = f
	}
}

// find returns the column with a name, in SQL or in Go. It returns nil for none, and for no model.
func (m *model) find(name string) *field {
	if m == nil {
		return nil
	}
	i := slices.IndexFunc(m.columns, func(f *field) bool { return f.column == name })
	if i < 0 {
		i = slices.IndexFunc(m.columns, func(f *field) bool { return f.name == name })
	}
	if i < 0 {
		return nil
	}
	return m.columns[i]
}

// isEncoded reports whether the column holds something else than the field does.
func (f *field) isEncoded() bool {
	return f.tags.has("SERIALIZER") || f.tags.has("JSON") || library.Encoder(f.typ) != nil ||
		library.Scanner(f.typ) != nil || library.Method(f.typ, "GormDataType") != nil
}

// kind is Inexact for a column whose field cannot stand for it.
func (f *field) kind() summary.Kind {
	if f.isEncoded() {
		return summary.Inexact
	}
	return summary.KindOf(f.typ)
}

// may reports whether gorm may "create" or "update" the column.
func (f *field) may(verb string) bool {
	if rights, ok := f.tags["<-"]; ok {
		return rights == "<-" || strings.Contains(rights, verb)
	}
	return !f.tags.has("->")
}

func (f *field) isRead() bool { return !strings.EqualFold(f.tags["->"], "false") }

// isStamped reports whether gorm may give the column the time, on a "Create" or an "Update".
func (f *field) isStamped(verb string) bool {
	tag := "AUTO" + strings.ToUpper(verb) + "TIME"
	return f.tags.isOn(tag) || !f.tags.has(tag) && f.name == verb+"dAt"
}

// hasDefault reports whether a zero in the field may ask for another value.
func (m *model) hasDefault(f *field) bool {
	value, ok := f.tags["DEFAULT"]
	isZero := slices.Contains([]string{"0", "false", "''"}, strings.ToLower(strings.TrimSpace(value)))
	return ok && (!isZero || gotypes.Nillable(f.typ)) || m.isNumbered(f) || f.isStamped("Create") || f.isStamped("Update")
}

// isNumbered reports whether the database may number the column.
func (m *model) isNumbered(f *field) bool {
	if f.tags.has("AUTOINCREMENT") {
		return f.tags.isOn("AUTOINCREMENT")
	}
	isMain := slices.Contains(m.primary, f) && (len(m.primary) == 1 || f.column == "id" || f.name == "ID")
	return isMain && summary.KindOf(f.typ) == summary.Integer
}

// in returns the field of a row. That is nil if there is no row, or the way to the field may meet a nil.
func (f *field) in(row orm.Value) orm.Value {
	if row == nil || f.isOptional {
		return nil
	}
	for _, step := range f.path {
		row = row.Field(step)
	}
	return row
}

// isZeroIn reports whether a row surely has nothing in the field.
func (f *field) isZeroIn(row orm.Value) bool { v := f.in(row); return v != nil && v.IsZero() }

// hooked is what some of a model's hooks may change.
type hooked struct {
	paths [][]string
	all   bool
}

// changes goes by names alone, since a hook may be that of an embedded struct.
func (h hooked) changes(f *field) bool {
	return h.all || slices.ContainsFunc(h.paths, func(path []string) bool {
		last := path[len(path)-1]
		return last == f.column || slices.Contains(f.path, last) || slices.Contains(path, f.name)
	})
}

func (r *Reader) hooks(m *model, names ...string) (h hooked) {
	for _, name := range names {
		if m == nil || library.Method(m.typ, name) == nil {
			continue
		}
		changed, known := r.code.Changes(library.Method(m.typ, name))
		h.paths, h.all = append(h.paths, changed...), h.all || !known
	}
	return h
}
