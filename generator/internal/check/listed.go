package check

import (
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/expr"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
)

// ignored reads ignore=F,G: the functions whose values from the context change no result.
func (r *repository) ignored(scope *expr.Scope, value directive.Text) (functions []*model.Expr) {
	items, err := value.List()
	r.ok(err)
	for _, item := range items {
		e, err := scope.Value(item)
		if !r.ok(err) {
			continue
		}
		if namedFunction(e) != nil {
			functions = append(functions, e)
		} else {
			r.errorf(item.Pos, "ignore=%s is not a function: name the one that takes the value from the context, or a method as in (*Store).logger", item)
		}
	}
	return functions
}

// namedFunction returns the function or the method that e names, or nil.
func namedFunction(e *model.Expr) *types.Func {
	signature, ok := e.Type.(*types.Signature)
	i := slices.IndexFunc(e.Parts, func(part model.Part) bool { return part.Object != nil })
	if !ok || i < 0 {
		return nil
	}
	found := e.Parts[i].Object
	if _, isMethod := found.(*types.TypeName); isMethod && signature.Params().Len() > 0 {
		found, _, _ = types.LookupFieldOrMethod(signature.Params().At(0).Type(), true, found.Pkg(), e.Source[strings.LastIndex(e.Source, ".")+1:])
	}
	fn, _ := found.(*types.Func)
	return fn
}

// checkContextIsListed refuses a read that depends on a value in the context that no directive accounts
// for, since callers share its entries. A write needs only to say where its transaction is.
func (m *method) checkContextIsListed(cached bool) {
	if len(m.code().Context) == 0 || len(m.contexts) == 0 && m.HasContext() {
		return
	}
	listed, all := m.contextFunctions()
	hasTxFunc := slices.ContainsFunc(m.contexts, func(c *context) bool { return c.txFunc != nil })
	inKey := m.Read != nil && slices.ContainsFunc(m.Params, func(param *model.Var) bool { return m.IsContext(param) && m.Read.KeyUses(param) })
	for _, v := range m.code().Context {
		switch {
		case !all, !cached && !v.Connection:
		case slices.ContainsFunc(listed, func(fn *types.Func) bool { return m.repo.origins.Accounts(fn)(v) }):
		case v.Connection && (hasTxFunc && v.Library || m.repo.txMethodSets(v)):
		case inKey && v.OfFramework:
		default:
			m.refuseUnlisted(v)
			return
		}
	}
}

// contextFunctions returns the functions that the method's directives give its context to. all is false
// if one of them, such as a function literal, is not there to be read.
func (m *method) contextFunctions() (functions []*types.Func, all bool) {
	var asked []*model.Expr
	for _, c := range m.contexts {
		if functions = append(functions, namedFunctions(c.ignored)...); c.txFunc != nil {
			asked = append(asked, c.txFunc)
		}
		if c.tenant != nil {
			for _, part := range c.tenant.Parts {
				asked = append(asked, part.Expr)
			}
		}
	}
	all = !slices.ContainsFunc(asked, func(e *model.Expr) bool { return namedFunction(e) == nil })

	// A rule is checked on every call, and a call that is bypassed shares nothing.
	read := m.Method
	if m.Batch != nil {
		read = m.Batch.Read.Method
	}
	rules := slices.Concat(m.Bypass, read.Bypass)
	for _, require := range slices.Concat(m.Requires, read.Requires) {
		rules = append(rules, require.Rule)
	}
	if read.Read != nil {
		for _, part := range read.Read.Key {
			rules = append(rules, part.Expr)
		}
	}
	for _, e := range slices.Concat(asked, rules) {
		for _, part := range e.Parts {
			if fn, ok := part.Object.(*types.Func); ok {
				functions = append(functions, fn)
			}
			all = all && !strings.Contains(part.Text, ".Value(")
		}
	}
	return functions, all
}

func (m *method) refuseUnlisted(v origin.ContextValue) {
	where, name := m.repo.line(v.Pos), "F"
	if len(v.Chain) > 0 {
		where += ", through " + v.Through(m.repo.pkg)
	}
	if v.Connection {
		m.errorf(m.pos, "takes its transaction from the context (%s), which cache:context does not list: "+
			"add tx=F, where F is a func(context.Context) bool that reports whether it is there", where)
		return
	}
	for _, fn := range v.Chain {
		if m.repo.fromContext(fn.Type()) != nil && fn.Signature().Recv() == nil && name == "F" {
			name = origin.ContextValue{Chain: []*types.Func{fn}}.Through(m.repo.pkg)
		}
	}
	define := ""
	if name == "F" {
		define = ", where F is a function that takes it from there"
	}
	m.errorf(m.pos, "takes a value from the context (%s) that cache:context does not list, so one caller could get another's answer: "+
		"add tenant=%s if it can change a result, or ignore=%[2]s if it cannot%s", where, name, define)
}
