package origin

import (
	"go/types"
	"strings"
)

func isBasic(t types.Type, kind types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&kind != 0
}

func isString(t types.Type) bool { return isBasic(t, types.IsString) }

func isSlice(t types.Type) bool { _, ok := t.Underlying().(*types.Slice); return ok }

func isMap(t types.Type) bool { _, ok := t.Underlying().(*types.Map); return ok }

func isFunc(t types.Type) bool { _, ok := t.Underlying().(*types.Signature); return ok }

func isPointer(t types.Type) bool { _, ok := t.Underlying().(*types.Pointer); return ok }

func isAny(t types.Type) bool {
	methods, ok := t.Underlying().(*types.Interface)
	return ok && methods.Empty()
}

// IsContext accepts a framework's own context too.
func IsContext(t types.Type) bool {
	return methodOf(t, "Deadline") != nil && methodOf(t, "Value") != nil
}

func isRequest(t types.Type) bool { return types.Unalias(pointee(t)).String() == "net/http.Request" }

// yieldsContext reports whether t is a request or a framework's context that is no context.Context, as echo's is.
func yieldsContext(t types.Type) bool {
	for _, name := range []string{"Context", "UserContext", "Request"} {
		if getter := methodOf(t, name); getter != nil && isContextGetter(getter.Signature()) {
			return true
		}
	}
	return false
}

func isContextGetter(f *types.Signature) bool {
	return f.Params().Len() == 0 && f.Results().Len() == 1 && (IsContext(f.Results().At(0).Type()) || isRequest(f.Results().At(0).Type()))
}

// methodOf returns an exported method of t or of *t, or nil.
func methodOf(t types.Type, name string) *types.Func {
	found, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	method, _ := found.(*types.Func)
	return method
}

// pointee returns what t points to, or t if it is no pointer.
func pointee(t types.Type) types.Type {
	if to, ok := t.Underlying().(*types.Pointer); ok {
		return to.Elem()
	}
	return t
}

// elementType returns the type of the elements of a slice, an array or a map, or nil.
func elementType(t types.Type) types.Type {
	if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok && !isPointer(t) {
		return container.Elem()
	}
	return nil
}

// declarationOf returns the declaration of t or of what it points to, or nil.
func declarationOf(t types.Type) *types.TypeName {
	if named, ok := types.Unalias(pointee(t)).(*types.Named); ok {
		return named.Obj()
	}
	return nil
}

func typeName(t types.Type) string {
	if declared := declarationOf(t); declared != nil {
		return declared.Name()
	}
	return ""
}

func typePackage(t types.Type) string {
	if declared := declarationOf(t); declared != nil {
		return packageOf(declared)
	}
	return ""
}

func packageOf(object types.Object) string {
	if object.Pkg() == nil {
		return ""
	}
	return object.Pkg().Path()
}

func receiverName(fn *types.Func) string {
	if recv := fn.Signature().Recv(); recv != nil {
		return typeName(recv.Type())
	}
	return ""
}

func qualified(object types.Object) string { return object.Pkg().Name() + "." + object.Name() }

// sameObject compares by name, since a package that is read from source has objects of its own.
func sameObject(a, b types.Object) bool { return a.Name() == b.Name() && packageOf(a) == packageOf(b) }

// A packageSet is a list of import paths, each with the packages below it.
type packageSet []string

func (set packageSet) has(path string) bool {
	for _, root := range set {
		if rest, ok := strings.CutPrefix(path, root); ok && (rest == "" || rest[0] == '/') {
			return true
		}
	}
	return false
}
