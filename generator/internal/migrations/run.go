package migrations

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	numbered = regexp.MustCompile(`^[A-Za-z]?\d`)
	// program matches the migrations that are written in a programming language.
	program = regexp.MustCompile(`^(\d+[_-]|[VB]\d[\d._]*__|R__).*` +
		`\.([cm]?[jt]s|java|kt|scala|groovy|class|go|py|rb|rs|sh|bash|ps1|bat|cmd|fizz)$`)

	// These two match canonical text. reaching is what can make a statement touch more than the table that it names.
	definition = regexp.MustCompile(`(?i)(^|; )(create|alter|drop|do) `)
	reaching   = regexp.MustCompile(`(?i)\bon (delete|update) (cascade|set)\b|` +
		`\bcreate (or replace )?(constraint |(algorithm|definer) = [^;]*?)?` +
		`(trigger|rule|policy|function|procedure|view|event)\b`)
	dumpHeader = regexp.MustCompile(`^-- (PostgreSQL database dump$|(MySQL|MariaDB) dump )`)
)

// signs reports whether a file shows that its folder is t's.
func (t *tool) signs(f *file) bool {
	if !f.isSQL || t.hasDialects && f.isForOther(f.name) {
		return false
	}
	return matches(t.signName, f.name) || !f.isNested() && f.marker(t.signText) >= 0
}

// run returns what t runs of a folder.
func (t *tool) run(d *folder) (files []File, err error) {
	steps, err := t.steps(d)
	if err != nil {
		return nil, err
	}
	for _, s := range steps {
		if path.Ext(s.name) == ".go" {
			statements, err := goStatements(s.file)
			if err != nil {
				return nil, err
			}
			files = append(files, statements...)
			continue
		}
		text, err := t.upText(d, s.file)
		if err != nil {
			return nil, err
		}
		files = append(files, File{Path: s.path, Text: text, Certainty: s.kind, Ledger: t.ledger})
	}
	return files, nil
}

// steps returns the files that t runs, in order.
func (t *tool) steps(d *folder) (steps []step, err error) {
	isAlone := len(d.scripts()) == 1
	for _, f := range d.files {
		match := t.step.FindStringSubmatch(f.name)
		switch {
		case strings.HasSuffix(f.name, "_test.go"), matches(t.undo, f.name), t.hasDialects && f.isForOther(f.name):
		case match != nil:
			steps = append(steps, step{file: f, version: match[1]})
		case f.isSQL && isAlone:
			steps = append(steps, step{file: f}) // its name cannot matter
		default:
			if err := t.checkLeftOut(f); err != nil {
				return nil, err
			}
		}
	}
	slices.SortStableFunc(steps, t.order)
	for i := 1; t.unique && i < len(steps); i++ {
		if t.order(steps[i-1], steps[i]) == 0 {
			return nil, sameVersion(steps[i-1], steps[i], t.name)
		}
	}
	if t.plan != nil {
		steps, err = t.plan(d, steps)
	}
	for _, s := range steps {
		if !s.isSQL && path.Ext(s.name) != ".go" {
			return nil, notSQL(s.file)
		}
	}
	return steps, err
}

func sameVersion(a, b step, tool string) error {
	return fmt.Errorf("%s has the same version as %s, so the order in which %s runs them is not known",
		b.name, a.name, tool)
}

func notSQL(f *file) error { return fmt.Errorf("%s is a migration that is not SQL", f.name) }

// checkLeftOut refuses a file that t does not run, if it would matter that something else does.
func (t *tool) checkLeftOut(f *file) error {
	isInReach := !f.isNested() || t.deep && t.signName != nil
	if program.MatchString(f.base()) && isInReach {
		return notSQL(f)
	}
	if !f.isSQL || f.marker(dumpHeader) >= 0 && !numbered.MatchString(f.base()) {
		return nil
	}
	code := f.canonical(f.text)
	isMisnamed := numbered.MatchString(f.name) && isInReach
	if reaching.MatchString(code) || isMisnamed && definition.MatchString(code) {
		return fmt.Errorf("%s changes the schema, but %s would not run it: if nothing does, "+
			"name the migrations with a pattern that leaves it out", f.name, t.name)
	}
	return nil
}

// upText returns the parts of a file that t runs going up. They stay on their lines.
func (t *tool) upText(d *folder, f *file) (string, error) {
	hasUp := f.marker(t.up) >= 0
	running := !hasUp && !t.needsUp
	if down := f.marker(t.down); t.up != nil && down >= 0 {
		running = false
	}
	var text strings.Builder
	done := 0
	take := func(to int) error {
		part := f.text[done:to]
		switch {
		case running:
			text.WriteString(part)
		case done == 0 && f.hasDefinition(part):
			return f.errorAt(0, "no comment of %s starts an up step here, so it would not run these statements", t.name)
		default:
			text.WriteString(strings.Repeat("\n", strings.Count(part, "\n")))
		}
		done = to
		return nil
	}
	for _, comment := range f.comments {
		isUp, down := matches(t.up, comment.text), find(t.down, comment.text)
		if !isUp && down < 0 && !matches(t.end, comment.text) {
			continue
		}
		if err := take(comment.start + max(down, 0)); err != nil {
			return "", err
		}
		if running {
			text.WriteString(";")
		}
		done, running = comment.start+len(comment.text), isUp || running && down < 0
	}
	if err := take(len(f.text)); err != nil {
		return "", err
	}
	if t.expand == nil {
		return text.String(), nil
	}
	return t.expand(d, f, text.String())
}
