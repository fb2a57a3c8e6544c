package check

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/expr"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
)

// ignored reads ignore=F,G: the functions whose values from the context change no result.
func (r *repository) ignored(
	scope *expr.Scope, value directive.Text, params []*model.Var,
) (functions []*model.Expr, named []*model.Var) {
	items, err := value.List()
	r.OK(err)
	for _, item := range items {
		if i := slices.IndexFunc(params, func(v *model.Var) bool { return v.Name == item.Source }); i >= 0 {
			named = append(named, params[i])
			continue
		}
		e, err := scope.Value(item)
		if !r.OK(err) {
			continue
		}
		if namedFunction(e) != nil {
			functions = append(functions, e)
		} else {
			r.Errorf(item.Pos, "ignore=%s is not a function: name the one that takes the value from the context, "+
				"or a method as in (*Store).logger", item)
		}
	}
	return functions, named
}

// namedFunction returns the function or the method that e names, or nil.
func namedFunction(e *model.Expr) *types.Func {
	signature, ok := e.Type.(*types.Signature)
	i := slices.IndexFunc(e.Parts, func(part model.Part) bool { return part.Object != nil })
	if _, isLiteral := e.Syntax.(*ast.FuncLit); !ok || i < 0 || isLiteral || e.IsCall() {
		return nil
	}
	found := e.Parts[i].Object
	if isTypeName(found) && signature.Params().Len() > 0 {
		name := e.Source[strings.LastIndex(e.Source, ".")+1:]
		found, _, _ = types.LookupFieldOrMethod(signature.Params().At(0).Type(), true, found.Pkg(), name)
	}
	fn, _ := found.(*types.Func)
	return fn
}

// calledFunction returns F if e is just F(…) or !F(…), so that calls which agree on e agree on F's result.
func calledFunction(e *model.Expr) *types.Func {
	syntax := e.Syntax
	if not, ok := syntax.(*ast.UnaryExpr); ok && not.Op == token.NOT {
		syntax = not.X
	}
	first := slices.IndexFunc(e.Parts, func(part model.Part) bool {
		return strings.Trim(part.Text, "! ") != "" || part.Text == ""
	})
	if _, isCall := syntax.(*ast.CallExpr); !isCall || first < 0 {
		return nil
	}
	fn, _ := e.Parts[first].Object.(*types.Func)
	return fn
}

// accessor reads a function that a directive names. It returns nil for a literal or a variable.
func (r *repository) accessor(fn *types.Func) *origin.Accessor {
	if fn == nil {
		return nil
	}
	return r.reader.Accessor(fn)
}

// tenantAccessors returns one for each part of the method's tenant, some of which may be nil.
func (m *method) tenantAccessors() (list []*origin.Accessor) {
	for _, c := range m.contexts[:min(1, len(m.contexts))] {
		for i := 0; c.tenant != nil && i < len(c.tenant.Parts); i++ {
			list = append(list, m.repo.accessor(namedFunction(c.tenant.Parts[i].Expr)))
		}
	}
	return list
}

// checkContextIsListed refuses a read that depends on a value in the context that no directive accounts
// for, since callers share its entries. A write needs only to say where its transaction is.
func (m *method) checkContextIsListed(code *origin.Method, cached bool) {
	if len(m.contexts) == 0 && m.HasContext() {
		return // it is asked for
	}
	for _, v := range code.Context {
		if (cached || v.Connection) && !m.isTenant(v) && !m.isListed(v) && !m.isFixedByRules(v) {
			m.refuseUnlisted(v)
			return
		}
	}
}

func (m *method) isTenant(v origin.ContextValue) bool {
	return slices.ContainsFunc(m.tenantAccessors(), func(a *origin.Accessor) bool { return a != nil && a.Gives(v) })
}

// isListed reports whether ignore= or tx= accounts for a value, or the repository's own transactions do.
func (m *method) isListed(v origin.ContextValue) bool {
	for _, c := range m.contexts {
		for _, e := range c.ignored {
			if a := m.repo.accessor(namedFunction(e)); a.Leads(v) || a.Reads(v) {
				return true
			}
		}
		if c.txFunc == nil {
			continue
		}
		// What a library, a literal or a variable looks for cannot be seen.
		a := m.repo.accessor(namedFunction(c.txFunc))
		if v.Connection && (a == nil || v.Library || a.Reads(v)) || a != nil && a.Gives(v) {
			return true
		}
	}
	return v.Connection && m.repo.keepsToItself(v)
}

// keepsToItself reports whether a transaction gets into a context only inside the repository's methods,
// and to their callers only through a tx, which the wrapper sees.
func (r *repository) keepsToItself(v origin.ContextValue) bool {
	setters := r.reader.Setters(v)
	return setters != nil && !slices.ContainsFunc(setters, func(setter *types.Func) bool {
		isMethod, reached := setter.Signature().Recv() != nil && r.byName[setter.Name()] != nil, false
		for _, m := range r.methods {
			for _, code := range m.sources {
				handsOut := code.First(origin.CallsBack) != nil && m.Verb != "tx" ||
					slices.ContainsFunc(m.Results, isContextVar)
				if code.Reaches(setter) && handsOut {
					return true
				}
				reached = reached || code.Reaches(setter)
			}
		}
		return !reached || setter.Exported() && !isMethod
	})
}

func isContextVar(v *model.Var) bool { return model.ImplementsContext(v.Type) }

// isFixedByRules reports whether the calls that share an entry agree on a value, because of require, bypass or key.
func (m *method) isFixedByRules(v origin.ContextValue) bool {
	read := m.Method
	if m.Batch != nil {
		read = m.Batch.Read.Method
	}
	rules := slices.Concat(m.Bypass, read.Bypass)
	for _, require := range slices.Concat(m.Requires, read.Requires) {
		rules = append(rules, require.Rule)
	}
	for i := 0; read.Read != nil && i < len(read.Read.Key); i++ {
		rules = append(rules, read.Read.Key[i].Expr)
	}
	return slices.ContainsFunc(rules, func(e *model.Expr) bool {
		if a := m.repo.accessor(calledFunction(e)); a != nil {
			return a.Gives(v)
		}
		return v.Framework != "" && m.Carrier != nil && e.Parts[0].Var == m.Carrier.Param && isPartOf(v.Framework, e)
	})
}

// isPartOf reports whether a part of a framework's context is inside the one that an expression takes from it.
func isPartOf(part string, e *model.Expr) bool {
	spelt := ""
	for _, piece := range e.Parts[1:] {
		spelt += cmp.Or(piece.Text, "…")
	}
	spelt = strings.NewReplacer(", ", ",", "`", `"`).Replace(spelt)
	return strings.HasPrefix(part+".", spelt+".")
}

func (m *method) refuseUnlisted(v origin.ContextValue) {
	where, name := m.repo.line(v.Pos), "F"
	if len(v.Chain) > 0 {
		where += ", through " + v.Through(m.repo.pkg)
	}
	if v.Connection {
		m.errorf(m.Pos, "takes its transaction from the context (%s), which cache:context does not list: "+
			"add tx=F, where F is a func(context.Context) bool that reports whether it is there", where)
		return
	}
	for _, fn := range v.Chain {
		if m.repo.fromContext(fn.Type()) != nil && fn.Signature().Recv() == nil && name == "F" {
			name = origin.Spell(fn, m.repo.pkg)
		}
	}
	define := ""
	if name == "F" {
		define = ", where F is a declared function that returns it"
	}
	m.errorf(m.Pos, "takes a value from the context (%s) that cache:context does not list, so one caller could get "+
		"another's answer: add tenant=%s if it can change a result, or ignore=%[2]s if it cannot%s", where, name,
		define)
}

// looksAtTenant reports whether the origin is seen to take each part of the method's tenant.
func (m *method) looksAtTenant() bool {
	return len(m.sources) > 0 && !slices.ContainsFunc(m.tenantAccessors(), func(a *origin.Accessor) bool {
		return !slices.ContainsFunc(m.sources, func(code *origin.Method) bool {
			return a != nil && slices.ContainsFunc(code.Context, a.Gives)
		})
	})
}

func (m *method) usesDatabase() bool {
	return slices.ContainsFunc(m.sources, func(code *origin.Method) bool { return code.Database })
}

// reachOtherTenants covers the pairs whose SQL is not understood. If some methods are seen to take the tenant,
// a query without it may reach any tenant's rows. Otherwise the directive is taken at its word.
func (r *repository) reachOtherTenants() {
	looks := func(m *method) bool { return m.Tenant != nil && m.looksAtTenant() }
	if !slices.ContainsFunc(r.methods, looks) {
		return
	}
	ignores := map[*method]bool{}
	for _, m := range r.methods {
		ignores[m] = m.Tenant != nil && !looks(m) && m.usesDatabase()
	}
	someReadIgnores := slices.ContainsFunc(r.methods, func(m *method) bool { return m.Read != nil && ignores[m] })
	for _, m := range r.methods {
		for i := 0; m.Read != nil && i < len(m.Read.Depends); i++ {
			m.Read.Depends[i].Tenancy.Ignores = ignores[m]
		}
		for i := 0; m.Write != nil && i < len(m.Write.Changes); i++ {
			tenancy := &m.Write.Changes[i].Tenancy
			tenancy.Ignores = ignores[m]
			tenancy.Insists = m.Tenant != nil && m.Find("context") != nil && (ignores[m] || someReadIgnores)
		}
	}
}
