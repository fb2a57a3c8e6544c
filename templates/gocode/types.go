package gocode

import (
	"go/token"
	"go/types"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model/names"
)

// Type prints t as its author wrote it, keeping every alias that this package can name.
// The result compiles only if Nameable holds.
func (f *File) Type(t types.Type) *jen.Statement {
	switch t := t.(type) {
	case *types.Alias:
		if !names.InstanceNameable(f.Package(), t.Obj(), t.TypeArgs()) {
			return f.Type(t.Rhs())
		}
		return f.instance(t.Obj(), t.TypeArgs())
	case *types.Named:
		return f.instance(t.Obj(), t.TypeArgs())
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			return f.Qual("unsafe", "Pointer")
		}
		return jen.Id(types.Default(t).String())
	case *types.Pointer:
		return jen.Op("*").Add(f.Type(t.Elem()))
	case *types.Slice:
		return jen.Index().Add(f.Type(t.Elem()))
	case *types.Array:
		return jen.Index(jen.Lit(int(t.Len()))).Add(f.Type(t.Elem()))
	case *types.Map:
		return jen.Map(f.Type(t.Key())).Add(f.Type(t.Elem()))
	case *types.Chan:
		return f.channel(t)
	case *types.Signature:
		return jen.Func().Add(f.Signature(t, nil, nil))
	case *types.Struct:
		return f.structure(t)
	case *types.Interface:
		return jen.InterfaceFunc(func(g *jen.Group) {
			for embedded := range t.EmbeddedTypes() {
				g.Add(f.Type(embedded))
			}
			for method := range t.ExplicitMethods() {
				g.Id(method.Name()).Add(f.Signature(method.Signature(), nil, nil))
			}
		})
	}
	return jen.Id(t.String())
}

// Signature prints "(params) (results)", with a variadic parameter's dots.
// Each list of names is either nil or has a name for every variable.
func (f *File) Signature(sig *types.Signature, params, results []string) *jen.Statement {
	code := jen.Params(f.tuple(sig.Params(), params, sig.Variadic())...)
	if sig.Results().Len() == 0 {
		return code
	}
	// gofmt drops the parentheses around a lone unnamed result.
	return code.Params(f.tuple(sig.Results(), results, false)...)
}

// DeclareStruct adds "type name struct{...}" to the file and returns that type.
// The name comes from Name or Claim.
func (f *File) DeclareStruct(name string, fields *types.Struct) *types.Named {
	f.File.Type().Id(name).Add(f.Type(fields))
	return types.NewNamed(types.NewTypeName(token.NoPos, f.Package(), name, nil), fields, nil)
}

func (f *File) tuple(vars *types.Tuple, called []string, variadic bool) []jen.Code {
	list := make([]jen.Code, vars.Len())
	for i := range list {
		code, t := jen.Null(), vars.At(i).Type()
		if called != nil {
			code.Id(called[i])
		}
		if slice, ok := t.(*types.Slice); ok && variadic && i == len(list)-1 {
			code, t = code.Op("..."), slice.Elem()
		}
		list[i] = code.Add(f.Type(t))
	}
	return list
}

func (f *File) instance(name *types.TypeName, args *types.TypeList) *jen.Statement {
	code := f.Object(name)
	if args.Len() == 0 {
		return code
	}
	return code.TypesFunc(func(g *jen.Group) {
		for arg := range args.Types() {
			g.Add(f.Type(arg))
		}
	})
}

func (f *File) channel(t *types.Chan) *jen.Statement {
	elem := f.Type(t.Elem())
	if inner, ok := types.Unalias(t.Elem()).(*types.Chan); ok && inner.Dir() == types.RecvOnly {
		elem = jen.Parens(elem) // the arrow would otherwise bind to the outer chan
	}
	switch t.Dir() {
	case types.SendOnly:
		return jen.Chan().Op("<-").Add(elem)
	case types.RecvOnly:
		return jen.Op("<-").Chan().Add(elem)
	default:
		return jen.Chan().Add(elem)
	}
}

func (f *File) structure(t *types.Struct) *jen.Statement {
	return jen.StructFunc(func(g *jen.Group) {
		for i := range t.NumFields() {
			field, code := t.Field(i), g.Null()
			if !field.Embedded() {
				code.Id(field.Name())
			}
			code.Add(f.Type(field.Type()))
			// Tags are part of a struct's identity, so they are kept byte for byte.
			if tag := t.Tag(i); tag != "" && strconv.CanBackquote(tag) {
				code.Id("`" + tag + "`")
			} else if tag != "" {
				code.Lit(tag)
			}
		}
	})
}
