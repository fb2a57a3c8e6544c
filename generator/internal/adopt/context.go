package adopt

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
)

// contextUse is what the methods of one store take from the context.
type contextUse struct {
	// tenants holds each read's functions for tenant=, with commas between them. inTx is the one for tx=.
	tenants map[*method]string
	inTx    string
	// unnamed is the question about the first value that no function is known to give.
	unnamed line
	// unseen lists the calls that are given the context and are not understood, and unsure the methods with either.
	unseen []string
	unsure []*method
}

// decideContext says which values the origin takes from the context.
func (s *store) decideContext() {
	methods := filter(s.methods, func(m *method) bool { return takes(m.Func, model.ImplementsContext) })
	if s.says("context") || len(methods) == 0 {
		return
	}
	methods = filter(methods, func(m *method) bool { return m.verb != "pass" && m.verb != "tx" })
	use := &contextUse{tenants: map[*method]string{}}
	var lists []string
	for _, m := range methods {
		m.readContext(use)
		if m.isRead() {
			lists = append(lists, use.tenants[m])
		}
	}
	// A write with a tenant drops only that tenant's entries. Only its SQL can show that to be enough.
	usual := ""
	if s.dialect.HasSchema() && use.unsure == nil {
		usual = commonest(lists)
	}
	s.add(use.directive(s, usual))
	for _, m := range methods {
		own := use.tenants[m]
		if !m.isRead() && m.isUnderstood() {
			own = usual
		}
		if own != usual && !slices.Contains(use.unsure, m) {
			m.modifiers = append(m.modifiers, line{directive: contextDirective(own, use.inTx)})
		}
	}
	s.noteContext(use)
}

// isUnderstood reports whether the schema shows all that a method changes.
func (m *method) isUnderstood() bool {
	return m.byPattern && derive.Read(m.Func, m.code[0], m.store.dialect).WritesAny == ""
}

func isData(v origin.ContextValue) bool { return !v.Connection }

func (m *method) readContext(use *contextUse) {
	s := m.store
	var tenants []string
	for _, code := range m.code {
		for _, v := range code.Context {
			if isData(v) && !m.isRead() {
				continue
			}
			switch name := s.accessor(v); {
			case name != "" && isData(v):
				tenants = include(tenants, name)
			case name != "" && cmp.Or(use.inTx, name) == name:
				use.inTx = name
			default:
				use.unsure, use.unnamed = include(use.unsure, m), cmp.Or(use.unnamed, m.askAbout(v))
			}
		}
		for _, e := range filter(code.Effects, func(e origin.Effect) bool { return e.SeesContext }) {
			name := "a function" + s.where(e.Pos)
			if e.Cause != nil {
				name = origin.Spell(e.Cause, s.code.Types)
			}
			use.unsure, use.unseen = include(use.unsure, m), include(use.unseen, name)
		}
	}
	slices.Sort(tenants)
	use.tenants[m] = strings.Join(tenants, ",")
}

func (m *method) askAbout(v origin.ContextValue) line {
	s := m.store
	l := line{directive: "context none", cause: s.program.Fset.Position(v.Pos).String()}
	if v.Connection {
		l.question = m.Name() + " takes its transaction from the context" + s.where(v.Pos) +
			". Replace this line with //cache:context tx=F, " +
			"where F is a func(context.Context) bool that reports whether one is there"
		return l
	}
	l.question = m.Name() + " takes a value from the context" + s.where(v.Pos) +
		", and no function is known to give it. " +
		"Declare a func(context.Context) K that does. Replace this line with //cache:context tenant=F tx=none, " +
		"or with //cache:context tx=none ignore=F if the value changes no result"
	return l
}

// directive returns the interface's line.
func (use *contextUse) directive(s *store, tenants string) line {
	known := contextDirective(tenants, use.inTx)
	answers := " Replace this line with //cache:" + known +
		" if not, and otherwise with //cache:context tenant=F,G tx=T"
	switch {
	case s.origins == nil:
		const question = "Does the origin take a tenant or a transaction from the context?"
		return line{directive: known, question: question + answers}
	case use.unnamed.question != "":
		return use.unnamed
	case use.unseen != nil:
		list := shortList(slices.Sorted(slices.Values(use.unseen)))
		question := fmt.Sprintf("The context goes to code that is not understood: %s. "+
			"Does that take a tenant or a transaction from it?", list)
		return line{directive: known, question: question + answers, cause: list + known}
	}
	return line{directive: known}
}

func (s *store) asksContext() bool {
	return slices.ContainsFunc(s.facts, func(l line) bool { return l.name() == "context" && l.question != "" })
}

func contextDirective(tenants, inTx string) string {
	switch {
	case tenants == "" && inTx == "":
		return "context none"
	case tenants == "":
		return "context tx=" + inTx
	}
	return "context tenant=" + tenants + " tx=" + cmp.Or(inTx, "none")
}

func (s *store) noteContext(use *contextUse) {
	has := func(test func(*method) bool) bool { return slices.ContainsFunc(s.methods, test) }
	isGivenTx := has(func(m *method) bool {
		return (m.verb == "write" || m.verb == "tx") && takes(m.Func, library.IsConnection)
	})
	if isGivenTx && !s.opensAndCommits() || use.inTx != "" && !has(func(m *method) bool { return m.verb == "tx" }) {
		s.notes = append(s.notes, "The wrapper cannot see the end of a transaction that its caller began, "+
			"and refuses a write in one unless the context comes from runtime.Transaction.")
	}
	if !s.dialect.HasSchema() && has(func(m *method) bool { return use.tenants[m] != "" }) {
		s.notes = append(s.notes, "Each write drops the entries of every tenant. "+
			"If one changes only its own tenant's rows, give it the reads' tenant= too.")
	}
}

// accessor names the function for tenant= or tx= that accounts for v, or returns "".
func (s *store) accessor(v origin.ContextValue) string {
	imports := s.imports[s.path]
	for _, fn := range s.candidates(v) {
		signature := fn.Signature()
		isPlain := signature.Recv() == nil && signature.TypeParams() == nil && signature.Results().Len() == 1
		if !isPlain || signature.Params().Len() != 1 || !takes(fn, model.ImplementsContext) || !imports.canName(fn) {
			continue
		}
		a := s.reader.Accessor(fn)
		fits := isKey(signature.Results().At(0).Type()) && a.Gives(v)
		if v.Connection {
			fits = a.TestsPresence && a.Reads(v)
		}
		if fits {
			return imports.forDirective(fn.Pkg()) + fn.Name()
		}
	}
	if v.Connection && v.KeyPackage == s.code.Types.Path() {
		return s.addTxTest(v.Key)
	}
	return ""
}

// candidates returns the functions on the way to v, then all those of their packages and of the store's.
func (s *store) candidates(v origin.ContextValue) []*types.Func {
	found, paths := slices.Clone(v.Chain), []string{s.code.Types.Path()}
	for _, fn := range v.Chain {
		paths = include(paths, library.Path(fn))
	}
	for _, path := range include(paths, v.KeyPackage) {
		if code := s.program.Code(path); code != nil {
			for _, name := range code.Types.Scope().Names() {
				if fn, ok := code.Types.Scope().Lookup(name).(*types.Func); ok {
					found = append(found, fn)
				}
			}
		}
	}
	return found
}

// isKey reports whether equal values of t are the same value: it is a string, an integer, a bool or a UUID.
func isKey(t types.Type) bool {
	if bytes, ok := t.Underlying().(*types.Array); ok {
		t = bytes.Elem()
	}
	return model.IsBasic(t, types.IsString|types.IsInteger|types.IsBoolean)
}

// addTxTest has a function for tx= written below the interface, and returns its name. It returns "" for a second key.
func (s *store) addTxTest(key string) string {
	test := &s.txTest
	if test.key == "" {
		test.key, test.name, test.store = key, "inTransaction", s
		for !s.names.Claim(test.name) {
			test.name += s.name
		}
	}
	if test.key != key {
		return ""
	}
	return test.name
}
