package shapes

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/cachewright/cachewright/generator/model"
)

// A type does not show whether an address counts, so this file asks the code of the package that declares it.
// What other packages do with the type is left alone, as it is for exported fields.

// hiddenIdentity says why the address in an unexported field of home's may count, or returns "".
func (b *builder) hiddenIdentity(p *types.Pointer, home *types.Package) string {
	uses, id := b.usesIn(home), pointeeID(p.Elem())
	reason := cmp.Or(uses.compared[id], uses.compared[anyPointee])
	switch {
	case holdsNothing(p.Elem()):
		reason = "it points to nothing"
	case isStandardValue(p):
	case !uses.read:
		reason = fmt.Sprintf("package %s is in another module, so its use of the pointer is unknown", home.Name())
	default:
		reason = cmp.Or(reason, uses.kept[id], uses.kept[anyPointee])
	}
	if reason == "" {
		return b.identity(p.Elem())
	}
	return fmt.Sprintf("the address in a %s may count: %s", b.name(p), reason)
}

// identity says why the address of a t may count in the package that declares t, or returns "".
func (b *builder) identity(t types.Type) string {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || isStandardValue(types.NewPointer(t)) {
		return ""
	}
	uses, id := b.usesIn(named.Obj().Pkg()), pointeeID(t)
	reason := cmp.Or(uses.kept[id], uses.compared[id])
	_, marshals := b.ownFormat(t)
	// A struct that shows nothing of itself is no row.
	if fields, ok := t.Underlying().(*types.Struct); ok && !uses.read && !marshals &&
		!slices.ContainsFunc(slices.Collect(fields.Fields()), (*types.Var).Exported) {
		reason = cmp.Or(reason, "it has no exported field, and its code is in another module")
	}
	if reason == "" {
		return ""
	}
	return fmt.Sprintf("the address in a *%s may count: %s", b.name(t), reason)
}

// isStandardValue reports whether t points to a type of Go's library, such as a time or a big number.
// A variable that holds one is a constant in all but name.
func isStandardValue(t types.Type) bool {
	named, ok := types.Unalias(t.Underlying().(*types.Pointer).Elem()).(*types.Named)
	return ok && isStandard(named.Obj().Pkg())
}

// uses is what one package does that a copy would not survive. Each entry is a reason for an error.
// Its types are not those that importers see, so they are matched by name.
type uses struct {
	read           bool              // its functions were read, and not only its exported variables
	stateful       bool              // it has a variable that changes, or that has a lock
	kept, compared map[string]string // by pointeeID
	fields         map[string]string // by fieldID

	pkg  *types.Package
	info *types.Info
}

// anyPointee stands for a type parameter.
const anyPointee = "?"

func pointeeID(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return anyPointee
	case *types.Named:
		return fmt.Sprint(t.Obj().Pkg(), t.Obj().Name())
	case *types.Basic:
		return types.Typ[t.Kind()].Name()
	default:
		return fmt.Sprintf("%T", t)
	}
}

func fieldID(field *types.Var) string { return field.Name() + " " + pointeeID(field.Origin().Type()) }

func (r *Rules) usesIn(pkg *types.Package) *uses {
	if known := r.uses[pkg.Path()]; known != nil {
		return known
	}
	u := &uses{pkg: pkg, kept: map[string]string{}, compared: map[string]string{}, fields: map[string]string{}}
	r.uses[pkg.Path()] = u
	var files []*ast.File
	if r.source.ModuleFiles(pkg.Path()) != nil {
		code := r.source.Bodies(pkg.Path())
		u.read, u.pkg, u.info, files = true, code.Types, code.Info, code.Files
	} else if whole, err := r.source.Import(pkg.Path()); err == nil { // an indirect import lacks its variables
		u.pkg = whole
	}
	for _, name := range u.pkg.Scope().Names() {
		if v, ok := u.pkg.Scope().Lookup(name).(*types.Var); ok {
			u.keep(v, v.Type())
		}
	}
	changed := u.changedVariables(files)
	u.stateful = u.stateful || len(changed) > 0
	for _, file := range files {
		for node := range ast.Preorder(file) {
			u.notePointers(node)
			u.noteFields(node, changed)
		}
	}
	return u
}

func (u *uses) keep(v *types.Var, t types.Type) {
	reason := fmt.Sprintf("the variable %s.%s can hold one", v.Pkg().Name(), v.Name())
	u.mark(u.kept, t, reason, true, new(typeutil.Map))
}

func (u *uses) compare(t types.Type) {
	u.mark(u.compared, t, "package "+u.pkg.Name()+" compares them", false, new(typeutil.Map))
}

// mark gives a reason to the pointers in a t: those that == looks at, or if deep is true, all that it leads to.
func (u *uses) mark(reasons map[string]string, t types.Type, reason string, deep bool, seen *typeutil.Map) {
	if t == nil || seen.Set(t, true) != nil {
		return
	}
	var inside []types.Type
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != u.pkg {
		home := named.Obj().Pkg()
		u.stateful = u.stateful || deep && home != nil && strings.HasPrefix(home.Path()+"/", "sync/")
		inside = slices.Collect(named.TypeArgs().Types())
		t = types.Typ[types.Invalid] // a logger has a *string somewhere, which is not this package's
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for field := range t.Fields() {
			inside = append(inside, field.Type())
		}
	case *types.Array:
		inside = append(inside, t.Elem())
	case *types.Map:
		inside = append(inside, t.Key(), t.Elem())
	case *types.Pointer:
		id := pointeeID(t.Elem())
		if reasons[id] = cmp.Or(reasons[id], reason); deep {
			inside = append(inside, t.Elem())
		}
	case interface{ Elem() types.Type }:
		if deep {
			inside = append(inside, t.Elem())
		}
	}
	for _, inner := range inside {
		u.mark(reasons, inner, reason, deep, seen)
	}
}

func (u *uses) notePointers(node ast.Node) {
	// Neither nil nor an empty literal holds an address.
	isZero := func(e ast.Expr) bool {
		literal, ok := ast.Unparen(e).(*ast.CompositeLit)
		return ok && len(literal.Elts) == 0 || u.info.Types[e].IsNil()
	}
	switch node := node.(type) {
	case *ast.BinaryExpr:
		if (node.Op == token.EQL || node.Op == token.NEQ) && !isZero(node.X) && !isZero(node.Y) {
			u.compare(u.info.TypeOf(node.X))
			u.compare(u.info.TypeOf(node.Y))
		}
	case *ast.SwitchStmt:
		u.compare(u.info.TypeOf(node.Tag))
	case *ast.MapType:
		u.compare(u.info.TypeOf(node.Key))
	case *ast.UnaryExpr:
		if v := u.variableUnder(node.X); v != nil && node.Op == token.AND {
			u.keep(v, u.info.TypeOf(node))
		}
	case *ast.ValueSpec: // a sentinel may be declared as an interface
		for i, value := range node.Values {
			if v := u.variableUnder(node.Names[min(i, len(node.Names)-1)]); v != nil {
				u.keep(v, u.info.TypeOf(value))
			}
		}
	case *ast.CallExpr: // a sync.Map does not say what it holds
		if v := u.variableUnder(node.Fun); v != nil && fullName(v.Type()) == "sync.Map" {
			for _, arg := range node.Args {
				u.keep(v, u.info.TypeOf(arg))
			}
		}
	}
}

func (u *uses) noteFields(node ast.Node, changed map[*types.Var]bool) {
	note := func(within ast.Expr, reason string) {
		for part := range ast.Preorder(within) {
			name, _ := part.(*ast.Ident)
			if field, ok := u.info.Uses[name].(*types.Var); ok && field.IsField() {
				u.fields[fieldID(field)] = "package " + u.pkg.Name() + " " + reason
			}
		}
	}
	switch node := node.(type) {
	case *ast.IndexExpr:
		if v := u.variableUnder(node.X); changed[v] && isInteger(u.info.TypeOf(node.Index)) {
			note(node.Index, "looks it up in the variable "+v.Name()+", which differs between processes")
		}
	case *ast.CallExpr:
		switch callee := typeutil.Callee(u.info, node); {
		case callee == nil || len(node.Args) == 0:
		case callee == types.Universe.Lookup("cap"):
			note(node.Args[0], "uses its capacity, which is not kept")
		case callee.Pkg() != nil && callee.Pkg().Path() == "sync/atomic" && callee.Parent() != nil:
			note(node.Args[0], "shares it between goroutines")
		}
	}
}

func isInteger(t types.Type) bool { return t != nil && model.IsBasic(t, types.IsInteger) }

// changedVariables returns the package-level variables that are assigned to after the program has started.
func (u *uses) changedVariables(files []*ast.File) map[*types.Var]bool {
	changed := map[*types.Var]bool{}
	for _, file := range files {
		ast.Inspect(file, func(node ast.Node) bool {
			if assign, ok := node.(*ast.AssignStmt); ok {
				for _, target := range assign.Lhs {
					changed[u.variableUnder(target)] = true
				}
			}
			fn, ok := node.(*ast.FuncDecl)
			return !ok || fn.Recv != nil || fn.Name.Name != "init"
		})
	}
	delete(changed, nil)
	return changed
}

// variableUnder returns the package-level variable that e is or is a part of, or nil.
func (u *uses) variableUnder(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := u.info.ObjectOf(e).(*types.Var); ok && v.Pkg() != nil && v.Parent() == v.Pkg().Scope() {
			return v
		}
	case *ast.SelectorExpr:
		return cmp.Or(u.variableUnder(e.Sel), u.variableUnder(e.X))
	case *ast.IndexExpr:
		return u.variableUnder(e.X)
	}
	return nil
}
