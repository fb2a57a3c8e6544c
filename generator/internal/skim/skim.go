// Package skim reads SQL whose database is not known, or that an ORM has pieced together. It respells what MySQL and
// SQLite write differently. Whatever else the grammar of package syntax does not take is not understood.
package skim

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/analysis"
	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/postgres"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

const foreignPhrase = `limit\s+[?$\w]+\s*,|interval\s+[?$\d]+\s+[a-z]+|lock\s+in\s+share\s+mode` +
	`|(?:next|previous)\s+value\s+for\s+[\w.]+|(?:utc_\w+|sysdate)\b(?:\s*\(\s*\d?\s*\))?` +
	`|(?:date|time|datetime|julianday)\s*\(\s*\)|strftime\s*\(\s*'[^']*'\s*\)`

var (
	foreignToken = regexp.MustCompile(`(?is)"[^"]*"|'(?:[^'\\]|\\.|'')*'|` + "`[^`]*`" +
		`|--[^\n]*|/\*.*?\*/|\?\d*|@@?\w+|\|\||#|\b(?:` + foreignPhrase + `)`)
	sequenceValue = regexp.MustCompile(`^(next|previous)\s+value\s`)
	// bareTime matches the tokens that read the clock with no brackets, or for want of an argument.
	bareTime = regexp.MustCompile(`^(utc_(timestamp|date|time)|sysdate|date|time|datetime|julianday|strftime)\b`)
	// firstComments cannot be anything else, whatever follows their dashes.
	firstComments = regexp.MustCompile(`^(\s*--[^\n]*)+`)
	changing      = regexp.MustCompile(`(?i)^\W*(insert|update|delete|replace|merge|upsert` +
		`|truncate|create|alter|drop)\s+\S`)
)

var foreignFunctions = catalog.Headings(`
	pure: ifnull if iif instr locate field find_in_set group_concat datetime strftime julianday date_format date_add
	date_sub datediff year month day hex unhex total json_extract json_contains json_unquote json_group_array
	json_group_object bin_to_uuid uuid_to_bin substring_index from_unixtime
	time: curdate curtime unix_timestamp unixepoch
	volatile: rand uuid last_insert_id last_insert_rowid found_rows get_lock`)

// Server returns what any of the databases may do.
func Server() catalog.Server {
	return catalog.Server{
		Builtins: builtins{postgres.Builtins()}, AnyKeyConflicts: true, CountsOnlyChanges: true, ConvertsText: true,
		NumericBooleans: true, BareColumns: true,
	}
}

type builtins struct{ catalog.Builtins }

func (b builtins) Class(name []*ast.Node) catalog.Class {
	if class := catalog.ClassIn(foreignFunctions, syntax.Bare(name)); class != catalog.Unknown && len(name) == 1 {
		return class
	}
	return b.Builtins.Class(name)
}

// Summarize is [analysis.Summarize] for a database that may be any. Such a statement may mean two things, as where
// it has "a || b", and is then taken to touch every table.
func Summarize(c *catalog.Catalog, sql string, constants ...string) *summary.Summary {
	text, doubt := respell(sql)
	s := analysis.Options{Echoes: true}.Summarize(c, text, constants...)
	if doubt != "" {
		why := "has " + doubt + ", which databases read in different ways"
		s.ReadsAny, s.WritesAny, s.Lookup = cmp.Or(s.ReadsAny, why), cmp.Or(s.WritesAny, why), nil
	}
	return s
}

var noSchema = sync.OnceValue(func() *catalog.Catalog { return catalog.New(Server()) })

// Statement is for a store with no schema. It takes each table for a plain one, so it shows only whether a
// statement writes, and what keeps it from being cached.
func Statement(sql string, constants ...string) *summary.Summary {
	text, _ := respell(sql)
	s := analysis.Options{Skims: true}.Summarize(noSchema(), text, constants...)
	s.Code = []string{syntax.Canonical(sql)}
	if changing.MatchString(s.Code[0]) && s.Change() == nil {
		s.Accesses = append(s.Accesses, &summary.Access{Op: summary.Insert, Path: "changes rows"})
	}
	return s
}

// Fragment is [Statement] for a piece of a query, or for the start of one. What it cannot read is taken for a value.
func Fragment(text string) *summary.Summary {
	for _, before := range []string{"", "SELECT ", "SELECT ORDER BY ", "SELECT FROM t ", "SELECT FROM "} {
		sql, _ := respell(before + text)
		if _, problem := syntax.Parse(sql); problem == nil {
			return Statement(before + text)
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

// respell also returns a token whose meaning depends on the database, or "".
func respell(sql string) (text, doubt string) {
	placeholders := 0
	text = foreignToken.ReplaceAllStringFunc(firstComments.ReplaceAllString(sql, ""), func(token string) string {
		isQuoted := strings.ContainsAny(token[:1], "'\"`-/")
		switch {
		case token == "||", token == "#", strings.HasPrefix(token, "/*!"), strings.HasPrefix(token, "/*M!"),
			token[0] == '@', isQuoted && strings.Contains(token, `\`),
			strings.HasPrefix(token, "--") && !strings.HasPrefix(token, "-- "):
			doubt = fmt.Sprintf("%.20s", token)
		case token[0] == '?' && token != "?":
			placeholders = numberless // the later ones go on from the highest
			return "$" + token[1:]
		case !isQuoted && strings.Contains(token, "?"):
			placeholders++
			token = strings.Replace(token, "?", fmt.Sprint("$", placeholders), 1)
		}
		return respellToken(token)
	})
	return text, doubt
}

// numberless is past the arguments of any statement.
const numberless = 1 << 20

func respellToken(token string) string {
	words := strings.Fields(strings.ToLower(token))
	switch isPhrase := len(words) > 1; {
	case token[0] == '`', token[0] == '"':
		return `"` + strings.ToLower(token[1:len(token)-1]) + `"` // some databases ignore its case
	case strings.HasPrefix(token, "@@"), sequenceValue.MatchString(strings.ToLower(token)):
		return "random()"
	case token[0] == '@':
		return fmt.Sprint("$", numberless)
	case isPhrase && words[0] == "limit":
		return "OFFSET 1 LIMIT "
	case isPhrase && words[0] == "interval":
		return "interval '1 day'"
	case isPhrase && words[0] == "lock":
		return "FOR SHARE"
	case bareTime.MatchString(words[0]):
		return "current_timestamp"
	}
	return token
}

// CanRead reports whether a statement is in the grammar, once it is respelt.
func CanRead(sql string) bool {
	text, _ := respell(sql)
	_, problem := syntax.Parse(text)
	return problem == nil
}
