package wire

import (
	"cmp"
	"reflect"
	"slices"
)

// Sharing within a value is not kept. A struct's methods may rely on it where its callers cannot see it, as with a
// list of rows and an index to the same rows. Such a value is unfit.

// A region is memory that a pointer, a slice or a map in the struct being encoded refers to.
type region struct {
	from, to uintptr
	hidden   bool
}

// Hide starts an unexported field.
func (e *Encoder) Hide() { e.hiding++ }

// Show ends the field that Hide started.
func (e *Encoder) Show() { e.hiding-- }

// Refers notes the memory of the pointer, slice or map that v points to.
func (e *Encoder) Refers(v any) { e.note(reflect.ValueOf(v).Elem()) }

func (e *Encoder) note(v reflect.Value) {
	size := v.Type().Elem().Size()
	if v.Kind() == reflect.Slice {
		size *= uintptr(v.Len())
	} else if v.Kind() == reflect.Map {
		size = 1
	}
	if from := v.Pointer(); from != 0 && size > 0 {
		e.regions = append(e.regions, region{from, from + size, e.hiding > 0})
	}
}

// Unshared ends the struct that v points to. It fails if an unexported field shares memory with another part of it.
func (e *Encoder) Unshared(v any) {
	e.note(reflect.ValueOf(v))
	slices.SortFunc(e.regions, func(a, b region) int { return cmp.Compare(a.from, b.from) })
	var end, hiddenEnd uintptr
	for _, r := range e.regions {
		if r.from < hiddenEnd || r.hidden && r.from < end {
			fail(unsupported("an unexported field of %s shares memory with another part of it, and a copy would not: "+
				"give each its own, or carry the type with //cache:codec ENCODE, DECODE", reflect.TypeOf(v).Elem()))
		}
		if end = max(end, r.to); r.hidden {
			hiddenEnd = max(hiddenEnd, r.to)
		}
	}
	e.regions = e.regions[:0]
}
