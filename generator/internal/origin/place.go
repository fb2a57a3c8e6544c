package origin

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A place is an expression's value together with its address, which has no atoms if there is none.
type place struct {
	value, address value
	typ            types.Type
}

func (r *run) at(address value, t types.Type) place { return place{r.load(address), address, t} }

// locate evaluates an expression that may have an address.
func (r *run) locate(e ast.Expr) place {
	info, t := r.frame.info, r.typeOf(e)
	switch e := e.(type) {
	case *ast.ParenExpr:
		return r.locate(e.X)
	case *ast.Ident:
		return r.named(info.Uses[e], e.Pos(), t)
	case *ast.StarExpr:
		return r.at(r.eval(e.X), t)
	case *ast.SelectorExpr:
		selection := info.Selections[e]
		switch {
		case selection == nil:
			return r.named(info.Uses[e.Sel], e.Pos(), t)
		case selection.Kind() == types.FieldVal:
			return r.fields(r.locate(e.X), selection.Index(), e.Sel.Pos())
		case selection.Kind() == types.MethodVal:
			return place{value: r.bind(r.locate(e.X), selection.Obj().(*types.Func), selection.Index(), e.Sel.Pos()), typ: t}
		}
		return place{value: anything, typ: t}
	case *ast.IndexListExpr:
		return r.locate(e.X)
	case *ast.IndexExpr:
		if info.Types[e.Index].IsType() {
			return r.locate(e.X)
		}
		return r.index(e, t)
	}
	return place{value: r.eval(e), typ: t}
}

func (r *run) named(object types.Object, pos token.Pos, t types.Type) place {
	switch object := object.(type) {
	case *types.Nil:
		return place{value: nothing, typ: t}
	case *types.Func:
		return place{value: is(&function{fn: object}), typ: t}
	case *types.Var:
		if object.Parent() == object.Pkg().Scope() {
			return place{r.global(object, pos), is(held{name: qualified(object), pos: pos}), t}
		} else if c := r.frame.variable(object); c != nil {
			return r.at(is(pointer{cell: c}), t)
		}
	}
	return place{anything, anything, t}
}

// fields goes down a struct's fields by index, through any pointers.
func (r *run) fields(p place, indexes []int, pos token.Pos) place {
	for _, i := range indexes {
		if to, ok := p.typ.Underlying().(*types.Pointer); ok {
			p = r.at(p.value, to.Elem())
		}
		owner, ok := p.typ.Underlying().(*types.Struct)
		if !ok {
			return place{r.derive(p.value), anything, p.typ}
		}
		field := owner.Field(i)
		next := place{r.project(p.value, field.Name()), r.offset(p.address, field.Name()), field.Type()}
		switch {
		case field.Embedded() && IsConnection(p.typ):
			next.value = p.value
		case has[input](next.value) && (IsContext(p.typ) || isRequest(p.typ)) && !IsContext(field.Type()):
			next.value = r.contextValue(pos, fieldKey+field.Name(), nil)
		case has[held](next.value):
			next.value = labelled(next.value, field, p.typ, pos)
		}
		p = next
	}
	return p
}

// labelled gives the held atoms that [run.project] has just made their field and their place.
func labelled(v value, field *types.Var, owner types.Type, pos token.Pos) value {
	v.atoms = slices.Clone(v.atoms)
	for i, a := range v.atoms {
		if h, ok := a.(held); ok && h.name == field.Name() && h.field == nil {
			if h.pos = pos; !field.Exported() || !token.IsExported(typeName(owner)) {
				h.field = field
			}
			v.atoms[i] = h
		}
	}
	return v
}

// bind returns the method that indexes select from p, with its receiver.
func (r *run) bind(p place, method *types.Func, indexes []int, pos token.Pos) value {
	p = r.fields(p, indexes[:len(indexes)-1], pos)
	want := method.Signature().Recv().Type()
	_, wantsPointer := want.(*types.Pointer)
	to, isPointer := p.typ.Underlying().(*types.Pointer)
	switch {
	case wantsPointer && !isPointer:
		p = place{value: r.share(p), typ: types.NewPointer(p.typ)}
	case isPointer && !wantsPointer:
		p = r.at(p.value, to.Elem())
	}
	return is(&function{method, typed(p.value, p.typ)})
}

// share returns the address of p, for the code to keep.
func (r *run) share(p place) value {
	if len(p.address.atoms) == 0 {
		return r.derive(p.value)
	}
	for _, a := range p.address.atoms {
		if to, ok := a.(pointer); ok {
			to.cell.shared = true
		}
	}
	return p.address
}

func (r *run) index(e *ast.IndexExpr, t types.Type) place {
	of, key := r.locate(e.X), r.eval(e.Index)
	address, content := of.value, r.content(of.value, of.typ)
	switch of.typ.Underlying().(type) {
	case *types.Basic:
		return place{value: r.compute(of.value, key), typ: t}
	case *types.Array:
		address = of.address
	}

	if r.absent != nil && isMap(of.typ) && has[held](content) {
		r.findsNothing()
		return place{nothing, address, t}
	}

	// Within a statement, the same variable or constant is the same index.
	step := fmt.Sprint(someIndex, r.frame.id, ":", e.Pos())
	if _, simple := e.Index.(*ast.Ident); simple || r.frame.info.Types[e.Index].Value != nil {
		step = fmt.Sprint(someIndex, r.frame.id, ":", r.frame.statement.Pos(), types.ExprString(e.Index))
	}
	if isWhole(of.value) && !has[input](content) {
		if constant, ok := only[literal](key); ok {
			step = keyStep(constant.text)
		} else if key.isZero() && !isMap(of.typ) {
			step = position(0)
		}
	}
	element := r.project(content, step)
	if c, ok := only[*collection](content); isMap(of.typ) && (!ok || !c.exact || !isKey(step) || len(element.atoms) == 0 || has[zero](of.value)) {
		element = r.join(element, nothing)
	}
	from := r.taint(key)
	return place{element.with(from), r.offset(address, step).with(from &^ r.sourcesOf(fromState)), t}
}

// typed notes that v has the type t, unless that only says what it implements.
func typed(v value, t types.Type) value {
	if basic, ok := t.(*types.Basic); !types.IsInterface(t) && (!ok || basic.Kind() != types.UntypedNil && basic.Kind() != types.Invalid) {
		v.typ = t
	}
	return v
}
