package origin

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/cachewright/cachewright/generator/internal/library"
)

// trace returns nil if it can show that a value is none of the opener's transactions, or one that is marked.
func (s *commitSearch) trace(at spot, kept bool) *Bypass {
	if s.seen[visit{at, kept}] {
		return nil
	}
	s.seen[visit{at, kept}] = true
	if t := s.typeOf(at); t != nil {
		if may, embedded := s.mayCommit(t); !may {
			return nil
		} else if embedded != nil {
			return s.traceVariable(at, embedded, kept)
		}
	}
	switch e := at.Node().(type) {
	case *ast.ParenExpr:
		return s.trace(at.at(e.X), kept)
	case *ast.TypeAssertExpr:
		return s.trace(at.at(e.X), kept)
	case *ast.CallExpr:
		return s.traceCall(at, e, kept)
	}
	v, ok := s.object(at).(*types.Var)
	if !ok {
		return s.lost(at)
	}
	if e, ok := at.Node().(*ast.SelectorExpr); ok && v.Embedded() && isDriver(v.Type()) && !s.inModule(v) {
		return s.trace(at.at(e.X), kept) // sqlx's Tx
	}
	return s.traceVariable(at, v, kept)
}

func (s *commitSearch) traceAll(values []spot, kept bool) *Bypass {
	for _, value := range values {
		if found := s.trace(value, kept); found != nil {
			return found
		}
	}
	return nil
}

func (s *commitSearch) lost(at spot) *Bypass {
	if s.isMarked(at) {
		return nil
	}
	return &Bypass{From: at.Node().Pos()}
}

// traceVariable takes no account of order, nor of which struct a field is in.
func (s *commitSearch) traceVariable(at spot, v *types.Var, kept bool) *Bypass {
	if !s.inModule(v) || v.Kind() == types.RecvVar {
		return s.lost(at)
	}
	values, all := s.assigned(v)
	if v.Kind() == types.ParamVar {
		uses, index := s.callersOf(at, v)
		all = all && index >= 0
		for _, use := range uses {
			switch call, _ := use.Parent().Node().(*ast.CallExpr); {
			case !kept && s.isOwn(use):
			case use.ParentEdgeKind() != edge.CallExpr_Fun || call.Args == nil || isMethodExpr(use):
				all = false
			default:
				values = append(values, use.nth(call.Args, index))
			}
		}
	}
	if found := s.traceAll(values, kept || v.IsField() || v.Kind() == types.PackageVar); found != nil || all {
		return found
	}
	return s.lost(at)
}

func isMethodExpr(at spot) bool {
	selector, _ := at.Node().(*ast.SelectorExpr)
	selection := at.info.Selections[selector]
	return selection != nil && selection.Kind() == types.MethodExpr
}

// callersOf returns the uses of the function around a node that has a parameter, and the index of that, or else -1.
func (s *commitSearch) callersOf(at spot, param *types.Var) (uses []spot, index int) {
	indexIn := func(t types.Type) int {
		signature, ok := t.(*types.Signature)
		if !ok {
			return -1
		}
		return slices.Index(slices.Collect(signature.Params().Variables()), param)
	}
	for c := range at.Enclosing((*ast.FuncLit)(nil)) {
		if index = indexIn(at.info.TypeOf(c.Node().(ast.Expr))); index < 0 {
			continue
		}
		if kind, i := c.ParentEdge(); kind == edge.AssignStmt_Rhs {
			name, _ := c.Parent().Node().(*ast.AssignStmt).Lhs[i].(*ast.Ident)
			if v := at.info.Defs[name]; v != nil {
				return s.uses(v), index
			}
		}
		return []spot{at.at(c.Node())}, index
	}
	if fn, _ := at.function(); fn != nil && indexIn(fn.Type()) >= 0 {
		return s.uses(fn), indexIn(fn.Type())
	}
	return nil, -1
}

func (s *commitSearch) traceCall(at spot, call *ast.CallExpr, kept bool) *Bypass {
	fn, _ := s.object(at.at(call.Fun)).(*types.Func)
	switch {
	case s.isMarked(at):
		return nil
	case s.opens(at.at(call.Fun)):
		return &Bypass{From: call.Pos(), Seen: true}
	case at.info.Types[call.Fun].IsType() && call.Args != nil:
		return s.trace(at.at(call.Args[0]), kept)
	case fn == nil:
		return s.lost(at)
	case isMust(fn) && call.Args != nil:
		return s.trace(at.at(call.Args[0]), kept)
	}
	role := library.Lookup(s.libraryOf(fn), library.Name(fn))
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok && role.IsORM() {
		return s.trace(at.at(selector.X), kept) // gorm's sessions
	}
	values, isRead := s.resultsOf(fn, at.index)
	if inDriver, _ := library.DriverOf(fn); !isRead && inDriver == library.Begin && isAbstract(fn) {
		role = inDriver
	}
	// What the opener's code keeps may be what it returns.
	outer, _ := at.function()
	reaches := func(code *Method) bool { return outer != nil && code.Reaches(outer) }
	switch {
	case role == library.Begin && kept && slices.ContainsFunc(s.opener.Code, reaches):
		return &Bypass{From: call.Pos(), Seen: true}
	case role == library.Begin:
		return nil
	case isRead:
		return s.traceAll(values, kept)
	}
	return s.lost(at)
}

func isAbstract(fn *types.Func) bool {
	return fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type())
}

// resultsOf returns what the module's code may return for a call, and whether it has any such code.
func (s *commitSearch) resultsOf(called *types.Func, index int) (values []spot, isRead bool) {
	if !s.inModule(called) {
		return nil, false
	}
	for _, name := range s.named(called) {
		fn, decl := name.function()
		if name.ParentEdgeKind() == edge.FuncDecl_Name && fn != nil && decl.Body != nil && mayRun(called, fn) &&
			!s.isMockMethod(fn) {
			values, isRead = append(values, returned(name, decl, index)...), true
		}
	}
	return values, isRead
}

func (s *commitSearch) isMockMethod(fn *types.Func) bool {
	recv := fn.Signature().Recv()
	return recv != nil && library.Declaration(recv.Type()) != nil && s.isMock(library.Declaration(recv.Type()))
}
