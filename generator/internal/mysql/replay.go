package mysql

import (
	"fmt"
	gotoken "go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sqlc-dev/marino/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/migrations"
)

// Dump is the command that prints a schema.
const Dump = "mysqldump --no-data --routines --triggers --events"

const useDump = "give cache:schema the output of " + Dump + " instead"

// replay builds a catalog. What refers to a table by its name is linked to it only at the end, as the server does.
type replay struct {
	*catalog.Catalog
	command
	session
	problems diag.List

	tables map[*catalog.Table]*table
	// programs holds the triggers, routines and events.
	programs []*program
	// exactDatabases says of each whether its default collation is exact.
	exactDatabases map[string]bool
	// waiting holds the commands of unordered files that need a table which no file has defined yet.
	waiting []command
}

// A command is a statement of DDL.
type command struct {
	parsed
	tokens tokens
	file   *migrations.File
	pos    gotoken.Position
	// maybe says that it may not have run. It then removes nothing that widens a drop,
	// and adds nothing that narrows one.
	maybe bool
	// isGuarded says that it has IF EXISTS or IF NOT EXISTS, and replaces that it has OR REPLACE.
	isGuarded, replaces bool
	// mayWait says that a table which it needs may come from a later file.
	mayWait bool
	// unread says why the body of what it defines is not known.
	unread string
}

// Replay runs files in order. The catalog is valid only if there are no problems.
func Replay(files []migrations.File) (*catalog.Catalog, diag.List) {
	r := &replay{Catalog: catalog.New(server), tables: map[*catalog.Table]*table{}, exactDatabases: map[string]bool{}}
	for _, file := range files {
		if file.Certainty != migrations.Unordered {
			r.runWaiting()
		}
		r.runFile(&file)
	}
	r.runWaiting()
	r.finish()
	return r.Catalog, r.problems
}

func (r *replay) runFile(file *migrations.File) {
	text := strings.ReplaceAll(strings.TrimPrefix(file.Text, "\ufeff"), "\r\n", "\n")
	lines := gotoken.NewFileSet().AddFile(file.Path, -1, len(text))
	lines.SetLinesForContent([]byte(text))
	for ts := range statements(text) {
		r.command = command{
			tokens: ts, file: file, pos: lines.Position(lines.Pos(ts[0].start)),
			maybe: file.Certainty == migrations.Conditional || ts[0].isVersioned,
		}
		if !r.runPlain(ts) && r.read() {
			r.mayWait = file.Certainty == migrations.Unordered
			r.maybe = r.maybe || r.mayWait && !r.onlyAdds()
			r.run()
		}
	}
}

func (r *replay) runWaiting() {
	for len(r.waiting) > 0 {
		waiting := r.waiting
		r.waiting = nil
		for _, r.command = range waiting {
			r.run()
		}
		if len(r.waiting) == len(waiting) {
			for i := range r.waiting {
				r.waiting[i].mayWait = false
			}
		}
	}
}

// onlyAdds reports whether the command gives the same schema wherever it runs.
func (r *replay) onlyAdds() bool {
	if alter, ok := r.node.(*ast.AlterTableStmt); ok {
		return !slices.ContainsFunc(alter.Specs, func(spec *ast.AlterTableSpec) bool {
			return spec.Tp != ast.AlterTableAddConstraint
		})
	}
	return r.tokens[0].is("create", "use") && !r.replaces
}

// read parses the command, and reports whether it could. A body that cannot be parsed only counts as unknown.
func (r *replay) read() bool {
	var err error
	r.tokens = r.withoutOptions(r.tokens)
	if r.parsed, err = parse(r.tokens); err == nil {
		return true
	}
	if header := withEmptyBody(r.tokens); header != nil && checkLimits(r.tokens) == nil {
		if p, failure := parse(header); failure == nil {
			r.parsed, r.unread = p, unreadable(err)
			return true
		}
	}
	r.problems.Add(r.pos, "%s: correct it, or %s", err, useDump)
	return false
}

// withoutOptions notes and takes out what the parser has for only some statements: DEFINER, OR REPLACE and IF EXISTS.
func (r *replay) withoutOptions(ts tokens) (kept tokens) {
	subject, hasBody := ts.subject(), ts.hasBody()
	for i := 0; i < len(ts); i++ {
		switch guard := guardAt(ts, i); {
		case i == 1 && ts.has(i, "or", "replace"):
			r.replaces, i = true, i+1
		case i < subject && ts.has(i, "definer", "="):
			for i+1 < subject && !ts[i+1].is("sql", "aggregate") {
				i++
			}
		case guard > 0 && (!hasBody || i == subject+1):
			r.isGuarded, i = true, i+guard-1
			if i+1 < len(ts) {
				ts[i+1].isGlued = false
			}
		default:
			kept = append(kept, ts[i])
		}
	}
	return kept
}

func (r *replay) run() {
	switch n := r.node.(type) {
	case *ast.CreateTableStmt:
		r.createTable(n)
	case *ast.AlterTableStmt:
		r.alterTable(n.Table, n.Specs...)
	case *ast.DropTableStmt:
		r.dropTables(n)
	case *ast.RenameTableStmt:
		for _, pair := range n.TableToTables {
			r.alterTable(pair.OldTable, &ast.AlterTableSpec{Tp: ast.AlterTableRenameTable, NewTable: pair.NewTable})
		}
	case *ast.CreateIndexStmt:
		r.createIndex(n)
	case *ast.DropIndexStmt:
		r.alterTable(n.Table, &ast.AlterTableSpec{Tp: ast.AlterTableDropIndex, Name: n.IndexName})
	case *ast.CreateViewStmt:
		r.createView(n.ViewName, n.Cols, n.Select)
	case *ast.AlterViewStmt:
		r.createView(n.ViewName, n.Cols, n.Select)
	case *ast.CallStmt:
		r.call(n)
	default:
		if !r.runOnDatabase() && !r.runOnProgram() {
			r.refuse("this statement is not replayed")
		}
	}
}

func (r *replay) refuse(format string, args ...any) {
	r.problems.Add(r.pos, "%s: %s", fmt.Sprintf(format, args...), useDump)
}

func (r *replay) where() string {
	return fmt.Sprintf("%s:%d", filepath.Base(r.pos.Filename), r.pos.Line)
}

func (r *replay) finish() {
	all := each(r.Tables(), func(t *catalog.Table) *table { return r.tables[t] })
	for _, t := range all {
		r.HasNamesakes = r.HasNamesakes || len(r.TablesByName[t.Name]) > 1
		r.finishColumns(t)
	}
	r.linkPrograms()
	for _, t := range all {
		r.linkReferences(t)
		r.finishView(t)
	}
	r.markEvents()
}
