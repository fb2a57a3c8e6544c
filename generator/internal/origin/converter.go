package origin

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// visitConverters visits the methods that a library may call on the values that it is given or makes.
func (r *run) visitConverters() {
	names := slices.Clone(library.Converters)
	for _, c := range r.calls {
		if c.role.IsORM() {
			names = append(names, library.HooksOf(c.role, c.fn.Name())...)
		}
	}
	for _, at := range slices.Clone(r.boxes) {
		box := at.instr.(*ssa.MakeInterface)
		held := at.frame.typeOf(box.X)
		if model.IsError(box.Type()) || len(r.ownTypesIn(held)) == 0 || !r.reachesLibrary(at.frame, box) {
			continue
		}
		// An interface that a library asks for says which further methods it calls.
		more := names
		declared := library.Declaration(box.Type())
		if declared != nil && !r.inModule(declared) && !isContext(box.Type()) {
			for method := range box.Type().Underlying().(*types.Interface).Methods() {
				more = append(slices.Clip(more), method.Name())
			}
		}
		r.visitMethods(at, held, more)
	}
	for _, c := range slices.Clone(r.calls) {
		if c.role.UsesDatabase() && c.result(0) != nil {
			r.visitMethods(c.point, c.result(0), names)
		}
	}
}

func (r *run) visitMethods(at point, t types.Type, names []string) {
	for _, named := range r.ownTypesIn(t) {
		if !slices.Contains(r.handed, named) {
			r.handed = append(r.handed, named)
		}
		for selection := range r.ssa.MethodSets.MethodSet(types.NewPointer(named)).Methods() {
			method := selection.Obj().(*types.Func)
			if slices.Contains(names, method.Name()) && r.inModule(method) && !at.leadsThrough(method) &&
				!r.isCopySource(at) && !r.sendsForEnt(method) {
				own := &site{}
				r.callFunction(own, libraryCalls(at, detached, method.Type()), r.ssa.MethodValue(selection), point{})
				r.visitSite(own)
			}
		}
	}
}

// isCopySource reports whether a point makes pgx's source of rows, whose methods its call follows with their receiver.
func (r *run) isCopySource(at point) bool {
	box, ok := at.instr.(*ssa.MakeInterface)
	return ok && isDriver(box.Type()) && library.Declaration(box.Type()).Name() == "CopyFromSource"
}

// ownTypesIn returns the module's types that a t can hold.
func (r *run) ownTypesIn(t types.Type) (found []*types.Named) {
	var seen []*types.Named
	for list := []types.Type{t}; len(list) > 0; list = list[1:] {
		if named, ok := types.Unalias(list[0]).(*types.Named); ok {
			if slices.ContainsFunc(seen, func(other *types.Named) bool { return types.Identical(named, other) }) {
				continue
			}
			seen, list = append(seen, named), slices.AppendSeq(list, named.TypeArgs().Types())
			if !r.inModule(named.Obj()) || r.isHarmless(named) || types.IsInterface(named) {
				continue
			}
			found = append(found, named)
		}
		if container, ok := list[0].Underlying().(interface{ Elem() types.Type }); ok {
			list = append(list, container.Elem())
		}
		for _, field := range model.Fields(list[0]) {
			list = append(list, field.Type())
		}
	}
	return found
}
