package mysql

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/sqlc-dev/marino/ast"

	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// session is the state of the connection that runs the migrations. It is taken to last from one file to the next.
type session struct {
	// database is what USE has named, or "".
	database string
	// skipsChecks says that foreign_key_checks may be off.
	skipsChecks bool
	// mode is the text that sql_mode was set to, or "" for the server's own. A program keeps the one it was made in.
	mode string
	// temporary lists the temporary tables, which hide any others of their names.
	temporary []string
}

var (
	strictMode = regexp.MustCompile(`(?i)^$|strict_|traditional`)
	// foreignMode matches the modes that change how text is parsed.
	foreignMode = regexp.MustCompile(`(?i)ansi|pipes_as|no_backslash|high_not|empty_string|oracle|mssql|db2|maxdb|` +
		`postgresql|«`)
)

// runPlain runs a statement that needs no parsing, and reports whether ts is one.
func (r *replay) runPlain(ts tokens) bool {
	switch first := ts[0]; {
	case ts[len(ts)-1].kind == unclosed, ts.has(0, "begin", "not"), ts.has(0, "set", "statement"):
		return false
	case first.is("execute"):
		r.refuse("a prepared statement may run any DDL")
	case first.is("set"):
		r.setVariables(ts)
	case first.is("insert", "replace", "update", "delete", "truncate", "load", "with"):
		r.changeRows(ts)
	default:
		return ts.at(ts.subject()).is("user", "role", "sequence", "tablespace", "server", "prepare") ||
			first.is("select", "do", "show", "lock", "unlock", "grant", "revoke", "flush", "analyze", "optimize",
				"check", "repair", "begin", "start", "commit", "rollback", "savepoint", "release", "prepare",
				"deallocate")
	}
	return true
}

func (r *replay) setVariables(ts tokens) {
	for i, t := range ts {
		isUsers := ts.at(i-1).is("@") && !ts.at(i-2).is("@")
		if isUsers || !ts.at(i+1).is("=") && !ts.has(i+1, ":", "=") {
			continue
		}
		value := ts[i+1+ts[i+1:].find("=")+1:]
		if size := value.find(","); size >= 0 {
			value = value[:size]
		}
		// A variable of the user's is taken to hold the value from before, as in a dump.
		isRestored := value.at(0).is("@", "default")
		switch t.name() {
		case "foreign_key_checks":
			r.skipsChecks = !isRestored && !value.at(0).is("1", "on", "true") || r.maybe && r.skipsChecks
		case "sql_mode":
			if r.mode = value.canonical(); isRestored {
				r.mode = ""
			}
		}
	}
}

// changeRows notes that rows which change while foreign keys are not checked may be left without their parents.
func (r *replay) changeRows(ts tokens) {
	if !r.skipsChecks {
		return
	}
	for t := range r.tables {
		t.Unguarded = t.Unguarded || !ts[0].is("insert", "replace", "truncate") || t.Name == ts.changedTable()
	}
}

// runOnDatabase reports whether the command is about a database.
func (r *replay) runOnDatabase() bool {
	switch n := r.node.(type) {
	case *ast.UseStmt:
		r.database = r.databaseOf(ast.NewCIStr(n.DBName))
	case *ast.CreateDatabaseStmt:
		// With IF NOT EXISTS it may have been there, with any collation.
		r.exactDatabases[n.Name.L] = !r.isGuarded && !r.maybe && databaseCollation(n.Options).isExact(false)
	case *ast.AlterDatabaseStmt:
		name, collation := cmp.Or(n.Name.L, r.database), databaseCollation(n.Options)
		// The connection's own database may be this one.
		r.exactDatabases[""] = r.exactDatabases[""] && collation.isExact(true)
		r.exactDatabases[name] = collation.isExact(r.exactDatabases[name]) && (!r.maybe || r.exactDatabases[name])
	case *ast.DropDatabaseStmt:
		for _, t := range r.Tables() {
			if r.tables[t].database == n.Name.L {
				r.drop(r.tables[t])
			}
		}
	default:
		return false
	}
	return true
}

// databaseOf returns the database that a qualifier means. It is "" for the connection's own, whose name is not known.
func (s *session) databaseOf(qualifier ast.CIStr) string {
	if qualifier.L == "" || syntax.HasPlaceholder(qualifier.L) {
		return s.database
	}
	return qualifier.L
}

func (s *session) isTemporary(name *ast.TableName) bool {
	return slices.Contains(s.temporary, name.Name.L)
}
