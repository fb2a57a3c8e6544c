package shapes

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// A skip names a field of a struct type.
type skip struct {
	owner types.Type
	field string
}

// Skip leaves a field of the struct type owner out of cached values, in which it is then zero.
func (r *Rules) Skip(owner types.Type, field string) error {
	fields, ok := owner.Underlying().(*types.Struct)
	if !ok {
		return fmt.Errorf("%s is not a struct; write //cache:skip TYPE.FIELD", typeName(r.pkg, owner))
	}
	var declared []string
	for f := range fields.Fields() {
		declared = append(declared, f.Name())
	}
	if !slices.Contains(declared, field) {
		return fmt.Errorf("%s declares no field %s, only %v; name an embedded struct's field by that struct's type",
			typeName(r.pkg, owner), field, declared)
	}
	r.skips = append(r.skips, skip{owner, field})
	if method := r.neededBy(skip{owner, field}); method != "" {
		return fmt.Errorf("the method %s of %s needs %s, and would fail on a cached value; "+
			"return a type without the field, or carry %[2]s with //cache:codec ENCODE, DECODE "+
			"and set the field in DECODE", method, typeName(r.pkg, owner), field)
	}
	return nil
}

func (s skip) matches(owner types.Type, field string) bool {
	named, ok := types.Unalias(owner).(*types.Named)
	return s.field == field && (types.Identical(s.owner, owner) || ok && s.owner == types.Type(named.Origin()))
}

// neededBy returns a method that would panic or block if the field were zero, or "".
func (r *Rules) neededBy(s skip) string {
	named, ok := types.Unalias(s.owner).(*types.Named)
	if !ok {
		return ""
	}
	obj, index, _ := types.LookupFieldOrMethod(named, true, fieldNamed(named, s.field).Pkg(), s.field)
	field := obj.(*types.Var)
	if isEntConfig(field) || !failsWhenZero(field.Type()) {
		return ""
	}
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if len(method.Index()) > 1 && method.Index()[0] == index[0] && method.Obj().Exported() {
			return method.Obj().Name()
		}
	}
	if named.NumMethods() == 0 {
		return ""
	}
	uses := fieldUses{owner: named, field: field, index: index[0], methods: r.source.Methods(named.Obj())}
	for _, method := range uses.methods {
		if uses.relies(method) && !uses.guards(method, true) {
			return method.Name.Name
		}
	}
	return ""
}

func fieldNamed(t types.Type, name string) *types.Var {
	fields := slices.Collect(t.Underlying().(*types.Struct).Fields())
	return fields[slices.IndexFunc(fields, func(f *types.Var) bool { return f.Name() == name })]
}

// failsWhenZero reports whether a zero t is unusable.
// A struct with a lock in it, or one of Go's own, is made to be used so.
func failsWhenZero(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Pointer, *types.Interface, *types.Signature, *types.Chan, *types.Map:
		return true
	case *types.Struct:
		inPackage := func(t types.Type, match func(*types.Package) bool) bool {
			named, ok := types.Unalias(t).(*types.Named)
			return ok && named.Obj().Pkg() != nil && match(named.Obj().Pkg())
		}
		fields := slices.Collect(u.Fields())
		return !inPackage(t, shape.IsStandard) &&
			!slices.ContainsFunc(fields, func(f *types.Var) bool {
				return inPackage(f.Type(), func(p *types.Package) bool { return p.Path() == "sync" })
			}) &&
			slices.ContainsFunc(fields, func(f *types.Var) bool { return failsWhenZero(f.Type()) })
	}
	return false
}

// fieldUses reads what a type's methods do with one of its fields.
type fieldUses struct {
	owner   *types.Named
	field   *types.Var
	index   int
	methods []*ast.FuncDecl
}

// selected returns X if e is receiver.X in method.
func selected(method *ast.FuncDecl, e ast.Node) string {
	if selector, ok := e.(*ast.SelectorExpr); ok {
		if x, ok := selector.X.(*ast.Ident); ok &&
			slices.ContainsFunc(method.Recv.List[0].Names, func(n *ast.Ident) bool { return n.Name == x.Name }) {
			return selector.Sel.Name
		}
	}
	return ""
}

// is reports whether e selects the field, or something that is promoted from it.
func (u fieldUses) is(method *ast.FuncDecl, e ast.Node) bool {
	name := selected(method, e)
	if name == "" {
		return false
	}
	obj, index, _ := types.LookupFieldOrMethod(u.owner, true, u.field.Pkg(), name)
	_, isField := obj.(*types.Var)
	return (isField || len(index) > 1) && index[0] == u.index
}

// relies reports whether method does more with the field than hand it back, or read it as a map.
func (u fieldUses) relies(method *ast.FuncDecl) (found bool) {
	isMap := model.Is[*types.Map](u.field.Type())
	written := func(e ast.Expr) bool {
		entry, ok := e.(*ast.IndexExpr)
		return ok && u.is(method, entry.X)
	}
	ast.PreorderStack(method.Body, nil, func(node ast.Node, stack []ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			found = found || slices.ContainsFunc(node.Lhs, written)
		case *ast.IncDecStmt:
			found = found || written(node.X)
		case *ast.SelectorExpr:
			_, returned := stack[len(stack)-1].(*ast.ReturnStmt)
			found = found || !isMap && u.is(method, node) && (!returned || node.Sel.Name != u.field.Name())
		}
		return !found
	})
	return found
}

// guards reports whether method sets the field or compares it with nil, itself or, if follow is true,
// in a method that it calls.
func (u fieldUses) guards(method *ast.FuncDecl, follow bool) bool {
	is := func(e ast.Expr) bool { return u.is(method, e) }
	for node := range ast.Preorder(method.Body) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			if slices.ContainsFunc(node.Lhs, func(e ast.Expr) bool { return selected(method, e) == u.field.Name() }) {
				return true
			}
		case *ast.BinaryExpr:
			if (node.Op == token.EQL || node.Op == token.NEQ) && types.ExprString(node.Y) == "nil" && is(node.X) {
				return true
			}
		case *ast.SelectorExpr:
			name := selected(method, node)
			guardsIt := func(m *ast.FuncDecl) bool { return m.Name.Name == name && u.guards(m, false) }
			if follow && slices.ContainsFunc(u.methods, guardsIt) {
				return true
			}
		}
	}
	return false
}
