package check

import (
	"fmt"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/origin"
)

// findOrigin settles which type's code is read: the one that cache:origin names, or the package's only implementation.
func (r *repository) findOrigin() {
	own := r.levels[0]
	r.once(own.decl.Directives, "origin")
	d := own.decl.Find("origin")
	if d == nil {
		if found := r.origins.Implementations(r.Type); len(found) == 1 && len(r.methods) > 0 {
			r.origin = found[0]
		}
		return
	}
	if d.Args.Source == "" {
		r.errorf(d.Pos, "cache:origin needs a type, as in //cache:origin *db.Queries")
		return
	}
	t, err := r.typeInModule(own, d.Args)
	if !r.ok(err) {
		return
	}
	if types.IsInterface(t) {
		r.errorf(d.Args.Pos, "origin %s is an interface: name the concrete type whose methods run the queries", d.Args)
		return
	}
	// The origin's package may import this one, and then has its own copy of these types, so only names are compared.
	for _, m := range r.methods {
		found, _, _ := types.LookupFieldOrMethod(t, true, m.fn.Pkg(), m.Name)
		if fn, ok := found.(*types.Func); !ok || !origin.SameShape(fn, m.fn) {
			r.errorf(d.Args.Pos, "origin %s does not implement %s, for want of its method %s: name the type that you give to %s", d.Args, r.Type.Name(), m.Name, r.Constructor)
			return
		}
	}
	r.origin = t
}

var plainType = regexp.MustCompile(`^(\*?)\s*(?:([^\s*\[\]]+)\.)?([\pL_][\pL\pN_]*)$`)

// typeInModule checks text, which stands at l. It also finds a type that no expression
// there could name: an unexported one, or one in a package that imports this one.
func (r *repository) typeInModule(l *level, text directive.Text) (types.Type, error) {
	e, isType, err := l.scope.Check(text)
	if err == nil && isType {
		return e.Type, nil
	} else if err == nil {
		return nil, directive.Errorf(text.Pos, "%s is a value, but a type is needed here", text)
	}
	parts := plainType.FindStringSubmatch(text.Source)
	if parts == nil || parts[2] == "" || r.Program.ModuleFiles(r.pkg.Path()) == nil {
		return nil, err
	}
	paths := r.Program.Imports(l.decl.File, parts[2])
	if paths == nil {
		paths = r.Program.ModuleOf(r.pkg.Path()).Find(parts[2])
	}
	var found []*types.TypeName
	for _, path := range paths {
		if r.Program.ModuleFiles(path) == nil {
			_, _ = r.Program.Packages(path) // one that cannot be listed has no type to find
		}
		if code := r.origins.Package(path); code != nil {
			if name, ok := code.Types.Scope().Lookup(parts[3]).(*types.TypeName); ok {
				found = append(found, name)
			}
		}
	}
	switch {
	case len(found) == 0:
		return nil, err
	case len(found) > 1:
		return nil, directive.Errorf(text.Pos, "several packages called %s have a type %s: give the whole path, as in %s%s.%[2]s",
			parts[2], parts[3], parts[1], found[0].Pkg().Path())
	case parts[1] == "*":
		return types.NewPointer(found[0].Type()), nil
	}
	return found[0].Type(), nil
}

// code returns what the origin's code shows of the method, or nil if the origin is not known.
func (m *method) code() *origin.Method {
	if m.source == nil && m.repo.origin != nil {
		m.source = m.repo.origins.Method(m.repo.origin, m.fn)
	}
	return m.source
}

// checkAgainstCode refuses the directives that the origin's code contradicts.
func (m *method) checkAgainstCode() {
	cached := m.Read != nil || m.Batch != nil
	if !cached && m.Write == nil || m.code() == nil {
		return
	}
	if at := m.code().Asserts; at != nil && m.Carrier == nil && len(m.code().Context) > 0 {
		m.errorf(m.pos, "asserts that its context is a %s (%s), but the origin gets one that wraps the caller's: "+
			"give the method a parameter of that type, or use ctx.Value", at.What, m.repo.line(at.Pos))
		return
	}
	m.checkContextIsListed(cached)
	if !cached {
		// An error from a later statement does not undo an earlier one.
		m.Write.Refused.ByDatabase = m.Write.Refused.ByDatabase && m.code().Partial == nil
		return
	}
	for _, mutation := range m.code().Mutations {
		param := m.Params[mutation.Param]
		if !m.IsContext(param) && !m.isConnection(param.Type) {
			m.errorf(m.verbPos(), "writes into its argument %s (%s), which a hit would leave as it was: return that as a result, work on a copy, or use //cache:pass",
				nameOf(param), m.repo.line(mutation.Pos))
			return
		}
	}
}

// line spells a place in the origin's code for a message, from the interface's folder.
func (r *repository) line(pos token.Pos) string {
	at := r.Program.Fset.Position(pos)
	if short, err := filepath.Rel(filepath.Dir(r.levels[0].decl.File.Path), at.Filename); err == nil && !strings.HasPrefix(short, filepath.Join("..", "..", "..")) {
		return fmt.Sprintf("%s:%d", filepath.ToSlash(short), at.Line)
	}
	return fmt.Sprintf("%s:%d", filepath.Base(at.Filename), at.Line)
}

// txMethodSets reports whether v gets into a context only in one of the repository's own transactions, which the wrapper sees.
func (r *repository) txMethodSets(v origin.ContextValue) bool {
	return slices.ContainsFunc(r.methods, func(m *method) bool {
		return m.Tx != nil && m.Tx.Callback != nil && r.origins.SetOnlyBy(v, m.code())
	})
}
