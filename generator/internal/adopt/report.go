package adopt

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/model/names"
)

const tool = "github.com/cachewright/cachewright/cmd/cachewright"

// Report says what the plan does, and what to do next. short gives a path as the user should see it.
func (p *Plan) Report(short func(path string) string) string {
	var b strings.Builder
	var paths, constructors, notes []string
	add := func(name, path string) {
		_, constructor := names.Wrapper(name)
		paths, constructors = include(paths, path), append(constructors, constructor+"(store, cache)")
	}
	for _, done := range p.done {
		add(done.Name(), p.pathOf(done.Pos()))
		fmt.Fprintf(&b, "%s: %s is a repository already, so nothing was changed.\n", short(p.pathOf(done.Pos())),
			done.Name())
	}
	for i, s := range p.stores {
		add(s.name, s.path)
		if i+len(p.done) > 0 {
			b.WriteByte('\n')
		}
		s.report(&b, short(s.path))
		for _, note := range s.notes {
			notes = include(notes, note)
		}
	}
	for _, note := range notes {
		fmt.Fprintf(&b, "\n%s\n", note)
	}

	var steps []string
	for _, path := range paths {
		for i, line := range strings.Split(string(p.textOf(path)), "\n") {
			if question, ok := strings.CutPrefix(strings.Trim(line, " \t\r\ufeff"), "//cache:ask "); ok {
				fmt.Fprintf(&b, "\n%s:%d: %s\n", short(path), i+1, question)
				steps = []string{"Answer each //cache:ask. Generation fails until then."}
			}
		}
	}
	b.WriteString("\nNext:\n")
	for i, step := range append(steps, p.lastSteps(short(paths[0]), constructors)...) {
		fmt.Fprintf(&b, "  %d. %s\n", i+1, step)
	}
	return b.String()
}

func (p *Plan) textOf(path string) []byte {
	if i := slices.IndexFunc(p.Files, func(f File) bool { return f.Path == path }); i >= 0 {
		return p.Files[i].New
	}
	text, _ := os.ReadFile(path) // it has just been parsed
	return text
}

func (p *Plan) lastSteps(file string, constructors []string) (steps []string) {
	if goMod, _ := os.ReadFile(filepath.Join(p.module.Dir, "go.mod")); !bytes.Contains(goMod, []byte(tool)) {
		steps = append(steps, "go get -tool "+tool)
	}
	dir := filepath.ToSlash(filepath.Dir(file))
	if filepath.IsLocal(dir) && dir != "." {
		dir = "./" + dir
	}
	return append(steps, "go generate "+dir,
		"Use "+shortList(constructors)+" wherever you used the store: a write that goes around it leaves reads stale.",
		"go tool cachewright -explain "+dir+" shows what each write drops.")
}

func (s *store) report(b *strings.Builder, file string) {
	did, joint := "annotated", ", from the code of "
	if s.declared == nil {
		did = "wrote the interface"
	}
	fmt.Fprintf(b, "%s: %s %s", file, did, s.name)
	for _, t := range s.origins {
		fmt.Fprint(b, joint, s.typeName(t))
		joint = " and "
	}
	b.WriteString(".\n\n")
	row := func(label, text string) { fmt.Fprintf(b, "  %-9s %s\n", label, strings.TrimSpace(text)) }
	for _, l := range s.facts {
		if l.question == "" && slices.Contains([]string{"notfound", "context", "schema"}, l.name()) {
			row(l.name(), strings.TrimPrefix(l.directive, l.name()))
		}
	}
	for _, verb := range []string{"get", "write", "tx"} {
		if methods := filter(s.methods, func(m *method) bool { return m.verb == verb }); len(methods) > 0 {
			row(verb, shortList(namesOf(methods)))
		}
	}
	for _, same := range byReason(filter(s.methods, func(m *method) bool { return m.verb == "pass" })) {
		row("pass", same)
	}
	for _, same := range byReason(s.leftOut) {
		row("left out", same)
	}
}

// byReason spells each reason once, after the names of the methods that have it.
func byReason(methods []*method) (lines []string) {
	for _, m := range methods {
		same := filter(methods, func(other *method) bool { return other.why == m.why })
		if len(same) == 1 {
			lines = append(lines, m.Name()+" "+m.why)
		} else if same[0] == m {
			lines = append(lines, shortList(namesOf(same))+": each "+m.why)
		}
	}
	return lines
}

func shortList(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
