package origin

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// needs is what a method may use of the structs that an ORM fills for it. An ORM selects every column unasked.
type needs struct {
	// fields holds the names of those that its code selects, of any struct.
	fields map[string]bool
	// whole holds the types whose values may go where the code cannot be seen, such as to the caller.
	whole map[string]bool
}

// needsField reports whether the method may use a field of a struct.
func (r *run) needsField(owner types.Type, name string) bool {
	if r.needs == nil {
		r.needs = &needs{map[string]bool{}, map[string]bool{}}
		for _, param := range r.root.fn.Params {
			r.needs.addWhole(r.root.typeOf(param))
		}
		for _, f := range r.visited {
			for _, instr := range instructions(f.fn) {
				r.noteNeeds(point{f, instr})
			}
		}
	}
	return r.needs.fields[name] || r.needs.whole[typeKey(owner)]
}

func (r *run) noteNeeds(at point) {
	switch instr := at.instr.(type) {
	case *ssa.FieldAddr:
		r.needs.addField(at.frame.typeOf(instr.X), instr.Field)
	case *ssa.Field:
		r.needs.addField(at.frame.typeOf(instr.X), instr.Field)
	default:
		if r.onlyMoves(at) {
			return
		}
		for _, operand := range instr.Operands(nil) {
			if *operand != nil {
				r.needs.addWhole(at.frame.typeOf(*operand))
			}
		}
	}
}

// onlyMoves reports whether an instruction keeps its operands within the code that has been visited, or the ORM's.
func (r *run) onlyMoves(at point) bool {
	switch instr := at.instr.(type) {
	case *ssa.UnOp, *ssa.IndexAddr, *ssa.Index, *ssa.Phi, *ssa.Slice, *ssa.Extract, *ssa.MakeClosure, *ssa.Range,
		*ssa.Next:
		return true
	case *ssa.Store:
		return !slices.ContainsFunc(r.locate(at.frame.term(instr.Addr)), func(place term) bool {
			kind, _ := r.rootOf(place)
			return kind != own
		})
	case *ssa.BinOp:
		return isNil(instr.X) || isNil(instr.Y)
	case *ssa.Return:
		return at.frame != r.root && at.frame.mode == direct
	case *ssa.MakeInterface:
		return !slices.ContainsFunc(*instr.Referrers(), func(use ssa.Instruction) bool {
			call, isCall := use.(*ssa.Call)
			return !isCall || r.site(point{at.frame, use}).ways() != 1 || !at.frame.term(call).call().role.IsORM()
		})
	case *ssa.Call:
		return !slices.ContainsFunc(r.site(at).calls, func(c *call) bool {
			return c.role != measures && c.role != appends && !c.role.IsORM()
		})
	}
	return false
}

func (n *needs) addField(of types.Type, index int) {
	if field := fieldAt(of, index); field != nil {
		n.fields[field.Name()] = true
	}
}

// addWhole adds a type, and all that it holds.
func (n *needs) addWhole(t types.Type) {
	if _, isNamed := types.Unalias(t).(*types.Named); isNamed || model.Is[*types.Struct](t) {
		if n.whole[typeKey(t)] || library.OfType(t) == library.Connection {
			return
		}
		n.whole[typeKey(t)] = true
	}
	for _, field := range model.Fields(t) {
		n.addWhole(field.Type())
	}
	switch under := t.Underlying().(type) {
	case *types.Map:
		n.addWhole(under.Key())
		n.addWhole(under.Elem())
	case interface{ Elem() types.Type }:
		n.addWhole(under.Elem())
	}
}

// typeKey is the same for a type under each reading of its package.
func typeKey(t types.Type) string { return types.Unalias(t).String() }
