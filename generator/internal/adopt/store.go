package adopt

import (
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
)

// A store is one interface that gets directives.
type store struct {
	*Plan
	name, path string
	origins    []types.Type
	// declared is nil if the interface is yet to be written. It is then for source, and may embed a generated one.
	declared, source, embeds *types.TypeName

	// facts go on the interface, and so do the questions that are about its methods.
	facts, questions []line
	methods          []*method
	dialect          dialect.Dialect
	// lacksSchema says that its one origin runs statements, and no schema fits them.
	lacksSchema bool
	// leftOut holds the methods that a new interface does not get, and notes what else the user should know.
	leftOut []*method
	notes   []string
}

// A method is a method of the interface, with what has been decided for it.
type method struct {
	*types.Func
	store *store
	// code has an entry for each origin.
	code []*origin.Method
	// verb is get, pass, write or tx, and "" while there are doubts. why follows the name of one that is not cached.
	verb, why string
	doubts    []origin.Effect
	// mayCache and mayWrite say that get and write would generate, as answers to the doubts.
	mayCache, mayWrite bool
	// byPattern says that a pattern on the interface gives it its verb, and annotated that it has one already.
	byPattern, annotated bool
	question             line
	modifiers            []line
}

// newStore settles which interface is annotated or written, and reads its origins.
func (p *Plan) newStore(target *types.TypeName) (*store, error) {
	s := &store{Plan: p, name: target.Name(), path: p.pathOf(target.Pos()), origins: p.originsOf(target)}
	if p.isEditable(target) {
		s.declared = target
	} else {
		s.nameInterface(target)
	}
	if p.imports[s.path] == nil {
		p.imports[s.path] = newImports(p, s.path)
	}
	for _, fn := range methodsOf(target) {
		if strings.Contains(fn.Type().String(), "invalid type") {
			return nil, fmt.Errorf("%s: %s has a type that does not compile: fix that first",
				p.program.Fset.Position(fn.Pos()), fn.Name())
		}
		m := &method{Func: fn, store: s}
		m.why = s.whyLeftOut(fn)
		if m.why != "" {
			s.leftOut = append(s.leftOut, m)
			continue
		}
		for _, t := range s.origins {
			code := p.reader.Method(t, fn, p.harmless)
			if code.Broken != nil {
				return nil, fmt.Errorf("%w: fix that first", code.Broken)
			}
			m.code = append(m.code, code)
		}
		s.methods = append(s.methods, m)
	}
	if s.methods == nil {
		return nil, fmt.Errorf("%s has no exported method to cache", target.Name())
	}
	return s, nil
}

// decide works out every directive that does not depend on the other stores.
func (s *store) decide() {
	s.say("repository")
	schema := s.findSchema()
	for _, m := range s.methods {
		m.decideVerb()
	}
	s.decideAbsence()
	s.decideContext()
	s.decideHolds()
	if len(s.origins) == 1 {
		s.say("origin " + s.spellOrigin())
	}
	if s.dialect.HasSchema() {
		s.add(schema)
		s.say("get *")
	}
	if s.dialect.HasSchema() && !s.dialect.OfModels && schema.question == "" {
		s.listBuiltTables()
	}
}

// spellOrigin gives a package by its path if another of the module has its name.
func (s *store) spellOrigin() string {
	return types.TypeString(s.origins[0], func(pkg *types.Package) string {
		switch {
		case pkg.Path() == s.code.Types.Path():
			return ""
		case len(s.module.Find(pkg.Name())) > 1:
			return pkg.Path()
		}
		return pkg.Name()
	})
}

func (s *store) say(directive string) { s.add(line{directive: directive}) }

// add adds a line to the interface, unless the interface or its package has a directive of that name.
func (s *store) add(l line) {
	if !s.says(l.name()) {
		s.facts = append(s.facts, l)
	}
}

func (s *store) says(name string) bool {
	decls := s.program.Defaults(s.code.Types)
	if s.declared != nil {
		decls = append(slices.Clip(decls), s.program.Decl(s.declared))
	}
	return slices.ContainsFunc(decls, func(decl *load.Decl) bool { return decl != nil && decl.Find(name) != nil })
}

// reads returns the methods that will be cached, or may be once a question is answered.
func (s *store) reads() []*method { return filter(s.methods, (*method).isRead) }

func (m *method) isRead() bool { return m.verb == "get" || m.verb == "" && m.mayCache }

var storeSuffix = regexp.MustCompile(`(Store|Storage|Repository|Repo|Queries|Querier|DAO|Dao|Impl)$`)

// nameInterface finds a name and a file for the interface of a type that has none that can be edited.
func (s *store) nameInterface(target *types.TypeName) {
	name := names.Exported(target.Name())
	stem := storeSuffix.ReplaceAllString(name, "")
	choices := []string{name, stem + "Store", stem + "Repository", name + "Interface"}
	for !s.claim(choices[0]) {
		choices = append(choices[1:], choices[0]+"2")
	}
	s.name, s.source = choices[0], target
	s.path = filepath.Join(filepath.Dir(s.path), strings.ToLower(s.name)+".go")
	for exists(s.path) || exists(load.OutputOf(s.path)) || s.imports[s.path] != nil {
		s.path = strings.TrimSuffix(s.path, ".go") + "_interface.go"
	}
	for _, other := range s.typeNames() {
		isGenerated := types.IsInterface(other.Type()) && !s.isEditable(other) && len(methodsOf(other)) > 0
		standsFor := other == target || !types.IsInterface(target.Type()) && covers(other, target)
		if isGenerated && standsFor && !library.IsConnection(other.Type()) {
			s.embeds = other
		}
	}
}

// claim takes the names of a new interface and of its wrapper, if they are free.
func (s *store) claim(name string) bool {
	wrapper, constructor := names.Wrapper(name)
	return s.names.Claim(name) && s.names.Claim(wrapper) && s.names.Claim(constructor)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// canLeaveOut reports whether the interface is new, and does not get fn from the one that it embeds.
func (s *store) canLeaveOut(fn *types.Func) bool {
	if s.embeds != nil {
		found, _, _ := types.LookupFieldOrMethod(s.embeds.Type(), false, fn.Pkg(), fn.Name())
		return found == nil
	}
	return s.declared == nil
}

// whyLeftOut says why a new interface cannot have a method, or returns "".
func (s *store) whyLeftOut(fn *types.Func) string {
	switch constraint := s.constraintOf(fn); {
	case !s.canLeaveOut(fn):
	case anyOf(fn.Signature().Results(), library.HoldsConnection) && !s.opens(fn):
		return "returns a connection, through which the wrapper could not see a write"
	case constraint != "" && constraint != s.constraintOf(s.source):
		return "is not in every build"
	case !names.Nameable(s.code.Types, fn.Signature()):
		return "has a type that this package cannot name"
	}
	return ""
}

// opens reports whether a method returns a transaction that it has begun. A trial shows whether that can be followed.
func (s *store) opens(fn *types.Func) bool {
	opens := func(t types.Type) bool { return s.reader.Method(t, fn, s.harmless).Opens }
	return anyOf(fn.Signature().Results(), library.IsTransaction) && slices.ContainsFunc(s.origins, opens)
}

func (s *store) typeName(t types.Type) string { return model.TypeName(s.code.Types, t) }
