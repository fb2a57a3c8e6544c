package gorm

import (
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// A field is one of a model, or of a struct that this embeds.
type field struct {
	// column is "" for an association.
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
		if !hasValue {
			value = name
		}
		all[name] = value
	}
	return all
}

func (t tags) has(name string) bool { _, ok := t[name]; return ok }

func (t tags) isOn(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return t[name] != "" && !strings.EqualFold(t[name], "false")
	})
}

func (f *field) isSerialized() bool { return f.tags.has("SERIALIZER") || f.tags.has("JSON") }

// isEncoded reports whether the column holds something else than the field does.
func (f *field) isEncoded() bool {
	return f.isSerialized() || library.Encoder(f.typ) != nil ||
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
