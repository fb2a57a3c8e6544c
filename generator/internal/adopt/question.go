package adopt

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/origin"
)

// A line is a directive without its prefix, or a question in the place of one.
type line struct {
	// directive is what a trial takes for the answer to a question. It is "" if that needs none.
	directive string
	// question is the whole text. Two with one cause and one name have the same answer.
	question, cause string
	// isOff says that it is written as a comment, for the user to switch on.
	isOff bool
}

func (l line) name() string {
	name, _, _ := strings.Cut(l.directive, " ")
	return name
}

func (l line) asWritten() string {
	if l.question != "" {
		return "ask " + l.question
	}
	return l.directive
}

func (l line) asAnswered() string { return l.directive }

// A cause is one reason for doubt, with all the methods that it touches.
type cause struct {
	first   origin.Effect
	methods []*method
	// harmless lists what cache:harmless would have to name.
	harmless []string
}

// ask turns the doubts into questions, one for each cause. It puts each as near to its methods as it can.
func (p *Plan) ask() {
	p.defaults = nil
	for _, s := range p.stores {
		s.questions = nil
	}
	causes := p.causes()
	for _, c := range causes {
		m, s := c.methods[0], c.methods[0].store
		isShared := func(other *cause) bool { return len(other.methods) > 1 && slices.Contains(other.methods, m) }
		switch {
		case !slices.ContainsFunc(causes, isShared):
			m.question = line{directive: m.likelyAnswer(), question: p.questionAbout(m)}
		case slices.ContainsFunc(c.methods, func(other *method) bool { return other.store != s }):
			p.defaults = append(p.defaults, p.questionFor(c))
		default:
			s.questions = append(s.questions, p.questionFor(c))
		}
	}
	for _, s := range p.stores {
		// With this, an answer of cache:harmless leaves the methods to their code.
		grouped := filter(s.methods, func(m *method) bool {
			return m.verb == "" && m.question.question == "" && m.mayBeHarmless()
		})
		for some := range slices.Chunk(namesOf(grouped), namesInLine) {
			if !s.dialect.HasSchema() {
				s.questions = append(s.questions, line{directive: "get " + strings.Join(some, ", ")})
			}
		}
	}
	p.askAboutOthers()
	for _, name := range []string{"notfound", "context", "schema"} {
		p.share(name)
	}
}

const namesInLine = 6

// mayBeHarmless reports whether cache:harmless could settle all the method's doubts.
func (m *method) mayBeHarmless() bool {
	return len(m.code) == 1 && !slices.ContainsFunc(m.doubts, func(e origin.Effect) bool { return e.Cause == nil })
}

func (p *Plan) causes() (list []*cause) {
	type key struct {
		what     string
		mayWrite bool
	}
	byKey := map[key]*cause{}
	for _, s := range p.stores {
		for _, m := range filter(s.methods, func(m *method) bool { return m.verb == "" }) {
			m.question = line{}
			for _, doubt := range m.deciding() {
				k, vouched := key{doubt.What, m.mayWrite}, ""
				if m.mayBeHarmless() {
					vouched = origin.Spell(doubt.Cause, p.code.Types)
					k = key{p.groupOf(doubt.Cause), true}
				}
				if byKey[k] == nil {
					byKey[k] = &cause{first: doubt}
					list = append(list, byKey[k])
				}
				c := byKey[k]
				c.methods = include(c.methods, m)
				if vouched != "" {
					c.harmless = include(c.harmless, vouched)
				}
			}
		}
	}
	return list
}

// deciding returns the doubts that are worth a question. One that only a verb can settle makes the rest moot.
func (m *method) deciding() []origin.Effect {
	if m.mayBeHarmless() {
		return m.doubts
	}
	i := slices.IndexFunc(m.doubts, func(e origin.Effect) bool { return e.Cause == nil })
	return m.doubts[max(i, 0):][:1]
}

// groupOf names a function or a type of the module, and takes all of one library together.
func (p *Plan) groupOf(object types.Object) string {
	if path := library.Path(object); p.program.ModuleFiles(path) == nil {
		return path
	}
	return library.Path(object) + "." + library.Name(object)
}

// likelyAnswer returns the verb that a trial gives a doubtful method: the one that asks most of it.
func (m *method) likelyAnswer() string {
	switch {
	case m.mayCache:
		return "get"
	case m.mayWrite:
		return "write"
	}
	return "pass"
}

const invalidateByHand = "Call InvalidateAll after each call that changes rows"

func (p *Plan) questionAbout(m *method) string {
	doubt := m.deciding()[0]
	does := m.Name() + " " + doubt.What + p.where(doubt.Pos)
	if !m.mayWrite {
		return does + ", and the wrapper cannot treat it as a write. Replace this line with //cache:pass. " +
			invalidateByHand
	}
	otherwise := "//cache:pass"
	if m.mayCache {
		otherwise = "//cache:get to cache it or //cache:pass not to"
	}
	return does + ". Can it change rows? Replace this line with //cache:write if so, and otherwise with " + otherwise +
		m.tablesHint()
}

func (p *Plan) questionFor(c *cause) line {
	var all, writes []string
	for _, m := range c.methods {
		all = include(all, m.Name())
		if m.mayWrite {
			writes = include(writes, m.Name())
		}
	}
	text := c.methods[0].Name() + " " + c.first.What + p.where(c.first.Pos) + ". "
	if len(c.methods) > 1 {
		text += fmt.Sprintf("That is one of %d methods with this doubt. ", len(c.methods))
	}
	answer := "write " + strings.Join(writes, ", ")
	switch {
	case c.harmless != nil:
		if writes == nil {
			answer = "pass " + strings.Join(all, ", ")
		}
		text += fmt.Sprintf("Can %s change a row or a result? If not, replace this line with //cache:harmless %s. "+
			"Otherwise replace it with //cache:%s", diag.Choices(c.harmless), strings.Join(c.harmless, ", "), answer)
	case writes == nil:
		text += "The wrapper cannot treat them as writes. Replace this line with //cache:pass " +
			strings.Join(all, ", ") + ". " + invalidateByHand
	default:
		text += "Can they change rows? Replace this line with //cache:" + answer +
			". Move those that cannot to //cache:pass"
	}
	if reads := filter(c.methods, (*method).isRead); len(reads) > 0 {
		text += ". One that only reads, as " + reads[0].Name() + " may, can have its own //cache:get"
	}
	return line{question: text}
}

// askAboutOthers asks the question that generation would, since no code shows which repositories share tables.
func (p *Plan) askAboutOthers() {
	all := slices.Clone(p.program.Repositories(p.module))
	for _, s := range p.stores {
		all = append(all, s.outline())
	}
	var asked []*store
	var others []string
	for _, s := range p.stores {
		for _, other := range all {
			name := other.NameIn(p.code.Types.Path())
			if name != s.name && other.IsUnseenBy(s.outline().HasTables()) && len(s.reads()) > 0 && !s.says("on") {
				asked, others = include(asked, s), include(others, name)
			}
		}
	}
	l := line{directive: "on none"}
	if list := strings.Join(slices.Sorted(slices.Values(others)), ", "); len(asked) > 1 {
		l.question = "Can a write through one interface change what another reads? Replace this line with //cache:on " +
			list + " if so, and otherwise with //cache:on none"
		p.defaults = append(p.defaults, l)
	} else if len(asked) == 1 {
		l.question = fmt.Sprintf("Can a write through %s change what %s reads? Replace this line with //cache:on and "+
			"those that can, or with //cache:on none", list, asked[0].name)
		asked[0].questions = append(asked[0].questions, l)
	}
}

// share moves a question above the package clause if several stores have it for one cause, and none for another.
func (p *Plan) share(name string) {
	var found []line
	for _, s := range p.stores {
		found = append(found, filter(s.facts, func(l line) bool { return l.name() == name && l.question != "" })...)
	}
	if len(found) > 1 && !slices.ContainsFunc(found, func(l line) bool { return l.cause != found[0].cause }) {
		p.defaults = append(p.defaults, found[0])
	}
}

// lines returns what goes above the interface.
func (s *store) lines() []line {
	isOwn := func(l line) bool {
		return l.question == "" || !slices.ContainsFunc(s.defaults, func(d line) bool { return d.name() == l.name() })
	}
	return append(filter(s.facts, isOwn), s.questions...)
}
