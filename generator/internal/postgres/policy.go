package postgres

import (
	"cmp"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

func mentions(t catalog.Test, column *catalog.Column) (found bool) {
	if i := slices.Index(t.Row.Columns, column); i >= 0 {
		syntax.Walk(t.Expression, func(node *ast.Node) {
			found = found || syntax.Bare(node.GetColumnRef().GetFields()) == t.Row.Names[i]
		})
	}
	return found
}

func (r *replay) test(t *catalog.Table, expression *ast.Node) catalog.Test {
	r.bind(expression)
	return catalog.Test{Expression: expression, Row: catalog.BindingOf(t)}
}

func (r *replay) createPolicy(t *catalog.Table, create *ast.CreatePolicyStmt) {
	if !r.maybe {
		r.dropPart(t, ast.ObjectType_OBJECT_POLICY, create.PolicyName) // one that went with what it used
	}
	t.Policies = append(t.Policies, &catalog.Policy{
		Name: create.PolicyName, Command: cmp.Or(create.CmdName, "all"), Permissive: create.Permissive,
		Using: r.test(t, create.Qual), Check: r.test(t, create.WithCheck),
		Roles: someRoles(create.Roles), Doubtful: r.maybe,
	})
}

func someRoles(roles []*ast.Node) []*ast.Node {
	for _, role := range roles {
		if role.GetRoleSpec().GetRoletype() == ast.RoleSpecType_ROLESPEC_PUBLIC {
			return nil
		}
	}
	return roles
}

func (r *replay) alterPolicy(t *catalog.Table, alter *ast.AlterPolicyStmt) {
	i := slices.IndexFunc(t.Policies, func(p *catalog.Policy) bool { return p.Name == alter.PolicyName })
	// Of a policy that no file defines, the widest is assumed.
	altered := catalog.Policy{Name: alter.PolicyName, Command: "all", Permissive: true, Doubtful: true}
	if i >= 0 {
		altered = *t.Policies[i]
	}
	if alter.Qual != nil {
		altered.Using = r.test(t, alter.Qual)
	}
	if alter.WithCheck != nil {
		altered.Check = r.test(t, alter.WithCheck)
	}
	if alter.Roles != nil {
		altered.Roles = someRoles(alter.Roles)
	}
	altered.Doubtful = altered.Doubtful || r.maybe
	if i >= 0 && !altered.Doubtful {
		t.Policies[i] = &altered
		return
	}
	doubtPolicy(t, alter.PolicyName)
	t.Policies = append(t.Policies, &altered)
}

func doubtPolicy(t *catalog.Table, name string) {
	for _, policy := range t.Policies {
		policy.Doubtful = policy.Doubtful || policy.Name == name || isVague(name)
	}
}
