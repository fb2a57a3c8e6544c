package check

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/expr"
)

// isPackage reports whether l holds the directives above a package clause.
func (l *level) isPackage() bool { return l.decl.Spec == nil }

// enterPackages puts the defaults of each interface's package around the methods' other levels.
func (r *repository) enterPackages() {
	defaults := map[*types.Package][]*level{}
	for _, l := range slices.Clone(r.levels) {
		pkg := l.scope.Package
		if _, done := defaults[pkg]; done {
			continue
		}
		defaults[pkg] = nil
		var all []*directive.Directive
		for _, decl := range r.Program.Defaults(pkg) {
			all = append(all, decl.Directives...)
			level := &level{decl: decl, scope: expr.Scope{Program: r.Program, Output: r.pkg, File: decl.File, Package: pkg}}
			r.readLevel(level, directive.OnPackage)
			defaults[pkg] = append(defaults[pkg], level)
		}
		r.once(all, "notfound", "context", "defaults", "refused", "schema")
	}
	for _, m := range r.methods {
		for _, l := range m.levels {
			for _, outer := range defaults[l.scope.Package] {
				if !slices.Contains(m.levels, outer) {
					m.levels = append(slices.Clip(m.levels), outer)
				}
			}
		}
	}
}

// saying returns the levels whose directive of that name applies to the method, where those
// add up. A package's gives way to any on an interface of that package.
func (m *method) saying(name string) (levels []*level) {
	for _, l := range m.levels {
		overridden := l.isPackage() && slices.ContainsFunc(levels, func(nearer *level) bool {
			return !nearer.isPackage() && nearer.scope.Package == l.scope.Package
		})
		if l.decl.Find(name) != nil && !overridden {
			levels = append(levels, l)
		}
	}
	return levels
}

// aloneIn reports whether the package of l has no other repository.
func (r *repository) aloneIn(l *level) bool {
	for _, decl := range r.Program.Index(l.scope.Package).Annotated {
		if decl.Find("repository") != nil && decl != r.levels[0].decl {
			return false
		}
	}
	return true
}
