package origin

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

func (r *run) block(list []ast.Stmt) {
	for _, s := range list {
		r.exec(s, "")
	}
}

// exec runs s, which has that label or none.
func (r *run) exec(s ast.Stmt, label string) {
	if s == nil || r.state == nil {
		return
	}
	if !r.spend(1) {
		r.state = nil
		return
	}
	r.frame.statement = s
	switch s := s.(type) {
	case *ast.BlockStmt:
		r.block(s.List)
	case *ast.LabeledStmt:
		r.exec(s.Stmt, s.Label.Name)
	case *ast.ExprStmt:
		r.evalAll(s.X)
	case *ast.DeclStmt:
		r.declare(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		r.assignment(s)
	case *ast.IncDecStmt:
		r.count(s)
	case *ast.ReturnStmt:
		r.returns(s)
	case *ast.IfStmt:
		defer r.endScope(len(r.frame.declared))
		r.exec(s.Init, "")
		r.branching(func() { r.either(s.Cond, func() { r.block(s.Body.List) }, func() { r.exec(s.Else, "") }) })
	case *ast.SwitchStmt:
		r.exec(s.Init, "")
		r.breakable(label, false, func(*jumpTarget) { r.cases(s) })
	case *ast.TypeSwitchStmt:
		r.exec(s.Init, "")
		r.breakable(label, false, func(*jumpTarget) { r.typeCases(s) })
	case *ast.SelectStmt:
		r.breakable(label, false, func(*jumpTarget) { r.selectCases(s) })
	case *ast.ForStmt:
		r.exec(s.Init, "")
		r.forLoop(s, label)
	case *ast.RangeStmt:
		r.rangeLoop(s, label)
	case *ast.BranchStmt:
		r.jump(s)
	case *ast.DeferStmt:
		r.postpone(s.Call)
	case *ast.GoStmt:
		r.inBackground(s.Pos(), func() { r.evalAll(s.Call) })
	case *ast.SendStmt:
		r.eval(s.Chan)
		// An empty struct is a semaphore's token.
		if v := r.eval(s.Value); !types.Identical(r.typeOf(s.Value), types.NewStruct(nil, nil)) {
			r.mayWrite(s.Pos(), "sends on a channel")
			r.use(r.derive(v))
		}
	}
}

// endScope drops the variables that have been declared since there were n, unless something can still reach them.
func (r *run) endScope(n int) {
	f := r.frame
	for _, c := range f.declared[n:] {
		if r.state != nil && !c.shared && !f.captured {
			delete(r.state.cells, c)
		}
	}
	f.declared = f.declared[:n]
}

func (r *run) declare(decl *ast.GenDecl) {
	if decl.Tok != token.VAR {
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		values := slices.Repeat([]value{nothing}, len(spec.Names))
		if spec.Values != nil {
			values = r.evalList(spec.Values, len(spec.Names))
		}
		for i, name := range spec.Names {
			r.define(r.frame.cell(name.Pos()), values[i])
		}
	}
}

func (r *run) assignment(s *ast.AssignStmt) {
	if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
		left, right := r.eval(s.Lhs[0]), r.eval(s.Rhs[0])
		if s.Tok == token.ADD_ASSIGN {
			r.assign(s.Lhs[0], r.add(r.typeOf(s.Lhs[0]), left, right))
		} else {
			r.assign(s.Lhs[0], r.compute(left, right))
		}
		return
	}
	for i, v := range r.evalList(s.Rhs, len(s.Lhs)) {
		r.assign(s.Lhs[i], v)
	}
}

// assign gives v to a variable, which may be new, or to any other place.
func (r *run) assign(to ast.Expr, v value) {
	switch e := ast.Unparen(to).(type) {
	case nil:
		return
	case *ast.Ident:
		if e.Name == "_" {
			return
		} else if r.frame.info.Uses[e] == nil {
			r.frame.declared = append(r.frame.declared, r.frame.cell(e.Pos()))
			r.define(r.frame.cell(e.Pos()), v)
			return
		}
	case *ast.SelectorExpr:
		r.noteAssignment(e, e.Sel.Name, v)
	}
	r.store(to.Pos(), r.locate(to).address, v)
}

// count runs ++ or --. A counter in the origin changes no result, and a hit may skip it.
func (r *run) count(s *ast.IncDecStmt) {
	if place := r.locate(s.X); has[held](place.address) {
		note(&r.MayWrite, s.Pos(), "changes a counter")
	} else {
		r.store(s.Pos(), place.address, r.compute(place.value))
	}
}

// inBackground follows a goroutine, whose statements may run after the method has returned.
func (r *run) inBackground(pos token.Pos, start func()) {
	before := r.executions
	r.repeat(start)
	if r.executions > before {
		r.finishesLater(pos, "runs a statement in a goroutine, which may finish later")
	}
}

func (r *run) returns(s *ast.ReturnStmt) {
	if f := r.frame; len(s.Results) > 0 {
		for i, v := range r.evalList(s.Results, len(f.results)) {
			r.overwrite(s.Pos(), is(pointer{cell: f.results[i]}), v)
		}
	}
	r.leave()
}

// leave ends the function, as a success, a failure or both.
func (r *run) leave() {
	f, succeeded := r.frame, r.state
	if succeeded == nil {
		return
	}
	f.jumps++
	for _, c := range f.results {
		succeeded.cells[c] = succeeded.cells[c].with(succeeded.control)
	}
	if f.fails {
		var failed *state
		succeeded, failed = r.splitOnError(f.results[len(f.results)-1])
		// Where the question is what an absence gives, all that comes before it is taken to succeed.
		if r.absent == nil || failed.holds(r.absent) {
			f.failed = r.merge(f.failed, failed)
		}
	}
	if f.caller.caller == nil && !r.hasRun(succeeded) {
		f.idle = r.merge(f.idle, succeeded)
	} else {
		f.succeeded = r.merge(f.succeeded, succeeded)
	}
	r.state = nil
}

// holds reports whether some way to this state has defined c.
func (s *state) holds(c *cell) bool {
	if s == nil {
		return false
	}
	_, ok := s.cells[c]
	return ok
}

func (r *run) hasRun(s *state) bool {
	return s.holds(r.absent) || r.absent == nil && slices.ContainsFunc(r.statements, func(st *statement) bool { return s.holds(st.ran) })
}
