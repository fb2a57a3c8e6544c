package origin

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// A usage is what a package does with one of its unexported variables or fields.
type usage struct {
	stores []*ssa.Store
	// changes says that it is stored in after its construction, and escapes that its address goes elsewhere.
	changes, escapes bool
	// lent says that what it points to may be changed.
	lent bool
	// isAlwaysSet keeps the answer of [sourcePackage.alwaysSets].
	isAlwaysSet *bool
}

// usageOf returns nil for what other packages can reach too.
func (r *Reader) usageOf(v types.Object) *usage {
	if v == nil || v.Exported() || !r.inModule(v) || r.source(library.Path(v)).mentioned[v.Name()] {
		return nil
	}
	pkg := r.source(library.Path(v))
	if pkg.usages == nil && pkg.whole {
		pkg.usages = map[types.Object]*usage{}
		for _, instr := range instructions(pkg.functions...) {
			pkg.noteUsage(instr)
		}
	}
	return pkg.usages[v]
}

func (pkg *sourcePackage) noteUsage(instr ssa.Instruction) {
	of := func(v types.Object) *usage {
		if pkg.usages[v] == nil {
			pkg.usages[v] = &usage{}
		}
		return pkg.usages[v]
	}
	initializes := instr.Parent() == pkg.functions[0]
	for _, operand := range instr.Operands(nil) {
		if global, ok := (*operand).(*ssa.Global); ok && global.Object() != nil {
			of(global.Object()).add(global, instr, initializes)
		}
	}
	switch instr := instr.(type) {
	case *ssa.Field:
		of(fieldAt(instr.X.Type(), instr.Field))
	case *ssa.FieldAddr:
		u := of(fieldAt(instr.X.Type(), instr.Field))
		for _, use := range *instr.Referrers() {
			u.add(instr, use, allocationOf(instr.X) != nil)
		}
	case *ssa.Store:
		// A store of a whole struct changes each of its fields.
		for _, field := range model.Fields(instr.Val.Type()) {
			u := of(field.Origin())
			u.changes = u.changes || allocationOf(instr.Addr) == nil && !initializes
		}
	}
}

func fieldAt(t types.Type, index int) *types.Var {
	if fields := model.Fields(model.Pointee(t.Underlying())); index < len(fields) {
		return fields[index].Origin()
	}
	return nil // of a type parameter
}

// add notes one use of the variable's address, or of that of a part of it.
func (u *usage) add(address ssa.Value, use ssa.Instruction, constructs bool) {
	switch use := use.(type) {
	case *ssa.UnOp:
		u.lent = u.lent || !constructs && !isOnlyRead(use)
	case *ssa.Store:
		u.stores = append(u.stores, use)
		u.changes, u.escapes = u.changes || !constructs, u.escapes || use.Addr != address
	case *ssa.FieldAddr, *ssa.IndexAddr:
		for _, next := range *use.(ssa.Value).Referrers() {
			u.add(use.(ssa.Value), next, constructs)
		}
	default:
		u.escapes = true
	}
}

// isOnlyRead reports whether nothing is changed through a value, and nothing keeps it.
func isOnlyRead(v ssa.Value) bool {
	_, several := v.Type().(*types.Tuple)
	if !several && (!hasReferences(v.Type()) || isFunc(v.Type()) || model.IsError(v.Type())) {
		return true
	}
	return !slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
		switch use := use.(type) {
		case *ssa.UnOp, *ssa.FieldAddr, *ssa.Field, *ssa.IndexAddr, *ssa.Index, *ssa.Lookup, *ssa.Extract,
			*ssa.Slice, *ssa.BinOp:
			return !isOnlyRead(use.(ssa.Value))
		case *ssa.Range:
			return hasReferences(elementType(v.Type()))
		case *ssa.Call:
			return !staticRole(use).PassesOn() && use.Call.Value.Name() != "len"
		}
		return true
	})
}

func (u *usage) isConstant() bool { return u != nil && !u.changes && !u.escapes }

// isConstant reports whether a leaf is a library's variable, or one that keeps the constant that it is declared with.
func (r *run) isConstant(leaf term) bool {
	variable, ok := leaf.value.(*ssa.Global)
	if !ok {
		return leaf.frame.run == r.outside && leaf.isAllocation() // in the initializer of such a variable
	}
	return variable.Object() != nil && r.isConstantVariable(variable.Object())
}

func (r *run) isConstantVariable(variable types.Object) bool {
	if !r.inModule(variable) {
		return library.Lookup(library.Path(variable), library.Name(variable)) != library.Unknown
	}
	// A variable with no initializer may be set by the linker, or by go:embed.
	u, initial := r.usageOf(variable), r.initializer(variable)
	if !u.isConstant() || u.lent || initial == nil {
		return false
	}
	constant, info := true, r.source(library.Path(variable)).Info
	ast.Inspect(initial, func(node ast.Node) bool {
		name, _ := node.(*ast.Ident)
		switch used := info.Uses[name].(type) {
		case *types.Var:
			constant = constant && (used.IsField() || isError(used.Type()) || r.isConstantVariable(used))
		case *types.Func:
			role := library.Lookup(library.Path(used), library.Name(used))
			constant = constant && (role.PassesOn() || role == library.Computes || isFunc(variable.Type()))
		}
		_, isLiteral := node.(*ast.FuncLit)
		constant = constant && (!isLiteral || node == initial)
		return !isLiteral
	})
	if constant && !slices.Contains(r.variables, variable) {
		r.variables = append(r.variables, variable)
	}
	return constant
}

// initializer returns the expression that a variable of the module is declared with, or nil.
func (r *Reader) initializer(variable types.Object) ast.Expr {
	if !r.inModule(variable) {
		return nil
	}
	for _, initializer := range r.source(library.Path(variable)).Info.InitOrder {
		if len(initializer.Lhs) == 1 && initializer.Lhs[0].Name() == variable.Name() {
			return initializer.Rhs
		}
	}
	return nil
}

// initializerOf returns the value of a constant variable whose contents a term is. Otherwise it has no register.
func (r *run) initializerOf(t term) term {
	variable, ok := t.value.(*ssa.Global)
	if !ok || variable.Object() == nil || t.path == "" || r.isInert(model.Pointee(variable.Type())) {
		return term{}
	} else if !r.inModule(variable.Object()) || !r.isConstantVariable(variable.Object()) {
		return term{}
	}
	stores := r.usageOf(variable.Object()).stores
	if len(stores) != 1 || stores[0].Addr != variable {
		return term{}
	}
	return r.frameOutside(stores[0].Parent()).term(stores[0].Val)
}

// frameOutside returns a frame for a constructor, an initializer or the like. It is traced, but never visited.
func (r *Reader) frameOutside(fn *ssa.Function) *frame {
	if f := r.outside.frames[frameKey{fn: fn}]; f != nil {
		return f
	}
	return r.outside.newFrame(frameKey{fn: fn}, direct, nil, nil)
}

// stored replaces each leaf that is an unexported variable or field by the prepared statements that its package
// stores there, or by the one function. It keeps a leaf that can hold anything else.
func (r *run) stored(leaves []term) (all []term) {
	for _, leaf := range leaves {
		if values := r.storedIn(r.variableOf(leaf)); values != nil {
			all = append(all, values...)
		} else {
			all = append(all, leaf)
		}
	}
	return all
}

// variableOf returns the package's variable or the origin's field that a leaf is, or nil.
func (r *run) variableOf(leaf term) types.Object {
	steps := leaf.path.steps()
	if kind, _ := r.rootOf(leaf); kind != receiver && kind != shared || len(steps) == 0 || r == r.outside {
		return nil
	} else if global, ok := leaf.value.(*ssa.Global); ok && leaf.path == deref {
		return global.Object()
	} else if fields := r.fields[steps[len(steps)-1][1:]]; len(fields) == 1 {
		return fields[0]
	}
	return nil
}

func (r *run) storedIn(variable types.Object) (all []term) {
	u := r.usageOf(variable)
	if u == nil || u.escapes || isFunc(variable.Type()) && (u.changes || len(u.stores) > 1) {
		return nil
	}
	for _, store := range u.stores {
		for _, leaf := range r.outside.inner(r.frameOutside(store.Parent()).term(store.Val)) {
			_, isFunction := leaf.value.(*ssa.Function)
			if role := leaf.call().role; isFunction || role == library.Prepare || role == library.PrepareNamed {
				all = append(all, leaf)
			} else if !strings.HasSuffix(string(leaf.path), string(fieldStep(variable.Name()))) {
				return nil // only a copy from the same field adds nothing
			}
		}
	}
	return all
}

// meaning returns the error that a package's variable is another name for, or the variable itself.
func (r *Reader) meaning(variable types.Object) types.Object {
	initial := r.initializer(variable)
	if qualified, ok := initial.(*ast.SelectorExpr); ok {
		initial = qualified.Sel
	}
	if name, ok := initial.(*ast.Ident); ok {
		if other, ok := r.source(library.Path(variable)).Info.Uses[name].(*types.Var); ok && !other.IsField() {
			return r.meaning(other)
		}
	}
	return variable
}
