package origin

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// Implementations returns the types that implement an interface of the module, each as T or else *T. Those of its
// own package hide the others, and those that use a database hide the rest. Mocks and wrappers do not count.
func (r *Reader) Implementations(iface *types.TypeName) []types.Type {
	methods := iface.Type().Underlying().(*types.Interface)
	if methods.NumMethods() == 0 || !r.inModule(iface) {
		return nil
	}
	all := slices.Collect(methods.Methods())
	found := r.origins(methods, library.Path(iface))
	if len(found) == 0 {
		found = r.origins(methods, r.program.ModuleOf(library.Path(iface)).MayImplement(methods, all...)...)
	}
	if len(found) < 2 {
		return found
	}
	withDatabase := slices.DeleteFunc(slices.Clone(found), func(t types.Type) bool { return !r.UsesDatabase(t, all) })
	if len(withDatabase) > 0 {
		return withDatabase
	}
	return found
}

func (r *Reader) origins(iface *types.Interface, paths ...string) []types.Type {
	// A type that has a field of the whole interface only wraps an origin.
	return slices.DeleteFunc(r.implementersIn(iface, paths), func(t types.Type) bool {
		return slices.ContainsFunc(model.Fields(library.Declaration(t).Type()), func(field *types.Var) bool {
			return types.IsInterface(field.Type()) && implements(field.Type(), iface)
		})
	})
}

// UsesDatabase reports whether one of t's methods sends a query.
func (r *Reader) UsesDatabase(t types.Type, methods []*types.Func) bool {
	return slices.ContainsFunc(methods, func(fn *types.Func) bool { return r.Method(t, fn, nil).Database })
}

// implementationsFor returns the module's types that a call through an interface may reach.
// A library's interface has none, since the library may have its own.
func (r *run) implementationsFor(t types.Type, method *types.Func) []types.Type {
	declared := library.Declaration(t)
	if r == r.outside || declared != nil && !r.inModule(declared) {
		return nil
	}
	key := implementationKey{r.module, types.TypeString(t, nil), method.Name()}
	if _, done := r.implementations[key]; !done {
		iface := t.Underlying().(*types.Interface)
		paths := r.module.MayImplement(iface, method)
		if declared != nil {
			paths = append(paths, r.program.ModuleOf(library.Path(declared)).MayImplement(iface, method)...)
		}
		// A type that only has the method from an embedded interface or library adds no code.
		r.implementations[key] = slices.DeleteFunc(r.implementersIn(iface, paths), func(t types.Type) bool {
			own := MethodFor(t, method)
			return types.IsInterface(own.Signature().Recv().Type()) || !r.inModule(own)
		})
	}
	return r.implementations[key]
}

func (r *Reader) implementersIn(iface *types.Interface, paths []string) (found []types.Type) {
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	r.program.Add(paths...)
	for _, path := range paths {
		code := r.program.Code(path)
		if code == nil {
			continue
		}
		for _, name := range code.Types.Scope().Names() {
			declared, _ := code.Types.Scope().Lookup(name).(*types.TypeName)
			if declared == nil || declared.IsAlias() || types.IsInterface(declared.Type()) {
				continue
			}
			t := declared.Type()
			if !implements(t, iface) {
				t = types.NewPointer(t)
			}
			if implements(t, iface) && !r.isMock(declared) {
				found = append(found, t)
			}
		}
	}
	return found
}

func (r *Reader) isMock(declared *types.TypeName) bool {
	isMock := func(field *types.Var) bool { return field.Embedded() && library.OfType(field.Type()) == library.Mock }
	return library.Lookup(r.libraryOf(declared), library.Name(declared)) == library.Mock ||
		slices.ContainsFunc(model.Fields(declared.Type()), isMock)
}
