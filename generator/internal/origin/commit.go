package origin

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/model"
)

// An Opener is a repository's method whose transaction the wrapper follows until the store ends it.
type Opener struct {
	Func *types.Func
	Code []*Method
	// Markable says that runtime.Transaction can reach each write in its transaction.
	Markable bool
}

// A Bypass is a driver's commit, outside the store, that may be of an opener's transaction.
type Bypass struct {
	Pos token.Pos
	// From is where the transaction comes from, or where the search lost sight of it.
	From token.Pos
	// Seen says that From is the opener's.
	Seen bool
}

// A commitSearch goes back from each commit to where its transaction begins.
type commitSearch struct {
	finder
	Store
	opener Opener
	// kinds holds the types of the transactions that the opener begins.
	kinds []types.Type
	// own holds the methods of every repository's origins.
	own  []*types.Func
	seen map[visit]bool
}

// A visit is a value that the search has reached. kept says that it came there through a field or a global.
type visit struct {
	spot
	kept bool
}

// Bypasses returns the commits of a module that are not shown to leave an opener's transactions alone.
func (r *Reader) Bypasses(module *load.Module, store Store, opener Opener) (found []Bypass) {
	s := &commitSearch{Store: store, opener: opener, kinds: opener.kinds()}
	s.finder = finder{r, module, map[string]spot{}, map[[2]string][]spot{}}
	if s.kinds == nil {
		return nil
	}
	s.listOwn()
	isOpen := func(name spot) bool { return s.opens(name.whole()) && !s.isOwn(name) && !s.isMarked(name) }
	if !slices.ContainsFunc(s.named(opener.Func), isOpen) {
		return nil
	}
	for _, name := range s.named(library.Method(s.kinds[0], "Commit")) {
		selector, ok := name.whole().Node().(*ast.SelectorExpr)
		if !ok || name.ParentEdgeKind() != edge.SelectorExpr_Sel {
			continue
		}
		method, ok := s.object(name.whole()).(*types.Func)
		if !ok || method.Signature().Recv() == nil {
			continue
		}
		s.seen = map[visit]bool{}
		if bypass := s.trace(name.at(selector.X), false); bypass != nil && !s.isOwn(name) {
			found = append(found, Bypass{selector.Sel.Pos(), bypass.From, bypass.Seen})
		}
	}
	return found
}

func (o Opener) kinds() (found []types.Type) {
	for _, code := range o.Code {
		if !code.Opens {
			continue
		}
		for _, c := range code.run.calls {
			if c.role == library.Begin && c.fn != nil && library.IsTransaction(resultOf(c.fn, 0)) {
				found = append(found, resultOf(c.fn, 0))
			}
		}
	}
	return found
}

func resultOf(fn *types.Func, i int) types.Type {
	if results := fn.Signature().Results(); i < results.Len() {
		return results.At(i).Type()
	}
	return types.Typ[types.Invalid]
}

// listOwn includes the other repositories, since any wrapper that sees the commit ends the transaction.
func (s *commitSearch) listOwn() {
	for _, code := range s.Origins {
		if code.Func != nil {
			s.own = append(s.own, code.Func)
		}
	}
	for _, outline := range s.program.Repositories(s.module) {
		s.program.Add(outline.Path)
		code := s.program.Code(outline.Path)
		if code == nil {
			continue
		}
		other, _ := code.Types.Scope().Lookup(outline.Name).(*types.TypeName)
		if other == nil || !types.IsInterface(other.Type()) || sameObject(other, s.Type) {
			continue
		}
		for _, t := range s.Implementations(other) {
			for method := range other.Type().Underlying().(*types.Interface).Methods() {
				s.own = append(s.own, MethodFor(t, method))
			}
		}
	}
}

// isOwn reports whether a node runs only as a part of a repository's method.
func (s *commitSearch) isOwn(at spot) bool {
	return s.always(at, map[*types.Func]bool{}, func(at spot) bool {
		fn, _ := at.function()
		return isAmong(fn, s.own)
	})
}

// isMarked reports whether a node runs only after a call of runtime.Transaction.
func (s *commitSearch) isMarked(at spot) bool {
	return s.opener.Markable && s.always(at, map[*types.Func]bool{}, func(at spot) bool {
		for block := range at.Enclosing((*ast.BlockStmt)(nil)) {
			for statement := range block.Children() {
				mark, ok := statement.Node().(*ast.AssignStmt)
				if !ok || mark.End() > at.Node().Pos() {
					continue
				}
				if call, ok := mark.Rhs[0].(*ast.CallExpr); ok {
					if fn := typeutil.Callee(at.info, call); fn != nil && fullName(fn) == runtimePath+".Transaction" {
						return true
					}
				}
			}
		}
		return false
	})
}

// always reports whether a node passes a test, or its function is used and each use does.
func (s *commitSearch) always(at spot, seen map[*types.Func]bool, test func(spot) bool) bool {
	fn, _ := at.function()
	if test(at) || seen[fn] {
		return true
	} else if fn == nil {
		return false
	}
	seen[fn] = true
	uses := s.uses(fn)
	return uses != nil && !slices.ContainsFunc(uses, func(use spot) bool { return !s.always(use, seen, test) })
}

// uses returns the expressions that may stand for a function, or for the variable that holds a closure.
func (s *commitSearch) uses(object types.Object) (found []spot) {
	for _, name := range s.named(object) {
		used := s.object(name.whole())
		called, isFunc := used.(*types.Func)
		fn, _ := object.(*types.Func)
		if name.info.Defs[name.Node().(*ast.Ident)] == nil &&
			(used == object || isFunc && fn != nil && mayRun(called, fn)) {
			found = append(found, name.whole())
		}
	}
	return found
}

// opens reports whether an expression may be the wrapper's opener. The wrapper's own type is unknown.
func (s *commitSearch) opens(at spot) bool {
	selector, ok := at.Node().(*ast.SelectorExpr)
	if !ok || selector.Sel.Name != s.opener.Func.Name() {
		return false
	}
	used := s.object(at)
	method, ok := used.(*types.Func)
	if !ok || method.Signature().Recv() == nil {
		return used == nil
	} else if s.libraryOf(method) == "by:cachewright" {
		return true // another package's output is not hidden, and must count as it would if it were
	}
	// The interface that declares the method may be a part of the repository, or have all of it and more.
	through, ok := method.Signature().Recv().Type().Underlying().(*types.Interface)
	return ok && (implements(s.Type.Type(), through) ||
		implements(through, s.Type.Type().Underlying().(*types.Interface)))
}

// object returns what a name or a selector stands for, or nil.
func (s *commitSearch) object(at spot) types.Object {
	switch e := at.Node().(type) {
	case *ast.Ident:
		return at.info.ObjectOf(e)
	case *ast.IndexExpr: // of a generic function
		if fn, ok := s.object(at.at(e.X)).(*types.Func); ok {
			return fn
		}
	case *ast.SelectorExpr:
		if used := at.info.Uses[e.Sel]; used != nil {
			return used
		} else if t := s.typeOf(at.at(e.X)); t != nil {
			found, _, _ := types.LookupFieldOrMethod(t, true, s.Type.Pkg(), e.Sel.Name)
			return found
		}
	}
	return nil
}

// typeOf returns the type of a value, or nil. Where the hidden output leaves it unknown, the opener may tell it.
func (s *commitSearch) typeOf(at spot) types.Type {
	t := at.info.TypeOf(at.Node().(ast.Expr))
	if results, ok := t.(*types.Tuple); ok && at.index < results.Len() {
		t = results.At(at.index).Type()
	}
	if t != nil && model.Pointee(t).Underlying() != types.Typ[types.Invalid] {
		return t
	}
	return s.opened(at)
}

// opened returns the type of a value that comes from the opener within one function, or nil.
func (s *commitSearch) opened(at spot) types.Type {
	switch e := at.Node().(type) {
	case *ast.CallExpr:
		if s.opens(at.at(e.Fun)) {
			return resultOf(s.opener.Func, at.index)
		} else if fn, ok := s.object(at.at(e.Fun)).(*types.Func); ok && isMust(fn) && e.Args != nil {
			return s.opened(at.at(e.Args[0]))
		}
	case *ast.SelectorExpr:
		if field, ok := s.object(at).(*types.Var); ok {
			return field.Type()
		}
	case *ast.Ident:
		if v, ok := s.object(at).(*types.Var); ok && v.Kind() == types.LocalVar {
			if values, _ := s.assigned(v); values != nil && values[0].Node().End() < e.Pos() {
				return s.typeOf(values[0])
			}
		}
	}
	return nil
}

// isMust reports whether a function is a func[T](T, error) T, which has no other T to return than the one it is given.
func isMust(fn *types.Func) bool {
	params, result := fn.Signature().Params(), resultOf(fn, 0)
	return isTypeParam(result) && params.Len() == 2 && params.At(0).Type() == result &&
		model.IsError(params.At(1).Type())
}

// mayCommit reports whether the Commit of a t may be that of the opener's kind of transaction.
// It also returns the module's embedded field that has that method, if one does.
func (s *commitSearch) mayCommit(t types.Type) (may bool, embedded *types.Var) {
	if iface, ok := t.Underlying().(*types.Interface); ok {
		return slices.ContainsFunc(s.kinds, func(kind types.Type) bool { return implements(kind, iface) }), nil
	}
	commit, path, _ := types.LookupFieldOrMethod(t, true, nil, "Commit")
	if len(path) > 1 {
		if field := model.Fields(model.Pointee(t))[path[0]]; s.inModule(field) {
			may, _ = s.mayCommit(field.Type())
			return may, field
		}
	}
	return commit != nil && slices.ContainsFunc(s.kinds, func(kind types.Type) bool {
		return sameObject(commit, library.Method(kind, "Commit"))
	}), nil
}
