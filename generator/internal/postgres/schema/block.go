package schema

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
)

const maxBlocks = 8

var (
	// harmless matches the start of a statement that defines nothing which a schema keeps, whatever follows.
	harmless = regexp.MustCompile(`(?i)^\s*(grant|revoke|comment|insert|update|delete|truncate|analyze|vacuum|reindex|refresh|notify|` +
		`select\s+((pg_catalog\.)?setval|count|max)|create\s+(index|extension|role|user|sequence)|` +
		`alter\s+(role|user|database|sequence|default\s+privileges|\w+\s+\S+\s+owner))\b`)
	// setup matches the functions with which well-known extensions are set up. They change how rows are stored, or when.
	setup = regexp.MustCompile(`^(create_hypertable|by_range|by_hash|(add|remove)_\w+_policy|add_dimension|set_chunk_time_interval|` +
		`create_(distributed|reference)_table|(un)?schedule)$`)
)

// Block returns the body of a DO.
func Block(do *ast.DoStmt) *syntax.Body {
	return syntax.ParseBody(cmp.Or(syntax.Word(syntax.Option(do.Args, "language")), "plpgsql"), syntax.Word(syntax.Option(do.Args, "as")))
}

// block replays a DO, any of whose statements may or may not run.
func (r *replay) block(body *syntax.Body) {
	if body.Problem != "" || r.blocks == maxBlocks {
		r.refuse("this block " + cmp.Or(body.Problem, "is nested too deeply"))
		return
	}
	outer := r.place
	r.maybe, r.blocks = true, r.blocks+1
	for _, command := range body.Commands {
		r.command(command, nil)
	}
	for _, dynamic := range body.Dynamic {
		if dynamic.Whole {
			r.block(syntax.ParseBody("sql", dynamic.Start))
		} else if !harmless.MatchString(dynamic.Start) {
			r.refuse("this block builds a statement for EXECUTE")
			break
		}
	}
	r.place = outer
}

// run looks at a SELECT or a CALL, whose functions may hold DDL.
func (r *replay) run(node *ast.Node) {
	if into := node.GetSelectStmt().GetIntoClause(); into != nil {
		r.define(into.Rel, &Table{Open: true})
	}
	if name := r.definer(calls(node), map[*Function]bool{}); name != "" {
		r.refuse("this statement calls " + name + ", which may change the schema")
	}
}

func calls(nodes ...*ast.Node) (found []*ast.FuncCall) {
	for _, root := range nodes {
		syntax.Walk(root, func(node *ast.Node) {
			if call := cmp.Or(node.GetFuncCall(), node.GetCallStmt().GetFunccall()); call != nil {
				found = append(found, call)
			}
		})
	}
	return found
}

// definer returns the name of the first of these calls that may run DDL, or "".
func (r *replay) definer(list []*ast.FuncCall, seen map[*Function]bool) string {
	for _, call := range list {
		name, callees := syntax.Bare(call.Funcname), r.Callees(call)
		if len(callees) == 0 && Builtin(name) == Unknown && !setup.MatchString(name) {
			return name
		}
		for _, f := range callees {
			if seen[f] {
				continue
			}
			seen[f] = true
			body := f.Body()
			if body.Problem != "" || slices.ContainsFunc(body.Commands, isUtility) || r.definer(calls(body.Commands...), seen) != "" ||
				slices.ContainsFunc(body.Dynamic, func(d syntax.Dynamic) bool { return !harmless.MatchString(d.Start) }) {
				return name
			}
		}
	}
	return ""
}

func isUtility(node *ast.Node) bool {
	switch node.GetNode().(type) {
	case *ast.Node_SelectStmt, *ast.Node_ReturnStmt, *ast.Node_CallStmt, *ast.Node_TruncateStmt, *ast.Node_RefreshMatViewStmt,
		*ast.Node_NotifyStmt, *ast.Node_GrantStmt, *ast.Node_LockStmt, *ast.Node_VariableSetStmt:
		return false
	}
	return syntax.Target(node) == nil
}
