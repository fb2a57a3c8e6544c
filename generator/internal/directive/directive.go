// Package directive reads //cache: comments. It knows their spelling and how
// their arguments are cut up, but nothing of types.
package directive

import (
	"fmt"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/diag"
)

// MaxLength is the length of the longest directive, in bytes.
const MaxLength = 4096

// The directives, by where they may stand.
var (
	Verbs       = []string{"get", "batch", "write", "update", "delete", "scan", "tx", "pass"}
	Modifiers   = []string{"require", "key", "bloom", "via", "until", "bypass", "group", "keep", "on", "notfound", "context"}
	OnInterface = []string{"repository", "notfound", "context", "pass", "write", "on", "codec", "skip"}

	names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(Verbs, Modifiers, OnInterface))))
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

var (
	exact = regexp.MustCompile(`^//[\s\p{Zs}]*cache:(\w+)`)
	loose = regexp.MustCompile(`^/[/*]+([\s\p{Zs}]*)(\w+)[\s\p{Zs}]*:[\s\p{Zs}]*(\w*)`)
)

// Parse reads the comment that starts at pos, and returns nil for prose.
// onInterface says that the comment documents an interface or one of its
// methods. Anything there that resembles a directive is an error, while
// elsewhere "// cache: get it first" is prose.
func Parse(pos token.Pos, comment string, onInterface bool) (*Directive, error) {
	m := loose.FindStringSubmatch(comment)
	if m == nil {
		return nil, nil
	}
	spaced, prefix, word := m[1] != "", m[2], m[3]
	known := slices.Contains(names, strings.ToLower(word))
	suspect := onInterface || !spaced

	head := exact.FindString(comment)
	switch {
	case head != "" && slices.Contains(names, word):
	case head != "" && !known && suspect:
		return nil, Errorf(pos, "unknown directive cache:%s: use %s", word, diag.Choices(names))
	case known && (head != "" || suspect && resemblesCache(prefix)):
		return nil, Errorf(pos, "this is nearly a directive: write //cache:%s, or reword the comment", strings.ToLower(word))
	case prefix == "cache" && !spaced && onInterface:
		return nil, Errorf(pos, "no directive follows //cache: directly: use %s", diag.Choices(names))
	default:
		return nil, nil
	}

	if len(comment) > MaxLength {
		return nil, Errorf(pos, "the directive is longer than %d bytes: move its expression into a function", MaxLength)
	}
	// A no-break space becomes two spaces, which keeps the columns.
	rest := Text{pos + token.Pos(len(head)), comment[len(head):]}
	if strings.HasPrefix(rest.Source, "\u00a0") {
		rest.Source = "  " + rest.Source[len("\u00a0"):]
	}
	if rest.Source != "" && !strings.ContainsAny(rest.Source[:1], " \t\r") {
		return nil, Errorf(rest.Pos, "put a space after cache:%s", word)
	}
	args, err := rest.uncommented()
	if err != nil {
		return nil, err
	}
	return &Directive{pos, word, args}, nil
}

// resemblesCache accepts "cache" in any case, with its letters swapped, or with one missing or added.
func resemblesCache(word string) bool {
	word = strings.ToLower(word)
	if string(slices.Sorted(slices.Values([]byte(word)))) == "acceh" {
		return true
	}
	return oneLonger(word, "cache") || oneLonger("cache", word)
}

func oneLonger(long, short string) bool {
	if len(long) != len(short)+1 {
		return false
	}
	for i := range long {
		if long[:i]+long[i+1:] == short {
			return true
		}
	}
	return false
}
