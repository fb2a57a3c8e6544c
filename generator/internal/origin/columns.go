package origin

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// Column returns where the column with this index and name is once the method has succeeded: in a result, or
// behind a parameter. It returns nil unless the column was scanned and then only returned. A Ref with an [Each]
// step has the column of every row, and one without it that of the first.
func (s *Statement) Column(index int, name string) *Ref {
	found := s.columns()
	return cmp.Or(found[fmt.Sprint("#", index)], found[name], found["~"+library.Loosely(name)])
}

// A route is the ways that a method can go from a statement that has rows to its success.
type route struct {
	*execution
	// returns holds those that it may pass, of the functions that can fail.
	returns map[*frame][]point
	// always holds the writes and the calls that it is sure to pass, for each row. It is nil while there is no way.
	always map[point]bool
	// next is the call that moves to the next row. twice says that it may find two, and early that some may be left.
	next         point
	twice, early bool
	// rowless holds the returns by which it may succeed with no row.
	rowless []point
	// mapping is the loop that has made the list in which columns are being looked for, or nil.
	mapping *mapping
}

func (x *route) mayPass(ret point) bool {
	return x == nil || x.returns[ret.frame] == nil || slices.Contains(x.returns[ret.frame], ret)
}

// excludes reports whether a point of the method is on no way through the statement, as in the other arm of an if.
func (x *route) excludes(at point) bool {
	if x == nil || at.frame.run != x.frame.run {
		return false
	}
	_, _, isApart := part(at, x.point)
	return isApart && !at.canPrecede(x.point) && !x.canPrecede(at)
}

// passesBefore reports whether a point comes straight after the statement's call, and so before another
// in a later block.
func (x *route) passesBefore(at, later point) bool {
	if x == nil || later.frame != at.frame {
		return false
	}
	own, statement, ok := part(at, x.point)
	return ok && len(own) == 1 && own[0].instr.Block() == statement[0].instr.Block() &&
		dominates(statement[0].instr, at.instr) && later.instr.Block() != at.instr.Block() && !later.canPrecede(x.point)
}

func (x *route) mustPass(at point) bool { return x != nil && x.always[at] }

// The marks of a state that has a row, and of one that has had them all.
var hasRow, hasAll = term{path: "row"}, term{path: "all"}

// endRow keeps what the state has passed for a row, and forgets it for the next.
func (x *route) endRow(s state) {
	passed := map[point]bool{}
	for t := range s {
		if ret, ok := t.at.instr.(*ssa.Return); ok {
			x.returns[t.at.frame] = append(x.returns[t.at.frame], point{t.at.frame, ret})
		} else if t.at.frame != nil {
			passed[t.at] = true
		}
	}
	if s[hasAll].kind == 0 || x.always == nil {
		maps.DeleteFunc(passed, func(at point, _ bool) bool { return x.always != nil && !x.always[at] })
		x.always = passed
	}
	maps.DeleteFunc(s, func(t term, _ fact) bool { return t.at.frame != nil })
}

func (x *route) noteRowless(s state) {
	for t := range s {
		if _, ok := t.at.instr.(*ssa.Return); ok {
			x.rowless = append(x.rowless, t.at)
		}
	}
}

// returnsOnlyRows reports whether the method returns the same way with no row as with some, and so has no default.
func (x *route) returnsOnlyRows() bool {
	return !slices.ContainsFunc(x.rowless, func(ret point) bool { return !slices.Contains(x.returns[ret.frame], ret) })
}

// routeOf returns nil if a failure of the statement can be ignored, or the ways cannot be followed.
func (r *run) routeOf(e *execution) *route {
	x := &route{execution: e, returns: map[*frame][]point{}}
	for _, c := range r.calls {
		if canFail(c) && (c == e.call || x.reads(c)) {
			if _, ignored, lost := r.failuresOf(c); ignored || lost {
				return nil
			}
		}
	}
	w := &walk{run: r, marks: x.marks}
	w.outcomes = func(c *call, s state) ([]exit, bool) { return x.readRow(w, c, s), x.reads(c) }
	start := state{term{at: e.point}: truth(true, true)}
	if e.role != library.Query && e.role != library.ByName {
		start[hasRow] = truth(true, true)
	}
	for _, end := range w.from(e.point, []exit{e.ending(start, fact{kind: isZero})}) {
		// With no row there is no column to find, unless nobody has looked for one.
		if r.errorOf(end).kind != isFailure && (end.state[hasRow].kind != 0 || end.state[hasAll].kind == 0) {
			x.early = x.early || x.next.frame != nil && end.state[hasAll].kind == 0
			x.endRow(end.state)
		} else if r.errorOf(end).kind != isFailure {
			x.noteRowless(end.state)
		}
	}
	if w.lost || x.always == nil {
		return nil
	}
	return x
}

// reads reports whether a call may go through the statement's rows.
func (x *route) reads(c *call) bool {
	result, _ := x.instr.(*ssa.Call)
	return c.role.ReadsRows() && !c.byLibrary && slices.Contains(c.rows(), x.frame.term(result))
}

func (x *route) marks(at point) bool {
	r := at.frame.run
	switch instr := at.instr.(type) {
	case *ssa.Return:
		return at.frame == r.root || len(instr.Results) > 0 && model.IsError(instr.Results[len(instr.Results)-1].Type())
	case *ssa.Store:
		return allocationOf(instr.Addr) == nil
	case *ssa.Call:
		c := at.frame.term(instr).call()
		return x.reads(c) || c.role == appends && x.next.frame == at.frame
	}
	return false
}

// readRow returns the ways that a call on the statement's rows can end, if it does not fail.
func (x *route) readRow(w *walk, c *call, s state) []exit {
	if !x.reads(c) {
		return nil
	}
	// Rows that may be another statement's, or that two calls move through, may have some skipped.
	others := slices.DeleteFunc(c.rows(), func(rows term) bool { return x.sharesWith(rows) })
	w.lost = w.lost || len(others) > 0 || c.role == library.Next && x.next.frame != nil && x.next != c.point
	switch c.role {
	case library.Next:
		x.next = c.point
		if s[hasAll].kind != 0 {
			return []exit{{s, []fact{truth(false, true)}}}
		} else if s[hasRow].kind != 0 {
			x.twice = true
			x.endRow(s)
		}
		more := maps.Clone(s)
		more[hasRow], s[hasAll] = truth(true, true), truth(true, true)
		return []exit{{s, []fact{truth(false, true)}}, {more, []fact{truth(true, true)}}}
	case library.Collect, library.One, library.All:
		s[hasRow], w.lost = truth(true, true), w.lost || x.next.frame != nil
		if frames := w.site(c.point).frames; len(frames) == 1 {
			return w.leave(frames[0], w.through(frames[0], frames[0].fn.Blocks[0], 0, s))
		}
	}
	return []exit{c.ending(s, fact{kind: isZero})}
}

// sharesWith reports whether some rows are those of a call that is run instead of the statement's, or of that itself.
func (x *route) sharesWith(rows term) bool {
	other := rows.call()
	return other.role.IsStatement() && !other.canPrecede(x.point) && !x.canPrecede(other.point)
}

// findColumns returns a Ref by "#" and a column's index, by its name, or by "~" and its name loosely.
func (r *run) findColumns(s *Statement) (found map[string]*Ref) {
	for i, e := range s.executions {
		own := map[string]*Ref{}
		if x := r.routeOf(e); x != nil && !e.repeats() {
			x.findAll(own)
		}
		if i == 0 {
			found = own
		}
		maps.DeleteFunc(found, func(name string, ref *Ref) bool { return !ref.equal(own[name]) })
	}
	return found
}

func (x *route) findAll(found map[string]*Ref) {
	root := x.frame.run.root
	for i := range root.fn.Signature.Results().Len() {
		var results []term
		for _, ret := range x.returns[root] {
			result := root.term(ret.instr.(*ssa.Return).Results[i])
			result.at = ret
			if !slices.Contains(results, result) {
				results = append(results, result)
			}
		}
		t := substitute(root.fn.Signature.Results().At(i).Type(), root.typeArgs)
		x.find(found, Ref{Result: true, Index: i}, results, t)
	}
	for _, param := range root.fn.Params {
		kind, index := root.run.rootOf(root.term(param))
		if kind == argument && len(root.term(param).memory().writes) > 0 {
			x.find(found, Ref{Index: index}, []term{root.term(param)}, root.typeOf(param))
		}
	}
}

func (x *route) trace(terms []term) []term {
	tracer := &tracer{run: x.frame.run, route: x}
	for _, t := range terms {
		tracer.follow(t)
	}
	return tracer.leaves
}

// find looks for columns in values of type t, which are at ref.
func (x *route) find(found map[string]*Ref, ref Ref, values []term, t types.Type) {
	into := func(step path, name string, t types.Type) {
		inner := ref
		if name != "" {
			inner.Path = append(slices.Clip(ref.Path), name)
		}
		parts := slices.Clone(values)
		for i := range parts {
			parts[i].path += step
		}
		x.find(found, inner, parts, t)
	}
	leaves, every := slices.DeleteFunc(x.trace(values), x.mapping.isBlank), slices.Contains(ref.Path, Each)
	written := x.written(leaves, ref, values)
	if name := x.columnAt(written, ref.Path); name != "" && !types.IsInterface(t) && found[name] == nil {
		ref.Complete = every && x.returnsOnlyRows()
		found[name] = &ref
		return
	} else if x.leadsNowhere(written) {
		return
	}
	switch under := t.Underlying().(type) {
	case *types.Pointer:
		// Where the path meets a nil, the wrapper knows that it has no key.
		if isNear(values) && x.leadsToRows(leaves, every) {
			into(deref, "", under.Elem())
		}
	case *types.Struct:
		for field := range under.Fields() {
			if field.Exported() || x.frame.run.inModule(field) {
				into(fieldStep(field.Name()), field.Name(), field.Type())
			}
		}
	case *types.Slice:
		if ref.Result && (!every || x.spelt != nil) {
			x.inList(leaves, func() { into(deref+anyElement, Each, under.Elem()) })
		}
	}
}

// written returns the one leaf that is left at a ref. Behind a parameter, what the caller has given counts
// unless it is sure to be overwritten.
func (x *route) written(leaves []term, ref Ref, given []term) term {
	return only(slices.DeleteFunc(slices.Clone(leaves), func(leaf term) bool {
		return !ref.Result && slices.Contains(given, leaf) && x.overwrites(leaf)
	}))
}

// leadsToRows reports whether a pointer was set, and in a slice to each row's own value.
func (x *route) leadsToRows(leaves []term, inSlice bool) bool {
	return len(leaves) > 0 && (!inSlice || x.isForEachRow(leaves))
}

// isForEachRow reports whether the pointers in a slice are not one for all rows.
func (x *route) isForEachRow(leaves []term) bool {
	return !slices.ContainsFunc(leaves, func(leaf term) bool {
		isOwn := x.next.frame != nil && leaf.point().instr != nil && x.next.precedes(leaf.point()) ||
			leaf.frame != nil && leaf.frame.within(eachRow)
		if x.mapping != nil {
			isOwn = leaf.point().instr != nil && x.mapping.has(leaf.point())
		}
		return !isOwn && !leaf.call().role.UsesDatabase()
	})
}

// hasEveryRow reports whether the leaves of a slice are a driver's list of rows, or one append that each row passes.
func (x *route) hasEveryRow(leaves []term) bool {
	if c := only(leaves).call(); c.role.UsesDatabase() {
		return x.always[c.point]
	}
	// What the slice starts as is in it before the first row.
	isStart := func(leaf term) bool {
		items, known := x.frame.run.items(leaf)
		_, made := leaf.value.(*ssa.MakeSlice)
		at := cmp.Or(leaf.at, leaf.point())
		return x.next.frame != nil && (made || known && len(items) == 0) && at.instr != nil && !x.next.canPrecede(at)
	}
	added := only(slices.DeleteFunc(slices.Clone(leaves), isStart))
	c := added.call()
	if c.role != appends || !x.always[c.point] || x.early {
		return false
	}
	return only(slices.DeleteFunc(x.trace([]term{c.args[0].term}), isStart)) == added
}

// columnAt returns the name of the column that a leaf is, or "". at is where the method's caller finds the leaf.
func (x *route) columnAt(leaf term, at []string) string {
	c, every := leaf.call(), slices.Contains(at, Each)
	if x.spelt != nil {
		return x.outputAt(leaf, at)
	}
	if name := x.ofResult(leaf); name != "" && !every {
		return name
	} else if !x.fills(c, every) {
		return ""
	}
	first, rest := leaf.path.cut()
	if strings.HasPrefix(string(first), "\x00#") && rest == "" && c.role == library.Scan {
		return string(first[1:])
	}
	return x.columnInRow(leaf, every)
}

// columnInRow is columnAt for a call that gives a whole row, or all of them.
func (x *route) columnInRow(leaf term, every bool) string {
	c := leaf.call()
	first, rest := leaf.path.cut()
	t, how := c.result(0), c.fn.Name()
	if held, ok := only(x.frame.run.trace(c.find(isAny).term)).unboxed(); ok && first == rowStep {
		t, how, leaf.path = model.Pointee(held.typ), "StructByName", rest
	} else if convert, _ := functionOf(only(x.frame.run.trace(c.find(isFunc).term))); convert != nil {
		how = convert.Name()
	}
	all := c.role == library.Select || c.role == library.All || c.role == library.Collect
	if all && every && isSlice(t) {
		t = elementType(t)
	} else if all || !c.role.ReadsRows() && c.role != library.Get || c.role == library.Values || leaf.index > 0 {
		return ""
	}
	fields := slices.DeleteFunc(leaf.path.plain(), func(step string) bool { return step == Each })
	return c.columnOf(model.Pointee(t), fields, how)
}

// fills reports whether a call is sure to read the statement's row, or with every, each of its rows.
func (x *route) fills(c *call, every bool) bool {
	return c.role != "" && x.always[c.point] && (c == x.call || x.reads(c)) && (every || !x.twice && !x.many)
}

// isNear reports whether a path is short enough to go on along.
func isNear(values []term) bool { return len(values) > 0 && len(values[0].path.steps()) < maxSteps/2 }

// columnOf returns the name of the column that a driver puts at a path in a t, or "". how names pgx's function.
func (c *call) columnOf(t types.Type, steps []string, how string) string {
	loose := c.pkg != sqlx && !strings.HasPrefix(c.pkg, goZero)
	isOneValue := !model.Is[*types.Struct](t) || library.Method(t, "Scan") != nil || model.IsNamed(t, "time", "Time")
	isRow := !isOneValue && strings.Contains(how, "StructBy")
	if library.Scanner(t) != nil || isRow && c.mayScanInOrder(t) {
		return ""
	} else if !isRow && len(steps) == 0 {
		return "#0"
	}
	for i, field := range library.Fields(t) {
		switch {
		case !isRow || !slices.Equal(field.Path, steps) || library.Scanner(field.Type) != nil:
		case strings.Contains(how, "ByPos"):
			return fmt.Sprint("#", i)
		case !field.Ambiguous && loose:
			return "~" + library.Loosely(field.Column)
		case !field.Ambiguous:
			return field.Column
		}
	}
	return ""
}

// TestsRows reports whether the method's Go code may do more with a row than return it.
func (m *Method) TestsRows() bool {
	if m.run == nil || m.unfinished {
		return true
	}
	r := m.run
	r.work = 0
	x := r.follower()
	x.rows = true
	for _, c := range r.calls {
		result, _ := c.instr.(*ssa.Call)
		gives := c.role == library.Collect || c.role == library.One || c.role == library.Values ||
			c.role == library.RowTo || c.role.Sends() && c.result(0) != nil && !library.IsConnection(c.result(0))
		if gives && result != nil && !c.byLibrary && x.value(register{c.frame, result, 0}) == used {
			return true
		}
	}
	for key, m := range r.memories {
		isFilled := slices.ContainsFunc(m.writes, func(w write) bool {
			return slices.ContainsFunc(r.site(w.at).calls, func(c *call) bool { return c.role.UsesDatabase() })
		})
		if isFilled && key.frame != nil && (term{register: key}).isAllocation() &&
			x.value(register{key.frame, key.value, -1}) == used {
			return true
		}
	}
	return false
}
