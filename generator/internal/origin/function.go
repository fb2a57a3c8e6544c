package origin

import (
	"go/ast"
	"go/token"
	"slices"
)

// enter runs the body of a function.
func (r *run) enter(c call, callee *frame, signature *ast.FuncType, receiver ...*ast.FieldList) []value {
	if r.state == nil {
		return c.results(value{})
	}
	depth := 0
	for f := r.frame; f != nil; f = f.caller {
		if f.body == callee.body {
			depth++
		}
	}
	if depth > 0 {
		// One pass with unknown arguments stands for every level of a recursion.
		v := r.derive(c.args...)
		if r.clobber(); depth > 1 {
			for _, s := range r.statements {
				s.Repeats = s.Repeats || r.state.holds(s.ran)
			}
			return c.results(v)
		}
		for i, arg := range c.args {
			if !has[transaction](arg) {
				c.args = slices.Clone(c.args)
				c.args[i] = v
			}
		}
	}

	caller, control := r.frame, r.state.control
	if caller.body == nil && caller.caller == nil {
		r.spend(-stepsPerByte * int(callee.body.End()-callee.body.Pos()))
	}
	f := caller.callee(callSite{c.pos, callee.body}, callee, &r.calls)
	f.outer, f.activation, r.frame = callee.outer, activation{}, f
	for _, list := range receiver {
		r.bindFields(list, []value{c.recv})
	}
	r.bindFields(signature.Params, c.args)
	f.results = r.bindFields(signature.Results, nil)
	f.fails = len(f.results) > 0 && isError(r.typeOf(signature.Results.List[len(signature.Results.List)-1].Type))

	r.block(f.body.List)
	r.leave()
	r.runDeferred()
	r.frame = caller
	if caller.caller == nil && caller.body == nil {
		r.outcome = f.activation
		r.state = nil
		return c.results(value{})
	}
	return r.returnFrom(f, control)
}

func (f *frame) callee(site callSite, fresh *frame, ids *int) *frame {
	if f.callees == nil {
		f.callees = map[callSite]*frame{}
	}
	if f.callees[site] == nil {
		*ids++
		fresh.caller, fresh.id, f.callees[site] = f, *ids, fresh
	}
	return f.callees[site]
}

// bindFields defines the variables of a list, which are zero where there is no value for them.
func (r *run) bindFields(list *ast.FieldList, values []value) (cells []*cell) {
	if list == nil {
		return nil
	}
	bind := func(pos token.Pos) {
		v := nothing
		if len(cells) < len(values) {
			v = values[len(cells)]
		}
		cells = append(cells, r.frame.cell(pos))
		r.define(cells[len(cells)-1], v)
	}
	for _, field := range list.List {
		if field.Names == nil {
			bind(field.Pos())
		}
		for _, name := range field.Names {
			bind(name.Pos())
		}
	}
	return cells
}

// returnFrom joins a callee's successes and failures. What holds only for the successes
// is kept in guards, for when the caller has seen that the error is nil.
func (r *run) returnFrom(f *frame, control sources) []value {
	succeeded := f.succeeded.clone()
	if r.state = r.merge(f.succeeded, f.failed); r.state == nil {
		return make([]value, len(f.results))
	}
	r.state.control = control
	if succeeded != nil && f.failed != nil {
		r.calls++
		for c, v := range r.state.cells {
			if narrow := succeeded.get(c); len(narrow.atoms) > 0 && !same(narrow, v) {
				v.guard = &guard{r.calls, narrow, c == f.results[len(f.results)-1]}
				r.state.cells[c] = v
			}
		}
	}
	results := make([]value, len(f.results))
	for i, c := range f.results {
		results[i] = r.state.cells[c]
	}
	for _, c := range f.cells {
		if !c.shared && !f.captured {
			delete(r.state.cells, c)
		}
	}
	return results
}

// A deferredCall is a defer statement, with a call for each time that it was reached.
type deferredCall struct {
	site  *ast.CallExpr
	calls []func() []value
}

func (r *run) postpone(e *ast.CallExpr) {
	f := r.frame
	i := slices.IndexFunc(f.deferred, func(d *deferredCall) bool { return d.site == e })
	if i < 0 {
		i, f.deferred = len(f.deferred), append(f.deferred, &deferredCall{site: e})
	}
	f.deferred[i].calls = append(f.deferred[i].calls, r.prepare(e))
}

// runDeferred runs the deferred calls after each kind of return. A return may have come before the defer.
func (r *run) runDeferred() {
	f := r.frame
	if f.deferred == nil {
		return
	}
	ends := []*state{f.succeeded, f.failed, f.idle}
	f.succeeded, f.failed, f.idle = nil, nil, nil
	for _, r.state = range ends {
		for _, d := range slices.Backward(f.deferred) {
			for _, call := range d.calls {
				skipped := r.state.clone()
				r.state = r.merge(skipped, r.from(r.state, func() { call() }))
			}
		}
		r.leave()
	}
}
