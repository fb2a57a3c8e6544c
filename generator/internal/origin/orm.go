package origin

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// applyORM records what a call of an ORM does, whether or not its query is understood.
func (r *run) applyORM(c *call) {
	r.noteRole(c, c.role, "calls "+shortName(c.fn))
	switch c.role {
	case library.Changes:
		r.runHooks(c, library.OnWrite)
	case library.Finds, library.FindsOne:
		r.runHooks(c, library.OnRead)
	}
}

// lendTo records what a call that is not understood may write into.
func (r *run) lendTo(c *call) {
	switch c.role {
	case library.Changes:
		r.lendAll(c)
	case library.Finds, library.FindsOne:
		isDestination := func(t types.Type) bool { return isAny(t) || isPointer(t) && !library.IsConnection(t) }
		r.lend(c.point, c.find(isDestination), true)
		r.lend(c.point, c.listedDestinations(), true)
	}
}

// skimQuery looks for what keeps a query that is not understood from being a plain read.
func (r *run) skimQuery(c *call) {
	for _, arg := range c.params() {
		r.skimPart(c, arg.term, map[term]bool{})
	}
	switch c.role {
	case library.Raw:
		if r.constants(c.find(isString).term) == nil {
			r.note(Unknown, c.point, "builds its SQL")
		}
	case library.Pipeline:
		// Each stage must be written out, so that its name has been seen.
		stages := r.inner(c.find(isAny).term)
		if slices.ContainsFunc(append(stages, r.inner(only(stages).to(deref+anyElement))...), r.isUnseen) {
			r.note(Unknown, c.point, "runs a pipeline that may have $out or $merge")
		}
	}
}

func (r *run) isUnseen(leaf term) bool {
	_, isLiteral := leaf.value.(*ssa.Slice)
	return !isLiteral && !leaf.isAllocation()
}

// noteRole records the effect of an ORM's function, or of a word or a clause that it is given.
func (r *run) noteRole(c *call, role library.Role, what string) {
	switch role {
	case library.Changes:
		r.note(ORMWrites, c.point, what)
	case library.Locks:
		r.note(MustRun, c.point, "locks rows")
	case library.Clock:
		r.note(Clock, c.point, "uses the time")
	case library.Chance:
		r.note(Chance, c.point, what)
	}
}

// skimPart looks through what an ORM is given for words, clauses and pieces of SQL.
func (r *run) skimPart(c *call, t term, seen map[term]bool) {
	for _, text := range r.texts(t) {
		r.noteRole(c, library.Lookup(c.pkg, "word:"+text.s), "uses "+text.s)
		// A value that is mistaken for SQL only keeps the method from being cached.
		if strings.Contains(text.s, " ") || strings.HasSuffix(text.s, "()") || strings.Contains(text.s, "CURRENT_") {
			r.addFragment(text.s)
		}
	}
	for _, part := range r.partsOf(t, seen) {
		if held, ok := part.unboxed(); ok {
			r.noteRole(c, library.OfType(held.typ), "uses "+types.TypeString(held.typ, (*types.Package).Name))
		}
		r.skimPart(c, part, seen)
	}
}

// partsOf returns the values that a composite one is made of, the keys of a map too, unless they have been seen.
func (r *run) partsOf(t term, seen map[term]bool) (parts []term) {
	for _, leaf := range r.trace(t) {
		if _, isConstant := leaf.value.(*ssa.Const); isConstant || leaf.value == nil || seen[leaf] {
			continue
		}
		seen[leaf] = true
		if held, ok := leaf.unboxed(); ok {
			parts = append(parts, leaf, held.term)
			continue
		}
		for _, place := range append(r.locate(leaf), leaf) {
			if !place.isAllocation() {
				continue
			}
			for _, w := range place.memory().writes {
				parts = append(parts, w.value)
				if model.Is[*types.Map](place.value.Type()) && w.value.value != nil {
					parts = append(parts, w.at.frame.term(*w.at.instr.Operands(nil)[1]))
				}
			}
			for _, arg := range place.call().args {
				parts = append(parts, arg.term)
			}
		}
	}
	return parts
}
