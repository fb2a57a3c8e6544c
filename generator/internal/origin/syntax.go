package origin

import (
	"bytes"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/model"
)

// A spot is a node of a module's syntax. Unlike go/ssa, syntax has the functions that use the hidden output.
type spot struct {
	inspector.Cursor
	info *types.Info
	// index chooses one of the results of a call.
	index int
}

func (s spot) at(node ast.Node) spot {
	found, _ := s.Inspector().Root().FindNode(node)
	return spot{found, s.info, 0}
}

// nth returns the value at an index of a list, which may be one call with several results.
func (s spot) nth(list []ast.Expr, i int) spot {
	if len(list) > 1 {
		return s.at(list[min(i, len(list)-1)])
	}
	s = s.at(list[0])
	s.index = i
	return s
}

// function returns the declared function that the node is in, and its syntax. Both are nil outside any.
func (s spot) function() (*types.Func, *ast.FuncDecl) {
	for outer := range s.Enclosing((*ast.FuncDecl)(nil)) {
		decl := outer.Node().(*ast.FuncDecl)
		fn, _ := s.info.Defs[decl.Name].(*types.Func)
		return fn, decl
	}
	return nil, nil
}

// whole returns the selector that a name ends, or else the name.
func (s spot) whole() spot {
	if s.ParentEdgeKind() == edge.SelectorExpr_Sel {
		s.Cursor = s.Parent()
	}
	return s
}

// A finder searches a module's syntax. It loads only the packages whose text has what it looks for.
type finder struct {
	*Reader
	module *load.Module
	files  map[string]spot
	names  map[[2]string][]spot
}

// filesWith returns the files that have a text, in one package or, for "", in all.
func (f *finder) filesWith(text, only string) (found []spot) {
	var files, paths []string
	for file, content := range f.module.Sources() {
		if bytes.Contains(content, []byte(text)) && (only == "" || f.module.ImportPath(file) == only) {
			files, paths = append(files, file), append(paths, f.module.ImportPath(file))
		}
	}
	f.program.Add(paths...)
	for i, file := range files {
		if _, done := f.files[file]; !done && f.program.ModuleFiles(paths[i]) != nil {
			pkg := f.program.Bodies(paths[i])
			for c := range inspector.New(pkg.Files).Root().Children() {
				f.files[f.program.Fset.File(c.Node().Pos()).Name()] = spot{Cursor: c, info: pkg.Info}
			}
		}
		if s, inBuild := f.files[file]; inBuild {
			found = append(found, s)
		}
	}
	return found
}

// named returns the identifiers that have an object's name, wherever the object can be seen.
func (f *finder) named(object types.Object) []spot {
	key := [2]string{object.Name(), ""}
	if !object.Exported() {
		key[1] = library.Path(object)
	}
	if _, done := f.names[key]; !done {
		f.names[key] = nil
		for _, file := range f.filesWith(key[0], key[1]) {
			for c := range file.Preorder((*ast.Ident)(nil)) {
				if c.Node().(*ast.Ident).Name == object.Name() {
					f.names[key] = append(f.names[key], spot{Cursor: c, info: file.info})
				}
			}
		}
	}
	return f.names[key]
}

// isVar reports whether an object may be v. Two readings of a package can be compared only by name.
func isVar(object types.Object, v *types.Var) bool {
	other, ok := object.(*types.Var)
	return ok && (other.Origin() == v.Origin() ||
		other.Pkg() != v.Pkg() && v.Exported() && other.IsField() == v.IsField() && sameObject(other, v))
}

// assigned returns the values that a module gives a variable or a field, other than as an argument.
// all is false if it may get another.
func (f *finder) assigned(v *types.Var) (values []spot, all bool) {
	declared, all := v.IsField(), true
	for _, name := range f.named(v) {
		if !isVar(name.info.ObjectOf(name.Node().(*ast.Ident)), v) {
			continue
		}
		declared = declared || name.info.Defs[name.Node().(*ast.Ident)] != nil
		kind, i := name.whole().ParentEdge()
		switch parent := name.whole().Parent().Node().(type) {
		case *ast.AssignStmt:
			if kind == edge.AssignStmt_Lhs {
				values = append(values, name.nth(parent.Rhs, i))
			}
		case *ast.ValueSpec:
			if kind == edge.ValueSpec_Names && parent.Values != nil {
				values = append(values, name.nth(parent.Values, i))
			}
		case *ast.KeyValueExpr:
			if kind == edge.KeyValueExpr_Key && v.IsField() {
				values = append(values, name.at(parent.Value))
			}
		case *ast.UnaryExpr:
			all = all && parent.Op != token.AND
		case *ast.RangeStmt:
			all = all && kind == edge.RangeStmt_X
		}
	}
	return append(values, f.unkeyed(v)...), all && declared
}

// unkeyed returns the values of a field in the literals that do not name it.
func (f *finder) unkeyed(field *types.Var) (values []spot) {
	if !field.IsField() {
		return nil
	}
	files := f.filesWith("", library.Path(field))
	if field.Exported() {
		files = append(files, f.filesWith(library.Path(field)+`"`, "")...)
	}
	for _, file := range files {
		for c := range file.Preorder((*ast.CompositeLit)(nil)) {
			literal := c.Node().(*ast.CompositeLit)
			t := file.info.TypeOf(literal)
			if t == nil {
				continue
			}
			i := slices.IndexFunc(model.Fields(model.Pointee(t)), func(v *types.Var) bool { return isVar(v, field) })
			if i >= 0 && i < len(literal.Elts) {
				if _, keyed := literal.Elts[i].(*ast.KeyValueExpr); !keyed {
					values = append(values, file.at(literal.Elts[i]))
				}
			}
		}
	}
	return values
}

// returned returns what a function returns at an index. The name of a result stands for what it is assigned.
func returned(s spot, decl *ast.FuncDecl, index int) (values []spot) {
	var names []ast.Expr
	for _, field := range decl.Type.Results.List {
		for _, name := range field.Names {
			names = append(names, name)
		}
	}
	if names != nil {
		values = append(values, s.nth(names, index))
	}
	ast.Inspect(decl, func(node ast.Node) bool {
		if exit, ok := node.(*ast.ReturnStmt); ok && exit.Results != nil {
			values = append(values, s.nth(exit.Results, index))
		}
		_, isClosure := node.(*ast.FuncLit)
		return !isClosure
	})
	return values
}

// mayRun reports whether a call of one function, which may be an interface's method, can run another.
func mayRun(called, fn *types.Func) bool {
	from, to := called.Signature().Recv(), fn.Signature().Recv()
	if from == nil || to == nil || !types.IsInterface(from.Type()) {
		return (from == nil) == (to == nil) && sameObject(called, fn)
	}
	return implements(types.NewPointer(model.Pointee(to.Type())), from.Type().Underlying().(*types.Interface))
}
