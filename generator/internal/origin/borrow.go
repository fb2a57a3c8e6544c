package origin

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// noteBorrowed records a call on a connection that an argument hides: it comes from a function, or from private state.
func (r *run) noteBorrowed(c *call) {
	if t := c.connection().typ(); t != nil && !types.IsInterface(t) && !library.IsTransaction(t) {
		return // a pool
	}
	params := r.root.fn.Signature.Params()
	for _, leaf := range r.inner(c.connection()) {
		kind, index := r.rootOf(leaf)
		if made := leaf.call(); made.role == callsBack {
			index = made.why.Param
		} else if kind != argument || !isPrivate(params.At(index).Type(), leaf.path.plain()) {
			continue
		}
		what := "takes its connection from inside " + params.At(index).Name()
		r.add(Effect{Kind: Borrows, Pos: c.pos(), What: what, Param: index})
	}
}

// isPrivate reports whether the steps from a t lead through state that its owner may be changing, which no wrapper can
// search: what is behind an unexported field beside a lock, or in an unexported map or slice.
func isPrivate(t types.Type, steps []string) bool {
	isLock := func(field *types.Var) bool {
		declared := library.Declaration(field.Type())
		return declared != nil && !isPointer(field.Type()) && library.Within(library.Path(declared), "sync")
	}
	hidden := 0
	for i, step := range steps {
		isLast := i == len(steps)-1
		if step == Each && elementType(model.Pointee(t)) != nil {
			// A unit of work may keep a transaction for each database.
			if hidden > 1 || hidden == 1 && (!isLast || token.IsExported(steps[i-1])) {
				return true
			}
			t = elementType(model.Pointee(t))
			continue
		}
		fields := model.Fields(model.Pointee(t))
		isLocked := slices.ContainsFunc(fields, isLock)
		if isLocked && !isLast && !token.IsExported(step) {
			return true
		} else if isLocked || !token.IsExported(step) {
			hidden++
		}
		index := slices.IndexFunc(fields, func(field *types.Var) bool { return field.Name() == step })
		if index < 0 {
			return false // it is inside an interface
		}
		t = fields[index].Type()
	}
	return false
}
