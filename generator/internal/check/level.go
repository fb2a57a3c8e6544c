package check

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/expr"
	"github.com/cachewright/cachewright/generator/internal/inherit"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/model"
)

// said holds those directives of a level that do not depend on a method, once they are checked.
type said struct {
	options []setting
	context *context
	on      []*types.TypeName
}

// gather finds every method, and checks the directives of the levels.
func (r *repository) gather() {
	r.Interface = inherit.Gather(r.Program, r.Type, r.Reporter)
	for i, l := range r.Levels {
		r.used[l.Decl] = true
		r.readLevel(l, slices.ContainsFunc(r.Levels[:i], func(other *inherit.Level) bool {
			return other.Decl == l.Decl
		}))
	}
	for _, member := range r.All {
		fn := member.Func
		m := &method{Method: &model.Method{Name: fn.Name(), Signature: fn.Signature()}, Member: member, repo: r}
		m.broken = member.Garbled
		r.methods, r.Methods, r.byName[m.Name] = append(r.methods, m), append(r.Methods, m.Method), m
	}
}

// readLevel checks a level. again says that its interface is embedded twice, and has been read once.
func (r *repository) readLevel(l *inherit.Level, again bool) {
	s := &said{}
	r.said[l] = s
	for _, d := range l.Directives {
		switch d.Name {
		case "repository", "defaults":
			s.options = r.settings(&l.Scope, d)
		case "context":
			s.context = r.context(&l.Scope, d)
		case "on":
			s.on = append(s.on, r.on(l, d)...)
		case "codec":
			if !again {
				r.codec(l, d)
			}
		case "holds":
			r.holds(&l.Scope, d)
		case "skip":
			r.skip(&l.Scope, d)
		}
	}
}

// aloneIn reports whether the package of l has no other repository.
func (r *repository) aloneIn(l *inherit.Level) bool {
	for _, decl := range r.Program.Index(l.Scope.Package).Annotated {
		if decl.Find("repository") != nil && decl != r.Levels[0].Decl {
			return false
		}
	}
	return true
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

func (r *repository) codec(l *inherit.Level, d *directive.Directive) {
	items := r.List(d, "encodeMoney, decodeMoney")
	var pair []types.Object
	for _, item := range items {
		e, err := l.Scope.Value(item)
		if !r.OK(err) {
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
		if nearer := r.codecs[carries]; nearer == nil || nearer.IsPackage() || !l.IsPackage() {
			r.codecs[carries] = l
			r.carried(d.Pos, "cache:codec", r.rules.Pair(pair[0], pair[1]))
		}
	} else if len(items) > 0 {
		r.Errorf(d.Pos, "cache:codec takes two package-level functions: a func(T) ([]byte, error), "+
			"then a func([]byte) (T, error)")
	}
}

func (r *repository) skip(scope *expr.Scope, d *directive.Directive) {
	for _, item := range r.List(d, "Product.mu") {
		dot := strings.LastIndex(item.Source, ".")
		field := item.Slice(dot+1, len(item.Source)).Source
		if dot < 0 || !token.IsIdentifier(field) {
			r.Errorf(item.Pos, "%q is not a field: write Type.field", item.Source)
			continue
		}
		owner, isType, err := scope.Check(item.Slice(0, dot))
		switch {
		case !r.OK(err):
		case !isType:
			r.Errorf(item.Pos, "%s is not a type: write Type.field", owner.Source)
		default:
			r.carried(item.Pos, "cache:skip", r.rules.Skip(owner.Type, field))
			found, _, _ := types.LookupFieldOrMethod(owner.Type, true, r.pkg, field)
			r.skipped[found] = true
		}
	}
}

// holds reads the types that an interface in a value or a key may hold.
func (r *repository) holds(scope *expr.Scope, d *directive.Directive) {
	for _, item := range r.List(d, "Signup, bson.ObjectID") {
		switch held, isType, err := scope.Check(item); {
		case !r.OK(err):
		case !isType:
			r.Errorf(item.Pos, "%s is not a type: list types, as in //cache:holds Signup, *Refund", item)
		default:
			r.carried(item.Pos, "cache:holds", r.rules.Holds(held.Type))
		}
	}
}
