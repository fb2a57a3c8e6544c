// Package mysql reads MySQL and MariaDB. It replays their DDL into a catalog, and restates their statements in the
// grammar of package syntax, for package analysis.
//
// What is restated need not give the same rows. It must use the same tables and columns, and claim no equality
// that the original lacks.
package mysql

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/analysis"
	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// Summarize says what the statements in sql can read and change. They may have ? or $1 for their arguments,
// and "= ANY(?)" or "<> ALL(?)" for a list.
func Summarize(c *catalog.Catalog, sql string, constants ...string) *summary.Summary {
	all := scan(strings.ReplaceAll(strings.TrimPrefix(sql, "\ufeff"), "\r\n", "\n"))
	for all.at(len(all) - 1).is(";") {
		all = all[:len(all)-1]
	}
	s := &summary.Summary{Code: []string{""}}
	if text, problem := restate(c, all); problem != "" {
		s.ReadsAny, s.WritesAny = problem, problem
	} else {
		s = analysis.Options{Echoes: true}.Summarize(c, text, constants...)
	}
	s.Clamps = slices.ContainsFunc(all, func(t token) bool { return t.is("ignore") })
	s.Code[0] = all.canonical() // in the place of what was restated
	if s.WritesAny != "" && s.Change() == nil {
		for _, statement := range all.split() {
			s.Accesses = append(s.Accesses, plainChange(c, statement)...)
		}
	}
	return s
}

// restate returns the statements in the grammar of package syntax, or a problem that follows a method's name.
func restate(c *catalog.Catalog, all tokens) (text, problem string) {
	if problem := cmp.Or(numberArguments(all), versionProblem(all)); problem != "" {
		return "", problem
	}
	if err := checkLimits(all); err != nil {
		return "", unreadable(err)
	}
	var commands []string
	for _, statement := range all.split() {
		p, err := parse(statement)
		if err != nil {
			return "", unreadable(err)
		}
		r := newRestater(c, p)
		if commands = append(commands, r.statement(p.node)...); r.problem != "" {
			return "", r.problem
		}
	}
	return strings.Join(commands, "; "), ""
}

func unreadable(err error) string { return fmt.Sprintf("runs SQL that cannot be read (%s)", err) }

func versionProblem(ts tokens) string {
	if slices.ContainsFunc(ts, func(t token) bool { return t.isVersioned }) {
		return "has a comment that only some servers run"
	}
	return ""
}

// numberArguments gives each parameter its number.
func numberArguments(ts tokens) (problem string) {
	marks, isNumbered := 0, false
	for i, t := range ts {
		if t.kind == parameter && t.text == "?" {
			marks++
			ts[i].n = marks
		} else if t.kind == parameter {
			n, _ := strconv.ParseInt(t.text[1:], 10, 32)
			ts[i].n, isNumbered = int(n), true
		}
	}
	if marks > 0 && isNumbered {
		return "has both ? and numbered arguments"
	}
	return ""
}

// split cuts at semicolons.
func (ts tokens) split() (statements []tokens) {
	for len(ts) > 0 {
		size := slices.IndexFunc(ts, func(t token) bool { return t.is(";") })
		if size < 0 {
			return append(statements, ts)
		} else if size > 0 {
			statements = append(statements, ts[:size])
		}
		ts = ts[size+1:]
	}
	return statements
}

var plainOps = map[string]summary.Op{
	"insert": summary.Insert, "replace": summary.Insert, "load": summary.Insert, "update": summary.Update,
	"delete": summary.Delete, "truncate": summary.Delete,
}

// plainChange returns the change that a statement shows by its verb, even if no more of it is understood.
func plainChange(c *catalog.Catalog, ts tokens) []*summary.Access {
	verb := 0
	if ts[0].is("with") {
		verb = ts.find("select", "update", "delete")
	}
	op, changes := plainOps[ts.at(verb).name()]
	if !changes {
		return nil
	}
	access := &summary.Access{Op: op, Columns: summary.Columns{All: true}, Path: "changes rows", Direct: true}
	if tables := c.TablesByName[ts[verb:].changedTable()]; len(tables) > 0 {
		access.Table, access.Path = tables[0].Root(), "changes "+tables[0].String()
	}
	return []*summary.Access{access}
}

// changedTable returns the name that follows the verb of a change.
func (ts tokens) changedTable() string {
	i := 1
	for ts.at(i).is("low_priority", "high_priority", "delayed", "quick", "ignore", "into", "from", "table") {
		i++
	}
	return ts.at(ts.nameEnd(i) - 1).name()
}
