package postgres

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/postgres/schema"
	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// What MySQL and SQLite spell differently. Whatever else PostgreSQL's parser does not take is not understood.
var (
	foreignToken = regexp.MustCompile(`(?is)--[^\n]*|/\*.*?\*/|'(?:[^'\\]|\\.|'')*'|"[^"]*"|` + "`[^`]*`" +
		`|\blimit\s+[?$\w]+\s*,|\binterval\s+[?\d]+\s+[a-z]+|\block\s+in\s+share\s+mode` +
		`|\b(?:next|previous)\s+value\s+for\s+[\w.]+|\?\d*|@@?\w+|\w+\s*\(|\w+`)
	foreignPure = strings.Fields(`ifnull if iif instr locate field find_in_set group_concat datetime strftime julianday
		date_format date_add date_sub datediff year month day hex unhex total json_extract json_contains json_unquote
		json_group_array json_group_object bin_to_uuid uuid_to_bin substring_index from_unixtime`)
	foreignTime     = strings.Fields(`sysdate curdate curtime utc_timestamp utc_date utc_time unix_timestamp unixepoch`)
	foreignVolatile = strings.Fields(`rand uuid last_insert_id last_insert_rowid found_rows get_lock`)
	// catalogs are the schemas whose tables the server changes by itself.
	catalogs      = []string{"pg_catalog", "information_schema", "performance_schema", "mysql", "sys"}
	sequenceValue = regexp.MustCompile(`^(next|previous)\s+value\s`)
	changing      = regexp.MustCompile(`(?i)^\W*(insert|update|delete|replace|merge|upsert` +
		`|truncate|create|alter|drop)\s+\S`)
)

var noSchema = sync.OnceValue(func() *schema.Schema {
	empty, _ := schema.Replay(nil)
	return empty
})

// Skim is [Summarize] for a store with no schema, whose database may be another. It takes each table for a plain
// one, so it shows only whether a statement writes, and what keeps it from being cached.
func Skim(sql string, constants ...string) *summary.Summary {
	s := summarize(noSchema(), true, foreignToken.ReplaceAllStringFunc(sql, respell), constants)
	s.Code = []string{syntax.Canonical(sql)}
	if changing.MatchString(s.Code[0]) && s.Change() == nil {
		s.Accesses = append(s.Accesses, &summary.Access{Op: summary.Insert, Path: "changes rows"})
	}
	return s
}

// SkimFragment is [Skim] for a piece of a query, or for the start of one. What it cannot read is taken for a value.
func SkimFragment(text string) *summary.Summary {
	for _, before := range []string{"", "SELECT ", "SELECT ORDER BY ", "SELECT FROM t ", "SELECT FROM "} {
		sql := before + text
		if _, problem := syntax.Parse(foreignToken.ReplaceAllStringFunc(sql, respell)); problem == nil {
			return Skim(sql)
		}
	}
	s := &summary.Summary{}
	if statementStart.MatchString(text) {
		s.Accesses = []*summary.Access{{Op: summary.Insert, Path: "changes rows"}}
	} else if called.MatchString(text) {
		s.WritesAny = "gives its ORM SQL that cannot be read"
	}
	return s
}

var (
	statementStart = regexp.MustCompile(`(?is)^\s*((insert|replace)\s+(ignore\s+)?into\s` +
		`|delete\s+from\s|update\s+\S+\s+set\s)`)
	called = regexp.MustCompile(`\w\(\)`)
)

func respell(token string) string {
	lower := strings.ToLower(token)
	name, isCall := strings.CutSuffix(lower, "(")
	name = strings.TrimSpace(name)
	switch {
	case token[0] == '`':
		return `"` + token[1:len(token)-1] + `"`
	case token[0] == '?':
		return "$1"
	case strings.HasPrefix(token, "@@"), sequenceValue.MatchString(lower):
		return "random()"
	case token[0] == '@':
		return "$1"
	case strings.HasPrefix(lower, "limit") && strings.HasSuffix(lower, ","):
		return "OFFSET 0 LIMIT "
	case strings.HasPrefix(lower, "interval") && strings.ContainsAny(lower, " \t\n") && !isCall:
		return "$1"
	case strings.HasPrefix(lower, "lock") && strings.HasSuffix(lower, "mode") && strings.ContainsAny(lower, " \t\n"):
		return "FOR SHARE"
	case isCall && slices.Contains(foreignPure, name):
		return "concat("
	case isCall && slices.Contains(foreignVolatile, name):
		return "random("
	case isCall && slices.Contains(foreignTime, name):
		return "now("
	case slices.Contains(foreignTime, name):
		return "now()"
	}
	return token
}

// skimTable accounts for a table of a store that has no schema.
func (a *analysis) skimTable(name *ast.RangeVar, op summary.Op) {
	isCatalog := slices.Contains(catalogs, name.Schemaname) || strings.HasPrefix(name.Relname, "pg_")
	switch {
	case op != summary.Read:
		a.out.Accesses = append(a.out.Accesses, &summary.Access{Op: op, Path: "changes " + name.Relname})
		a.out.TablesChanged = append(a.out.TablesChanged, strings.ToLower(name.Relname))
	case isCatalog || strings.HasPrefix(name.Relname, "sqlite_"):
		a.hazard(summary.Volatile, "reads the server's own "+name.Relname)
	default:
		a.out.TablesRead = append(a.out.TablesRead, strings.ToLower(name.Relname))
	}
}
