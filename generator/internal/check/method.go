package check

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/expr"
	"github.com/cachewright/cachewright/generator/internal/inherit"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
)

// method is a model.Method being checked, in three steps: declare looks at it
// alone, link at the reads that it names, and finish at what names it.
type method struct {
	*model.Method
	*inherit.Member
	repo     *repository
	verb     *directive.Directive // nil if a pattern or the SQL gave a verb other than get
	scope    *expr.Scope
	contexts []*context
	// sources holds its code in each origin. code is set if there is just one, and sql if there are tables.
	sources   []*origin.Method
	code, sql *derive.Method
	// uncached says that it is a read which a get pattern has left alone.
	uncached bool
	// carrierAsked says that a tenant= or tx= function takes the framework's context.
	carrierAsked bool

	// broken says that a problem was reported which would make later ones noise.
	broken bool
	// Of a read: whether another read is via it, and whether its notfound has a problem.
	pointedTo, absenceUnknown bool
}

var writeVerbs = []string{"write", "update", "delete"}

// modifies lists the verbs that a modifier applies to, where that is not all of them.
var modifies = map[string][]string{
	"key": {"get"}, "bloom": {"get"}, "via": {"get"}, "until": {"get"}, "on": {"get"}, "notfound": {"get"},
	"bypass": {"get", "batch"},
	"tables": {"get", "write", "update", "delete"},
	"keep":   writeVerbs, "refused": writeVerbs,
}

func (m *method) errorf(pos token.Pos, format string, args ...any) {
	m.repo.Errorf(pos, "%s %s", m.Name, fmt.Sprintf(format, args...))
}

// verbPos returns the place of the verb, or of the method if a pattern gave it.
func (m *method) verbPos() token.Pos {
	if m.verb != nil {
		return m.verb.Pos
	}
	return m.Pos
}

func (m *method) declare() {
	if m.broken || !m.signature() {
		m.broken = true
		return
	}
	m.scope = m.scopeAt(m.Levels[0])
	m.findContext()
	if !m.chooseVerb() {
		m.broken = true
		return
	}
	m.applyContext()
	for _, d := range m.All("require") {
		m.require(d)
	}
	for _, d := range m.All("bypass") {
		if e := m.typed(m.scope, d.Args, types.Typ[types.Bool], beforeCall); e != nil {
			m.Bypass = append(m.Bypass, e)
		}
	}
	for _, d := range m.All("group") {
		for _, name := range m.repo.List(d, "users") {
			if !validName.MatchString(name.Source) {
				m.errorf(name.Pos, "has the group %q: use letters, digits, _ . and -, with commas between groups",
					name.Source)
			}
			m.Groups = append(m.Groups, name.Source)
		}
	}
	if m.Verb == "get" {
		m.declareRead()
	}
	if m.sql != nil && m.Tenant != nil {
		m.sql.FindTenant(m.tenantAccessors())
	}
	m.declareTables()
}

func (m *method) link() {
	switch {
	case m.broken:
	case m.Verb == "get":
		m.linkVia()
	case m.Verb == "batch":
		m.linkBatch()
	case m.Verb == "scan":
		m.linkScan()
	case m.IsWrite():
		m.linkWrite()
		m.linkTx()
	default:
		m.linkTx()
	}
}

func (m *method) finish() {
	if m.Read != nil {
		m.shapeValue()
	}
	if m.broken {
		return
	}
	m.checkOriginStaysHidden()
	m.checkAgainstCode()
	m.checkConnectionsAreSeen()
	if m.Read != nil {
		m.finishRead()
		m.listAskers()
	}
	if m.Write != nil {
		m.finishWrite()
	}
}

func (m *method) signature() bool {
	pkg := m.repo.pkg
	if !m.Func.Exported() && m.Func.Pkg() != pkg {
		m.errorf(m.Pos, "is unexported in package %s, so no wrapper here can implement it: "+
			"generate the wrapper there", m.Func.Pkg().Name())
		return false
	}
	if strings.Contains(m.Signature.String(), types.Typ[types.Invalid].String()) && len(m.repo.typeErrors) > 0 {
		m.repo.needsTypes = true // the package's own errors say more, and once
		return false
	} else if !names.Nameable(pkg, m.Signature) {
		m.errorf(m.Pos, "has a type that package %s cannot write or compile, in %s: export it, "+
			"or give it an exported alias",
			pkg.Name(), m.repo.typeName(m.Signature))
		return false
	}
	vars := func(tuple *types.Tuple, result bool) (list []*model.Var) {
		for v := range tuple.Variables() {
			list = append(list, &model.Var{Type: v.Type(), Result: result})
			if token.IsIdentifier(v.Name()) && v.Name() != "_" {
				list[len(list)-1].Name = v.Name()
			}
		}
		return list
	}
	m.Params, m.Results = vars(m.Signature.Params(), false), vars(m.Signature.Results(), true)
	if i := slices.IndexFunc(m.Params, func(v *model.Var) bool { return model.IsContext(v.Type) }); i >= 0 {
		m.Context = m.Params[i]
	}
	if n := len(m.Results); n > 0 && model.IsError(m.Results[n-1].Type) {
		m.Err = m.Results[n-1]
	}
	return true
}

// scopeAt returns the method's scope for directives written at l.
func (m *method) scopeAt(l *inherit.Level) *expr.Scope {
	scope := l.Scope.With(map[string]*model.Var{})
	if values := m.Values(); len(values) > 0 {
		scope.Vars["result"] = values[0]
	}
	if m.Err != nil {
		scope.Vars["err"] = m.Err
	}
	for _, v := range slices.Concat(m.Params, m.Results) {
		if v.Name != "" {
			scope.Vars[v.Name] = v
		}
	}
	return scope
}

// inherited returns the method's own directive or the nearest interface's, with its scope.
func (m *method) inherited(name string) (*directive.Directive, *expr.Scope) {
	d, l := m.Nearest(name)
	if d == nil || d == m.Find(name) {
		return d, m.scope
	}
	return d, m.scopeAt(l)
}

// allowed is a set of the things that an expression may use, besides parameters.
type allowed int

const (
	useContext allowed = 1 << iota // and transaction parameters
	useCarrier                     // a framework's context, which a key may take parts from
	useValues
	useErr
	useEach

	beforeCall = useContext
	anything   = useContext | useValues | useErr | useEach
)

// value checks an expression, and returns nil after reporting a problem.
func (m *method) value(scope *expr.Scope, text directive.Text, may allowed) *model.Expr {
	e, err := scope.Value(text)
	if !m.repo.OK(err) {
		return nil
	}
	m.repo.Reserved = append(m.repo.Reserved, e.Declares...)
	refuse := func(why string) *model.Expr {
		m.errorf(text.Pos, "cannot use %s here: %s", text, why)
		return nil
	}
	if len(e.Loops) > 0 && may&useEach == 0 {
		return refuse("each() belongs in require, write, update, delete, batch and scan; call a function instead")
	}
	for _, v := range e.Vars() {
		switch {
		case v.Result && may&(useValues|useErr) == 0:
			return refuse("it is evaluated before the call, so use only parameters")
		case v == m.Err && may&useErr == 0:
			return refuse("it is evaluated only on success, so remove err")
		case v.Result && v != m.Err && may&useValues == 0:
			return refuse("a cached absence has no result, so use only parameters")
		case m.IsContext(v) && may&useContext == 0 &&
			(v == m.Context || may&useCarrier == 0 && (m.Read == nil || !m.Read.KeyUses(v))):
			return refuse("entries are shared between calls, " +
				"so what they need from the context goes in cache:context tenant=")
		case m.nilOutsideTx(v) && may&useContext == 0:
			return refuse("calls with a transaction are never cached, so remove it")
		}
	}
	return e
}

// typed is like value for an expression that must be assignable to t.
func (m *method) typed(scope *expr.Scope, text directive.Text, t types.Type, may allowed) *model.Expr {
	e := m.value(scope, text, may)
	if e != nil && !e.AssignableTo(t) {
		m.errorf(text.Pos, "needs type %s here, but %s has type %s: change or convert it",
			m.repo.typeName(t), text, m.repo.typeName(e.Type))
		return nil
	}
	return e
}

func (m *method) require(d *directive.Directive) {
	rule, otherwise, hasElse := d.Args.Cut(token.ELSE)
	require := model.Require{Rule: m.value(m.scope, rule, beforeCall|useEach)}
	if require.Rule == nil || !m.repeatable(require.Rule) {
		return
	}
	if hasElse {
		if require.Else = m.typed(m.scope, otherwise, model.ErrorType, beforeCall|useEach); require.Else == nil {
			return
		}
		if isNil(require.Else) || len(model.LoopsOf(require.Rule, require.Else)) > len(require.Rule.Loops) {
			m.errorf(otherwise.Pos, "must fail with one error that is not nil: change what follows else")
		}
	}
	t := require.Rule.Type
	require.IsError = !isNil(require.Rule) && model.Nillable(t) && require.Rule.AssignableTo(model.ErrorType)
	switch {
	case !require.IsError && !model.IsBasic(t, types.IsBoolean):
		m.errorf(rule.Pos, "requires %s, which has type %s: use a bool or an error", rule, m.repo.typeName(t))
	case m.Err == nil:
		m.errorf(d.Pos, "has no error result to fail with: add one, or remove cache:require")
	default:
		m.Requires = append(m.Requires, require)
	}
}

func isNil(e *model.Expr) bool { return e.Type == types.Typ[types.UntypedNil] }

// repeatable checks that e's loops leave the arguments whole for the origin.
func (m *method) repeatable(e *model.Expr) bool {
	for _, loop := range e.Loops {
		param := loop.Over.Bare()
		switch {
		case loop.Kind == model.Collection:
		case loop.Kind == model.Sequence && !loop.Over.UsesResults() && loop.Over.IsCall():
		case loop.Kind == model.Sequence && slices.Contains(m.Params, param):
			if !slices.Contains(m.Collect, param) {
				m.Collect = append(m.Collect, param)
			}
		default:
			m.errorf(loop.Over.Pos, "would use up %s by reading it: here each() takes a slice, a map, "+
				"an iter.Seq parameter, or a call that returns an iter.Seq", loop.Over.Source)
			return false
		}
	}
	return true
}
