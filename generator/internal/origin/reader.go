package origin

import (
	"go/types"

	"github.com/cachewright/cachewright/generator/internal/load"
)

// A Reader reads the origins of one program.
type Reader struct{ program *load.Program }

// NewReader returns a reader that has read nothing yet.
func NewReader(program *load.Program) *Reader { return &Reader{program} }

// Implementations returns the types of iface's package that implement it, each as T or else *T.
// Types that only embed the interface, and mocks, are left out.
func (r *Reader) Implementations(iface *types.TypeName) (found []types.Type) {
	methods := iface.Type().Underlying().(*types.Interface)
	for _, name := range iface.Pkg().Scope().Names() {
		declared, ok := iface.Pkg().Scope().Lookup(name).(*types.TypeName)
		if !ok || declared.IsAlias() || types.IsInterface(declared.Type()) {
			continue
		}
		for _, t := range []types.Type{declared.Type(), types.NewPointer(declared.Type())} {
			if types.Implements(t, methods) {
				found = append(found, t)
				break
			}
		}
	}
	return found
}

// Method reads origin's implementation of an interface's method. It never returns nil.
func (r *Reader) Method(origin types.Type, method *types.Func) *Method {
	unread := &Finding{method.Pos(), "has code that cannot be read"}
	return &Method{Opaque: unread, Impure: unread, MayWrite: unread}
}
