package adopt

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/origin"
)

// decideAbsence gives the interface the notfound that most reads have, and the others their own.
// A read that has another only goes without cached absences, so one that shows none is left alone.
func (p *Plan) decideAbsence() {
	if p.says("notfound") {
		return
	}
	found := map[*method]*origin.Absence{}
	var all []origin.Absence
	var unknown *method
	for _, m := range p.reads() {
		if !findsOneRow(m) {
			continue
		}
		switch absence := p.absenceOf(m); {
		case absence == nil && unknown == nil:
			unknown = m
		case absence != nil && (absence.Err != nil || absence.Nil):
			found[m], all = absence, append(all, *absence)
		}
	}
	switch {
	case len(p.reads()) == 0 && p.schema == nil:
	case all != nil:
		usual := commonest(all, sameAbsence)
		p.say(p.notFound(usual))
		for _, m := range p.methods {
			if own := found[m]; own != nil && m.verb == get && !sameAbsence(*own, usual) {
				m.modifiers = append(m.modifiers, p.notFound(*own))
			}
		}
	case unknown != nil:
		p.ask("notfound", "What does "+unknown.Name()+" return when there is no such row? "+
			"Replace this line with //cache:notfound and that error, such as sql.ErrNoRows, or with //cache:notfound nil")
	default:
		p.say("notfound nil")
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

// absenceOf returns what every origin gives for a missing row, or nil if that is unknown or cannot be named here.
func (p *Plan) absenceOf(m *method) (agreed *origin.Absence) {
	for _, t := range p.origins {
		absence := p.pkg.reader.Absence(t, m.Func)
		if absence == nil || agreed != nil && !sameAbsence(*agreed, *absence) || absence.Err != nil && !p.imports.canName(absence.Err) {
			return nil
		}
		agreed = absence
	}
	return agreed
}

func sameAbsence(a, b origin.Absence) bool {
	if a.Err == nil || b.Err == nil {
		return a == b
	}
	return a.Err.Name() == b.Err.Name() && a.Err.Pkg().Path() == b.Err.Pkg().Path()
}

func (p *Plan) notFound(absence origin.Absence) string {
	switch absence.Err.(type) {
	case nil:
		return "notfound nil"
	case *types.TypeName:
		ent := p.imports.forDirective(absence.Err.Pkg())
		return "notfound &" + ent + absence.Err.Name() + "{} if " + ent + "IsNotFound(err)"
	}
	return "notfound " + p.imports.forDirective(absence.Err.Pkg()) + absence.Err.Name()
}

// commonest returns the item that most others equal, the first among equals.
func commonest[T any](items []T, equal func(a, b T) bool) T {
	var distinct []T
	var counts []int
	for _, item := range items {
		i := slices.IndexFunc(distinct, func(other T) bool { return equal(item, other) })
		if i < 0 {
			i, distinct, counts = len(distinct), append(distinct, item), append(counts, 0)
		}
		counts[i]++
	}
	return distinct[slices.Index(counts, slices.Max(counts))]
}
