package derive

import (
	"go/types"

	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
)

// typeSent returns the type of the value in an argument, or of those in a list. It is nil if that is not known.
func (m *Method) typeSent(statement *origin.Statement, n int) types.Type {
	t := statement.Type(n)
	if ref := statement.Arg(n); t == nil && ref != nil {
		if e := m.path(ref, ref.Path); e != nil {
			t = e.Type
		}
	}
	if t == nil {
		return nil
	}
	if list, ok := t.Underlying().(*types.Slice); ok && !types.Identical(list.Elem(), types.Typ[types.Byte]) {
		t = list.Elem()
	}
	if inside := summary.Nullable(model.Pointee(t)); inside != nil {
		return inside.Type()
	}
	return model.Pointee(t)
}

func mayBeNumber(t types.Type) bool {
	return t == nil || types.IsInterface(t) || model.IsBasic(t, types.IsNumeric|types.IsBoolean)
}

func mayExceedInt64(t types.Type) bool {
	return t == nil || t.Underlying() == types.Typ[types.Uint] || t.Underlying() == types.Typ[types.Uint64]
}
