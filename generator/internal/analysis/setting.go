package analysis

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// maxWrappers bounds the functions that may stand around a setting, since they may call each other.
const maxWrappers = 4

// setting returns the term of an expression that gives a setting's value or NULL. Any other gives the zero term.
func (a *analysis) setting(node *ast.Node, wrappers int) term {
	switch n := node.GetNode().(type) {
	case *ast.Node_TypeCast:
		if inner := a.setting(n.TypeCast.Arg, wrappers); inner.values != nil {
			return convertSetting(inner, a.catalog.Type(n.TypeCast.TypeName))
		}
	case *ast.Node_AExpr:
		if n.AExpr.Kind == ast.A_Expr_Kind_AEXPR_NULLIF {
			return a.setting(n.AExpr.Lexpr, wrappers)
		}
	case *ast.Node_SubLink:
		if n.SubLink.SubLinkType == ast.SubLinkType_EXPR_SUBLINK {
			return a.setting(onlyValue(n.SubLink.Subselect), wrappers)
		}
	case *ast.Node_FuncCall:
		return a.settingCall(n.FuncCall, wrappers)
	}
	return term{}
}

func (a *analysis) settingCall(call *ast.FuncCall, wrappers int) term {
	if a.isBuiltin(call, "current_setting") {
		if name, ok := syntax.Constant(call.Args[0]); ok {
			value := summary.Value{Source: summary.Session, Name: strings.ToLower(name)}
			return term{values: []summary.Value{value}, kind: summary.Text}
		}
	}
	callees := a.catalog.Callees(call)
	if len(callees) != 1 || len(callees[0].Parameters) > 0 || wrappers == maxWrappers {
		return term{}
	}
	f := callees[0]
	if a.catalog.Class(call.Funcname) != catalog.Unknown || !f.IsOneExpression() {
		return term{}
	}
	return convertSetting(a.setting(onlyValue(f.Body().Commands[0]), wrappers+1), f.Result)
}

// convertSetting is cast, except that a setting's text may be read as any type. Fix.Kind tells which.
func convertSetting(setting term, to *catalog.Type) term {
	if setting.kind == summary.Text {
		setting.kind = to.Kind
	}
	return cast(setting, to)
}

// onlyValue returns x for "SELECT x" or "RETURN x", and otherwise nil.
func onlyValue(command *ast.Node) *ast.Node {
	if q := command.GetSelectStmt(); len(q.GetTargetList()) == 1 && q.FromClause == nil {
		return q.TargetList[0].GetResTarget().Val
	}
	return command.GetReturnStmt().GetReturnval()
}

// againstSetting reads a comparison of something with a setting, in either order. It returns that something, with
// no cast to text around it: a value's text decides the value. The term is the setting's, and zero if there is none.
func (a *analysis) againstSetting(test *ast.A_Expr) (other *ast.Node, setting term) {
	other, setting = test.Lexpr, a.setting(test.Rexpr, 0)
	if setting.values == nil {
		other, setting = test.Rexpr, a.setting(test.Lexpr, 0)
	}
	if conversion := other.GetTypeCast(); conversion != nil && setting.kind == summary.Text {
		if to := a.catalog.Type(conversion.TypeName); to.Kind == summary.Text && to.Limit == 0 {
			other = conversion.Arg
		}
	}
	return other, setting
}

// set records that the statement changes a setting. The name "" stands for any.
func (a *analysis) set(name string, to term) {
	setting := summary.Assignment{Name: strings.ToLower(name)}
	if len(to.values) == 1 && to.values[0].Source == summary.Argument {
		setting.Value = to.values[0]
	}
	a.out.Sets = union(a.out.Sets, setting)
	a.unsteady = union(a.unsteady, setting.Name)
}

// isSteady reports whether a setting is the caller's throughout the statement. Another role may bypass policies.
func (a *analysis) isSteady(name string) bool {
	return !slices.ContainsFunc(a.unsteady, func(changed string) bool {
		return changed == name || changed == "" || changed == "role" || changed == "session_authorization"
	})
}

var policyCommands = map[summary.Op]string{
	summary.Read: "select", summary.Insert: "insert", summary.Update: "update", summary.Delete: "delete",
}

// confined returns what t's policies fix in the rows that op finds, and in those that it leaves.
func (a *analysis) confined(t *catalog.Table, op summary.Op) (found, left fixes) {
	if !t.Enforced || a.bypass {
		return nil, nil
	}
	using := func(p *catalog.Policy) catalog.Test { return p.Using }
	check := func(p *catalog.Policy) catalog.Test {
		if p.Check.Expression == nil {
			return p.Using
		}
		return p.Check
	}
	switch op {
	case summary.Insert:
		return nil, a.allowed(t, op, check)
	case summary.Update:
		return a.allowed(t, op, using), a.allowed(t, op, check)
	}
	return a.allowed(t, op, using), nil
}

// allowed returns what holds for a row that passes some permissive policy, and every restrictive one.
func (a *analysis) allowed(t *catalog.Table, op summary.Op, testOf func(*catalog.Policy) catalog.Test) (fixed fixes) {
	var permitted []fixes
	for _, policy := range t.Policies {
		if policy.Command != "all" && policy.Command != policyCommands[op] {
			continue
		}
		test := testOf(policy)
		required := a.required(test.Expression, test.Row)
		if policy.Permissive {
			permitted = append(permitted, required)
		} else if policy.Roles == nil && !policy.Doubtful {
			fixed = merged(fixed, required)
		}
	}
	return merged(fixed, common(permitted...))
}

// required returns the columns of a row that a predicate requires to equal a setting.
func (a *analysis) required(predicate *ast.Node, row catalog.Binding) fixes {
	var parts []fixes
	logic, test := predicate.GetBoolExpr(), predicate.GetAExpr()
	for _, part := range logic.GetArgs() {
		parts = append(parts, a.required(part, row))
	}
	switch {
	case logic.GetBoolop() == ast.BoolExprType_OR_EXPR:
		return common(parts...)
	case logic.GetBoolop() == ast.BoolExprType_AND_EXPR:
		return merged(parts...)
	case test.GetKind() == ast.A_Expr_Kind_AEXPR_OP && isEquals(test):
		other, setting := a.againstSetting(test)
		i := slices.Index(row.Names, syntax.Bare(other.GetColumnRef().GetFields()))
		if i < 0 {
			return nil
		}
		column := row.Columns[i]
		setting = convertSetting(setting, &catalog.Type{Kind: column.Kind()})
		if setting.values != nil {
			return fixes{column.Name: {Kind: setting.kind, Values: setting.values}}
		}
	}
	return nil
}

// common returns what every one of some alternatives fixes.
func common(alternatives ...fixes) fixes {
	if len(alternatives) == 0 {
		return nil
	}
	shared := fixes{}
	for name, fix := range alternatives[0] {
		for _, value := range fix.Values {
			lacks := func(other fixes) bool { return !slices.Contains(other[name].Values, value) }
			if !slices.ContainsFunc(alternatives, lacks) {
				shared[name] = summary.Fix{Kind: fix.Kind, Values: append(shared[name].Values, value)}
			}
		}
	}
	return shared
}
