package directive

import (
	"errors"
	"go/token"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/diag"
)

// A Reporter collects what the stages of one run have to say about directives.
type Reporter struct {
	Fset *token.FileSet
	// Problems fail the run. Warnings are about what may be wrong, and Notes about what is only slower.
	Problems, Warnings, Notes diag.List

	reported map[token.Pos]bool
}

// Errorf reports a problem.
func (r *Reporter) Errorf(pos token.Pos, format string, args ...any) {
	r.Problems.Add(r.Fset.Position(pos), format, args...)
}

// Warnf reports something that does not fail the run.
func (r *Reporter) Warnf(pos token.Pos, format string, args ...any) {
	r.Warnings.Add(r.Fset.Position(pos), format, args...)
}

// OK reports err, if any. An interface's directive is checked for every method, but reported once.
func (r *Reporter) OK(err error) bool {
	if mistake, ok := errors.AsType[*Error](err); ok && !r.reported[mistake.Pos] {
		if r.reported == nil {
			r.reported = map[token.Pos]bool{}
		}
		r.reported[mistake.Pos] = true
		r.Errorf(mistake.Pos, "%s", mistake.Message)
	}
	return err == nil
}

// List splits the arguments of a directive that needs at least one.
func (r *Reporter) List(d *Directive, example string) []Text {
	items, err := d.Args.List()
	if r.OK(err) && len(items) == 0 {
		r.Errorf(d.Pos, "cache:%s needs an argument, as in //cache:%[1]s %s", d.Name, example)
	}
	return items
}

// Misplaced says where a directive belongs.
func (r *Reporter) Misplaced(d *Directive) {
	var places []string
	if slices.Contains(Verbs, d.Name) || slices.Contains(Modifiers, d.Name) {
		places = append(places, "on a method")
	}
	if slices.Contains(OnInterface, d.Name) {
		places = append(places, "on the interface")
	}
	if slices.Contains(OnPackage, d.Name) {
		places = append(places, "above the package clause")
	}
	r.Errorf(d.Pos, "cache:%s belongs %s: move it there", d.Name, diag.Choices(places))
}

// Once refuses a repeat of any of these directives.
func (r *Reporter) Once(directives []*Directive, names ...string) {
	seen := map[string]bool{}
	for _, d := range directives {
		if seen[d.Name] && slices.Contains(names, d.Name) {
			r.Errorf(d.Pos, "cache:%s is given twice: keep one", d.Name)
		}
		seen[d.Name] = true
	}
}
