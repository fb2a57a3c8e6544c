package origin

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A writeIndex lists the places where a package may assign its variables and fields. It goes by names alone, so it may list too many.
type writeIndex struct {
	variables map[string]bool
	fields    map[string][]writeSite
	// unkeyed lists struct literals without fields' names, under each name in their type.
	unkeyed map[string][]writeSite

	surveyed map[*declaration]bool
	assigned map[assignment]value
	resolved map[string]value
}

// A writeSite is a selector, a key or a literal. in is nil if the value cannot be seen there.
type writeSite struct {
	node ast.Node
	in   *declaration
}

type assignment struct {
	node  ast.Node
	field string
}

func (pkg *sourcePackage) index() *writeIndex {
	if pkg.writes != nil {
		return pkg.writes
	}
	pkg.writes = &writeIndex{
		variables: map[string]bool{}, fields: map[string][]writeSite{}, unkeyed: map[string][]writeSite{},
		surveyed: map[*declaration]bool{}, assigned: map[assignment]value{}, resolved: map[string]value{},
	}
	for _, file := range pkg.Files {
		for _, decl := range file.Decls {
			var in *declaration
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil {
				if in = pkg.functions[receiverOf(fn)+"."+fn.Name.Name]; in.FuncDecl != fn {
					in = &declaration{FuncDecl: fn} // one of several called init
				}
			}
			for node := range ast.Preorder(decl) {
				pkg.writes.add(node, in)
			}
		}
	}
	return pkg.writes
}

func (x *writeIndex) add(node ast.Node, in *declaration) {
	switch node := node.(type) {
	case *ast.AssignStmt:
		for _, to := range node.Lhs {
			if node.Tok != token.DEFINE {
				x.written(to, in)
			}
		}
	case *ast.IncDecStmt:
		x.written(node.X, nil)
	case *ast.UnaryExpr:
		if node.Op == token.AND {
			x.written(node.X, nil)
		}
	case *ast.CompositeLit:
		for _, element := range node.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				if key, ok := pair.Key.(*ast.Ident); ok {
					x.fields[key.Name] = append(x.fields[key.Name], writeSite{key, in})
				}
			} else if node.Type != nil {
				x.addUnkeyed(node, in)
				break
			}
		}
	}
}

func (x *writeIndex) addUnkeyed(literal *ast.CompositeLit, in *declaration) {
	for part := range ast.Preorder(literal.Type) {
		if name, ok := part.(*ast.Ident); ok {
			x.unkeyed[name.Name] = append(x.unkeyed[name.Name], writeSite{literal, in})
		}
	}
}

func (x *writeIndex) written(to ast.Expr, in *declaration) {
	to = ast.Unparen(to)
	if field, ok := to.(*ast.SelectorExpr); ok {
		x.fields[field.Sel.Name] = append(x.fields[field.Sel.Name], writeSite{field, in})
	}
	for {
		switch e := ast.Unparen(to).(type) {
		case *ast.Ident:
			x.variables[e.Name] = true
			return
		case *ast.SelectorExpr:
			to = e.X
		case *ast.IndexExpr:
			to = e.X
		case *ast.StarExpr:
			to = e.X
		default:
			return
		}
	}
}

// global returns the value of a package-level variable.
func (r *run) global(v *types.Var, pos token.Pos) value {
	if isError(v.Type()) || methodOf(v.Type(), "Error") != nil && isPointer(v.Type()) && typeName(v.Type()) != "" && !isObserver(typePackage(v.Type())) &&
		types.Implements(v.Type(), errorType.Underlying().(*types.Interface)) {
		return r.sentinel(v)
	}
	stored := held{name: qualified(v), pos: pos, fixed: r.program.ModuleFiles(packageOf(v)) == nil}
	if stored.fixed || v.Exported() || r.isObserverType(v.Type()) {
		return is(stored)
	}
	pkg := r.packageAt(packageOf(v))
	if pkg.index().variables[v.Name()] {
		return is(stored)
	}
	// A map or a struct can change without being assigned, through a function that is given it.
	t, initializer := v.Type(), pkg.initializers[v.Name()]
	plain := isBasic(t, ^types.BasicInfo(0)) || isSlice(t) && isString(elementType(t)) || isFunc(t)
	if stored.fixed = initializer != nil; !plain || initializer == nil {
		return is(stored)
	}
	if initial := r.initial(pkg, initializer); initial.texts() != nil || initial.integer() != nil || has[pointer](initial) || has[*function](initial) {
		return initial
	}
	return is(stored)
}

func (r *run) isObserverType(t types.Type) bool { return isObserver(typePackage(t)) }

// initial evaluates a variable's initializer as if it stood here, but with none of its effects.
func (r *run) initial(pkg *sourcePackage, initializer ast.Expr) value {
	info, known := r.initializers[initializer]
	if !known {
		info = r.typesIn(pkg, initializer)
		r.initializers[initializer] = info
	}
	if info == nil || r.state == nil || r.dispatching >= longestPath {
		return anything
	}
	caller, method, statements := r.frame, r.Method, r.statements
	r.frame = caller.callee(callSite{pos: initializer.Pos()}, &frame{info: info}, &r.calls)
	r.frame.statement = &ast.ExprStmt{X: initializer}
	r.dispatching++
	v := r.eval(initializer)
	r.dispatching--
	r.frame, r.Method, r.statements = caller, method, statements
	return v
}

// sentinel returns a package's error. One that is declared as another, as in "var ErrNone = pgx.ErrNoRows", is that one.
func (r *run) sentinel(v *types.Var) value {
	if r.absent != nil && r.program.ModuleFiles(packageOf(v)) != nil {
		pkg := r.packageAt(packageOf(v))
		if other, ok := pkg.initializers[v.Name()].(*ast.SelectorExpr); ok {
			return r.initial(pkg, other)
		}
	}
	return is(failure{sentinel: v})
}

// noteAssignment records what a field gets, in a run that looks for that.
func (r *run) noteAssignment(node ast.Node, field string, v value) {
	if r.assigned == nil || r.state == nil {
		return
	}
	// Only what does not depend on this run can be kept.
	kept := r.each(value{atoms: v.atoms}, func(a atom) value {
		switch a := a.(type) {
		case held:
			if a.name == field && a.field != nil {
				return nothing // a copy of the same field adds no value
			}
		case *function:
			if a.recv.atoms == nil {
				return is(a)
			}
		case zero, prepared:
			return is(a)
		}
		if v.typ == nil {
			return anything
		}
		return is(held{name: field, pos: node.Pos()})
	})
	if !kept.isZero() {
		kept.typ = v.typ
	}
	r.assigned[assignment{node, field}] = r.join(r.assigned[assignment{node, field}], kept)
}

// resolve replaces a field of the origin with all that its package ever assigns to it: a
// prepared statement, a function, or the one type behind an interface.
func (r *run) resolve(v value) value {
	if !slices.ContainsFunc(v.atoms, func(a atom) bool { h, ok := a.(held); return ok && h.field != nil }) || r.assigned != nil {
		return v
	}
	return r.each(v, func(a atom) value {
		if h, ok := a.(held); ok && h.field != nil {
			return r.fieldValue(h.field)
		}
		return value{atoms: []atom{a}, typ: v.typ}
	})
}

func (r *run) fieldValue(field *types.Var) value {
	pkg := r.packageAt(packageOf(field))
	if pkg == nil {
		return anything
	}
	index, name := pkg.index(), field.Name()
	if v, ok := index.resolved[name]; ok {
		return v
	}
	sites := slices.Clone(index.fields[name])
	for owner, literals := range index.unkeyed {
		if declared, ok := pkg.Types.Scope().Lookup(owner).(*types.TypeName); ok {
			if found, path, _ := types.LookupFieldOrMethod(declared.Type(), false, pkg.Types, name); isVariable(found) && len(path) == 1 {
				sites = append(sites, literals...)
			}
		}
	}
	slices.SortFunc(sites, func(a, b writeSite) int { return int(a.node.Pos() - b.node.Pos()) })
	v := nothing
	for _, site := range sites {
		if site.in != nil && !index.surveyed[site.in] {
			index.surveyed[site.in] = true
			r.survey(r.checked(pkg, site.in), index)
		}
		given, seen := index.assigned[assignment{site.node, name}]
		if !seen || site.in == nil {
			given = anything
		}
		v = r.join(v, given)
	}
	if v.isZero() || has[unknown](v) {
		v = anything
	}
	index.resolved[name] = v
	return v
}

// survey runs a function with unknown arguments, to see what it assigns to fields.
func (r *Reader) survey(d *declaration, index *writeIndex) {
	if d.info == nil {
		return
	}
	run := r.newRun()
	run.assigned = map[assignment]value{}
	c := call{pos: d.Pos(), signature: types.NewSignatureType(nil, nil, nil, nil, nil, false), recv: is(held{name: "receiver"})}
	c.args = slices.Repeat([]value{anything}, d.Type.Params.NumFields())
	if run.enter(c, &frame{body: d.Body, info: d.info}, d.Type, d.Recv); !run.spend(0) {
		return
	}
	for site, v := range run.assigned {
		// What a callee assigns is known only from a survey of its own.
		if d.Pos() <= site.node.Pos() && site.node.Pos() < d.End() {
			index.assigned[site] = v
		}
	}
}
