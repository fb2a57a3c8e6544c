// Package inherit finds each method of a repository, and the directives that reach it: its own, those of the
// interfaces that it comes through, and those above their packages' clauses. It reads no directive's expression.
package inherit

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/expr"
	"github.com/cachewright/cachewright/generator/internal/load"
)

// An Interface is a repository with all that it embeds.
type Interface struct {
	// Levels starts with the repository's own, and ends with the packages'.
	Levels []*Level
	All    []*Member
}

// A Level is the repository's interface, one that it embeds, or the package clause above either.
type Level struct {
	*load.Decl
	// Scope is that of its directives. It has no variables.
	Scope expr.Scope
	// Directives leaves out those that are misplaced.
	Directives []*directive.Directive

	patterns []pattern
}

// IsPackage reports whether l holds the directives above a package clause.
func (l *Level) IsPackage() bool { return l.Spec == nil }

type gatherer struct {
	*directive.Reporter
	*Interface
	program *load.Program
	name    *types.TypeName
	byName  map[string]*Member
}

// Gather walks the interface with that name.
func Gather(program *load.Program, name *types.TypeName, report *directive.Reporter) *Interface {
	g := &gatherer{report, &Interface{}, program, name, map[string]*Member{}}
	g.walk(name.Type(), nil, nil)
	g.enterPackages()
	return g.Interface
}

// Defaults returns the levels that an interface would have from its package alone, if it had this name.
func Defaults(program *load.Program, name *types.TypeName, report *directive.Reporter) *Interface {
	g := &gatherer{report, &Interface{}, program, name, nil}
	for _, decl := range program.Defaults(name.Pkg()) {
		g.addLevel(decl, name.Pkg(), directive.OnPackage)
	}
	return g.Interface
}

// Find returns the nearest level that has a directive of that name, or nil.
func (i *Interface) Find(name string) *Level {
	for _, l := range i.Levels {
		if l.Find(name) != nil {
			return l
		}
	}
	return nil
}

// walk visits an interface. outer lists the levels around it, the nearest first.
func (g *gatherer) walk(t types.Type, outer []*Level, typeArgs map[string]types.Type) {
	type declared interface {
		Obj() *types.TypeName
		TypeParams() *types.TypeParamList
		TypeArgs() *types.TypeList
	}
	if named, ok := t.(declared); ok {
		if named.TypeArgs().Len() > 0 {
			typeArgs = map[string]types.Type{}
		}
		for i := range named.TypeArgs().Len() {
			typeArgs[named.TypeParams().At(i).Obj().Name()] = named.TypeArgs().At(i)
		}
		decl := g.program.Decl(named.Obj())
		outer = g.enter(decl, named.Obj().Pkg(), typeArgs, outer)
		if from := definedFrom(decl, outer); from != nil {
			g.walk(from, outer, typeArgs)
			return
		}
	}
	if alias, ok := t.(*types.Alias); ok {
		g.walk(alias.Rhs(), outer, typeArgs)
		return
	}
	iface, ok := t.Underlying().(*types.Interface)
	if !ok {
		g.Errorf(g.name.Pos(), "%s embeds a type that does not compile: fix that first", g.name.Name())
		return
	}
	byPosition := func(a, b *types.Func) int { return cmp.Compare(a.Pos(), b.Pos()) }
	for _, fn := range slices.SortedStableFunc(iface.ExplicitMethods(), byPosition) {
		m := &Member{Func: fn, Levels: outer, Pos: fn.Pos()}
		if source := g.program.Method(fn); source != nil {
			// The method is B's in "type A B", even where definedFrom cannot see that.
			m.Levels = g.enter(source.Decl, fn.Pkg(), typeArgs, outer)
			m.Directives, m.Garbled, m.Pos = source.Directives, source.Garbled, source.Pos
		} else if fn.Pkg() != g.name.Pkg() {
			m.Pos = g.name.Pos()
		}
		g.add(m)
	}
	for embedded := range iface.EmbeddedTypes() {
		g.walk(embedded, outer, typeArgs)
	}
}

// definedFrom returns B for the declaration "type A B", which go/types does not record.
func definedFrom(decl *load.Decl, levels []*Level) types.Type {
	if decl == nil || decl.Spec.Assign.IsValid() {
		return nil
	}
	if _, literal := ast.Unparen(decl.Spec.Type).(*ast.InterfaceType); literal {
		return nil
	}
	e, _, err := levels[0].Scope.Check(directive.Text{Source: types.ExprString(decl.Spec.Type)})
	if err != nil || !types.IsInterface(e.Type) {
		return nil
	}
	return e.Type
}

// add keeps the outermost declaration of a method that has directives.
func (g *gatherer) add(m *Member) {
	first := g.byName[m.Func.Name()]
	if first == nil {
		g.All, g.byName[m.Func.Name()] = append(g.All, m), m
		return
	}
	// Where neither declaration is around the other, the interfaces on both ways to the method apply to it.
	both, sideBySide := slices.Concat(first.Levels, m.Levels), !slices.Contains(m.Levels, first.Levels[0])
	same := func(a, b *directive.Directive) bool { return a.String() == b.String() }
	switch {
	case sideBySide && len(first.Directives)+len(m.Directives) == 0 && m.PatternVerb() == "write":
		*first = *m
	case len(m.Directives) == 0 || len(first.Directives) == 0 && first.Garbled:
	case len(first.Directives) == 0:
		*first = *m
	case sideBySide && !slices.EqualFunc(first.Directives, m.Directives, same):
		g.Errorf(g.name.Pos(), "%s gets different directives for %s from %s and %s: "+
			"declare the method again, with the ones you mean",
			g.name.Name(), m.Func.Name(), first.Levels[0].Spec.Name, m.Levels[0].Spec.Name)
	}
	for _, l := range both {
		if sideBySide && !slices.Contains(first.Levels, l) {
			first.Levels = append(slices.Clip(first.Levels), l)
		}
	}
}

// enter returns outer with the level of decl in front.
func (g *gatherer) enter(decl *load.Decl, pkg *types.Package, typeArgs map[string]types.Type, outer []*Level) []*Level {
	if decl == nil || len(outer) > 0 && outer[0].Decl == decl {
		return outer
	}
	g.Once(decl.Directives, "repository", "notfound", "context", "refused", "schema", "origin", "tables")
	l := g.addLevel(decl, pkg, directive.OnInterface)
	l.Scope.TypeArgs = typeArgs
	return append([]*Level{l}, outer...)
}

func (g *gatherer) addLevel(decl *load.Decl, pkg *types.Package, allowed []string) *Level {
	l := &Level{Decl: decl, Scope: expr.Scope{Program: g.program, Output: g.name.Pkg(), File: decl.File, Package: pkg}}
	for _, d := range decl.Directives {
		if slices.Contains(allowed, d.Name) {
			l.Directives, l.patterns = append(l.Directives, d), append(l.patterns, g.patterns(d)...)
		} else {
			g.Misplaced(d)
		}
	}
	g.Levels = append(g.Levels, l)
	return l
}

// enterPackages puts the defaults of each interface's package around the methods' other levels.
func (g *gatherer) enterPackages() {
	defaults := map[*types.Package][]*Level{}
	for _, l := range slices.Clone(g.Levels) {
		pkg := l.Scope.Package
		if _, done := defaults[pkg]; done {
			continue
		}
		defaults[pkg] = nil
		var all []*directive.Directive
		for _, decl := range g.program.Defaults(pkg) {
			all = append(all, decl.Directives...)
			defaults[pkg] = append(defaults[pkg], g.addLevel(decl, pkg, directive.OnPackage))
		}
		g.Once(all, "notfound", "context", "defaults", "refused", "schema")
	}
	for _, m := range g.All {
		for _, l := range m.Levels {
			for _, outer := range defaults[l.Scope.Package] {
				if !slices.Contains(m.Levels, outer) {
					m.Levels = append(slices.Clip(m.Levels), outer)
				}
			}
		}
	}
}
