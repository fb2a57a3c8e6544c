package mysql

import (
	"iter"
	"slices"
	"strings"
)

// rowsKept is how many tokens of a script's INSERT are kept: enough for the name of its table.
const rowsKept = 8

// statements cuts a migration or a dump into statements. It follows DELIMITER, and needs none around a routine.
// One whose quote, comment or block is left open ends with an unclosed token.
func statements(text string) iter.Seq[tokens] {
	return func(yield func(tokens) bool) {
		for s := (&scanner{text: text}); s.at < len(text); {
			if statement := s.statement(); statement != nil && !yield(statement) {
				return
			}
		}
	}
}

func (s *scanner) statement() (ts tokens) {
	var open blocks
	for {
		switch t := s.next(); {
		case ts == nil && t.is("delimiter"):
			s.delimiter, _, _ = strings.Cut(strings.TrimSpace(s.line()), " ")
			if s.delimiter == ";" {
				s.delimiter = ""
			}
		case t.kind == end, t.kind == delimiter:
			if open.remainAfter(ts) {
				ts = append(ts, token{kind: unclosed})
			}
			return ts
		case t.is(";") && !open.remainAfter(ts):
			return ts
		case len(ts) < rowsKept || t.kind == unclosed || !ts[0].is("insert", "replace"):
			ts = append(ts, t)
		}
	}
}

// subject returns the place of the word that says what a CREATE, an ALTER or a DROP is about, or -1.
func (ts tokens) subject() int {
	if !ts.at(0).is("create", "alter", "drop") {
		return -1
	}
	return ts.find("table", "tables", "index", "view", "trigger", "function", "procedure", "event", "database",
		"schema", "user", "role", "sequence", "tablespace", "server", "prepare")
}

// hasBody reports whether a statement defines code, which may have semicolons of its own.
func (ts tokens) hasBody() bool {
	return ts.at(ts.subject()).is("trigger", "function", "procedure", "event") && !ts[0].is("drop")
}

// blocks holds the compound statements, and the CASE expressions, that are open after some tokens.
type blocks struct {
	openers tokens
	read    int
}

// remainAfter reads on to the end of ts, and reports whether any block is open there.
func (b *blocks) remainAfter(ts tokens) bool {
	if !ts.hasBody() {
		return false
	}
	for ; b.read < len(ts); b.read++ {
		switch before := ts.at(b.read - 1); {
		case before.is(".", "@"):
		case b.closes(ts, b.read):
			b.openers = b.openers[:len(b.openers)-1]
		case !before.is("end") && opens(ts, b.read):
			b.openers = append(b.openers, ts[b.read])
		}
	}
	return len(b.openers) > 0
}

// closes and opens allow for columns that are named begin and end, and for the functions IF and REPEAT.
func (b *blocks) closes(ts tokens, i int) bool {
	if !ts[i].is("end") || len(b.openers) == 0 {
		return false
	}
	return b.openers[len(b.openers)-1].is("case") || ts.at(i+1).is("repeat") ||
		ts.at(i-1).is(";", "begin") && !ts.at(i+1).is("for")
}

func opens(ts tokens, i int) bool {
	next := ts.at(i + 1)
	switch t := ts[i]; {
	case t.is("begin"):
		return next.kind != symbol && !ts.at(i-1).is("(", ",", "select", "declare", "=")
	case t.is("if", "repeat"):
		isCall := next.is("(") && ts[i+2:].find(",") >= 0 && !ts.at(i+2).is("select")
		return !isCall && guardAt(ts, i) == 0
	default:
		return t.is("case", "loop", "while")
	}
}

// guardAt returns the length of the IF EXISTS or IF NOT EXISTS of DDL that is at a place, or 0.
func guardAt(ts tokens, i int) int {
	for _, guard := range [][]string{{"if", "exists"}, {"if", "not", "exists"}} {
		isQuery := ts.at(i+len(guard)).is("(") && ts.at(i+len(guard)+1).is("select", "with", "(")
		if ts.has(i, guard...) && !isQuery {
			return len(guard)
		}
	}
	return 0
}

// mentions reports whether any of these words is among the tokens.
func (ts tokens) mentions(words ...string) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.is(words...) })
}
