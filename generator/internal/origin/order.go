package origin

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// chain returns the point and the calls that lead to it, the outermost first.
func (p point) chain() []point {
	if p.frame == nil {
		return nil
	}
	chains := p.frame.run.chains
	if chains[p] == nil {
		chains[p] = slices.Concat(p.frame.site.chain(), []point{p})
	}
	return chains[p]
}

// part returns the chains of two points from the frame where they part. ok is false if they never do.
func part(a, b point) (toA, toB []point, ok bool) {
	toA, toB = a.chain(), b.chain()
	for len(toA) > 0 && len(toB) > 0 && toA[0] == toB[0] {
		toA, toB = toA[1:], toB[1:]
	}
	return toA, toB, len(toA) > 0 && len(toB) > 0 && toA[0].frame == toB[0].frame
}

func indexOf(instr ssa.Instruction) int { return slices.Index(instr.Block().Instrs, instr) }

func dominates(a, b ssa.Instruction) bool {
	if a.Block() == b.Block() {
		return indexOf(a) < indexOf(b)
	}
	return a.Block().Dominates(b.Block())
}

// precedes reports whether p is sure to have run whenever next does.
func (p point) precedes(next point) bool {
	own, other, ok := part(p, next)
	if !ok || !dominates(own[0].instr, other[0].instr) {
		return false
	}
	for _, inner := range own[1:] {
		f := inner.frame
		_, isCall := f.site.instr.(*ssa.Call)
		skips := func(ret *ssa.Return) bool { return !dominates(inner.instr, ret) }
		if !isCall || f.mode != direct || f.run.site(f.site).ways() > 1 || slices.ContainsFunc(returns(f.fn), skips) {
			return false
		}
	}
	return true
}

func returns(fn *ssa.Function) (list []*ssa.Return) {
	for _, block := range fn.Blocks {
		if ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok && block != fn.Recover {
			list = append(list, ret)
		}
	}
	return list
}

// blocksAfter returns the blocks that can run after one, up to those for which stop holds.
func blocksAfter(start *ssa.BasicBlock, stop func(*ssa.BasicBlock) bool) []*ssa.BasicBlock {
	seen := make([]bool, len(start.Parent().Blocks))
	found := []*ssa.BasicBlock{start}
	for i := 0; i < len(found); i++ {
		for _, next := range found[i].Succs {
			if !seen[next.Index] && (stop == nil || !stop(next)) {
				seen[next.Index], found = true, append(found, next)
			}
		}
	}
	return found[1:]
}

func canFollow(a, b ssa.Instruction) bool {
	_, deferred := b.(*ssa.Defer)
	laterInBlock := a.Block() == b.Block() && indexOf(a) < indexOf(b)
	return deferred && a != b || laterInBlock || slices.Contains(blocksAfter(a.Block(), nil), b.Block())
}

// repeats reports whether one call of the method may pass the point twice.
func (p point) repeats() bool {
	return slices.ContainsFunc(p.chain(), func(q point) bool {
		return !q.frame.runsOnce() || canFollow(q.instr, q.instr)
	})
}

// canPrecede reports whether next may run after p.
func (p point) canPrecede(next point) bool {
	own, other, ok := part(p, next)
	if ok && canFollow(own[0].instr, other[0].instr) {
		return true
	}
	all := p.chain()
	common := all[:len(all)-len(own)]
	isUnordered := ok && (!own[0].frame.runsOnce() || p.frame.within(later))
	return isUnordered || len(common) > 0 && common[len(common)-1].repeats()
}

func (f *frame) runsOnce() bool { return f.mode <= once }

// instructions returns all those of some functions.
func instructions(functions ...*ssa.Function) (all []ssa.Instruction) {
	for _, fn := range functions {
		for _, block := range fn.Blocks {
			all = append(all, block.Instrs...)
		}
	}
	return all
}
