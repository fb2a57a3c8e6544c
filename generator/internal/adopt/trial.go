package adopt

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/check"
	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
)

// settle has the checker try the directives in memory, with an answer in the place of each question.
// A method that it refuses falls back to less, until it refuses none.
func (p *Plan) settle() error {
	before := p.program.Draft(p.code.Types.Path(), nil).Roots[0].TypeErrors
	for {
		p.ask()
		files, err := p.render(line.asAnswered)
		if err != nil {
			return err
		}
		t, err := p.try(files, before)
		if err != nil {
			return err
		}
		changed := false
		for _, s := range p.stores {
			changed = s.learn(t) || changed
		}
		if !changed {
			for _, s := range p.stores {
				s.noteProblems(t)
			}
			return nil
		}
	}
}

// A trial is what the checker has made of the package.
type trial struct {
	program      *load.Program
	repositories map[string]*model.Repository
	problems     diag.List
}

// try checks the package with these files. before holds the errors that it has without them.
func (p *Plan) try(files []File, before []types.Error) (*trial, error) {
	contents := map[string][]byte{}
	for _, file := range files {
		contents[file.Path] = file.New
	}
	path := p.code.Types.Path()
	t := &trial{program: p.program.Draft(path, contents), repositories: map[string]*model.Repository{}}
	pkg := t.program.Roots[0]
	for _, problem := range pkg.TypeErrors {
		if !slices.ContainsFunc(before, func(old types.Error) bool { return old.Msg == problem.Msg }) && !problem.Soft {
			return nil, fmt.Errorf("nothing was written, since package %s would not compile: %s", pkg.Types.Name(),
				problem.Msg)
		}
	}
	// The code has been read already, unless there is a new function in it.
	reader := p.reader
	if p.txTest.name != "" {
		reader = origin.NewReader(t.program)
	}
	checker := check.New(t.program, reader)
	checker.Schemas = p.schemas
	for _, file := range checker.Package(pkg, p.takenNames(pkg.Types)) {
		for _, r := range file.Repositories {
			t.repositories[r.Type.Name()] = r
		}
	}
	t.problems = checker.Problems
	return t, nil
}

// at returns the first problem on the line of one of these places, or "".
func (t *trial) at(places ...token.Pos) string {
	for _, problem := range t.problems {
		isThere := func(pos token.Pos) bool {
			at := t.program.Fset.Position(pos)
			return at.Filename == problem.Pos.Filename && at.Line == problem.Pos.Line
		}
		if slices.ContainsFunc(places, isThere) {
			return problem.Message
		}
	}
	return ""
}

// problemOf returns what the checker says of a method, without its name and its advice.
func (t *trial) problemOf(iface *types.TypeName, name string) string {
	found, _, _ := types.LookupFieldOrMethod(iface.Type(), false, iface.Pkg(), name)
	fn, ok := found.(*types.Func)
	if !ok || len(t.problems) == 0 {
		return ""
	}
	places := []token.Pos{fn.Pos()}
	if source := t.program.Method(fn); source != nil {
		places = []token.Pos{source.Pos}
		for _, d := range source.Directives {
			places = append(places, d.Pos)
		}
	}
	return t.at(places...)
}

// learn takes in what a trial has shown of each method, and reports whether any has changed.
func (s *store) learn(t *trial) (changed bool) {
	r := t.repositories[s.name]
	if r == nil {
		return false
	}
	for _, checked := range r.Methods {
		i := slices.IndexFunc(s.methods, func(m *method) bool { return m.Name() == checked.Name })
		if i < 0 || s.methods[i].annotated {
			continue
		}
		m := s.methods[i]
		if m.byPattern && m.verb == "get" && checked.Verb == "pass" {
			m.verb, m.why = "pass", shorten(m, strings.TrimPrefix(checked.Note, "not cached, since it "))
		}
		if problem := t.problemOf(r.Type, m.Name()); problem != "" && !m.awaitsAnswer() {
			changed = m.fallBack(shorten(m, problem)) || changed
		}
	}
	return changed
}

// awaitsAnswer reports whether no trial can show how a method will fare, since that depends on an answer.
func (m *method) awaitsAnswer() bool {
	isUnsettled := m.verb == "" && m.question.question == ""
	takesValues := slices.ContainsFunc(m.code, func(code *origin.Method) bool { return code.Context != nil })
	return isUnsettled || takesValues && m.store.asksContext()
}

// shorten cuts the method's name and the advice off a problem, which then follows that name.
func shorten(m *method, problem string) string {
	problem = strings.TrimPrefix(problem, "would be refused: ")
	problem = strings.Replace(problem, "'s result: cannot cache ", " has a result that cannot be cached whole, at ", 1)
	problem, _, _ = strings.Cut(strings.TrimPrefix(problem, m.Name()+" "), ": ")
	return strings.TrimPrefix(problem, "cache:") // in a comment, that would pass for a directive
}

// fallBack gives a method that has been refused the next verb that asks less of it. It reports whether there is one.
func (m *method) fallBack(why string) bool {
	s := m.store
	switch {
	case m.verb == "get":
		m.verb, m.why, m.byPattern, m.modifiers = "pass", why, false, nil
	case m.verb == "" && m.mayCache:
		m.mayCache = false
	case s.canLeaveOut(m.Func):
		m.why, s.leftOut = why, append(s.leftOut, m)
		s.methods = filter(s.methods, func(other *method) bool { return other != m })
	case m.verb != "" || m.mayWrite:
		m.mayCache, m.mayWrite = false, false
		m.doubt(origin.Effect{What: why})
	default:
		return false
	}
	return true
}

// noteProblems tells the user of what no directive of init's can settle. Generation will say the same.
func (s *store) noteProblems(t *trial) {
	r := t.repositories[s.name]
	if r == nil {
		return
	}
	places := []token.Pos{r.Type.Pos()}
	for _, d := range t.program.Decl(r.Type).Directives {
		places = append(places, d.Pos)
	}
	problems := []string{t.at(places...)}
	for _, m := range filter(s.methods, func(m *method) bool { return !m.awaitsAnswer() }) {
		problems = include(problems, t.problemOf(r.Type, m.Name()))
	}
	for _, problem := range problems {
		if problem != "" {
			s.questions = append(s.questions, line{question: problem + ". Then remove this line"})
		}
	}
}

// outline describes the store as the module's other repositories see it.
func (s *store) outline() load.Outline {
	mayWrite := func(m *method) bool { return m.verb == "write" || m.verb == "" && m.mayWrite }
	return load.Outline{
		Path: s.code.Types.Path(), Name: s.name,
		Schema: s.dialect.HasSchema() || s.says("schema"), Tables: s.says("tables"),
		MayWrite: slices.ContainsFunc(s.methods, mayWrite),
	}
}
