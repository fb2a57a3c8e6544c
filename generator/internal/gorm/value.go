package gorm

import (
	"errors"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/orm"
	gotypes "github.com/cachewright/cachewright/generator/model"
)

const (
	gormPath   = "gorm.io/gorm"
	clausePath = gormPath + "/clause"
)

// The tests of types in this file take a nil one, which stands for a type that is not known.

// isString reports whether gorm takes a t for SQL or for a name. It takes a named string for a value.
func isString(t types.Type) bool { return t != nil && types.Identical(t, types.Typ[types.String]) }

// isList reports whether gorm sends the elements of a t one by one.
func isList(t types.Type) bool {
	return gotypes.Is[*types.Slice](t) && library.Method(t, "Value") == nil &&
		!types.Identical(t.Underlying().(*types.Slice).Elem(), types.Typ[types.Byte])
}

func isMap(t types.Type) bool { return t != nil && gotypes.Is[*types.Map](gotypes.Pointee(t)) }

func isQuery(t types.Type) bool {
	pkg, name := declarationOf(t)
	return pkg == gormPath && name == "DB"
}

// clauseName returns the name of a type of package clause, and otherwise "".
func clauseName(t types.Type) string {
	if pkg, name := declarationOf(t); pkg == clausePath {
		return name
	}
	return ""
}

// isSQL reports whether a t is a piece of SQL, or may write one.
func isSQL(t types.Type) bool {
	return isQuery(t) || clauseName(t) != "" || library.Method(t, "Build") != nil ||
		library.Method(t, "GormValue") != nil
}

// mayBeNull reports whether gorm compares a column with a t by IS NULL, if that is what it has.
func mayBeNull(t types.Type) bool {
	return t != nil && (gotypes.Nillable(t) || gotypes.Nullable(t) != nil || library.Method(t, "Value") != nil)
}

// rowType returns the type behind any pointers, slices and arrays.
func rowType(t types.Type) types.Type {
	for gotypes.Is[*types.Pointer](t) || gotypes.Is[*types.Slice](t) || gotypes.Is[*types.Array](t) {
		t = t.Underlying().(interface{ Elem() types.Type }).Elem()
	}
	return t
}

// isMany reports whether a t is a slice or an array, or leads to one.
func isMany(t types.Type) bool {
	for gotypes.Is[*types.Pointer](t) {
		t = t.Underlying().(*types.Pointer).Elem()
	}
	return gotypes.Is[*types.Slice](t) || gotypes.Is[*types.Array](t)
}

// isRow reports whether gorm takes a t for a model, and not for one value.
func isRow(t types.Type) bool {
	if !gotypes.Is[*types.Struct](t) {
		return false
	}
	fields := gotypes.Fields(t)
	isTime := len(fields) > 0 && library.Path(fields[0]) == "time"
	return !isTime && library.Method(t, "Value") == nil
}

// eachRow stands for a row, or for each row of a list. It returns nil for nil.
func eachRow(rows orm.Value) orm.Value {
	if rows != nil && isMany(rows.Type()) {
		return rows.Each()
	}
	return rows
}

// isSet reports whether a value, which may be nil, is surely not zero.
func isSet(v orm.Value) bool {
	isZero := func(text string) bool { return text == "" || text == "0" || text == "false" }
	return v != nil && v.Texts() != nil && !slices.ContainsFunc(v.Texts(), isZero)
}

// madeBy returns the arguments of a function if a value surely is its result, and otherwise nil.
func madeBy(v orm.Value, function string) []orm.Value {
	if made := v.Made(); made != nil && made.Func.FullName() == function {
		return made.Args
	}
	return nil
}

// text returns the one string that a value is.
func (s *speller) text(v orm.Value) string {
	texts := v.Texts()
	if len(texts) != 1 || !isString(v.Type()) {
		s.fail(errBuilt)
		return ""
	}
	return texts[0]
}

// texts returns the strings that some values are, or have in them.
func (s *speller) texts(values []orm.Value) (texts []string) {
	for _, v := range values {
		if isList(v.Type()) {
			texts = append(texts, s.texts(s.items(v))...)
		} else {
			texts = append(texts, s.text(v))
		}
	}
	return texts
}

// items returns the elements of a list whose length is known.
func (s *speller) items(list orm.Value) []orm.Value {
	items, known := list.Items()
	if !known {
		s.fail(errors.New("gives gorm a list of arguments that it builds, or is given"))
	}
	return items
}

// arguments lists those of a call one by one, even if it is variadic.
func (s *speller) arguments(c *orm.Call) []orm.Value {
	if !c.Func.Signature().Variadic() {
		return c.Args
	}
	last := len(c.Args) - 1
	return append(slices.Clip(c.Args[:last]), s.items(c.Args[last])...)
}
