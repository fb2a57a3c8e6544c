package origin

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
)

// applyORM records a call of a library whose statements cannot be read. Its role says whether it writes.
func (r *run) applyORM(c *call) {
	r.note(ORMReads, c.point, "uses an ORM")
	r.noteRole(c, c.role, "calls "+shortName(c.fn))
	for _, arg := range c.params() {
		r.readQuery(c, arg.term, map[term]bool{})
	}
	destination := c.find(func(t types.Type) bool { return isAny(t) || isPointer(t) && !library.IsConnection(t) })
	switch c.role {
	case library.Raw:
		if r.constants(c.find(isString).term) == nil {
			r.note(Unknown, c.point, "builds its SQL")
		}
	case library.Changes:
		r.lendAll(c)
		r.runHooks(c, library.OnWrite)
	case library.Pipeline:
		// Each stage must be written out, so that its name has been seen.
		stages := r.inner(c.find(isAny).term)
		if slices.ContainsFunc(append(stages, r.inner(only(stages).to(deref+anyElement))...), r.isUnseen) {
			r.note(Unknown, c.point, "runs a pipeline that may have $out or $merge")
		}
	case library.Finds, library.FindsOne:
		r.lend(c.point, destination, true)
		r.runHooks(c, library.OnRead)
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

// readQuery looks through what an ORM is given for words, clauses and pieces of SQL.
func (r *run) readQuery(c *call, t term, seen map[term]bool) {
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
		r.readQuery(c, part, seen)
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
				if is[*types.Map](place.value.Type()) && w.value.value != nil {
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
