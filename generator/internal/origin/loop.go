package origin

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
)

// repeat runs pass any number of times, or none, until that shows nothing new.
func (r *run) repeat(pass func()) {
	for n := 0; r.state != nil && r.spend(len(r.state.cells)/cellsPerStep); n++ {
		if n == 2 {
			r.widening++
			defer func() { r.widening-- }()
		}
		before := r.state.clone()
		pass()
		r.state = r.merge(before.clone(), r.state)
		if r.state.control == before.control && maps.EqualFunc(r.state.cells, before.cells, same) {
			return
		}
	}
}

func (r *run) loopBody(body *ast.BlockStmt, target *jumpTarget) {
	r.block(body.List)
	r.state, target.continued = r.merge(r.state, target.continued), nil
}

func (r *run) forLoop(s *ast.ForStmt, label string) {
	list := r.collector(s.Body)
	var rows nextRow
	r.breakable(label, true, func(target *jumpTarget) {
		var done *state
		r.repeat(func() {
			var no *state
			if call, ok := s.Cond.(*ast.CallExpr); ok {
				more := r.eval(call)
				rows, _ = only[nextRow](more)
				r.state, no = r.split(more)
			} else if s.Cond != nil {
				r.state, no = r.test(s.Cond)
			}
			done = r.merge(done, no)
			r.loopBody(s.Body, target)
			r.exec(s.Post, "")
		})
		r.state = done
	})
	r.collected(s.Pos(), list, rows.of)
}

func (r *run) rangeLoop(s *ast.RangeStmt, label string) {
	over, list := r.eval(s.X), r.collector(s.Body)
	next := func() (key, element value) { return r.compute(over), r.compute(over) }
	var rowsOf *statement
	switch t := r.typeOf(s.X).Underlying().(type) {
	case *types.Signature:
		// The iterator runs first, and the loop then sees unknown values.
		r.apply(call{pos: s.X.Pos(), signature: t, args: []value{is(harmless{})}}, over)
		over = anything.with(r.yielded | r.taint(over))
	case *types.Basic, *types.Chan:
	default:
		content := func() value { return r.content(over, r.typeOf(s.X)) }
		if n, known := r.length(content()); known && n == 0 {
			return
		}
		rowsOf = r.rowsIn(over)
		step := fmt.Sprint(someIndex, r.frame.id, ":", s.Pos())
		next = func() (key, element value) { return r.compute(over), r.project(content(), step) }
	}
	r.breakable(label, true, func(target *jumpTarget) {
		r.decidedBy(r.presence(over))
		r.repeat(func() {
			key, element := next()
			r.assign(s.Key, key)
			r.assign(s.Value, element)
			r.loopBody(s.Body, target)
		})
	})
	r.collected(s.Pos(), list, rowsOf)
}

// collector returns xs, if it is empty now and every pass that goes on to the next runs
// "xs = append(xs, ...)". It then has an element for each pass once the loop has ended.
func (r *run) collector(body *ast.BlockStmt) (list ast.Expr) {
	for _, s := range body.List {
		assign, ok := s.(*ast.AssignStmt)
		if !ok || assign.Tok != token.ASSIGN || len(assign.Lhs) != 1 {
			continue
		}
		if call, ok := assign.Rhs[0].(*ast.CallExpr); ok && r.builtinName(call) == "append" && len(call.Args) == 2 &&
			!call.Ellipsis.IsValid() && types.ExprString(call.Args[0]) == types.ExprString(assign.Lhs[0]) {
			list, r.collecting[call] = assign.Lhs[0], true
		}
	}
	if list == nil || !r.isOuterPlace(list, body) {
		return nil
	}
	mentions, jumps := 0, false
	for node := range ast.Preorder(body) {
		switch node := node.(type) {
		case *ast.BranchStmt:
			jumps = true
		case *ast.Ident:
			if r.frame.info.Uses[node] == r.frame.info.Uses[rootOf(list)] {
				mentions++
			}
		}
	}
	if n, known := r.length(r.load(r.eval(list))); jumps || mentions != 2 || !known || n > 0 {
		return nil
	}
	return list
}

// rootOf returns x for x.a.b, and nil for any other kind of expression.
func rootOf(e ast.Expr) *ast.Ident {
	if field, ok := e.(*ast.SelectorExpr); ok {
		return rootOf(field.X)
	}
	name, _ := e.(*ast.Ident)
	return name
}

func (r *run) isOuterPlace(e ast.Expr, body *ast.BlockStmt) bool {
	variable := r.frame.info.Uses[rootOf(e)]
	return variable != nil && r.frame.variable(variable) != nil && (variable.Pos() < body.Pos() || variable.Pos() > body.End())
}

// collected marks the [run.collector] of a loop that has been through every row of a statement.
func (r *run) collected(pos token.Pos, list ast.Expr, rowsOf *statement) {
	if list != nil && rowsOf != nil && r.state != nil {
		elements := r.project(r.load(r.eval(list)), someIndex)
		r.assign(list, r.allocate(pos, is(&collection{rest: elements, rowsOf: rowsOf})))
	}
}

// rowsIn returns the statement that has an element in the slice for each of its rows, or nil.
func (r *run) rowsIn(slice value) *statement {
	if c, ok := only[*collection](r.load(slice)); ok && isWhole(slice) && !has[zero](slice) {
		return c.rowsOf
	}
	return nil
}

// isWhole reports whether a slice has all the elements of the memory that it points to.
func isWhole(slice value) bool {
	for _, a := range slice.atoms {
		if p, ok := a.(pointer); ok && p.part {
			return false
		}
	}
	return true
}

// content returns the elements of a slice, a map, an array or a pointer to one.
func (r *run) content(v value, t types.Type) value {
	if _, isArray := t.Underlying().(*types.Array); isArray {
		return v
	}
	return r.load(v)
}

// length returns the number of elements in content, or in the longest slice of it. A nil slice has no content.
func (r *run) length(content value) (n int, known bool) {
	if c, ok := only[*collection](content); ok && c.exact {
		return len(c.entries), true
	}
	return 0, len(content.atoms) == 0
}

// items returns the elements of a slice in order, if they are known one by one.
func (r *run) items(slice value) (items []value, known bool) {
	content := r.load(slice)
	n, known := r.length(content)
	if !known || !isWhole(slice) || n > 0 && has[zero](slice) {
		return nil, false
	}
	for i := range n {
		items = append(items, r.project(content, position(i)))
	}
	return items, true
}

func listOf(items []value) value {
	list := &collection{exact: true, entries: make(map[string]value, len(items))}
	for i, item := range items {
		list.entries[position(i)] = item
	}
	return is(list)
}
