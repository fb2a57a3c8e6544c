package origin

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// setting spells a field that every constructor sets to a constant, such as the name of a model's table.
func (x *speller) setting(leaf term) (all []text) {
	field, _ := x.variableOf(leaf).(*types.Var)
	if field == nil || !field.IsField() || !isString(field.Type()) {
		return anyText
	}
	u := x.usageOf(field)
	if !u.isConstant() || !x.source(library.Path(field)).alwaysSets(field, u) {
		return anyText
	}
	for _, store := range u.stores {
		for _, value := range x.outside.trace(x.frameOutside(store.Parent()).term(store.Val)) {
			if copied := x.outside.fields[field.Name()]; len(copied) == 1 && copied[0] == field &&
				strings.HasSuffix(string(value.path), string(fieldStep(field.Name()))) {
				continue
			}
			all = append(all, x.outside.texts(value)...)
		}
	}
	if all == nil {
		return anyText
	}
	return all
}

// alwaysSets reports whether no struct that can run a statement is left with a field's zero value.
func (pkg *sourcePackage) alwaysSets(field *types.Var, u *usage) bool {
	if u.isAlwaysSet != nil {
		return *u.isAlwaysSet
	}
	u.isAlwaysSet = new(false)
	for _, name := range pkg.Types.Scope().Names() {
		object := pkg.Types.Scope().Lookup(name)
		_, isVariable := object.(*types.Var)
		if hasField(object.Type(), field) && (isVariable || object.Exported() && !pkg.needsConstructor(object.Type())) {
			return false
		}
	}
	*u.isAlwaysSet = !slices.ContainsFunc(instructions(pkg.functions...), func(instr ssa.Instruction) bool {
		return leavesUnset(instr, field)
	})
	return *u.isAlwaysSet
}

// hasField reports whether a t has a field in its own memory.
func hasField(t types.Type, field *types.Var) bool {
	if model.Is[*types.Array](t) {
		return hasField(elementType(t), field)
	}
	return slices.ContainsFunc(model.Fields(t), func(f *types.Var) bool {
		return f.Origin() == field || hasField(f.Type(), field)
	})
}

// needsConstructor reports whether a t that another package makes has no connection, and can get none.
func (pkg *sourcePackage) needsConstructor(t types.Type) bool {
	isOther := func(f *types.Var) bool { return !library.HoldsConnection(f.Type()) }
	connections := slices.DeleteFunc(model.Fields(t), isOther)
	return len(connections) > 0 && !slices.ContainsFunc(connections, func(f *types.Var) bool {
		return f.Exported() || !pkg.usages[f.Origin()].isConstant()
	})
}

// leavesUnset reports whether an instruction makes a struct with a field, and does not go on to set that.
func leavesUnset(instr ssa.Instruction, field *types.Var) bool {
	for _, operand := range instr.Operands(nil) {
		if empty, ok := (*operand).(*ssa.Const); ok && hasField(empty.Type(), field) {
			return true
		}
	}
	made, ok := instr.(*ssa.Alloc)
	if !ok || !hasField(made.Type().Underlying().(*types.Pointer).Elem(), field) {
		return false
	}
	return !slices.ContainsFunc(made.Block().Instrs, func(next ssa.Instruction) bool {
		store, ok := next.(*ssa.Store)
		if !ok || allocationOf(store.Addr) != made {
			return false
		}
		part, ok := store.Addr.(*ssa.FieldAddr)
		return ok && fieldAt(part.X.Type(), part.Field) == field || hasField(store.Val.Type(), field)
	})
}
