package origin

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// branching runs code that forks. Unless one way jumps out, what chose between them no longer matters after it.
func (r *run) branching(code func()) {
	if r.state == nil {
		return
	}
	control, jumps := r.state.control, r.frame.jumps
	if code(); r.state != nil && r.frame.jumps == jumps {
		r.state.control = control
	}
}

// from runs code from a state, and returns the state after it.
func (r *run) from(s *state, code func()) *state {
	if r.state = s; s != nil {
		code()
	}
	return r.state
}

func (r *run) either(condition ast.Expr, then, otherwise func()) {
	yes, no := r.test(condition)
	yes = r.from(yes, then)
	r.state = r.merge(yes, r.from(no, otherwise))
}

// anyOf runs each of n alternatives from the current state.
func (r *run) anyOf(n int, alternative func(i int)) {
	start := r.state
	var end *state
	for i := range n {
		if r.state = start; i < n-1 {
			r.state = start.clone()
		}
		end = r.merge(end, r.from(r.state, func() { alternative(i) }))
	}
	r.state = end
}

// test returns the states in which a condition is true and false. It uses up the current one.
func (r *run) test(condition ast.Expr) (yes, no *state) {
	if r.state == nil {
		return nil, nil
	}
	switch e := ast.Unparen(condition).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			no, yes = r.test(e.X)
			return yes, no
		}
	case *ast.BinaryExpr:
		switch e.Op {
		case token.LAND:
			r.state, no = r.test(e.X)
			yes, alsoNo := r.test(e.Y)
			return yes, r.merge(no, alsoNo)
		case token.LOR:
			yes, r.state = r.test(e.X)
			alsoYes, no := r.test(e.Y)
			return r.merge(yes, alsoYes), no
		case token.EQL, token.NEQ:
			if c := r.errorVariable(e.X); c != nil && r.frame.info.Types[e.Y].IsNil() {
				if yes, no = r.splitOnError(c); e.Op == token.NEQ {
					return no, yes
				}
				return yes, no
			}
		}
	}
	return r.split(r.eval(condition))
}

// split forks on a bool.
func (r *run) split(v value) (yes, no *state) {
	if _, isTrue := only[literal](v); isTrue {
		return r.state, nil
	} else if v.isZero() || r.state == nil {
		return nil, r.state
	}
	r.decidedBy(r.taint(v))
	return r.state, r.state.clone()
}

// decidedBy notes what chooses the way from here. The origin's own fields are its configuration, and do not count.
func (r *run) decidedBy(from sources) {
	if r.state != nil && from != 0 {
		r.state.control |= from &^ r.sourcesOf(fromState)
	}
}

func (r *run) errorVariable(e ast.Expr) *cell {
	if name, ok := ast.Unparen(e).(*ast.Ident); ok && isError(r.typeOf(name)) {
		return r.frame.variable(r.frame.info.Uses[name])
	}
	return nil
}

// splitOnError forks on whether the error in c is nil.
func (r *run) splitOnError(c *cell) (isNil, notNil *state) {
	err := r.state.cells[c]
	switch {
	case err.isZero():
		isNil = r.state
	case err.neverNil():
		return nil, r.state
	default:
		r.decidedBy(r.presence(err))
		isNil, notNil = r.state, r.state.clone()
		notNil.cells[c] = r.each(err.withoutZero(), func(a atom) value {
			if is(a).neverNil() {
				return is(a)
			}
			return is(failure{})
		})
	}
	if err.guard != nil && err.guard.decides {
		for other, v := range isNil.cells {
			if v.guard != nil && v.guard.call == err.guard.call {
				isNil.cells[other] = v.guard.value
			}
		}
	}
	isNil.cells[c] = nothing
	return isNil, notNil
}

func (v value) neverNil() bool {
	return len(v.atoms) > 0 && !slices.ContainsFunc(v.atoms, func(a atom) bool {
		switch a.(type) {
		case failure, pointer, *record, literal, closure, *function, transaction:
			return false
		}
		return true
	})
}

// equal returns the value of a == b.
func (r *run) equal(a, b value) value {
	if a.isZero() {
		a, b = b, a
	}
	x, bothKnown := only[literal](a)
	y, known := only[literal](b)
	switch {
	case b.isZero() && a.isZero():
		return truth
	case b.isZero() && a.neverNil() && !has[*record](a):
		return boolean(false)
	case bothKnown && known && x.kind == y.kind:
		return boolean(x == y)
	}
	if matches, decided := r.errorIs(a, b, false); decided {
		return boolean(matches)
	}
	return r.compute(a, b)
}

func (r *run) cases(s *ast.SwitchStmt) {
	var tag value
	if s.Tag != nil {
		tag = r.eval(s.Tag)
	}
	entries := make([]*state, len(s.Body.List))
	for i, clause := range s.Body.List {
		for _, e := range clause.(*ast.CaseClause).List {
			var yes *state
			switch c := r.errorVariable(s.Tag); {
			case s.Tag == nil || r.state == nil:
				yes, r.state = r.test(e)
			case c != nil && r.frame.info.Types[e].IsNil():
				yes, r.state = r.splitOnError(c)
			default:
				yes, r.state = r.split(r.equal(tag, r.eval(e)))
			}
			entries[i] = r.merge(entries[i], yes)
		}
	}
	end := r.state
	if i := slices.IndexFunc(s.Body.List, func(c ast.Stmt) bool { return c.(*ast.CaseClause).List == nil }); i >= 0 {
		entries[i], end = end, nil
	}
	var fallen *state
	for i, clause := range s.Body.List {
		body := clause.(*ast.CaseClause).Body
		after := r.from(r.merge(entries[i], fallen), func() { r.block(body) })
		if fallen = nil; len(body) > 0 && isJump(body[len(body)-1], token.FALLTHROUGH) {
			fallen = after
		} else {
			end = r.merge(end, after)
		}
	}
	r.state = end
}

func isJump(s ast.Stmt, kind token.Token) bool {
	jump, ok := s.(*ast.BranchStmt)
	return ok && jump.Tok == kind
}

func (r *run) typeCases(s *ast.TypeSwitchStmt) {
	var name, assertion ast.Expr
	if assign, ok := s.Assign.(*ast.AssignStmt); ok {
		name, assertion = assign.Lhs[0], assign.Rhs[0]
	} else {
		assertion = s.Assign.(*ast.ExprStmt).X
	}
	subject := ast.Unparen(assertion).(*ast.TypeAssertExpr).X
	v := r.eval(subject)
	r.decidedBy(r.presence(v))
	r.assign(name, v)
	clauses := s.Body.List
	if !slices.ContainsFunc(clauses, func(c ast.Stmt) bool { return c.(*ast.CaseClause).List == nil }) {
		clauses = append(slices.Clip(clauses), &ast.CaseClause{})
	}
	r.anyOf(len(clauses), func(i int) {
		clause := clauses[i].(*ast.CaseClause)
		for _, t := range clause.List {
			r.noteAssertion(subject, v, r.typeOf(t))
		}
		r.block(clause.Body)
	})
}

func (r *run) selectCases(s *ast.SelectStmt) {
	r.anyOf(len(s.Body.List), func(i int) {
		clause := s.Body.List[i].(*ast.CommClause)
		r.exec(clause.Comm, "")
		r.block(clause.Body)
	})
}

// A jumpTarget is a statement that break or continue can leave.
type jumpTarget struct {
	label             string
	isLoop            bool
	broken, continued *state
	jumps             int
}

func (r *run) breakable(label string, isLoop bool, code func(*jumpTarget)) {
	r.branching(func() {
		f, target := r.frame, &jumpTarget{label: label, isLoop: isLoop}
		f.targets = append(f.targets, target)
		code(target)
		f.targets, f.jumps = f.targets[:len(f.targets)-1], f.jumps-target.jumps
		r.state = r.merge(r.state, target.broken)
	})
}

func (r *run) jump(s *ast.BranchStmt) {
	switch s.Tok {
	case token.FALLTHROUGH:
		return
	case token.GOTO:
		r.opaque(s.Pos(), "uses goto")
		return
	}
	for _, target := range slices.Backward(r.frame.targets) {
		if s.Label != nil && s.Label.Name != target.label || s.Tok == token.CONTINUE && !target.isLoop {
			continue
		}
		if s.Tok == token.BREAK {
			target.broken = r.merge(target.broken, r.state)
		} else {
			target.continued = r.merge(target.continued, r.state)
		}
		r.state = nil
		r.frame.jumps++
		target.jumps++
		return
	}
}

func isError(t types.Type) bool { return types.Identical(t, errorType) }

var errorType = types.Universe.Lookup("error").Type()
