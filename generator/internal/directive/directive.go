// Package directive reads //cache: comments. It knows their spelling and how
// their arguments are cut up, but nothing of types.
package directive

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

// MaxLength is the length of the longest directive, in bytes.
const MaxLength = 4096

// The directives, by where they may stand.
var (
	Verbs     = []string{"get", "batch", "write", "update", "delete", "scan", "tx", "pass"}
	Modifiers = []string{
		"require", "key", "bloom", "via", "until", "bypass", "group", "keep", "on", "notfound", "context", "refused",
		"tables",
	}
	OnInterface = []string{
		"repository", "notfound", "context", "get", "pass", "write", "on", "codec", "skip", "holds", "refused",
		"origin", "schema", "harmless", "tables",
	}
	OnPackage = []string{
		"defaults", "notfound", "context", "on", "codec", "skip", "holds", "refused", "schema", "harmless",
		"pass", "write",
	}

	names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(Verbs, Modifiers, OnInterface, OnPackage))))
)

// A Directive is one //cache:name line.
type Directive struct {
	Pos  token.Pos
	Name string
	Args Text
}

func (d *Directive) String() string { return strings.TrimSpace(d.Name + " " + d.Args.Source) }

// An Error is a mistake at a place in a comment.
type Error struct {
	Pos     token.Pos
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an [*Error].
func Errorf(pos token.Pos, format string, args ...any) error {
	return &Error{pos, fmt.Sprintf(format, args...)}
}

// A Place is where a comment stands, which decides whether "// cache: get it first" is a mistake or prose.
type Place int

// The places, from the one where prose is likeliest.
const (
	InCode Place = iota
	AtTopLevel
	OnAnInterface // in its documentation, or between its braces
)

var exact = regexp.MustCompile(`^//[\s\p{Zs}]*cache:(\w+)`)

// ParseGroup reads adjacent comments. The group may be nil.
func ParseGroup(group *ast.CommentGroup, at Place) (found []*Directive, mistakes []*Error) {
	if group == nil {
		return nil, nil
	}
	var previous *Directive
	var wrapped []*Error
	for _, comment := range group.List {
		d, err := Parse(comment.Pos(), comment.Text, at)
		if mistake, ok := errors.AsType[*Error](err); ok {
			mistakes = append(mistakes, mistake)
		} else if d != nil {
			found = append(found, d)
		} else if continues(comment.Text, previous) {
			wrapped = append(wrapped,
				&Error{comment.Pos(), "this looks like the rest of a directive, which must fit on one line: " +
					"join them, with no space after the slashes so that formatters leave the line alone, " +
					"or reword the comment"})
		}
		previous = d
	}
	if len(found) > 0 {
		mistakes = append(mistakes, wrapped...)
	}
	return found, mistakes
}

// Parse reads the comment that starts at pos, and returns nil for prose.
// Anything that a person could have meant as a directive is read, or is an error.
func Parse(pos token.Pos, comment string, at Place) (*Directive, error) {
	// "cachewright init" leaves these where only a person can decide.
	if m := exact.FindStringSubmatch(comment); m != nil && m[1] == "ask" {
		return nil, &Error{pos, strings.TrimSpace(comment[len(m[0]):])}
	} else if m != nil && slices.Contains(names, m[1]) {
		if len(comment) > MaxLength {
			return nil, Errorf(pos, "the directive is longer than %d bytes: move its expression into a function",
				MaxLength)
		}
		args, err := arguments(m[1], Text{pos + token.Pos(len(m[0])), comment[len(m[0]):]})
		if err != nil {
			return nil, err
		}
		return &Directive{pos, m[1], args}, nil
	}
	for line := range strings.Lines(comment) {
		// Inside a block comment, "//cache:get" is part of code that was commented out.
		if trimmed := strings.TrimSpace(line); len(line) == len(comment) || !strings.HasPrefix(trimmed, "//") {
			if problem := nearMiss(line, at); problem != "" {
				return nil, &Error{pos, problem}
			}
		}
	}
	return nil, nil
}

// arguments checks what follows a directive's name, and cuts off any comment.
func arguments(name string, rest Text) (Text, error) {
	// A no-break space becomes two spaces, which keeps the columns.
	if after, ok := strings.CutPrefix(rest.Source, "\u00a0"); ok {
		rest.Source = "  " + after
	}
	if rest.Source != "" && !strings.ContainsAny(rest.Source[:1], " \t\r") {
		return rest, Errorf(rest.Pos, "put a space after cache:%s", name)
	}
	args, err := rest.uncommented()
	if err != nil {
		return args, err
	}
	_, remark, _ := strings.Cut(rest.Source, args.Source)
	m := exact.FindStringSubmatch(strings.TrimSpace(remark))
	if m != nil && slices.Contains(names, m[1]) || buried(remark) != "" {
		return args, Errorf(args.Pos, "another directive follows cache:%s on its line: give each a line of its own",
			name)
	}
	return args, nil
}
