package origin

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/model"
)

const goZero = "github.com/zeromicro/go-zero/core/"

// fieldNames returns a list of columns that go-zero's functions make of a struct.
func (x *speller) fieldNames(slice term) (names []string, ok bool) {
	leaf := only(x.trace(slice))
	c := leaf.call()
	if c.fn == nil || leaf.path != "" || len(leaf.memory().writes) > 0 {
		return nil, false
	}
	switch fullName(c.fn) {
	case goZero + "stores/builder.RawFieldNames":
		held, isBoxed := only(x.trace(c.args[0].term)).unboxed()
		options, known := x.words(c.args[1].term)
		if !isBoxed || !known || !model.Is[*types.Struct](model.Pointee(held.typ)) {
			return nil, false
		}
		return rawFieldNames(model.Pointee(held.typ), len(options) > 0 && options[0] == "true"), true
	case goZero + "stringx.Remove":
		names, ok = x.fieldNames(c.args[0].term)
		removed, known := x.words(c.args[1].term)
		return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(removed, name) }), ok && known
	}
	return nil, false
}

// words returns the elements of a slice of constants.
func (x *speller) words(slice term) (words []string, known bool) {
	items, known := x.items(slice)
	for _, item := range items {
		word, ok := x.word(item)
		words, known = append(words, word), known && ok
	}
	return words, known
}

func rawFieldNames(t types.Type, bare bool) (names []string) {
	for i, field := range model.Fields(t) {
		name := cmp.Or(columnTag(t, i), field.Name())
		if name != "-" && bare {
			names = append(names, name)
		} else if name != "-" {
			names = append(names, "`"+name+"`")
		}
	}
	return names
}

func columnTag(t types.Type, field int) string {
	name, _, _ := strings.Cut(reflect.StructTag(t.Underlying().(*types.Struct).Tag(field)).Get("db"), ",")
	return strings.TrimSpace(name)
}

// assignments spells PostgreSqlJoin, which leaves $1 to the key.
func (x *speller) assignments(c *call) []text {
	names, ok := x.fieldNames(c.args[0].term)
	if !ok {
		return anyText
	}
	for i, name := range names {
		names[i] = fmt.Sprintf("%s = $%d", name, i+2)
	}
	return []text{{s: strings.Join(names, ", ")}}
}

// mayScanInOrder reports whether a call may fill a t's fields by their places. go-zero does if they have no tags,
// and skips those without one otherwise.
func (c *call) mayScanInOrder(t types.Type) bool {
	if !strings.HasPrefix(c.pkg, goZero) {
		return false
	}
	for i := range model.Fields(t) {
		if columnTag(t, i) == "" {
			return true
		}
	}
	return false
}
