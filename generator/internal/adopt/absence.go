package adopt

import (
	"go/types"

	"github.com/cachewright/cachewright/generator/internal/origin"
)

// decideAbsence gives the interface the notfound that most reads have, and the others their own.
// A read that has another only goes without cached absences, so one that shows none is left alone.
func (s *store) decideAbsence() {
	if s.says("notfound") || len(s.reads()) == 0 && !s.dialect.HasSchema() {
		return
	}
	found := map[*method]string{}
	var all []string
	var unknown []*method
	for _, m := range filter(s.reads(), findsOneRow) {
		switch directive, known := m.absence(); {
		case !known:
			unknown = append(unknown, m)
		case directive != "":
			found[m], all = directive, append(all, directive)
		}
	}
	switch {
	case all != nil:
		usual := commonest(all)
		s.say(usual)
		for m, own := range found {
			if m.verb == "get" && own != usual {
				m.modifiers = append(m.modifiers, line{directive: own})
			}
		}
	case unknown != nil:
		question := "What does " + unknown[0].Name() + " return when there is no such row? Replace this line with " +
			"//cache:notfound and that error, such as sql.ErrNoRows, or with //cache:notfound nil"
		s.add(line{directive: "notfound nil", question: question})
	default:
		s.say("notfound nil")
	}
}

// findsOneRow leaves out lists, and tests of existence, which have an answer for any key.
func findsOneRow(m *method) bool {
	results := m.Signature().Results()
	if !canFail(m.Func) || results.Len() < 2 {
		return false
	}
	switch t := results.At(0).Type().Underlying().(type) {
	case *types.Slice:
		return types.Identical(t.Elem(), types.Typ[types.Byte])
	case *types.Basic:
		return t.Info()&types.IsBoolean == 0
	}
	return true
}

// absence returns the directive that every origin agrees on. It is "" if a missing row is no error and no nil.
func (m *method) absence() (directive string, known bool) {
	imports := m.store.imports[m.store.path]
	for i, code := range m.code {
		absence := code.Absence()
		if absence == nil || absence.Err != nil && !imports.canName(absence.Err) {
			return "", false
		}
		own := spellAbsence(absence, imports)
		if i > 0 && own != directive {
			return "", false
		}
		directive = own
	}
	return directive, m.code != nil
}

func spellAbsence(absence *origin.Absence, imports *imports) string {
	switch absence.Err.(type) {
	case nil:
		if !absence.Nil {
			return ""
		}
		return "notfound nil"
	case *types.TypeName:
		ent := imports.forDirective(absence.Err.Pkg())
		return "notfound &" + ent + absence.Err.Name() + "{} if " + ent + "IsNotFound(err)"
	}
	return "notfound " + imports.forDirective(absence.Err.Pkg()) + absence.Err.Name()
}
