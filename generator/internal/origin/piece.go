package origin

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/catalog"
)

// A piece is one element of a slice, or the run of them that a loop puts there.
type piece struct {
	// values holds the element, or those that each turn of the loop adds.
	values  []term
	repeats bool
	// length is that of a run at most, if it is known. exact says that the run is no shorter.
	length term
	exact  bool
}

// pieces is [run.items] for a slice that loops have filled by the time of some point.
func (r *run) pieces(slice term, at point) (_ []piece, known bool) {
	return r.piecesOf(r.versions(slice), at, 0)
}

// versions returns the leaves of a slice, with one for all that are empty.
func (r *run) versions(slice term) (leaves []term) {
	for _, leaf := range r.trace(slice) {
		made, isMade := leaf.value.(*ssa.MakeSlice)
		cut, isCut := leaf.value.(*ssa.Slice)
		if leaf.path == "" && (leaf.isZero() || isMade && leaf.frame.term(made.Len).isZero() || isCut && isEmpty(cut)) {
			leaf = noElements
		}
		if !slices.Contains(leaves, leaf) {
			leaves = append(leaves, leaf)
		}
	}
	return leaves
}

var noElements = term{path: "none"}

// maxPieces bounds the appends that are followed.
const maxPieces = 200

func (r *run) piecesOf(leaves []term, at point, depth int) (all []piece, known bool) {
	if depth > maxPieces || r.isSpent() {
		return nil, false
	} else if len(leaves) == 1 {
		return r.piecesOfOne(leaves[0], at, depth)
	}
	// The last loop is the one that starts from any of the others, or from its own result.
	for _, leaf := range leaves {
		if c := leaf.call(); leaf.isUntouchedAppend() && sameTerms(r.versions(c.args[0].term), leaves) {
			all, known = r.piecesOf(catalog.Without(leaves, leaf), at, depth+1)
			values, added := r.items(c.args[1].term)
			if !known || !added || values == nil {
				return nil, false
			}
			return append(all, piece{values: values, repeats: true, length: r.turnsOf(c)}), true
		}
	}
	// No elements are a run too.
	if rest := catalog.Without(leaves, noElements); len(rest) == 1 {
		if all, _ = r.piecesOfOne(rest[0], at, depth); len(all) == 1 && all[0].repeats {
			all[0].exact = false
			return all, true
		}
	}
	return nil, false
}

func sameTerms(a, b []term) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(t term) bool { return !slices.Contains(b, t) })
}

func (t term) isUntouchedAppend() bool {
	return t.path == "" && t.call().role == appends && len(t.memory().writes) == 0
}

func (r *run) piecesOfOne(leaf term, at point, depth int) (all []piece, known bool) {
	if leaf == noElements {
		return nil, true
	} else if made, ok := leaf.value.(*ssa.MakeSlice); ok && leaf.path == "" {
		return r.assigned(leaf, r.amountOf(leaf.frame.term(made.Len)), at)
	} else if c := leaf.call(); leaf.isUntouchedAppend() && !c.repeats() {
		first, knownFirst := r.piecesOf(r.versions(c.args[0].term), at, depth+1)
		second, knownSecond := r.piecesOf(r.versions(c.args[1].term), at, depth+1)
		if !knownFirst || !knownSecond {
			return nil, false
		}
		return slices.Concat(first, second), true
	}
	items, known := r.items(leaf)
	if !known {
		return nil, false
	}
	for _, item := range items {
		all = append(all, piece{values: []term{item}})
	}
	return all, true
}

// assigned returns the pieces of a slice that is made at its full length: one run, and single elements around it.
func (r *run) assigned(made term, length amount, at point) ([]piece, bool) {
	writes := made.memory().writes
	if length.of.value == nil || len(writes) != length.plus+1 {
		return nil, false
	}
	all, sides := make([]piece, len(writes)), make([]int, len(writes))
	for _, w := range writes {
		i, side, ok := r.placeIn(w, length)
		if !ok || i < 0 || i >= len(all) || all[i].values != nil || side != inRun && !w.at.precedes(at) {
			return nil, false
		}
		all[i], sides[i] = piece{values: []term{w.value}}, side
		if side == inRun {
			all[i].repeats, all[i].length, all[i].exact = true, length.of, true
		}
	}
	run := slices.Index(sides, inRun)
	if run < 0 || !slices.IsSorted(sides) || slices.Contains(sides[run+1:], inRun) {
		return nil, false
	}
	return all, true
}

// The sides of a run.
const (
	beforeRun = iota
	inRun
	afterRun
)

// placeIn returns which of the pieces of a slice a write sets.
func (r *run) placeIn(w write, length amount) (index, side int, ok bool) {
	store, _ := w.at.instr.(*ssa.Store)
	if store == nil {
		return 0, 0, false
	}
	element, ok := store.Addr.(*ssa.IndexAddr)
	if !ok || w.value.value == nil || len(w.path.steps()) != 2 {
		return 0, 0, false
	} else if _, isWhole := only(r.trace(w.at.frame.term(element.X))).value.(*ssa.MakeSlice); !isWhole {
		return 0, 0, false
	} else if length.plus == 0 {
		return 0, inRun, true
	}
	switch i := r.amountOf(w.at.frame.term(element.Index)); {
	case i.isConstant():
		return i.plus, beforeRun, true
	case i.of == length.of:
		return i.plus + 1, afterRun, true
	default:
		counter, _ := i.of.value.(*ssa.Phi)
		first, turns := r.loopOf(i.of.frame, counter)
		return first + i.plus, inRun, turns == length.of
	}
}
