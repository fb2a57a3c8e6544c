package check

import (
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/model"
)

// declareRefused reads which errors of a write say that it wrote nothing.
func (m *method) declareRefused() {
	d, scope := m.inherited("refused")
	if m.Write.Refused.ByDatabase = d == nil || d.Args.Source != "none"; d == nil || !m.Write.Refused.ByDatabase {
		return
	}
	scope = scope.With(nil)
	for _, item := range m.repo.List(d, "ErrDuplicate") {
		e, err := scope.Value(item)
		if !m.repo.OK(err) {
			continue
		}
		m.repo.Reserved = append(m.repo.Reserved, e.Declares...)
		switch {
		case isFunc(e.Type, model.ErrorType, types.Typ[types.Bool]):
			m.Write.Refused.Funcs = append(m.Write.Refused.Funcs, e)
		case isNil(e) || !e.AssignableTo(model.ErrorType):
			m.repo.Errorf(item.Pos, "refused %s has type %s: use an error, a func(error) bool, or the one word none",
				item, m.repo.typeName(e.Type))
		case neverMatches(e):
			m.repo.Errorf(item.Pos, "%s is a new error each time, so errors.Is never matches it: "+
				"name a package-level error, or a func(error) bool", item)
		default:
			m.Write.Refused.Errors = append(m.Write.Refused.Errors, e)
		}
	}
}

// isFunc reports whether t is a func(param) result.
func isFunc(t, param, result types.Type) bool {
	one := func(t types.Type) *types.Tuple { return types.NewTuple(types.NewParam(0, nil, "", t)) }
	return types.Identical(t.Underlying(), types.NewSignatureType(nil, nil, nil, one(param), one(result), false))
}

// askWhatIsRefused asks where a routine failure, such as a taken email, would keep a filter suspended.
func (m *method) askWhatIsRefused() {
	if d, _ := m.inherited("refused"); d != nil || m.HasGarbledLevel() {
		return
	}
	for _, target := range m.Write.Targets {
		read := target.Read
		makesKeys := m.Verb == "write" || m.Verb == "update" && read.Via != nil
		if makesKeys && read.Filter != nil && target.FromResults() && !target.Prefix && read.Absence != nil &&
			!fromDriver(read.Absence.Err) {
			m.errorf(m.verbPos(), "learns its key of %s from its result, "+
				"so each failure suspends that filter unless it is known to have written nothing: "+
				"list such errors, as in //cache:refused ErrDuplicate, or add //cache:refused none", read.Name)
			return
		}
	}
}

// fromDriver reports whether a notfound error is a SQL driver's own: a sign that its other errors come through too.
func fromDriver(notFound *model.Expr) bool {
	return notFound != nil && slices.ContainsFunc(notFound.Parts, func(part model.Part) bool {
		drivers := []string{"database/sql/", "github.com/jackc/pgx/", "gorm.io/gorm/"}
		return part.Object != nil && slices.ContainsFunc(drivers, func(driver string) bool {
			return strings.HasPrefix(part.Object.Pkg().Path()+"/", driver)
		})
	})
}
