package origin

import (
	"cmp"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A mapping is a loop that makes one element of a new list from each element of a list of rows.
type mapping struct {
	frame *frame
	// header tests whether there is another element, whose index is index.
	header *ssa.BasicBlock
	index  ssa.Value
	// made is the new list, if it has its full length from the start.
	made point
}

// inList calls look if the leaves of a slice have an element for each row.
func (x *route) inList(leaves []term, look func()) {
	if x.hasEveryRow(leaves) {
		look()
	} else if m := x.mappingOf(leaves); m != nil {
		outer := x.mapping
		x.mapping = m
		look()
		x.mapping = outer
	}
}

// mappingOf returns the loop that has made the leaves of a list of every row, or nil.
func (x *route) mappingOf(leaves []term) *mapping {
	r := x.frame.run
	if list := only(leaves); isMadeSlice(list) && len(list.memory().writes) > 0 {
		writes := list.memory().writes
		m := x.loopAround(writes[0].at)
		isOutside := func(w write) bool { return w.value.value == nil || !m.alwaysPasses(w.at) }
		if m == nil || slices.ContainsFunc(writes, isOutside) || !m.startsWith(list) || !r.isIndexedBy(m, leaves) {
			return nil
		}
		m.made = list.point()
		return m
	}
	i := slices.IndexFunc(leaves, func(leaf term) bool { return leaf.call().role == appends })
	if i < 0 {
		return nil
	}
	added, c := leaves[i], leaves[i].call()
	m := x.loopAround(c.point)
	if m == nil || !m.alwaysPasses(c.point) {
		return nil
	}
	isGrown := func(leaves []term) bool { return only(slices.DeleteFunc(slices.Clone(leaves), m.startsWith)) == added }
	if !isGrown(leaves) || !isGrown(x.trace([]term{c.args[0].term})) {
		return nil
	}
	return m
}

func isMadeSlice(leaf term) bool { _, ok := leaf.value.(*ssa.MakeSlice); return ok && leaf.path == "" }

// loopAround returns the nearest range loop before a point, if it surely goes through all the route's rows.
func (x *route) loopAround(at point) *mapping {
	header := at.instr.Block()
	for header != nil && header.Comment != "rangeindex.loop" {
		header = header.Idom()
	}
	if header == nil {
		return nil
	}
	test := header.Instrs[len(header.Instrs)-1].(*ssa.If).Cond.(*ssa.BinOp)
	length, ok := test.Y.(*ssa.Call)
	if !ok {
		return nil
	}
	m := &mapping{frame: at.frame, header: header, index: test.X}
	rows := x.trace([]term{at.frame.term(length.Call.Args[0])})
	if !x.hasEveryRow(rows) || !x.frame.run.isIndexedBy(m, rows) || !x.finishes(m) {
		return nil
	}
	return m
}

// isIndexedBy reports whether no element of a list is reached but by a loop's index.
func (r *run) isIndexedBy(m *mapping, list []term) bool {
	isPart := func(leaf term) bool { return leaf.value != nil && !leaf.isZero() && slices.Contains(list, leaf) }
	for _, f := range r.visited {
		for _, instr := range instructions(f.fn) {
			element, ok := instr.(*ssa.IndexAddr)
			if ok && isSlice(f.typeOf(element.X)) && (f != m.frame || element.Index != m.index) &&
				slices.ContainsFunc(r.trace(f.term(element.X)), isPart) {
				return false
			}
		}
	}
	return true
}

// finishes reports whether the loop's function can succeed only by going through the loop to its end.
func (x *route) finishes(m *mapping) bool {
	isHeader := func(b *ssa.BasicBlock) bool { return b == m.header }
	body := m.header.Succs[0]
	leftEarly := append(blocksAfter(body, isHeader), body)
	return !slices.ContainsFunc(returns(m.frame.fn), func(ret *ssa.Return) bool {
		skips := !m.header.Dominates(ret.Block()) || slices.Contains(leftEarly, ret.Block())
		return skips && x.mayPass(point{m.frame, ret})
	})
}

// has reports whether a point is in the loop's body, or in what that calls.
func (m *mapping) has(at point) bool {
	return slices.ContainsFunc(at.chain(), func(p point) bool {
		return p.frame == m.frame && m.header.Succs[0].Dominates(p.instr.Block())
	})
}

// alwaysPasses reports whether each turn of the loop passes a point.
func (m *mapping) alwaysPasses(at point) bool {
	return at.frame == m.frame && m.has(at) && !slices.ContainsFunc(m.header.Preds, func(end *ssa.BasicBlock) bool {
		return m.header.Dominates(end) && !at.instr.Block().Dominates(end)
	})
}

// startsWith reports whether a leaf is a list that is new, or empty, before the loop.
func (m *mapping) startsWith(leaf term) bool {
	items, known := m.frame.run.items(leaf)
	at := cmp.Or(leaf.at, leaf.point())
	return (isMadeSlice(leaf) || known && len(items) == 0) && at.frame == m.frame && at.instr != nil &&
		at.instr.Block() != m.header && at.instr.Block().Dominates(m.header)
}

// isBlank reports whether a leaf is the zero that the new list has until the loop fills it.
func (m *mapping) isBlank(leaf term) bool { return m != nil && leaf.value == zero && leaf.at == m.made }
