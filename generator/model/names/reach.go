package names

import (
	"go/types"
	"strings"
)

// Nameable reports whether code in the package from can spell t.
func Nameable(from *types.Package, t types.Type) bool {
	all := true
	need := func(t types.Type) { all = all && Nameable(from, t) }
	member := func(obj types.Object) {
		all = all && (obj.Exported() || obj.Pkg() == from)
		need(obj.Type())
	}
	switch t := t.(type) {
	case *types.Alias:
		return InstanceNameable(from, t.Obj(), t.TypeArgs()) || Nameable(from, t.Rhs())
	case *types.Named:
		return InstanceNameable(from, t.Obj(), t.TypeArgs())
	case *types.Basic:
		return t.Kind() != types.Invalid && t.Kind() != types.UntypedNil
	case *types.Map:
		need(t.Key())
		need(t.Elem())
	case interface{ Elem() types.Type }:
		need(t.Elem())
	case *types.Signature:
		need(t.Params())
		need(t.Results())
	case *types.Tuple:
		for v := range t.Variables() {
			need(v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			member(field)
		}
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			need(embedded)
		}
		for method := range t.ExplicitMethods() {
			member(method)
		}
	default:
		return false
	}
	return all
}

// InstanceNameable reports whether code in the package from can spell name with these type arguments.
func InstanceNameable(from *types.Package, name *types.TypeName, args *types.TypeList) bool {
	for arg := range args.Types() {
		if !Nameable(from, arg) {
			return false
		}
	}
	return Reachable(from, name)
}

// Reachable reports whether code in the package from can refer to a package-level or predeclared object.
func Reachable(from *types.Package, obj types.Object) bool {
	switch obj.Pkg() {
	case nil:
		return from.Scope().Lookup(obj.Name()) == nil
	case from:
		return true
	}
	return obj.Exported() && importable(from.Path(), obj.Pkg())
}

func importable(from string, pkg *types.Package) bool {
	path := "/" + pkg.Path() + "/"
	internal := strings.LastIndex(path, "/internal/")
	if internal < 0 {
		return pkg.Name() != "main"
	}
	return internal > 0 && strings.HasPrefix("/"+from+"/", path[:internal+1])
}
