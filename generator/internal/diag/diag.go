// Package diag collects the problems of one run, so that all are reported together.
package diag

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"
)

// A Diagnostic is one problem, with its fix in the message.
type Diagnostic struct {
	Pos     token.Position
	Message string
}

func (d Diagnostic) String() string { return d.Pos.String() + ": " + d.Message }

// A List is the problems of a run. As an error it prints one a line.
type List []Diagnostic

// Add records a problem.
func (l *List) Add(pos token.Position, format string, args ...any) {
	*l = append(*l, Diagnostic{pos, fmt.Sprintf(format, args...)})
}

// Sorted returns the problems in source order. One that several methods share is listed once.
func (l List) Sorted() List {
	return slices.Compact(slices.SortedFunc(slices.Values(l), func(a, b Diagnostic) int {
		return cmp.Or(
			cmp.Compare(a.Pos.Filename, b.Pos.Filename),
			cmp.Compare(a.Pos.Line, b.Pos.Line),
			cmp.Compare(a.Pos.Column, b.Pos.Column),
			cmp.Compare(a.Message, b.Message),
		)
	}))
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}

// Choices lists the valid words for a message, as in "a, b or c".
func Choices(words []string) string {
	const most = 24
	switch {
	case len(words) == 0:
		return "none"
	case len(words) == 1:
		return words[0]
	case len(words) > most:
		return fmt.Sprintf("%s or one of %d more", strings.Join(words[:most], ", "), len(words)-most)
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}
