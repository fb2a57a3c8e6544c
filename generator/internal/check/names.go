package check

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/inherit"
	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/origin"
)

// The directives origin, on and harmless can name what no expression beside them could:
// an unexported declaration, or one in a package that imports theirs.

var plainName = regexp.MustCompile(`^(\*?)\s*(?:([^\s*\[\]]+)\.)?([\pL_][\pL\pN_]*)$`)

// declarations returns what is declared under a name in the packages that a qualifier at l may mean.
func (r *repository) declarations(l *inherit.Level, qualifier, name string) (found []types.Object) {
	paths := r.Program.Imports(l.File, qualifier)
	if paths == nil && r.Program.ModuleFiles(r.pkg.Path()) != nil {
		paths = r.Program.ModuleOf(r.pkg.Path()).Find(qualifier)
	}
	for _, path := range paths {
		r.Program.Add(path)
		if code := r.Program.Code(path); code != nil && code.Types.Scope().Lookup(name) != nil {
			found = append(found, code.Types.Scope().Lookup(name))
		}
	}
	return found
}

// typeInModule checks text, which stands at l. Of several packages with one name, it takes the one whose type fits.
func (r *repository) typeInModule(
	l *inherit.Level, text directive.Text, fits func(types.Type) bool,
) (types.Type, error) {
	e, isType, err := l.Scope.Check(text)
	if err == nil && isType {
		return e.Type, nil
	} else if err == nil {
		return nil, directive.Errorf(text.Pos, "%s is a value, but a type is needed here", text)
	}
	parts := plainName.FindStringSubmatch(text.Source)
	if parts == nil || parts[2] == "" {
		return nil, err
	}
	found := slices.DeleteFunc(r.declarations(l, parts[2], parts[3]), func(o types.Object) bool {
		return !isTypeName(o)
	})
	fitting := slices.DeleteFunc(slices.Clone(found), func(o types.Object) bool { return !fits(o.Type()) })
	if len(fitting) > 0 {
		found = fitting
	}
	switch {
	case len(found) == 0:
		return nil, err
	case len(found) > 1:
		return nil, directive.Errorf(text.Pos, "several packages called %s have a type %s: give the whole path, "+
			"as in %s%s.%[2]s",
			parts[2], parts[3], parts[1], found[0].Pkg().Path())
	case parts[1] == "*":
		return types.NewPointer(found[0].Type()), nil
	}
	return found[0].Type(), nil
}

func isTypeName(object types.Object) bool { _, ok := object.(*types.TypeName); return ok }

// findHarmless reads each cache:harmless. It comes after the origin is found, whose imports it may name.
func (r *repository) findHarmless() {
	for _, l := range r.Levels {
		for _, d := range l.Directives {
			if d.Name == "harmless" {
				r.vouch(l, d)
			}
		}
	}
}

// Harmless returns what the package of a type vouches for.
func (c *Checker) Harmless(name *types.TypeName) origin.Harmless {
	r := c.newRepository(name, nil)
	r.Interface = inherit.Defaults(c.Program, name, c.Reporter)
	r.findHarmless()
	return r.harmless
}

func (r *repository) vouch(l *inherit.Level, d *directive.Directive) {
	for _, item := range r.List(d, "Logger, timing.Observe") {
		found := r.functionsOrTypes(l, strings.NewReplacer("(", "", ")", "", "*", "", " ", "").Replace(item.Source))
		if found == nil {
			r.Errorf(item.Pos, "harmless %s is no function, type or method: name one as in F, T, T.Method or pkg.F",
				item)
		}
		r.harmless = append(r.harmless, found...)
		r.Claims = append(r.Claims, item.Source+": changes no row and no result (harmless)")
	}
}

// functionsOrTypes returns those that a name may mean. Its package may be any that the origin can reach.
func (r *repository) functionsOrTypes(l *inherit.Level, name string) (found []types.Object) {
	dot := strings.LastIndex(name, ".")
	if dot < 0 {
		found = append(found, l.Scope.Package.Scope().Lookup(name))
	} else {
		qualifier, last := name[:dot], name[dot+1:]
		for _, owner := range r.functionsOrTypes(l, qualifier) {
			if method, _, _ := types.LookupFieldOrMethod(owner.Type(), true, owner.Pkg(), last); isTypeName(owner) {
				found = append(found, method)
			}
		}
		found = append(found, r.declarations(l, qualifier, last)...)
		for _, path := range r.Program.Named(qualifier) {
			if pkg, err := r.Program.Import(path); err == nil {
				found = append(found, pkg.Scope().Lookup(last))
			}
		}
	}
	found = slices.DeleteFunc(found, func(object types.Object) bool {
		_, isFunc := object.(*types.Func)
		return !isFunc && !isTypeName(object)
	})
	for i, object := range found {
		if declared := library.Declaration(object.Type()); isTypeName(object) && declared != nil {
			found[i] = declared // what an alias stands for
		}
	}
	if len(found) == 0 {
		return nil
	}
	return found
}
