package adopt

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
)

// targets returns the types to work on: the named one, or all the package's stores.
// One that is cached already gives its repository.
func (p *Plan) targets(name string) ([]*types.TypeName, error) {
	pkg := p.code.Types
	if target, ok := pkg.Scope().Lookup(strings.TrimPrefix(name, "*")).(*types.TypeName); ok {
		if isGeneric(target) {
			return nil, fmt.Errorf("%s is generic: declare an instance of it, such as type Users = %[1]s[User], "+
				"and name that", target.Name())
		}
		return []*types.TypeName{p.repositoryOf(target)}, nil
	}
	stores, haveDatabase := p.findStores()
	switch {
	case name != "":
		return nil, fmt.Errorf("package %s has no type %s outside its tests: its stores are %s",
			pkg.Name(), name, diag.Choices(namesOf(stores)))
	case len(stores) == 0:
		return nil, fmt.Errorf("no type in package %s looks like a store: name one with -type, or name another package",
			pkg.Name())
	case len(stores) > 1 && !haveDatabase:
		return nil, fmt.Errorf("no type in package %s is seen to use a database: add -type with %s",
			pkg.Name(), diag.Choices(namesOf(stores)))
	}
	return stores, nil
}

func namesOf[T interface{ Name() string }](list []T) (names []string) {
	for _, item := range list {
		names = append(names, item.Name())
	}
	return names
}

func isGeneric(t *types.TypeName) bool {
	named, ok := t.Type().(*types.Named)
	return ok && named.TypeParams().Len() > 0
}

// isEditable reports whether t is an interface that a person has written.
func (p *Plan) isEditable(t *types.TypeName) bool {
	return types.IsInterface(t.Type()) && !ast.IsGenerated(p.fileOf(t))
}

// repositoryOf returns the repository that stands for a type which cannot have directives, or else that type.
func (p *Plan) repositoryOf(t *types.TypeName) *types.TypeName {
	for _, other := range p.typeNames() {
		if !p.isEditable(t) && p.isRepository(other) && covers(other, t) {
			return other
		}
	}
	return t
}

// covers reports whether an interface stands for t: t implements it, or is an interface that it has all of.
func covers(iface, t *types.TypeName) bool {
	if part, ok := t.Type().Underlying().(*types.Interface); ok {
		return types.Implements(iface.Type(), part)
	}
	methods, ok := iface.Type().Underlying().(*types.Interface)
	return ok && types.Implements(types.NewPointer(t.Type()), methods)
}

// typeNames returns the package's types in source order.
func (p *Plan) typeNames() (list []*types.TypeName) {
	scope := p.code.Types.Scope()
	for _, name := range scope.Names() {
		if declared, ok := scope.Lookup(name).(*types.TypeName); ok {
			list = append(list, declared)
		}
	}
	slices.SortFunc(list, func(a, b *types.TypeName) int { return cmp.Compare(a.Pos(), b.Pos()) })
	return list
}

// findStores returns the package's repositories, its interfaces for stores, and the stores that have none.
// Without a database in sight, it returns what else could be meant.
func (p *Plan) findStores() (_ []*types.TypeName, haveDatabase bool) {
	candidates := filter(p.typeNames(), p.mayBeStore)
	// A service calls the database too, but it gets there through a store.
	for _, isStore := range []func(types.Type, []*types.Func) bool{p.ownsDatabase, p.reader.UsesDatabase} {
		stores := filter(candidates, func(t *types.TypeName) bool {
			return p.isRepository(t) ||
				slices.ContainsFunc(p.originsOf(t), func(own types.Type) bool {
					return isStore(own, methodsOf(t))
				})
		})
		if len(stores) > 0 {
			return p.outermost(stores), true
		}
	}
	return p.outermost(candidates), false
}

func (p *Plan) mayBeStore(t *types.TypeName) bool {
	runsAnyQuery := func(fn *types.Func) bool { _, driver := library.DriverOf(fn); return driver != nil }
	switch methods := methodsOf(t); {
	case p.isRepository(t):
		return true
	case t.IsAlias() || isGeneric(t) || types.IsInterface(t.Type()) && !p.isEditable(t):
		return false
	default:
		isConnection := library.IsConnection(t.Type()) || slices.ContainsFunc(methods, runsAnyQuery)
		return !isConnection && slices.ContainsFunc(methods, canFail)
	}
}

// originsOf returns the types whose code is read for a target.
func (p *Plan) originsOf(t *types.TypeName) []types.Type {
	if !types.IsInterface(t.Type()) {
		return []types.Type{types.NewPointer(t.Type())}
	}
	all := p.reader.Implementations(t)
	return filter(all, func(inner types.Type) bool {
		return !slices.ContainsFunc(all, func(outer types.Type) bool { return onlyEmbeds(outer, inner, t) })
	})
}

// onlyEmbeds reports whether outer gets all of an interface's methods by embedding inner, as a model of go-zero's does.
func onlyEmbeds(outer, inner types.Type, iface *types.TypeName) bool {
	isOwn := func(fn *types.Func) bool { return origin.MethodFor(outer, fn) != origin.MethodFor(inner, fn) }
	return embeds(outer, inner) && !slices.ContainsFunc(methodsOf(iface), isOwn)
}

// ownsDatabase reports whether t's methods send queries on a connection that it holds, or that they are given.
func (p *Plan) ownsDatabase(t types.Type, methods []*types.Func) bool {
	holds := slices.ContainsFunc(model.Fields(model.Pointee(t)), func(field *types.Var) bool {
		return library.HoldsConnection(field.Type())
	})
	isGiven := slices.ContainsFunc(methods, func(fn *types.Func) bool { return takes(fn, library.IsConnection) })
	// A type that only reads another's results, as sqlc's for a batch does, is no store.
	return (holds || isGiven) && slices.ContainsFunc(methods, func(fn *types.Func) bool {
		code := p.reader.Method(t, fn, nil)
		return code.Database && (code.Statements != nil || code.Opaque() != nil)
	})
}

// outermost leaves out each store that another one stands for or makes, and each that only goes through another.
func (p *Plan) outermost(stores []*types.TypeName) []*types.TypeName {
	return filter(stores, func(t *types.TypeName) bool {
		return p.isRepository(t) || !slices.ContainsFunc(stores, func(other *types.TypeName) bool {
			implementsIt := !types.IsInterface(t.Type()) && covers(other, t)
			return implementsIt || isPartOf(t, other) || goesThrough(t, other) || isMadeBy(t, other)
		})
	})
}

// isPartOf reports whether other has all of t's methods, and either has more or embeds t.
func isPartOf(t, other *types.TypeName) bool {
	own, all := methodsOf(t), methodsOf(other)
	if types.IsInterface(t.Type()) {
		return len(all) > len(own) && types.IsInterface(other.Type()) && covers(other, t)
	}
	lacks := func(fn *types.Func) bool { return !slices.Contains(all, fn) }
	return (len(all) > len(own) || embeds(other.Type(), t.Type())) && !slices.ContainsFunc(own, lacks)
}

func embeds(outer, inner types.Type) bool {
	isInner := func(field *types.Var) bool {
		return field.Embedded() && library.Declaration(field.Type()) == library.Declaration(inner)
	}
	return library.Declaration(outer) != library.Declaration(inner) &&
		slices.ContainsFunc(model.Fields(model.Pointee(outer)), isInner)
}

// goesThrough reports whether t has other in a field of its own name, and no connection.
func goesThrough(t, other *types.TypeName) bool {
	fields := model.Fields(model.Pointee(t.Type()))
	isOther := func(field *types.Var) bool { return !field.Embedded() && model.Pointee(field.Type()) == other.Type() }
	isConnection := func(field *types.Var) bool { return library.IsConnection(field.Type()) }
	return t != other && slices.ContainsFunc(fields, isOther) && !slices.ContainsFunc(fields, isConnection)
}

// isMadeBy reports whether a method of other returns the concrete type t, as it would a builder of queries.
func isMadeBy(t, other *types.TypeName) bool {
	isIt := func(result types.Type) bool { return model.Pointee(result) == t.Type() }
	return t != other && !types.IsInterface(t.Type()) &&
		slices.ContainsFunc(methodsOf(other), func(fn *types.Func) bool {
			return anyOf(fn.Signature().Results(), isIt)
		})
}

// methodsOf returns the methods of an interface, or the exported ones of a concrete type, in source order.
func methodsOf(t *types.TypeName) (list []*types.Func) {
	of := t.Type()
	if !types.IsInterface(of) {
		of = types.NewPointer(of)
	}
	for selection := range types.NewMethodSet(of).Methods() {
		// What a store gets by embedding its connection or a lock is not its own.
		fn := selection.Obj().(*types.Func)
		borrowed := len(selection.Index()) > 1 &&
			(fn.Pkg() == nil || fn.Pkg().Path() == "sync" || library.IsConnection(fn.Signature().Recv().Type()))
		if types.IsInterface(of) || fn.Exported() && !borrowed {
			list = append(list, fn)
		}
	}
	slices.SortStableFunc(list, func(a, b *types.Func) int { return cmp.Compare(a.Pos(), b.Pos()) })
	return list
}

func canFail(fn *types.Func) bool { return model.EndsInError(fn.Signature()) }

func takes(fn *types.Func, matches func(types.Type) bool) bool {
	return anyOf(fn.Signature().Params(), matches)
}

func anyOf(vars *types.Tuple, matches func(types.Type) bool) bool {
	return slices.ContainsFunc(slices.Collect(vars.Variables()), func(v *types.Var) bool { return matches(v.Type()) })
}
