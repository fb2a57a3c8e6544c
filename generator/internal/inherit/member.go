package inherit

import (
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/directive"
)

// A Member is a method of a repository.
type Member struct {
	Func *types.Func
	Pos  token.Pos
	// Directives are its own. Garbled says that one did not parse, and has been reported.
	Directives []*directive.Directive
	Garbled    bool
	// Levels holds the interface that declares it, then those around that.
	Levels []*Level
}

// All returns its own directives of that name.
func (m *Member) All(name string) (found []*directive.Directive) {
	for _, d := range m.Directives {
		if d.Name == name {
			found = append(found, d)
		}
	}
	return found
}

// Find returns the first of them, or nil.
func (m *Member) Find(name string) *directive.Directive {
	if found := m.All(name); found != nil {
		return found[0]
	}
	return nil
}

// Nearest returns its own directive of that name, or else the nearest level's, and the level whose scope that has.
func (m *Member) Nearest(name string) (*directive.Directive, *Level) {
	if d := m.Find(name); d != nil {
		return d, m.Levels[0]
	}
	for _, l := range m.Levels {
		if d := l.Find(name); d != nil {
			return d, l
		}
	}
	return nil, nil
}

// Saying returns the levels whose directive of that name applies to the method, where those
// add up. A package's gives way to any on an interface of that package.
func (m *Member) Saying(name string) (levels []*Level) {
	for _, l := range m.Levels {
		overridden := l.IsPackage() && slices.ContainsFunc(levels, func(nearer *Level) bool {
			return !nearer.IsPackage() && nearer.Scope.Package == l.Scope.Package
		})
		if l.Find(name) != nil && !overridden {
			levels = append(levels, l)
		}
	}
	return levels
}

// HasGarbledLevel reports whether a directive that may be meant for the method did not parse.
func (m *Member) HasGarbledLevel() bool {
	return slices.ContainsFunc(m.Levels, func(l *Level) bool { return l.Garbled })
}

// A pattern gives its verb to the methods that have none.
type pattern struct{ verb, glob string }

// patternVerbs is in the order of safety.
var patternVerbs = []string{"get", "pass", "write"}

var validGlob = regexp.MustCompile(`^[\pL\pN_*?]+$`)

func (g *gatherer) patterns(d *directive.Directive) (patterns []pattern) {
	if !slices.Contains(patternVerbs, d.Name) {
		return nil
	}
	for _, glob := range g.List(d, "Find*") {
		if validGlob.MatchString(glob.Source) {
			patterns = append(patterns, pattern{d.Name, glob.Source})
		} else {
			g.Errorf(glob.Pos, "%q is not a pattern: list method names, with * or ? as wildcards, separated by commas",
				glob.Source)
		}
	}
	return patterns
}

// PatternVerb returns write or pass if such a pattern matches.
func (m *Member) PatternVerb() string { return m.bestPattern(false) }

// MatchesGet reports whether the best of the patterns that match is a get.
func (m *Member) MatchesGet() bool { return m.bestPattern(true) == "get" }

// bestPattern returns the verb from the nearest level with a pattern that matches.
func (m *Member) bestPattern(orGet bool) string {
	for _, l := range m.Levels {
		if verb := l.match(m.Func.Name(), orGet); verb != "" {
			return verb
		}
	}
	return ""
}

// match returns the verb that l's patterns give a method. A bare * gives way to
// any other pattern. Otherwise the safer verb wins.
func (l *Level) match(name string, orGet bool) (verb string) {
	best := -1
	for _, p := range l.patterns {
		rank := slices.Index(patternVerbs, p.verb)
		if p.glob != "*" {
			rank += len(patternVerbs)
		}
		if matched, _ := path.Match(p.glob, name); matched && rank > best && (orGet || p.verb != "get") {
			verb, best = p.verb, rank
		}
	}
	return verb
}
