package mysql

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sqlc-dev/marino/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// maxName is the length at which package syntax cuts a name. MySQL's may be longer.
const maxName = 63

// A restater spells one statement, view or routine in the grammar of package syntax.
type restater struct {
	parsed
	catalog *catalog.Catalog
	// problem says why the text is of no use. It follows a method's name.
	problem string

	// level is the query that is being restated.
	level *level
	// declared holds how each table, alias and WITH query is spelt, by its name in lower case.
	declared map[string]string
	// rowAlias is the name that an upsert gives to its new row.
	rowAlias string
	// isLenient says that a value which does not fit its column is adjusted, and not refused.
	isLenient bool
	// opensStars says that the columns of a * are not known.
	opensStars bool
	// mayMoveInsertID says that a call may change what the driver gives as LastInsertId.
	mayMoveInsertID bool
	depth           int
	// routine is nil outside the body of one.
	routine *routine
}

func newRestater(c *catalog.Catalog, p parsed) *restater {
	return &restater{parsed: p, catalog: c, declared: map[string]string{}}
}

// refuse notes a problem. It returns a text to go on with.
func (r *restater) refuse(problem string) string {
	r.problem = cmp.Or(r.problem, problem)
	return "NULL"
}

func (r *restater) refuseNode(node ast.Node) string {
	return r.refuse("has SQL that is not followed (" + strings.TrimPrefix(fmt.Sprintf("%T", node), "*ast.") + ")")
}

// statement returns the commands that together do what a statement does.
func (r *restater) statement(node ast.Node) []string {
	switch n := node.(type) {
	case *ast.SelectStmt, *ast.SetOprStmt:
		return []string{r.query(n)}
	case *ast.InsertStmt:
		return []string{r.insert(n)}
	case *ast.UpdateStmt:
		return r.update(n)
	case *ast.DeleteStmt:
		return r.delete(n)
	case *ast.TruncateTableStmt:
		return []string{"TRUNCATE " + r.table(n.Table)}
	case *ast.CallStmt:
		r.passOut(n.Procedure)
		return []string{"CALL " + r.function(n.Procedure) + "(" + commas(r.expressions(n.Procedure.Args...)) + ")"}
	case *ast.DoStmt:
		return []string{"SELECT " + r.opaque(n.Exprs...)}
	case *ast.SetStmt:
		return []string{"SELECT " + commas(each(n.Variables, r.set))}
	case *ast.BeginStmt, *ast.CommitStmt, *ast.RollbackStmt, *ast.SavepointStmt, *ast.ReleaseSavepointStmt:
		return []string{"BEGIN"}
	case *ast.LockTablesStmt, *ast.UnlockTablesStmt, *ast.AnalyzeTableStmt, *ast.OptimizeTableStmt:
		return []string{"CHECKPOINT"} // as any command that only acts on the server
	}
	r.refuse("runs a command that is not followed, such as DDL or EXECUTE")
	return nil
}

// set restates one assignment of a SET as an expression.
func (r *restater) set(v *ast.VariableAssignment) string {
	name := strings.ToLower(v.Name)
	switch {
	case !v.IsSystem && v.Name != ast.SetNames && v.Name != ast.SetCharset:
		return r.variable("@"+name, v.Value)
	case !v.IsGlobal && r.routine.assign(name):
		return r.opaque(v.Value)
	case !v.IsSystem:
		return r.refuse("changes the connection's character set")
	case !words()["variables"][name]:
		return r.refuse("sets " + name + ", which may change what statements do")
	}
	return r.variable("@@"+name, v.Value)
}

// variable restates a use of a variable of the session, which gets value unless that is nil.
func (r *restater) variable(name string, value ast.ExprNode) string {
	return syntax.Quote(name) + "(" + commas(r.expressions(value)) + ")"
}

// name quotes the name of a column, a table or a function.
func (r *restater) name(name string) string {
	switch {
	case syntax.HasPlaceholder(name):
		r.refuse("has a name that is filled in by a migration")
	case len(name) > maxName:
		r.refuse(fmt.Sprintf("has a name of over %d bytes", maxName))
	case strings.HasPrefix(name, "#"), strings.EqualFold(name, "_rowid"):
		r.refuse("uses the name " + name)
	}
	return syntax.Quote(name)
}

func (r *restater) names(names []ast.CIStr) string {
	if len(names) == 0 {
		return ""
	}
	return " (" + commas(each(names, func(name ast.CIStr) string { return r.name(name.O) })) + ")"
}

// declare quotes a name that the statement gives to rows. Whether their case counts depends on the server.
func (r *restater) declare(name ast.CIStr) string {
	if earlier, ok := r.declared[name.L]; ok && earlier != name.O {
		r.refuse(fmt.Sprintf("has both %s and %s, which only some servers tell apart", earlier, name.O))
	}
	r.declared[name.L] = name.O
	return r.name(name.L)
}

// qualifier restates the name of a database, with its dot.
func (r *restater) qualifier(database ast.CIStr) string {
	if database.L == "" || syntax.HasPlaceholder(database.L) {
		return ""
	}
	return r.name(database.L) + "."
}

func commas(texts []string) string { return strings.Join(texts, ", ") }

// clause returns a list after its keyword, or "" for an empty one.
func clause(keyword string, texts ...string) string {
	if len(texts) == 0 {
		return ""
	}
	return " " + keyword + " " + commas(texts)
}

func each[T, U any](items []T, convert func(T) U) (converted []U) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
