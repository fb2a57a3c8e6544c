package adopt

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/cachewright/cachewright/generator/model"
)

const tool = "github.com/cachewright/cachewright/cmd/cachewright"

// Report says what the plan does, and what to do next. file is its path as the user should see it.
func (p *Plan) Report(file string) string {
	var b strings.Builder
	if p.New == nil {
		fmt.Fprintf(&b, "%s: %s is a repository already, so nothing was changed.\n", file, p.name)
	} else {
		p.reportVerbs(&b, file)
	}

	text := p.New
	if text == nil {
		text, _ = os.ReadFile(p.Path)
	}
	var steps []string
	for i, line := range strings.Split(string(text), "\n") {
		if question, ok := strings.CutPrefix(strings.TrimSpace(line), "//cache:ask "); ok {
			fmt.Fprintf(&b, "\n%s:%d: %s\n", file, i+1, question)
			steps = []string{"Answer each //cache:ask. Generation fails until then."}
		}
	}
	if goMod, _ := os.ReadFile(filepath.Join(p.pkg.module.Dir, "go.mod")); !bytes.Contains(goMod, []byte(tool)) {
		steps = append(steps, "go get -tool "+tool)
	}
	dir := filepath.ToSlash(filepath.Dir(file))
	if filepath.IsLocal(dir) && dir != "." {
		dir = "./" + dir
	}
	constructor := "NewCached" + p.name
	if exported(p.name) != p.name {
		constructor = "newCached" + exported(p.name)
	}
	steps = append(steps, "go generate "+dir,
		fmt.Sprintf("Use %s(store, cache) wherever you used the store: a write that goes around it leaves reads stale.", constructor),
		"go tool cachewright -explain "+dir+" shows what each write drops.")
	b.WriteString("\nNext:\n")
	for i, step := range steps {
		fmt.Fprintf(&b, "  %d. %s\n", i+1, step)
	}
	return b.String()
}

func (p *Plan) reportVerbs(b *strings.Builder, file string) {
	did := "annotated"
	if p.declared == nil {
		did = "wrote the interface"
	}
	fmt.Fprintf(b, "%s: %s %s", file, did, p.name)
	for i, t := range p.origins {
		fmt.Fprint(b, map[bool]string{true: ", from the code of ", false: " and "}[i == 0], model.TypeName(p.pkg.Types, t))
	}
	b.WriteString(".\n\n")
	for _, directive := range p.directives[min(1, len(p.directives)):] {
		if name, rest, _ := strings.Cut(directive, " "); name == "notfound" || name == "context" || name == "schema" {
			fmt.Fprintf(b, "  %-9s %s\n", name, rest)
		}
	}
	for _, v := range []verb{get, write, tx} {
		var names []string
		for _, m := range p.methods {
			if m.verb == v {
				names = append(names, m.Name())
			}
		}
		if names != nil {
			fmt.Fprintf(b, "  %-9s %s\n", v, shortList(names))
		}
	}
	for _, m := range p.methods {
		if m.verb == pass {
			fmt.Fprintf(b, "  %-9s %s\n", pass, strings.TrimSpace(m.Name()+" "+m.why))
		}
	}
	if p.leftOut != nil {
		fmt.Fprintf(b, "  %-9s %s: the wrapper could not see a write through the result\n", "left out", shortList(p.leftOut))
	}
	for _, note := range p.notes {
		fmt.Fprintf(b, "\n%s\n", note)
	}
}

func shortList(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
