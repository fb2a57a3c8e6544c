// Package syntax turns scripts, statements and function bodies into trees. Its grammar is PostgreSQL's,
// and the other readers restate their statements in it.
package syntax

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sqlc-dev/oliphant/ast"
	"github.com/sqlc-dev/oliphant/parser"
)

const (
	// MaxLength is the size of the longest statement.
	MaxLength = 256 << 10
	maxDepth  = 500
	// maxAttempts bounds how often the parser may read one token. It backtracks at each
	// subquery, so its time doubles with each one that is inside another.
	maxAttempts = 1 << 12
)

// An Error is a fault at a byte of a text.
type Error struct {
	Offset  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Parse returns the commands in text.
func Parse(text string) ([]*ast.Node, *Error) {
	if problem := CheckLimits(text); problem != nil {
		return nil, problem
	}
	tree, err := parser.ParseToTree(text)
	if err != nil {
		message, _, _ := strings.Cut(err.Error(), "\n")
		problem := &Error{Message: fmt.Sprintf("%.200s", strings.TrimSpace(message))}
		if fault, ok := errors.AsType[*parser.Error](err); ok {
			for range fault.Cursorpos - 1 {
				_, size := utf8.DecodeRuneInString(text[problem.Offset:])
				problem.Offset += size
			}
		}
		return nil, problem
	}
	commands := make([]*ast.Node, len(tree.Stmts))
	for i, raw := range tree.Stmts {
		commands[i] = raw.Stmt
	}
	return commands, nil
}

// CheckLimits refuses a statement that is too long or too deep to parse.
func CheckLimits(text string) *Error {
	if len(text) > MaxLength {
		return &Error{0, fmt.Sprintf("the statement is longer than %d KiB", MaxLength>>10)}
	}
	if i := strings.IndexByte(text, 0); i >= 0 {
		return &Error{i, "the statement holds a zero byte, as UTF-16 text does"}
	}
	attempts, opened := []int{1}, 0
	var before token
	for s := (scanner{text: text}); ; {
		t, last := s.code(), len(attempts)-1
		switch {
		case t.kind == end:
			return nil
		case t.depth() > 0 && before.is("substring", "overlay", "json_array", "json_object"):
			attempts = append(attempts, 2*attempts[last])
		case t.depth() > 0:
			attempts = append(attempts, attempts[last])
		case t.depth() < 0 && last > 0:
			attempts = attempts[:last]
		case t.is("select", "with", "values", "table"):
			// Each bracket before it is first taken for the subquery's own, so the outer ones are read again too.
			for i := range opened {
				attempts[last-i] *= opened - i + 1
			}
		}
		if len(attempts) > maxDepth || attempts[len(attempts)-1] > maxAttempts {
			const message = "the statement is nested too deeply: the limit is %d brackets, or 12 subqueries"
			return &Error{t.start, fmt.Sprintf(message, maxDepth)}
		}
		before = t
		if t.is("(") {
			opened++
		} else {
			opened = 0
		}
	}
}
