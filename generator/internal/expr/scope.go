// Package expr type-checks the Go expressions in directives. It records what
// each name means, so that generated code can spell it under any shadowing.
package expr

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
)

// A Scope is where a directive stands.
type Scope struct {
	Program *load.Program
	// Output is the package that the expression will be compiled in.
	Output *types.Package
	// File holds the directive, and Package is its package.
	File    *load.File
	Package *types.Package
	// TypeArgs and Vars are the names that come before the package's.
	TypeArgs map[string]types.Type
	Vars     map[string]*model.Var

	loops map[string]*model.Loop
}

// With returns a scope at the same place with these variables.
func (s *Scope) With(vars map[string]*model.Var) *Scope {
	inner := *s
	inner.Vars, inner.loops = vars, nil
	return &inner
}

// checker checks one expression in a package made for it, which holds just the
// names that it uses. That package has the output's path, so go/types allows
// exactly the unexported fields that the output can reach.
type checker struct {
	*Scope
	text    directive.Text
	pkg     *types.Package
	file    *token.File
	expr    *model.Expr
	vars    map[types.Object]*model.Var
	ends    map[*ast.Ident]token.Pos // where the each() call that a name replaces ends
	problem error
}

// Check type-checks text as a value or a type. It reports whether it is a type.
func (s *Scope) Check(text directive.Text) (e *model.Expr, isType bool, err error) {
	if text.Source == "" {
		return nil, false, directive.Errorf(text.Pos, "an expression is missing here")
	}
	fset := token.NewFileSet()
	syntax, err := parser.ParseExprFrom(fset, "", text.Source, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return nil, false, directive.Errorf(text.Pos+token.Pos(list[0].Pos.Offset), "%q is not a Go expression: %s",
			text.Source, list[0].Msg)
	}
	e = &model.Expr{Source: text.Source, Pos: text.Pos}
	c := &checker{Scope: s, text: text, file: fset.File(syntax.Pos()), expr: e,
		pkg: types.NewPackage(s.Output.Path(), s.Output.Name()), vars: map[types.Object]*model.Var{},
		ends: map[*ast.Ident]token.Pos{}}
	e.Syntax = ast.Unparen(astutil.Apply(syntax, c.bind, nil).(ast.Expr))
	if c.problem != nil {
		return nil, false, c.problem
	}

	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{},
		Defs: map[*ast.Ident]types.Object{}}
	if problem, ok := errors.AsType[types.Error](types.CheckExpr(fset, c.pkg, token.NoPos, e.Syntax, info)); ok {
		return nil, false, directive.Errorf(c.position(problem.Pos), "%s%s",
			strings.Join(strings.Fields(problem.Msg), " "), c.hint(problem.Msg))
	}
	result := info.Types[e.Syntax]
	if !result.IsType() && !result.IsValue() || result.Type == types.Typ[types.Invalid] {
		return nil, false, directive.Errorf(text.Pos, "%s has no value: "+
			"it must be a call with a result, and what it names must compile", text)
	}
	e.Type, e.Constant = result.Type, result.Value
	c.spell(info)
	return e, result.IsType(), c.problem
}

// Value is like Check for text that must be a value.
func (s *Scope) Value(text directive.Text) (*model.Expr, error) {
	e, isType, err := s.Check(text)
	if err == nil && isType {
		return nil, directive.Errorf(text.Pos, "%s is a type, but a value is needed here", text)
	}
	return e, err
}

func (c *checker) offset(pos token.Pos) int { return c.file.Offset(pos) }

func (c *checker) position(pos token.Pos) token.Pos { return c.text.Pos + token.Pos(c.offset(pos)) }

func (c *checker) fail(pos token.Pos, format string, args ...any) {
	if c.problem == nil {
		c.problem = directive.Errorf(c.position(pos), format, args...)
	}
}

func (c *checker) hint(message string) string {
	if !strings.HasPrefix(message, "undefined: ") || strings.Contains(message, ".") {
		return ""
	}
	var names []string
	for name := range c.Vars {
		names = append(names, name)
	}
	slices.Sort(names)
	declared := "a package-level name"
	if c.Package != c.Output {
		declared = "an exported name (the wrapper is in package " + c.Output.Name() + ")"
	}
	return ": use " + diag.Choices(append(names, declared, "a package that this one imports"))
}

// bind gives a meaning to each free name, and turns each() calls into variables.
func (c *checker) bind(cursor *astutil.Cursor) bool {
	switch node := cursor.Node().(type) {
	case *ast.CallExpr:
		if name, ok := node.Fun.(*ast.Ident); ok && name.Name == "each" {
			if loop := c.each(node); loop != nil {
				element := &ast.Ident{NamePos: node.Pos(), Name: loop.Element.Name}
				c.ends[element] = node.End()
				c.declare(element.Name, loop.Element)
				cursor.Replace(element)
			}
			return false
		}
	case *ast.SelectorExpr:
		if name, ok := node.X.(*ast.Ident); ok {
			c.qualifier(name, node.Sel.Name)
			return false
		}
	case *ast.Ident:
		if cursor.Name() != "Sel" {
			c.lookup(node.Name)
		}
	}
	return true
}

func (c *checker) each(call *ast.CallExpr) *model.Loop {
	if len(call.Args) != 1 || call.Ellipsis.IsValid() {
		c.fail(call.Pos(), "each takes one slice, map or iterator, as in each(rows).ID")
		return nil
	}
	over, err := c.Value(c.text.Slice(c.offset(call.Lparen)+1, c.offset(call.Rparen)))
	if err != nil {
		c.problem = err
		return nil
	}
	loop := c.loops[over.Canonical()]
	if loop == nil {
		t, kind := model.LoopOver(over.Type)
		if t == nil {
			c.fail(call.Args[0].Pos(), "each needs a slice, a map or an iterator, but %s has type %s",
				over.Source, over.Type)
			return nil
		}
		loop = &model.Loop{Kind: kind, Over: over, Element: &model.Var{Name: "each(" + over.Source + ")", Type: t}}
		if c.loops == nil {
			c.loops = map[string]*model.Loop{}
		}
		c.loops[over.Canonical()] = loop
	}
	c.expr.Loops = model.AddLoops(model.AddLoops(c.expr.Loops, over.Loops...), loop)
	return loop
}

func (c *checker) declare(name string, v *model.Var) types.Object {
	object := types.NewVar(token.NoPos, c.pkg, name, v.Type)
	c.pkg.Scope().Insert(object)
	c.vars[object] = v
	return object
}

// lookup brings name into the expression's package, unless it is a package or undefined.
func (c *checker) lookup(name string) types.Object {
	scope := c.pkg.Scope()
	if object := scope.Lookup(name); object != nil {
		return object
	}
	if v := c.Vars[name]; v != nil {
		return c.declare(name, v)
	}
	object := c.Package.Scope().Lookup(name)
	if t := c.TypeArgs[name]; t != nil {
		object = types.NewTypeName(token.NoPos, c.pkg, name, t)
	}
	if object == nil && token.IsExported(name) {
		for _, path := range c.Program.Imports(c.File, ".") {
			if pkg, err := c.Program.Import(path); err == nil && object == nil {
				object = pkg.Scope().Lookup(name)
			}
		}
	}
	if object != nil {
		scope.Insert(object)
	}
	return object
}

// qualifier binds the x of x.member. A parameter that hides a package, as in
// "user user.ID", gives way when it has no such member.
func (c *checker) qualifier(x *ast.Ident, member string) {
	hider := c.lookup(x.Name)
	if _, isPackage := hider.(*types.PkgName); isPackage {
		return
	}
	if hider != nil {
		if found, _, _ := types.LookupFieldOrMethod(hider.Type(), true, c.Package, member); found != nil {
			return
		}
	}
	paths := c.Program.Imports(c.File, x.Name)
	if len(paths) == 0 {
		paths = c.Program.PackageImports(c.File, x.Name)
	}
	if len(paths) == 0 {
		paths = load.Standard(x.Name)
	}
	if len(paths) > 1 && hider == nil {
		c.fail(x.Pos(), "%s could be %s: import the one you mean in this file, "+
			"with _ as its name if nothing else uses it", x.Name, diag.Choices(paths))
	}
	if len(paths) != 1 {
		return
	}
	pkg, err := c.Program.Import(paths[0])
	if err != nil {
		c.fail(x.Pos(), "cannot load %s: %v", paths[0], err)
		return
	}
	if hider != nil {
		if pkg.Scope().Lookup(member) == nil {
			return
		}
		x.Name += " "
	}
	c.pkg.Scope().Insert(types.NewPkgName(token.NoPos, c.pkg, x.Name, pkg))
}

// spell cuts the source into Parts.
func (c *checker) spell(info *types.Info) {
	e, done := c.expr, 0
	put := func(start, end token.Pos, part model.Part) {
		if text := c.text.Source[done:c.offset(start)]; text != "" {
			e.Parts = append(e.Parts, model.Part{Text: text})
		}
		e.Parts, done = append(e.Parts, part), c.offset(end)
		if part.Object != nil && !names.Reachable(c.Output, part.Object) {
			c.fail(start, "package %s cannot use %s of %s: export it, or write the directive again in %[1]s",
				c.Output.Name(), part.Object.Name(), part.Object.Pkg().Path())
		}
	}
	ast.Inspect(e.Syntax, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			x, _ := node.X.(*ast.Ident)
			if _, isPackage := info.Uses[x].(*types.PkgName); isPackage {
				put(node.Pos(), node.End(), model.Part{Object: info.Uses[node.Sel]})
				return false
			}
		case *ast.Ident:
			object := info.Uses[node]
			switch {
			case info.Defs[node] != nil:
				e.Declares = append(e.Declares, node.Name)
			case object == nil || object != c.pkg.Scope().Lookup(node.Name):
			case c.ends[node].IsValid():
				put(node.Pos(), c.ends[node], model.Part{Var: c.vars[object]})
			case c.vars[object] != nil:
				put(node.Pos(), node.End(), model.Part{Var: c.vars[object]})
			case object.Pkg() == c.pkg:
				put(node.Pos(), node.End(), model.Part{Type: object.Type()})
			default:
				put(node.Pos(), node.End(), model.Part{Object: object})
			}
		}
		return true
	})
	if rest := c.text.Source[done:]; rest != "" {
		e.Parts = append(e.Parts, model.Part{Text: rest})
	}
}
