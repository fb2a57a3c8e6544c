package check

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/expr"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/model"
)

// A level is the repository's interface, one that it embeds, or the package clause above either.
type level struct {
	decl     *load.Decl
	scope    expr.Scope // without variables
	options  []setting
	context  *context
	patterns []pattern
	on       []*types.TypeName
}

// A pattern gives its verb to the methods that have none.
type pattern struct {
	verb string
	glob directive.Text
}

// gather finds every method, with the directives that apply to it.
func (r *repository) gather() {
	r.walk(r.Type.Type(), nil, nil)
	r.enterPackages()
	for _, m := range r.methods {
		r.Methods = append(r.Methods, m.Method)
	}
}

// walk visits an interface. outer lists the levels around it, the nearest first.
func (r *repository) walk(t types.Type, outer []*level, typeArgs map[string]types.Type) {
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
		decl := r.Program.Decl(named.Obj())
		outer = r.enter(decl, named.Obj().Pkg(), typeArgs, outer)
		if from := definedFrom(decl, outer); from != nil {
			r.walk(from, outer, typeArgs)
			return
		}
	}
	if alias, ok := t.(*types.Alias); ok {
		r.walk(alias.Rhs(), outer, typeArgs)
		return
	}
	iface, ok := t.Underlying().(*types.Interface)
	if !ok {
		r.errorf(r.Type.Pos(), "%s embeds a type that does not compile: fix that first", r.Type.Name())
		return
	}
	byPosition := func(a, b *types.Func) int { return cmp.Compare(a.Pos(), b.Pos()) }
	for _, fn := range slices.SortedStableFunc(iface.ExplicitMethods(), byPosition) {
		m := &method{Method: &model.Method{Name: fn.Name(), Signature: fn.Signature()}, repo: r, fn: fn, levels: outer, pos: fn.Pos()}
		if source := r.Program.Method(fn); source != nil {
			// The method is B's in "type A B", even where definedFrom cannot see that.
			m.levels = r.enter(source.Decl, fn.Pkg(), typeArgs, outer)
			m.directives, m.broken, m.pos = source.Directives, source.Garbled, source.Pos
		} else if fn.Pkg() != r.pkg {
			m.pos = r.Type.Pos()
		}
		r.add(m)
	}
	for embedded := range iface.EmbeddedTypes() {
		r.walk(embedded, outer, typeArgs)
	}
}

// definedFrom returns B for the declaration "type A B", which go/types does not record.
func definedFrom(decl *load.Decl, levels []*level) types.Type {
	if decl == nil || decl.Spec.Assign.IsValid() {
		return nil
	}
	if _, literal := ast.Unparen(decl.Spec.Type).(*ast.InterfaceType); literal {
		return nil
	}
	e, _, err := levels[0].scope.Check(directive.Text{Source: types.ExprString(decl.Spec.Type)})
	if err != nil || !types.IsInterface(e.Type) {
		return nil
	}
	return e.Type
}

// add keeps the outermost declaration of a method that has directives.
func (r *repository) add(m *method) {
	first := r.byName[m.Name]
	if first == nil {
		r.methods, r.byName[m.Name] = append(r.methods, m), m
		return
	}
	// Where neither declaration is around the other, the interfaces on both ways to the method apply to it.
	both, sideBySide := slices.Concat(first.levels, m.levels), !slices.Contains(m.levels, first.levels[0])
	switch {
	case sideBySide && len(first.directives)+len(m.directives) == 0 && m.patternVerb() == "write":
		*first = *m
	case len(m.directives) == 0 || len(first.directives) == 0 && first.broken:
	case len(first.directives) == 0:
		*first = *m
	case !sideBySide:
	case !slices.EqualFunc(first.directives, m.directives, func(a, b *directive.Directive) bool { return a.String() == b.String() }):
		r.errorf(r.Type.Pos(), "%s gets different directives for %s from %s and %s: declare the method again, with the ones you mean",
			r.Type.Name(), m.Name, first.levels[0].decl.Spec.Name, m.levels[0].decl.Spec.Name)
	}
	for _, l := range both {
		if sideBySide && !slices.Contains(first.levels, l) {
			first.levels = append(slices.Clip(first.levels), l)
		}
	}
}

// patternVerb returns write or pass if such a pattern matches.
func (m *method) patternVerb() string { return m.bestPattern(false) }

// bestPattern returns the verb from the nearest interface with a pattern that matches.
func (m *method) bestPattern(orGet bool) string {
	for _, l := range m.levels {
		if verb := l.match(m.Name, orGet); verb != "" {
			return verb
		}
	}
	return ""
}

// enter returns outer with the level of decl in front.
func (r *repository) enter(decl *load.Decl, pkg *types.Package, typeArgs map[string]types.Type, outer []*level) []*level {
	if decl == nil || len(outer) > 0 && outer[0].decl == decl {
		return outer
	}
	l := &level{decl: decl, scope: expr.Scope{Program: r.Program, Output: r.pkg, File: decl.File, Package: pkg, TypeArgs: typeArgs}}
	r.used[decl] = true
	r.once(decl.Directives, "repository", "notfound", "context", "refused", "schema")
	r.readLevel(l, directive.OnInterface)
	return append([]*level{l}, outer...)
}

// readLevel checks the directives of l that do not depend on a method.
func (r *repository) readLevel(l *level, allowed []string) {
	again := slices.ContainsFunc(r.levels, func(other *level) bool { return other.decl == l.decl })
	r.levels = append(r.levels, l)
	for _, d := range l.decl.Directives {
		if !slices.Contains(allowed, d.Name) {
			r.misplaced(d)
			continue
		}
		switch d.Name {
		case "repository", "defaults":
			l.options = r.settings(&l.scope, d)
		case "context":
			l.context = r.context(&l.scope, d)
		case "pass", "write", "get":
			l.patterns = append(l.patterns, r.patterns(d)...)
		case "on":
			l.on = append(l.on, r.on(l, d)...)
		case "codec":
			if !again {
				r.codec(l, d)
			}
		case "holds":
			r.holds(&l.scope, d)
		case "skip":
			r.skip(&l.scope, d)
		case "notfound", "refused", "origin", "schema":
		default:
			r.errorf(d.Pos, "cache:%s is not supported on an interface or a package: remove it", d.Name)
		}
	}
}

// misplaced says where a directive belongs.
func (r *repository) misplaced(d *directive.Directive) {
	var places []string
	if slices.Contains(directive.Verbs, d.Name) || slices.Contains(directive.Modifiers, d.Name) {
		places = append(places, "on a method")
	}
	if slices.Contains(directive.OnInterface, d.Name) {
		places = append(places, "on the interface")
	}
	if slices.Contains(directive.OnPackage, d.Name) {
		places = append(places, "above the package clause")
	}
	r.errorf(d.Pos, "cache:%s belongs %s: move it there", d.Name, diag.Choices(places))
}

// once refuses a repeat of any of these directives.
func (r *repository) once(directives []*directive.Directive, names ...string) {
	seen := map[string]bool{}
	for _, d := range directives {
		if seen[d.Name] && slices.Contains(names, d.Name) {
			r.errorf(d.Pos, "cache:%s is given twice: keep one", d.Name)
		}
		seen[d.Name] = true
	}
}

// list splits the arguments of a directive that needs at least one.
func (r *repository) list(d *directive.Directive, example string) []directive.Text {
	items, err := d.Args.List()
	if r.ok(err) && len(items) == 0 {
		r.errorf(d.Pos, "cache:%s needs an argument, as in //cache:%[1]s %s", d.Name, example)
	}
	return items
}

var validGlob = regexp.MustCompile(`^[\pL\pN_*?]+$`)

func (r *repository) patterns(d *directive.Directive) (patterns []pattern) {
	for _, glob := range r.list(d, "Find*") {
		if !validGlob.MatchString(glob.Source) {
			r.errorf(glob.Pos, "%q is not a pattern: list method names, with * or ? as wildcards, separated by commas", glob.Source)
			continue
		}
		patterns = append(patterns, pattern{d.Name, glob})
	}
	return patterns
}

// match returns the verb that l's patterns give a method. A bare * gives way to
// any other pattern. Otherwise the safer verb wins.
func (l *level) match(name string, orGet bool) (verb string) {
	bySafety, best := []string{"get", "pass", "write"}, -1
	for _, p := range l.patterns {
		rank := slices.Index(bySafety, p.verb)
		if p.glob.Source != "*" {
			rank += len(bySafety)
		}
		if matched, _ := path.Match(p.glob.Source, name); matched && rank > best && (orGet || p.verb != "get") {
			verb, best = p.verb, rank
		}
	}
	return verb
}

// keyName returns the name that a repository has in keys, and whether name= gives it.
func keyName(decl *load.Decl) (name string, given bool) {
	options, _ := decl.Find("repository").Args.Options()
	for _, option := range options {
		if option.Name.Source == "name" {
			return option.Value.Source, true
		}
	}
	return decl.Spec.Name.Name, false
}

func (r *repository) codec(l *level, d *directive.Directive) {
	items := r.list(d, "encodeMoney, decodeMoney")
	var pair []types.Object
	for _, item := range items {
		e, err := l.scope.Value(item)
		if !r.ok(err) {
			return
		}
		if len(e.Parts) == 1 && e.Parts[0].Object != nil {
			pair = append(pair, e.Parts[0].Object)
		}
	}
	if len(items) == 2 && len(pair) == 2 {
		carries := pair[0].Type().Underlying().String()
		if encode, ok := pair[0].Type().Underlying().(*types.Signature); ok && encode.Params().Len() == 1 {
			carries = encode.Params().At(0).Type().String()
		}
		if nearer := r.codecs[carries]; nearer == nil || nearer.isPackage() || !l.isPackage() {
			r.codecs[carries] = l
			r.carried(d.Pos, "cache:codec", r.rules.Pair(pair[0], pair[1]))
		}
	} else if len(items) > 0 {
		r.errorf(d.Pos, "cache:codec takes two package-level functions: a func(T) ([]byte, error), then a func([]byte) (T, error)")
	}
}

func (r *repository) skip(scope *expr.Scope, d *directive.Directive) {
	for _, item := range r.list(d, "Product.mu") {
		dot := strings.LastIndex(item.Source, ".")
		field := item.Slice(dot+1, len(item.Source)).Source
		if dot < 0 || !token.IsIdentifier(field) {
			r.errorf(item.Pos, "%q is not a field: write Type.field", item.Source)
			continue
		}
		owner, isType, err := scope.Check(item.Slice(0, dot))
		switch {
		case !r.ok(err):
		case !isType:
			r.errorf(item.Pos, "%s is not a type: write Type.field", owner.Source)
		default:
			r.carried(item.Pos, "cache:skip", r.rules.Skip(owner.Type, field))
			found, _, _ := types.LookupFieldOrMethod(owner.Type, true, r.pkg, field)
			r.skipped[found] = true
		}
	}
}
