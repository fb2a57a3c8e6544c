package check

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/expr"
	"github.com/cachewright/cachewright/generator/model"
)

// context is a checked cache:context.
type context struct {
	tenant *model.Tenant
	txFunc *model.Expr
	txType *model.Expr
}

const contextForms = "write //cache:context none, or //cache:context [tenant=F,G] tx=T"

func (r *repository) context(scope *expr.Scope, d *directive.Directive) *context {
	c := &context{}
	list, err := d.Args.Options()
	if !r.ok(err) || d.Args.Source == "none" {
		return c
	}
	complete := false
	for _, option := range list {
		switch {
		case option.Name.Source == "tenant" && !option.Bare:
			c.tenant = r.tenant(scope, option.Value)
		case option.Name.Source == "tx" && !option.Bare:
			complete = true
			r.contextTx(scope, option.Value, c)
		default:
			r.errorf(option.Name.Pos, "unknown option %q: %s", option.Name.Source, contextForms)
			return c
		}
	}
	if !complete {
		r.errorf(d.Pos, "cache:context must say how the origin finds its transaction: add tx=none, "+
			"tx=F for a func(context.Context) bool, or tx=T for a parameter type")
	}
	return c
}

func (r *repository) contextTx(scope *expr.Scope, value directive.Text, c *context) {
	if value.Source == "none" {
		return
	}
	e, isType, err := scope.Check(value)
	if !r.ok(err) {
		return
	}
	if isType {
		c.txType = e
	} else if t := fromContext(e.Type); t != nil && types.Identical(t, types.Typ[types.Bool]) {
		c.txFunc = e
	} else {
		r.errorf(value.Pos, "tx=%s is a %s: use none, a func(context.Context) bool, or a parameter's type", value, r.typeName(e.Type))
	}
}

// fromContext returns K if t is func(context.Context) K.
func fromContext(t types.Type) types.Type {
	sig, ok := t.Underlying().(*types.Signature)
	if !ok || sig.Params().Len() != 1 || sig.Results().Len() != 1 || !model.IsContext(sig.Params().At(0).Type()) {
		return nil
	}
	return sig.Results().At(0).Type()
}

// tenant returns one pointer for each distinct list, which is how the runtime matches writes to reads.
func (r *repository) tenant(scope *expr.Scope, value directive.Text) *model.Tenant {
	items, err := value.List()
	r.ok(err)
	tenant, spelling := &model.Tenant{}, ""
	for _, item := range items {
		e, err := scope.Value(item)
		if !r.ok(err) {
			continue
		}
		t := fromContext(e.Type)
		if t == nil || !types.Comparable(t) && !model.Nillable(t) {
			r.errorf(item.Pos, "tenant %s is a %s: use a func(context.Context) K, where a zero K means no tenant", item, r.typeName(e.Type))
			continue
		}
		key, err := r.rules.Key(t)
		if !r.carried(item.Pos, "tenant "+item.Source, err) {
			continue
		}
		if key.Ambiguous() {
			r.errorf(item.Pos, "tenant %s returns a %s, whose equal values can have different keys, so a write could miss a read: "+
				"return a string or an integer", item, r.typeName(t))
		}
		tenant.Parts, spelling = append(tenant.Parts, model.KeyPart{Expr: e, Shape: key}), spelling+e.Canonical()+","
	}
	if r.tenants[spelling] == nil {
		r.tenants[spelling] = tenant
	}
	return r.tenants[spelling]
}

// applyContext finds the method's tenant and the ways in which it sees a transaction.
func (m *method) applyContext() {
	var contexts []*context
	if d := m.find("context"); d != nil {
		contexts = append(contexts, m.repo.context(&m.levels[0].scope, d))
	} else {
		for _, l := range m.levels {
			if l.context != nil {
				contexts = append(contexts, l.context)
			}
		}
	}
	for _, param := range m.Params {
		if test, ok := m.txParam(param, contexts); ok {
			m.InTx = append(m.InTx, test)
		}
	}
	if m.Context == nil || m.Verb == "pass" {
		return
	}
	seen := map[string]bool{}
	for _, c := range contexts {
		if c.txFunc != nil && !seen[c.txFunc.Canonical()] {
			seen[c.txFunc.Canonical()] = true
			m.InTx = append(m.InTx, model.TxTest{Kind: model.TxInContext, Param: m.Context, Func: c.txFunc})
		}
	}
	if m.Verb != "tx" {
		m.applyTenant(contexts)
	}
}

func (m *method) applyTenant(contexts []*context) {
	if len(contexts) == 0 {
		if !m.garbledLevel() {
			m.repo.errorf(m.repo.Type.Pos(), "%s must say what its origin reads from the context: %s", m.repo.Type.Name(), contextForms)
		}
		return
	}

	m.Tenant = contexts[0].tenant
	for _, c := range contexts {
		// Too few tenants would leak rows, and too many would leave other tenants' entries stale.
		if c.tenant != m.Tenant {
			m.errorf(m.pos, "comes through interfaces that disagree on the tenant: make their cache:context the same, "+
				"or declare the method again with its own")
		}
	}
	if m.Tenant != nil && !slices.Contains(m.repo.Tenants, m.Tenant) {
		m.repo.Tenants = append(m.repo.Tenants, m.Tenant)
	}
}

func (m *method) txParam(param *model.Var, contexts []*context) (model.TxTest, bool) {
	isTx := func(t types.Type) bool {
		return hasMethod(t, "Commit") && hasMethod(t, "Rollback") ||
			slices.ContainsFunc(contexts, func(c *context) bool { return c.txType != nil && types.Identical(t, c.txType.Type) })
	}
	switch {
	case isTx(param.Type) && model.Nillable(param.Type):
		return model.TxTest{Kind: model.TxNotNil, Param: param}, true
	case isTx(param.Type):
		return model.TxTest{Kind: model.TxAlways, Param: param}, true
	case m.IsVariadic(param) && isTx(param.Type.(*types.Slice).Elem()):
		return model.TxTest{Kind: model.TxGiven, Param: param}, true
	}
	// sqlc's DBTX holds either the pool or a transaction.
	if holder, ok := param.Type.Underlying().(*types.Interface); ok && !holder.Empty() && param != m.Context {
		for _, c := range contexts {
			if c.txType != nil && types.Implements(c.txType.Type, holder) {
				return model.TxTest{Kind: model.TxHolds, Param: param, Type: c.txType.Type}, true
			}
		}
	}
	return model.TxTest{}, false
}

func hasMethod(t types.Type, name string) bool {
	found, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	_, ok := found.(*types.Func)
	return ok
}

// txTest returns the test that looks at param, unless it is the context.
func (m *method) txTest(param *model.Var) *model.TxTest {
	for i, test := range m.InTx {
		if test.Param == param && test.Kind != model.TxInContext {
			return &m.InTx[i]
		}
	}
	return nil
}

// nilOutsideTx reports whether param is a transaction, and so zero in every call that is cached.
func (m *method) nilOutsideTx(param *model.Var) bool {
	test := m.txTest(param)
	return test != nil && test.Kind != model.TxHolds
}

// checkTxTypes catches tx=T where T travels in the context, which would go unseen.
func (r *repository) checkTxTypes() {
	declared := map[token.Pos]*model.Expr{}
	for _, l := range r.levels {
		if l.context != nil && l.context.txType != nil {
			declared[l.context.txType.Pos] = l.context.txType
		}
	}
	for _, m := range r.methods {
		if slices.ContainsFunc(m.Params, func(p *model.Var) bool { return m.txTest(p) != nil }) {
			return
		}
	}
	for pos, e := range declared {
		r.errorf(pos, "no method has a parameter of type %s: if the transaction is in the context, "+
			"give tx= a func(context.Context) bool that finds it", e.Source)
	}
}
