package migrations

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/syntax"
)

var (
	// direction matches the word in a name that tells a step from the one that undoes it.
	direction = regexp.MustCompile(`(?i)[._-](?:up|do|(down|undo|rollback|revert))(\.)`)
	// unknownMarker matches a comment that is nothing but the start of a down step.
	unknownMarker = regexp.MustCompile(`(?i)^\s*--\W*(\w+:\s*|[+@]\w+\s+|migrat\w+\s+)?` +
		`(down|downs|downgrade|undo|rollback|revert)(\s+(migration|script|section|step))?\W*$`)
	drops = regexp.MustCompile(`(?i)\bdrop\b`)
)

// numberPrefix returns what a name has before its first digit. It is false if there is no digit.
func numberPrefix(name string) (string, bool) {
	i := strings.IndexAny(name, "0123456789")
	return name[:max(i, 0)], i >= 0
}

// areNumbered reports whether some name starts with a number, or all have one after the same prefix, as in step_1.
func areNumbered(files []*file) bool {
	prefixes := map[string]bool{}
	for _, f := range files {
		prefix, ok := numberPrefix(f.base())
		if !ok {
			prefix = f.name
		}
		if prefix == "" || f.isNested() && numbered.MatchString(f.name) {
			return true
		}
		prefixes[prefix] = true
	}
	return len(prefixes) <= 1
}

// plainPlan takes the files whose order their numbers decide.
func plainPlan(_ *folder, steps []step) ([]step, error) {
	steps, err := withoutDownSteps(steps)
	if err != nil || len(steps) == 1 {
		return steps, err
	}
	var placed, last []step
	for _, s := range steps {
		_, hasNumber := numberPrefix(s.name)
		isBeside := s.isNested() && !numbered.MatchString(s.name)
		switch {
		case hasNumber && !isBeside && samePrefix(s, steps[0]):
			placed = append(placed, s)
		case s.marker(dumpHeader) >= 0: // it restates the others
		case s.hasDefinition(s.text):
			return nil, fmt.Errorf("%s changes the schema, but has no place among the numbered files: "+
				"list the paths in their order, or name the migrations with a pattern that leaves it out", s.name)
		case !s.isNested():
			last = append(last, s) // it holds rows, but may also call a function
		}
	}
	for i := 1; i < len(placed); i++ {
		a, b := placed[i-1], placed[i]
		if a.isNested() != b.isNested() && compareNumbers(a.base(), b.base()) > 0 {
			return nil, fmt.Errorf("whether %s runs before %s is not known: list the paths in their order",
				a.name, b.name)
		}
	}
	return append(placed, last...), nil
}

func samePrefix(a, b step) bool {
	first, _ := numberPrefix(a.name)
	second, _ := numberPrefix(b.name)
	return first == second
}

// unnumberedPlan takes files whose order is not known, such as one for each table.
func unnumberedPlan(_ *folder, steps []step) ([]step, error) {
	steps, err := withoutDownSteps(steps)
	if len(steps) == 1 {
		return steps, err
	}
	steps = slices.DeleteFunc(steps, func(s step) bool {
		return s.isNested() && !s.hasDefinition(s.text) // queries or rows
	})
	for i := range steps {
		steps[i].kind = Unordered
	}
	return steps, err
}

// withoutDownSteps leaves out each file whose name says that it undoes another, as 1_a_down.sql does 1_a_up.sql.
// One with no such partner, as 2_thumbs_down.sql, is an ordinary step.
func withoutDownSteps(steps []step) (ups []step, err error) {
	isDown := func(s step) bool {
		match := direction.FindStringSubmatch(s.name)
		return match != nil && match[1] != ""
	}
	stem := func(s step) string { return direction.ReplaceAllString(s.name, "$2") }
	number := func(s step) string { return path.Join(path.Dir(s.name), digitsOrNot.FindString(s.base())) }
	stems, numbers := map[string]bool{}, map[string]string{}
	for _, s := range steps {
		if !isDown(s) {
			stems[stem(s)], numbers[number(s)] = true, s.name
		}
	}
	for _, s := range steps {
		switch {
		case isDown(s) && stems[stem(s)]:
		case isDown(s) && isDigit(s.base()[0]) && numbers[number(s)] != "":
			return nil, fmt.Errorf("whether %s is the down step of %s is not known", s.name, numbers[number(s)])
		default:
			ups = append(ups, s)
		}
	}
	return ups, nil
}

// refuseUnknownMarker refuses a file that some other tool seems to divide into an up step and a down step.
func refuseUnknownMarker(_ *folder, f *file, text string) (string, error) {
	var candidates []int
	for _, comment := range f.comments {
		if unknownMarker.MatchString(comment.text) {
			candidates = append(candidates, comment.start+strings.Index(comment.text, "--"))
		}
	}
	if candidates == nil {
		return text, nil
	}
	for offset := range syntax.CommentsBetweenStatements(f.readable(text)) {
		if _, found := slices.BinarySearch(candidates, offset); !found {
			continue
		}
		if drops.MatchString(f.canonical(text[offset:])) {
			return "", f.errorAt(offset, "this comment seems to start a down step, for a tool that is not known")
		}
		break
	}
	return text, nil
}
