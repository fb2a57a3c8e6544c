package origin

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// Rowless is what a method does when its one statement finds no row.
type Rowless struct {
	// Fails says that it returns an error, and FailsOrNil that it returns that or a nil.
	Fails, FailsOrNil bool
	// Err is an error that it returns then, and never once the statement has found a row. It may be nil.
	Err *types.Var
	// Count is the result that holds the number of rows affected. It may be nil.
	Count *Ref
}

// affected is the name under which [Statement.columns] has the number of rows affected.
const affected = "#affected"

// Rowless says nothing unless the method runs one statement, once.
func (m *Method) Rowless() (rowless Rowless) {
	if len(m.Statements) != 1 || len(m.Statements[0].executions) != 1 || m.Statements[0].executions[0].repeats() {
		return rowless
	}
	finders := slices.DeleteFunc(m.fallible(), func(c *call) bool { return !findsOne(c) || c.frame.mode == eachRow })
	if len(finders) != 1 {
		return Rowless{Count: m.Statements[0].columns()[affected]}
	}
	r := m.run
	exits, lost := r.endings(finders[0], noSuchRow)
	if lost || len(exits) == 0 {
		return rowless
	}
	succeeds := func(e exit) bool { return r.errorOf(e).kind != isFailure }
	givesRow := func(e exit) bool { return succeeds(e) && (!r.saysMissing(e) || e.results[0].kind != isZero) }
	rowless.Fails, rowless.FailsOrNil = !slices.ContainsFunc(exits, succeeds), !slices.ContainsFunc(exits, givesRow)

	exits, lost = r.endings(finders[0], fact{kind: isZero})
	mayFailLater := lost || slices.ContainsFunc(exits, func(e exit) bool { return r.errorOf(e).kind != isZero })
	if absence := m.Absence(); absence != nil && absence.Err != nil && !mayFailLater &&
		m.Mistakes([]types.Object{absence.Err}, false) == nil {
		rowless.Err, _ = absence.Err.(*types.Var)
	}
	return rowless
}

// resultNames holds the names under which [Statement.columns] has what the result of an Exec tells.
var resultNames = map[string]string{
	"Result.RowsAffected": affected, "CommandTag.RowsAffected": affected, "Result.LastInsertId": summary.InsertID,
}

// ofResult returns one of those names if a leaf comes from the result of the route's statement, or else "".
func (x *route) ofResult(leaf term) string {
	c, executes := leaf.call(), x.role == library.Exec || x.role == library.ByName && !x.many
	if c.fn == nil || len(c.args) != 1 || leaf.index != 0 || leaf.path != "" || !executes {
		return ""
	}
	result, _ := x.instr.(*ssa.Call)
	if only(x.trace([]term{c.args[0].term})) != x.frame.term(result) {
		return ""
	}
	name := resultNames[library.Name(c.fn)]
	if name == summary.InsertID && x.many {
		return "" // it is only the first row's
	}
	return name
}

// overwrites reports whether the method stores in a place on every way to its success.
func (x *route) overwrites(place term) bool {
	return slices.ContainsFunc(place.memory().writes, func(w write) bool {
		return w.path.overlaps(place.path) && x.always[w.at]
	})
}
