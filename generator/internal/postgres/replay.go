// Package postgres replays PostgreSQL's DDL into a catalog, and knows the functions that come with it.
package postgres

import (
	"cmp"
	"fmt"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/migrations"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

const useDump = "give cache:schema the output of pg_dump --schema-only instead"

// replay builds a schema.
type replay struct {
	*catalog.Catalog
	place
	session
	problems diag.List
	extended builtins
	// collations says of each, by bare name, whether it is deterministic.
	collations map[string]bool
	effects    map[*syntax.Body]effects
	// waiting holds the commands of unordered files that need a table which no file has defined yet.
	waiting       []waiting
	eventTriggers []*ast.FuncCall
	// holders lists the tables that ever had a constraint of each name.
	holders map[string][]*catalog.Table
	// others holds the names of indexes, sequences and temporary tables, which ALTER TABLE may also name.
	others map[string]bool
	// computed lists the tables of which a part of the name is known, as in "events_«»".
	computed []computed
	// work counts what the current command has led to.
	work int
}

// place is what a command depends on, besides the schema so far.
type place struct {
	file *migrations.File
	pos  token.Position
	// lines and start place the parts of the command. One inside a block has no lines.
	lines *token.File
	start int
	// paths holds each search path that it may run under.
	paths []catalog.Path
	// isPathSet says that its own file has set the path.
	isPathSet bool
	// maybe says that it may not have run. It then removes nothing that widens a drop,
	// and adds nothing that narrows one.
	maybe bool
	// block is the innermost DO block or function that it is in.
	block *block
}

// Replay runs files in order. The schema is valid only if there are no problems.
func Replay(files []migrations.File) (*catalog.Catalog, diag.List) {
	extended := builtins{catalog.Default: true}
	r := &replay{
		Catalog: catalog.New(catalog.Server{Builtins: extended, HasReturning: true}), extended: extended,
		collations: map[string]bool{}, effects: map[*syntax.Body]effects{},
		session: newSession(), holders: map[string][]*catalog.Table{}, others: map[string]bool{},
	}
	var unreadable diag.List
	for _, file := range files {
		if file.Certainty != migrations.Unordered {
			r.runWaiting()
		}
		unreadable = append(unreadable, r.runFile(&file)...)
	}
	r.runWaiting()
	if len(unreadable) > 0 {
		return nil, unreadable // the other problems may only follow from these
	}
	for _, namesakes := range r.TablesByName {
		r.HasNamesakes = r.HasNamesakes || len(namesakes) > 1
		r.HasPolicies = r.HasPolicies ||
			slices.ContainsFunc(namesakes, func(t *catalog.Table) bool { return t.Enforced })
	}
	return r.Catalog, r.problems
}

func (r *replay) runFile(file *migrations.File) (unreadable diag.List) {
	text := strings.ReplaceAll(strings.TrimPrefix(file.Text, "\ufeff"), "\r\n", "\n")
	lines := token.NewFileSet().AddFile(file.Path, -1, len(text))
	lines.SetLinesForContent([]byte(text))
	commands, problems := syntax.Script(text)
	for _, problem := range problems {
		unreadable.Add(lines.Position(lines.Pos(problem.Offset)), "%s: correct it, or %s", problem, useDump)
	}
	r.place = place{file: file, lines: lines, paths: r.startingPaths()}
	for _, command := range commands {
		r.pos, r.start, r.work = lines.Position(lines.Pos(command.Offset)), command.Offset, 0
		r.maybe = file.Certainty == migrations.Conditional ||
			file.Certainty == migrations.Unordered && !onlyAdds(command.Node)
		for _, node := range r.nodesOf(command) {
			r.command(node)
		}
	}
	return unreadable
}

// nodesOf parses rows only if they call a function that runs DDL.
func (r *replay) nodesOf(command syntax.Command) []*ast.Node {
	if command.Node != nil {
		return []*ast.Node{command.Node}
	}
	for _, name := range command.Calls {
		if !r.mayDefine(r.FunctionsByName[name], false) {
			continue
		}
		nodes, problem := syntax.Parse(command.Text)
		if problem != nil {
			r.refuse("this statement calls " + name + ", which may change the schema")
		}
		return nodes
	}
	return nil
}

// where names the line of a part of the current command, as in "0002_tokens.sql:4".
func (r *replay) where(offset int32) string {
	line := r.pos.Line
	if r.lines != nil {
		line = r.lines.Line(r.lines.Pos(r.start + int(offset)))
	}
	return fmt.Sprintf("%s:%d", filepath.Base(r.pos.Filename), line)
}

func (r *replay) errorf(format string, args ...any) { r.problems.Add(r.pos, format, args...) }

func (r *replay) refuse(what string) {
	r.errorf("%s, so the schema after it is not known: %s", what, useDump)
}

// bind records what the names in stored expressions mean now.
func (r *replay) bind(nodes ...*ast.Node) {
	for _, root := range nodes {
		syntax.Walk(root, func(node *ast.Node) {
			name := cmp.Or(node.GetRangeVar(), syntax.Target(node))
			if name != nil && len(r.TablesByName[name.Relname]) > 0 && !isVague(name.Relname) {
				r.BoundTables[name] = catalog.BindingsOf(r.meanings(name))
			}
			if call := node.GetFuncCall(); call != nil {
				r.bindCall(call)
			}
		})
	}
}

func (r *replay) bindCall(call *ast.FuncCall) *ast.FuncCall {
	r.BoundCalls[call] = slices.Clone(r.Functions(syntax.Name(call.Funcname)))
	return call
}

func (r *replay) command(node *ast.Node) {
	if !r.hasTables(node) {
		return
	}
	switch n := node.GetNode().(type) {
	case *ast.Node_CreateStmt:
		r.createTable(n.CreateStmt)
	case *ast.Node_CreateForeignTableStmt:
		r.createTable(n.CreateForeignTableStmt.BaseStmt)
	case *ast.Node_CreateTableAsStmt:
		r.createTableAs(n.CreateTableAsStmt)
	case *ast.Node_ViewStmt:
		r.createView(n.ViewStmt)
	case *ast.Node_AlterTableStmt:
		r.alterTable(n.AlterTableStmt)
	case *ast.Node_IndexStmt:
		r.with(n.IndexStmt.Relation, func(t *catalog.Table) { r.createIndex(t, n.IndexStmt) })
	case *ast.Node_CreateTrigStmt:
		r.with(n.CreateTrigStmt.Relation, func(t *catalog.Table) { r.createTrigger(t, n.CreateTrigStmt) })
	case *ast.Node_RuleStmt:
		r.with(n.RuleStmt.Relation, func(t *catalog.Table) { r.createRule(t, n.RuleStmt) })
	case *ast.Node_CreatePolicyStmt:
		r.with(n.CreatePolicyStmt.Table, func(t *catalog.Table) { r.createPolicy(t, n.CreatePolicyStmt) })
	case *ast.Node_AlterPolicyStmt:
		r.with(n.AlterPolicyStmt.Table, func(t *catalog.Table) { r.alterPolicy(t, n.AlterPolicyStmt) })
	case *ast.Node_DropStmt:
		r.drop(n.DropStmt)
	case *ast.Node_RenameStmt:
		r.rename(n.RenameStmt)
	case *ast.Node_AlterObjectSchemaStmt:
		r.move(n.AlterObjectSchemaStmt)
	default:
		r.object(node)
	}
}

// object runs the commands that define something other than a table or a part of one.
func (r *replay) object(node *ast.Node) {
	switch n := node.GetNode().(type) {
	case *ast.Node_CreateFunctionStmt:
		r.createFunction(n.CreateFunctionStmt)
	case *ast.Node_AlterFunctionStmt:
		r.withFunctions(n.AlterFunctionStmt.Func, func(f *catalog.Function) {
			r.configure(f, n.AlterFunctionStmt.Actions)
		})
	case *ast.Node_DefineStmt:
		r.defineObject(n.DefineStmt)
	case *ast.Node_CreateCastStmt:
		r.Casts = append(r.Casts, r.Functions(syntax.Name(n.CreateCastStmt.Func.GetObjname()))...)
	case *ast.Node_CreateDomainStmt:
		r.createDomain(n.CreateDomainStmt)
	case *ast.Node_AlterDomainStmt:
		r.alterDomain(n.AlterDomainStmt)
	case *ast.Node_CreateEnumStmt:
		r.defineType(syntax.Bare(n.CreateEnumStmt.TypeName), &catalog.Type{Kind: summary.Text})
	case *ast.Node_CompositeTypeStmt:
		r.defineType(n.CompositeTypeStmt.Typevar.Relname, &catalog.Type{})
	case *ast.Node_CreateRangeStmt:
		r.defineType(syntax.Bare(n.CreateRangeStmt.TypeName), &catalog.Type{})
	case *ast.Node_CreateSeqStmt:
		r.others[n.CreateSeqStmt.Sequence.Relname] = true
	case *ast.Node_CreateExtensionStmt:
		for _, home := range r.homes(syntax.Word(syntax.Option(n.CreateExtensionStmt.Options, "schema"))) {
			r.extended[home] = true
		}
	case *ast.Node_CreateEventTrigStmt:
		r.eventTriggers = append(r.eventTriggers, r.bindCall(&ast.FuncCall{Funcname: n.CreateEventTrigStmt.Funcname}))
	case *ast.Node_CreateSchemaStmt:
		r.createSchema(n.CreateSchemaStmt)
	default:
		r.other(node)
	}
}

// other runs the commands that define nothing themselves.
func (r *replay) other(node *ast.Node) {
	switch n := node.GetNode().(type) {
	case *ast.Node_VariableSetStmt:
		r.set(n.VariableSetStmt)
	case *ast.Node_AlterRoleSetStmt:
		r.setDefault(n.AlterRoleSetStmt.Setstmt)
	case *ast.Node_AlterDatabaseSetStmt:
		r.setDefault(n.AlterDatabaseSetStmt.Setstmt)
	case *ast.Node_AlterSystemStmt:
		r.setDefault(n.AlterSystemStmt.Setstmt)
	case *ast.Node_DoStmt:
		r.do(syntax.Block(n.DoStmt))
	case *ast.Node_SelectStmt, *ast.Node_CallStmt, *ast.Node_ReturnStmt:
		if into := node.GetSelectStmt().GetIntoClause(); into != nil {
			r.define(into.Rel, &catalog.Table{Open: true}, true)
		}
		r.runCalls(node, true)
	case *ast.Node_InsertStmt, *ast.Node_UpdateStmt, *ast.Node_DeleteStmt, *ast.Node_MergeStmt:
		r.runCalls(node, false)
	case *ast.Node_DropOwnedStmt:
		r.refuse("DROP OWNED removes objects that it does not name")
	case *ast.Node_ExecuteStmt:
		r.refuse("EXECUTE runs a prepared statement")
	case *ast.Node_TransactionStmt:
		r.transaction(n.TransactionStmt.Kind)
	}
	// The rest of the grammar is rights, comments, storage and replication.
}

func (r *replay) transaction(kind ast.TransactionStmtKind) {
	switch kind {
	case ast.TransactionStmtKind_TRANS_STMT_ROLLBACK, ast.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		r.refuse("ROLLBACK undoes earlier statements")
	case ast.TransactionStmtKind_TRANS_STMT_COMMIT:
		r.endTransaction()
	}
}
