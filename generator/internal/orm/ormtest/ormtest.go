// Package ormtest checks what is derived from an ORM's calls against the SQL that the ORM really sends.
package ormtest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// A Call is one call of a method. Its values are as encoding/json decodes them.
type Call struct {
	Method string
	// Args has one for each parameter, the context included. A struct's fields have their names in Go.
	Args []any
	Sent []Statement
}

// A Statement is one that the ORM has sent.
type Statement struct {
	SQL  string
	Args []any
}

// Covers requires that a method's statements, read in one dialect, claim all that those of a call do in the
// database's own: each table and column, and no fixed value that a real one lacks. Of a write, only changes count.
func Covers(m *origin.Method, derived, database dialect.Dialect, call Call) error {
	var claims []access
	writes := false
	for _, s := range m.Statements {
		found := derived.Summarize(s)
		if found.ReadsAny != "" || found.WritesAny != "" {
			return nil
		}
		writes = writes || found.Change() != nil
		if s.If != nil && isZero(at(call.Args[s.If.Index], s.If.Path)) != s.If.Zero {
			continue
		}
		for _, a := range found.Accesses {
			claims = append(claims, access{a, func(n int) []any {
				if ref := s.Arg(n); ref != nil && !ref.Result {
					return at(call.Args[ref.Index], ref.Path)
				}
				return nil
			}})
		}
	}
	for _, s := range call.Sent {
		found := database.Summarize(&origin.Statement{SQL: s.SQL})
		if found.WritesAny != "" {
			return fmt.Errorf("%s %s", s.SQL, found.WritesAny)
		}
		for _, a := range found.Accesses {
			sent := access{a, func(n int) []any { return s.Args[n-1 : n] }}
			isCovered := func(claim access) bool { return claim.covers(sent, matchesNothing.MatchString(s.SQL)) }
			if (a.Op != summary.Read || !writes) && !slices.ContainsFunc(claims, isCovered) {
				return fmt.Errorf("nothing covers %v of %s %v; the claims are %v", sent, s.SQL, s.Args, claims)
			}
		}
	}
	return nil
}

// matchesNothing finds what an ORM makes of an empty list. The SQL reader takes it for a condition that fixes nothing.
var matchesNothing = regexp.MustCompile(`\bFALSE\b|IN \(NULL\)`)

// HasKeys reports whether a method is understood, and an argument or a result narrows some table of it.
func HasKeys(m *origin.Method, d dialect.Dialect) bool {
	if m.Opaque() != nil {
		return false
	}
	for _, s := range m.Statements {
		bound := d.Summarize(s).Bind(func(v summary.Value, _ summary.Kind) (summary.Value, bool) {
			if v.Returned() {
				return v, s.Column(v.N, v.Name) != nil
			}
			return v, s.Arg(v.N) != nil
		})
		if bound.WritesAny == "" && slices.ContainsFunc(bound.Accesses, func(a *summary.Access) bool {
			return len(a.Fixed)+len(a.Before)+len(a.Held) > 0
		}) {
			return true
		}
	}
	return false
}

// An access has the values of its statement's arguments: several for the elements of a list, and none if not known.
type access struct {
	*summary.Access
	argument func(n int) []any
}

func (a access) String() string {
	return fmt.Sprintf("{op %d on %s %v, fixed %v, before %v, after %v}",
		a.Op, a.Table.Name, a.Columns, a.Fixed, a.Before, a.After)
}

func (a access) covers(sent access, anyValues bool) bool {
	if a.Table != sent.Table || a.Op != sent.Op || a.Op != summary.Insert && !a.Columns.Holds(sent.Columns) {
		return false
	}
	return anyValues || a.allows(a.Fixed, sent, sent.Fixed) &&
		a.allows(a.Before, sent, sent.Before) && a.allows(a.After, sent, sent.After)
}

// allows reports whether the real statement fixes each column that is claimed to be, at a value that is claimed.
func (a access) allows(claimed map[string]summary.Fix, sent access, fixed map[string]summary.Fix) bool {
	for column, fix := range claimed {
		for _, value := range fix.Values {
			allowed := a.texts(value)
			isOther := func(text string) bool { return !slices.Contains(allowed, text) }
			isAllowed := func(v summary.Value) bool {
				texts := sent.texts(v)
				return texts != nil && !slices.ContainsFunc(texts, isOther)
			}
			if allowed != nil && !slices.ContainsFunc(fixed[column].Values, isAllowed) {
				return false
			}
		}
	}
	return true
}

// texts returns all that a value may be, or nil if the arguments do not show it.
func (a access) texts(v summary.Value) (texts []string) {
	var values []any
	switch v.Source {
	case summary.Constant:
		values = []any{v.Name}
	case summary.Argument:
		values = a.argument(v.N)
	case summary.Element:
		values = at(a.argument(v.N), []string{origin.Each, origin.Each})
	}
	for _, value := range values {
		if value != nil {
			texts = append(texts, truths.Replace(fmt.Sprint(value)))
		}
	}
	return texts
}

var truths = strings.NewReplacer("true", "t", "false", "f")

// at returns the parts of a value that a path leads to.
func at(value any, path []string) (parts []any) {
	if len(path) == 0 {
		return []any{value}
	} else if fields, ok := value.(map[string]any); ok {
		return at(fields[path[0]], path[1:])
	}
	elements, _ := value.([]any)
	for _, element := range elements {
		parts = append(parts, at(element, path[1:])...)
	}
	return parts
}

func isZero(parts []any) bool {
	return !slices.ContainsFunc(parts, func(part any) bool {
		return !slices.Contains([]string{"<nil>", "0", "false", "", "[]"}, fmt.Sprint(part))
	})
}
