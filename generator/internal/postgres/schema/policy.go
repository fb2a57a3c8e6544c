package schema

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
)

// A Policy is a rule of row-level security.
type Policy struct {
	Name string
	// Command is all, select, insert, update or delete.
	Command    string
	Permissive bool
	// Using tests the rows that exist, and Check those that a change leaves. Either may be missing.
	Using, Check Test
	// Roles is nil if it applies to everyone.
	Roles []*ast.Node
	// Doubtful says that it may not exist in this form.
	Doubtful bool
}

// A Test is an expression over a row, with the names that the row's columns had when it was written.
type Test struct {
	Expression *ast.Node
	Row        Binding
}

func (t Test) mentions(column *Column) (found bool) {
	if i := slices.Index(t.Row.Columns, column); i >= 0 {
		syntax.Walk(t.Expression, func(node *ast.Node) {
			found = found || syntax.Bare(node.GetColumnRef().GetFields()) == t.Row.Names[i]
		})
	}
	return found
}

// Code spells what the policy applies to.
func (p *Policy) Code() string {
	return fmt.Sprintf("policy for %s to %s permissive=%v using=%v",
		p.Command, syntax.Spell(p.Roles...), p.Permissive, p.Using.Expression != nil)
}

func (r *replay) test(t *Table, expression *ast.Node) Test {
	r.bind(expression)
	return Test{expression, bindingOf(t)}
}

func (r *replay) createPolicy(t *Table, create *ast.CreatePolicyStmt) {
	if !r.maybe {
		r.dropPart(t, ast.ObjectType_OBJECT_POLICY, create.PolicyName) // one that went with what it used
	}
	t.Policies = append(t.Policies, &Policy{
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

func (r *replay) alterPolicy(t *Table, alter *ast.AlterPolicyStmt) {
	i := slices.IndexFunc(t.Policies, func(p *Policy) bool { return p.Name == alter.PolicyName })
	// Of a policy that no file defines, the widest is assumed.
	altered := Policy{Name: alter.PolicyName, Command: "all", Permissive: true, Doubtful: true}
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
	t.doubtPolicy(alter.PolicyName)
	t.Policies = append(t.Policies, &altered)
}

func (t *Table) doubtPolicy(name string) {
	for _, policy := range t.Policies {
		policy.Doubtful = policy.Doubtful || policy.Name == name || isVague(name)
	}
}
