package origin

import (
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

var (
	isPointer = model.Is[*types.Pointer]
	isSlice   = model.Is[*types.Slice]
	isFunc    = model.Is[*types.Signature]
)

func isAggregate(t types.Type) bool { return model.Is[*types.Struct](t) || model.Is[*types.Array](t) }

func isString(t types.Type) bool { return t != nil && model.IsBasic(t, types.IsString) }

func isAny(t types.Type) bool {
	return model.Is[*types.Interface](t) && t.Underlying().(*types.Interface).Empty()
}

// isContext accepts a framework's own context too, if that is a context.Context.
func isContext(t types.Type) bool {
	return t != nil && !model.Is[*types.Basic](t) && model.ImplementsContext(t) && !library.IsConnection(t)
}

// elementType returns the type of the elements of a slice, an array, a map or a channel, or nil.
func elementType(t types.Type) types.Type {
	if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok && !isPointer(t) {
		return container.Elem()
	}
	return nil
}

// hasReferences reports whether a copy of a t can share memory that changes. It is true of nil.
func hasReferences(t types.Type) bool {
	switch {
	case t == nil:
		return true
	case model.Is[*types.Array](t):
		return hasReferences(elementType(t))
	case model.Is[*types.Struct](t):
		shares := func(field *types.Var) bool { return hasReferences(field.Type()) }
		return !model.IsNamed(t, "time", "Time") && slices.ContainsFunc(model.Fields(t), shares)
	}
	return !model.Is[*types.Basic](t)
}

var sizes = types.SizesFor("gc", "amd64")

// widens reports whether a conversion keeps every integer as it is.
func widens(from, to types.Type) bool {
	if !model.IsBasic(from, types.IsInteger) || !model.IsBasic(to, types.IsInteger) {
		return false
	}
	unsigned := model.IsBasic(from, types.IsUnsigned)
	if unsigned == model.IsBasic(to, types.IsUnsigned) {
		return sizes.Sizeof(from) <= sizes.Sizeof(to)
	}
	return unsigned && sizes.Sizeof(from) < sizes.Sizeof(to)
}

// fullName names an object in a way that every reading of its package agrees on.
func fullName(object types.Object) string { return library.Path(object) + "." + library.Name(object) }

func sameObject(a, b types.Object) bool { return a.Name() == b.Name() && fullName(a) == fullName(b) }

// shortName names a function or a variable for a message.
func shortName(object types.Object) string {
	if fn, ok := object.(*types.Func); ok && fn.Signature().Recv() != nil {
		return library.Name(fn)
	}
	return object.Pkg().Name() + "." + object.Name()
}

// alike reports whether two types may be the same. Each reading of a package has types of its own,
// so they are compared by name, and by no more than their kinds where they have none.
func alike(a, b types.Type) bool {
	a, b = types.Unalias(a), types.Unalias(b)
	if isTypeParam(a) || isTypeParam(b) {
		return true
	}
	switch a := a.(type) {
	case *types.Named:
		other, ok := b.(*types.Named)
		return ok && fullName(a.Obj()) == fullName(other.Obj())
	case *types.Basic:
		return types.Identical(a, b)
	case *types.Signature:
		other, ok := b.(*types.Signature)
		return ok && allAlike(a.Params(), other.Params()) && allAlike(a.Results(), other.Results())
	case interface{ Elem() types.Type }:
		other, ok := b.(interface{ Elem() types.Type })
		return ok && alike(a.Elem(), other.Elem())
	}
	_, named := b.(*types.Named)
	return !named && !model.Is[*types.Basic](b)
}

func isTypeParam(t types.Type) bool { _, ok := types.Unalias(t).(*types.TypeParam); return ok }

func allAlike(a, b *types.Tuple) bool {
	return slices.EqualFunc(slices.Collect(a.Variables()), slices.Collect(b.Variables()), func(a, b *types.Var) bool {
		return alike(a.Type(), b.Type())
	})
}

// MethodFor returns t's method that implements an interface's, or nil.
func MethodFor(t types.Type, method *types.Func) *types.Func {
	pkg := method.Pkg()
	if declared := library.Declaration(t); declared != nil && library.Path(declared) == library.Path(method) {
		pkg = declared.Pkg()
	}
	found, _, _ := types.LookupFieldOrMethod(t, false, pkg, method.Name())
	if own, ok := found.(*types.Func); ok && alike(own.Type(), method.Type()) {
		return own
	}
	return nil
}

func implements(t types.Type, iface *types.Interface) bool {
	lacks := func(method *types.Func) bool { return MethodFor(t, method) == nil }
	return !slices.ContainsFunc(slices.Collect(iface.Methods()), lacks)
}

// substitute puts types in the place of the parameters of t, as far as a scan or a call can depend on them.
func substitute(t types.Type, args map[*types.TypeParam]types.Type) types.Type {
	if len(args) == 0 {
		return t
	}
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		if args[t] != nil {
			return args[t]
		}
	case *types.Pointer:
		return types.NewPointer(substitute(t.Elem(), args))
	case *types.Slice:
		return types.NewSlice(substitute(t.Elem(), args))
	case *types.Named:
		var given []types.Type
		for arg := range t.TypeArgs().Types() {
			given = append(given, substitute(arg, args))
		}
		if given != nil {
			instance, _ := types.Instantiate(nil, t.Origin(), given, false) // it fails only if asked to validate
			return instance
		}
	}
	return t
}

func isInteger(t types.Type) bool { return model.IsBasic(t, types.IsInteger) }

func isError(t types.Type) bool {
	return !model.Is[*types.Basic](t) && types.Implements(t, model.ErrorType.Underlying().(*types.Interface))
}

// isDriver reports whether a t is declared by a driver.
func isDriver(t types.Type) bool {
	declared := library.Declaration(t)
	return declared != nil && library.Lookup(library.Path(declared), "type:Tx") == library.Connection
}

// Spell names a function, a method or a type as a directive in a package would.
func Spell(object types.Object, from *types.Package) string {
	name := strings.TrimPrefix(library.Name(object), "type:")
	if library.Path(object) == from.Path() {
		return name
	}
	return object.Pkg().Name() + "." + name
}
