package origin

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// An amount is an integer, as a constant added to a length or to another value. of has no register if there is none.
type amount struct {
	of   term
	plus int
}

func (a amount) isConstant() bool { return a.of.value == nil }

// lengthStep leads from a slice or a string to its length.
const lengthStep path = "\x00#len"

func (r *run) amountOf(t term) amount {
	leaf := r.identity(t)
	switch v := leaf.value.(type) {
	case *ssa.Const:
		if v.Value != nil && isInteger(v.Type()) {
			return amount{plus: int(v.Int64())}
		}
	case *ssa.BinOp:
		if v.Op != token.ADD && v.Op != token.SUB {
			break
		}
		x, y := r.amountOf(leaf.frame.term(v.X)), r.amountOf(leaf.frame.term(v.Y))
		if v.Op == token.SUB && y.isConstant() {
			return amount{x.of, x.plus - y.plus}
		} else if v.Op == token.ADD && y.isConstant() {
			return amount{x.of, x.plus + y.plus}
		} else if v.Op == token.ADD && x.isConstant() {
			return amount{y.of, x.plus + y.plus}
		}
	case *ssa.Call:
		if builtin, ok := v.Call.Value.(*ssa.Builtin); ok && builtin.Name() == "len" {
			return amount{of: r.identity(leaf.frame.term(v.Call.Args[0])).to(lengthStep)}
		}
	}
	return amount{of: leaf}
}

// identity returns the one leaf of a term, or the term itself if it may be several.
func (r *run) identity(t term) term {
	if leaf := only(r.trace(t)); leaf.value != nil {
		return leaf
	}
	return t
}

// loopOf returns the first value of a loop's counter, and the length that it counts through, if it is such a one.
func (r *run) loopOf(f *frame, counter *ssa.Phi) (first int, length term) {
	if counter == nil {
		return 0, term{}
	}
	test := testOf(counter.Block())
	if test == nil || test.Op != token.LSS {
		return 0, term{}
	}
	tested, bound := r.amountOf(f.term(test.X)), r.amountOf(f.term(test.Y))
	for i, edge := range counter.Edges {
		want := amount{plus: -tested.plus}
		if counter.Block().Dominates(counter.Block().Preds[i]) {
			want = amount{f.term(counter), 1}
		}
		if r.amountOf(f.term(edge)) != want {
			return 0, term{}
		}
	}
	if tested.of != f.term(counter) || bound.plus != 0 {
		return 0, term{}
	}
	return -tested.plus, bound.of
}

// testOf returns the comparison that a block ends by, or nil.
func testOf(block *ssa.BasicBlock) *ssa.BinOp {
	branch, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If)
	if !ok {
		return nil
	}
	test, _ := branch.Cond.(*ssa.BinOp)
	return test
}

// turnsOf returns a length that bounds how often a loop appends to its slice, if one is known.
func (r *run) turnsOf(appending *call) term {
	slice, ok := appending.args[0].value.(*ssa.Phi)
	if !ok || (point{appending.frame, slice.Block().Idom().Instrs[0]}).repeats() {
		return term{}
	}
	for _, instr := range slice.Block().Instrs {
		counter, _ := instr.(*ssa.Phi)
		if _, length := r.loopOf(appending.frame, counter); length.value != nil {
			return length
		}
	}
	return term{}
}

// zeroAt returns a length that a test has just shown to be 0 at a point, if there is one.
func (r *run) zeroAt(at point) term {
	if at.instr == nil || len(at.instr.Block().Preds) != 1 {
		return term{}
	}
	before := at.instr.Block().Preds[0]
	test, zeroIf := testOf(before), []token.Token{token.EQL, token.LEQ}
	if before.Succs[0] != at.instr.Block() {
		zeroIf = []token.Token{token.NEQ, token.GTR}
	}
	if test == nil || !slices.Contains(zeroIf, test.Op) || r.amountOf(at.frame.term(test.Y)) != (amount{}) {
		return term{}
	}
	if length := r.amountOf(at.frame.term(test.X)); length.plus == 0 && length.of.path.has(lengthStep) {
		return length.of
	}
	return term{}
}
