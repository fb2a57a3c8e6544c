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
	tenant    *model.Tenant
	foldGiven bool
	pos       token.Pos
	txFunc    *model.Expr
	txType    *model.Expr
	ignored   []*model.Expr
	// noTx holds the parameters that ignore= says hold no transaction.
	noTx []*model.Var
}

const contextForms = "write //cache:context none, or //cache:context [tenant=F,G] tx=T"

func (r *repository) context(scope *expr.Scope, d *directive.Directive, params ...*model.Var) *context {
	c := &context{pos: d.Pos}
	list, err := d.Args.Options()
	if !r.OK(err) || d.Args.Source == "none" {
		return c
	}
	complete := false
	var tenant directive.Text
	var fold *model.Expr
	for _, option := range list {
		switch {
		case option.Name.Source == "tenant" && !option.Bare:
			tenant = option.Value
		case option.Name.Source == "fold" && !option.Bare:
			fold, err = parseFold(scope, option.Value)
			c.foldGiven = true
			r.OK(err)
		case option.Name.Source == "ignore" && !option.Bare:
			c.ignored, c.noTx = r.ignored(scope, option.Value, params)
		case option.Name.Source == "none" && option.Bare && len(list) == 2 && list[1].Name.Source == "ignore":
			complete = true
		case option.Name.Source == "tx" && !option.Bare:
			complete = true
			r.contextTx(scope, option.Value, c)
		default:
			r.Errorf(option.Name.Pos, "unknown option %q: %s", option.Name.Source, contextForms)
			return c
		}
	}
	if tenant.Source != "" {
		c.tenant = r.tenant(scope, tenant, fold)
	} else if c.foldGiven {
		r.Errorf(d.Pos, "fold= here applies to the tenant, and there is none: move it to cache:repository or cache:get")
	}
	if !complete {
		r.Errorf(d.Pos, "cache:context must say how the origin finds its transaction: add tx=none, "+
			"tx=F for a func(context.Context) bool, or tx=T for a parameter type")
	}
	return c
}

func (r *repository) contextTx(scope *expr.Scope, value directive.Text, c *context) {
	if value.Source == "none" {
		return
	}
	e, isType, err := scope.Check(value)
	if !r.OK(err) {
		return
	}
	if isType {
		c.txType = e
	} else if t := r.fromContext(e.Type); t != nil && types.Identical(t, types.Typ[types.Bool]) {
		c.txFunc = e
	} else {
		r.Errorf(value.Pos, "tx=%s is a %s: use none, a func(context.Context) bool, or a parameter's type", value,
			r.typeName(e.Type))
	}
}

// fromContext returns K if t is a func(C) K, where C is context.Context or a framework's own.
func (r *repository) fromContext(t types.Type) types.Type {
	sig, ok := t.Underlying().(*types.Signature)
	if !ok || sig.Params().Len() != 1 || sig.Results().Len() != 1 {
		return nil
	}
	if param := sig.Params().At(0).Type(); !model.IsContext(param) && r.carrier(&model.Var{Type: param}) == nil {
		return nil
	}
	return sig.Results().At(0).Type()
}

// tenant returns one pointer for each distinct list, which is how the runtime matches writes to reads.
func (r *repository) tenant(scope *expr.Scope, value directive.Text, fold *model.Expr) *model.Tenant {
	items, err := value.List()
	r.OK(err)
	tenant, spelling := &model.Tenant{Fold: fold}, ""
	if fold != nil {
		spelling = fold.Canonical() + ":"
	}
	for _, item := range items {
		e, err := scope.Value(item)
		if !r.OK(err) {
			continue
		}
		t := r.fromContext(e.Type)
		if t == nil || !types.Comparable(t) && !model.Nillable(t) {
			r.Errorf(item.Pos, "tenant %s is a %s: use a func(context.Context) K, where a zero K means no tenant",
				item, r.typeName(e.Type))
			continue
		}
		key, err := r.rules.Key(t)
		if !r.carried(item.Pos, "tenant "+item.Source, err) {
			continue
		}
		if key.Ambiguous() {
			r.Errorf(item.Pos, "tenant %s returns a %s, whose equal values can have different keys, "+
				"so a write could miss a read: "+
				"return a string or an integer", item, r.typeName(t))
		}
		tenant.Parts, spelling = append(tenant.Parts, model.KeyPart{Expr: e, Shape: key}), spelling+e.Canonical()+","
	}
	if r.tenants[spelling] == nil {
		r.tenants[spelling] = tenant
	}
	return r.tenants[spelling]
}

// findContext finds the method's context, and the directives that describe it.
func (m *method) findContext() {
	if d := m.Find("context"); d != nil {
		m.contexts = []*context{m.repo.context(&m.Levels[0].Scope, d, m.Params...)}
	} else {
		for _, l := range m.Saying("context") {
			m.contexts = append(m.contexts, m.repo.said[l].context)
		}
	}
	for _, c := range m.contexts {
		if c.txType != nil {
			m.TxTypes = append(m.TxTypes, c.txType.Type)
		}
	}
	m.findCarrier(slices.Concat(m.contextFunctions()))
}

// contextFunctions returns those of tenant= and of tx=.
func (m *method) contextFunctions() (tenantFuncs, txFuncs []*model.Expr) {
	for _, c := range m.contexts {
		if c.tenant != nil {
			for _, part := range c.tenant.Parts {
				tenantFuncs = append(tenantFuncs, part.Expr)
			}
		}
		isSame := func(f *model.Expr) bool { return f.Canonical() == c.txFunc.Canonical() }
		if c.txFunc != nil && !slices.ContainsFunc(txFuncs, isSame) {
			txFuncs = append(txFuncs, c.txFunc)
		}
	}
	return tenantFuncs, txFuncs
}

// applyContext gives the method its tenant, and the ways in which it sees a transaction.
func (m *method) applyContext() {
	tenantFuncs, txFuncs := m.contextFunctions()
	m.findTxParams()
	if !m.HasContext() || m.Verb == "pass" && !m.shows().Begins {
		return
	}
	for _, function := range txFuncs {
		if m.canAsk(function) {
			m.InTx = append(m.InTx, model.TxTest{Kind: model.TxInContext, Func: function})
		} else if m.Verb != "scan" && m.Verb != "pass" {
			m.lacksContext(function)
		}
	}
	if m.Verb != "tx" && m.Verb != "pass" {
		m.applyTenant(tenantFuncs)
	}
}

func (m *method) lacksContext(function *model.Expr) {
	m.errorf(m.Pos, "has no %s to give to %s: add that parameter, or if its origin has no use for %[2]s, "+
		"give it a cache:context without that",
		m.repo.typeName(model.Asked(function)), function.Source)
}

func (m *method) applyTenant(functions []*model.Expr) {
	if len(m.contexts) == 0 {
		if !m.HasGarbledLevel() {
			m.repo.Errorf(m.repo.Type.Pos(), "%s must say what its origin reads from the context: %s",
				m.repo.Type.Name(), contextForms)
		}
		return
	}

	m.Tenant = m.contexts[0].tenant
	for _, c := range m.contexts {
		// Too few tenants would leak rows, and too many would leave other tenants' entries stale.
		if c.tenant != m.Tenant {
			m.errorf(m.Pos, "comes through interfaces that disagree on the tenant: make their cache:context the same, "+
				"or declare the method again with its own")
		}
	}
	for _, function := range functions {
		switch {
		case m.canAsk(function) || m.Verb == "scan":
		case m.IsWrite():
			m.Tenant = nil // so it drops for all tenants
		default:
			m.lacksContext(function)
		}
	}
	if m.Tenant != nil && !slices.Contains(m.repo.Tenants, m.Tenant) {
		m.repo.Tenants = append(m.repo.Tenants, m.Tenant)
	}
}

// checkTenantIsKnown refuses a read whose entries two tenants could share, or one tenant could have two of.
func (m *method) checkTenantIsKnown() {
	read := m.Read
	for _, c := range m.contexts {
		switch {
		case c.tenant == nil:
		// With no context, only an argument can tell the origin who asks.
		case !m.HasContext() && slices.ContainsFunc(read.Args.Vars, m.hidesFromKey):
			m.errorf(m.Pos, "has no context to find its tenant in, and its key lacks some of its arguments, "+
				"so tenants could share an entry: "+
				"give it a context, or add //cache:context none to it if all tenants get the same answer")
		// Folding tenants that the database tells apart would leak rows, so the read's fold is not assumed.
		case m.Tenant != nil && read.Fold != nil && !c.foldGiven && hasString(c.tenant.Parts):
			m.repo.Errorf(c.pos, "%s folds its keys, so say how the database compares the tenant: "+
				"add fold=exact to cache:context, or fold=%s if it folds the tenant in just that way",
				m.repo.Type.Name(), read.Fold.Source)
		}
	}
}

// hidesFromKey reports whether a value of param can differ in ways that the key does not show.
func (m *method) hidesFromKey(param *model.Var) bool {
	whole, err := m.repo.rules.Key(param.Type)
	return err != nil || !slices.ContainsFunc(m.Read.Key, func(part model.KeyPart) bool {
		return part.Expr.Bare() == param && part.Shape.Fingerprint() == whole.Fingerprint()
	})
}

func hasString(parts []model.KeyPart) bool {
	return slices.ContainsFunc(parts, func(part model.KeyPart) bool { return part.Shape.HasString() })
}
