// Package analysis reduces a statement to a summary, against the catalog of any database.
// It reads the grammar of package syntax.
package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// Past these a statement is taken to touch everything. Views that each join the last one twice double the work.
const (
	maxSteps = 100_000
	maxPath  = 100
)

// analysis follows one statement.
type analysis struct {
	Options
	catalog *catalog.Catalog
	out     *summary.Summary
	// top is the command whose rows go to the caller, if there is just one.
	top *ast.Node

	occurrences []*occurrence
	// tests lists each use of a column that does more than pass it on. One with no column is of them all.
	// orders has those of the statement's own ORDER BY instead, if it has no LIMIT.
	tests, orders []cell
	// followed holds the changes and the calls that are already accounted for.
	followed map[string]bool
	// unsteady lists the settings that may change while the statement runs.
	unsteady []string
	// coded holds the texts in out.Code.
	coded map[string]bool
	uses  map[*ast.ParamRef]*use
	frame
	steps int
	// windows and sets count the calls so far that see other rows, and that can give several.
	windows, sets int
	// aggregates counts those calls, where plain columns may stand beside them.
	aggregates int
	removals   removals
}

// A frame is where the text being read stands: in the statement, a view, a rule or a function.
type frame struct {
	path    []step
	routine *routine // nil in the statement itself
	// bypass says that it may run as some owner, to whom policies do not apply.
	bypass bool
	// searchPath is that of the function which it is in, if that has its own.
	searchPath []string
	// chosen holds the table that each name means this time, for those that may mean several.
	chosen map[*ast.RangeVar]catalog.Binding
}

// A step is one link of a path, as in "fires", "the trigger audit (2.sql:4)".
type step struct{ verb, object string }

// Options say what a statement's text does not. The zero value takes it as it is.
type Options struct {
	// Skims says that there is no schema, so that any table is taken for a plain one.
	Skims bool
	// Echoes says that RETURNING stands for what the caller learns in another way, which shows no trigger's changes.
	Echoes bool
}

// Summarize says what the commands in sql can read and change. constants are the texts of
// the constant strings that are sent as its arguments.
func Summarize(s *catalog.Catalog, sql string, constants ...string) *summary.Summary {
	return Options{}.Summarize(s, sql, constants...)
}

func newAnalysis(s *catalog.Catalog) *analysis {
	return &analysis{
		catalog: s, out: &summary.Summary{},
		followed: map[string]bool{}, coded: map[string]bool{}, uses: map[*ast.ParamRef]*use{},
	}
}

// Summarize is the function of that name, with options.
func (o Options) Summarize(s *catalog.Catalog, sql string, constants ...string) *summary.Summary {
	a := newAnalysis(s)
	a.Options = o
	if a.follow(sql, constants); a.removals.mayBeWrong(a.out) {
		a = newAnalysis(s)
		a.Options, a.removals.ignored = o, true
		a.follow(sql, constants)
	}
	a.out.Lone = a.out.Lone && len(s.Casts) == 0 && a.out.WritesAny == ""
	if len(a.out.Accesses) != 1 || a.out.ReadsAny != "" {
		a.out.Lookup = nil
	}
	if len(a.unsteady) > 0 || a.hasSharedArgument() || a.removals.used {
		return a.out.Bind(a.holdsThroughout)
	}
	return a.out
}

func (a *analysis) follow(sql string, constants []string) {
	a.code(syntax.Canonical(sql))
	for _, constant := range constants {
		a.constant(constant)
	}
	commands, problem := syntax.Parse(sql)
	if problem != nil {
		a.unknown(fmt.Sprintf("runs SQL that cannot be read (%s)", problem))
	}
	if len(commands) == 1 {
		a.top = commands[0]
	}
	for _, command := range commands {
		a.eachMeaning(command, func() { a.command(command, nil) })
	}
	for _, cast := range a.catalog.Casts {
		a.enter(cast, step{"may cast with", cast.Name}, &routine{})
	}
	a.recordReads()
}

// holdsThroughout keeps a value only if no other part of the statement can have changed it.
func (a *analysis) holdsThroughout(v summary.Value, kind summary.Kind) (summary.Value, bool) {
	switch v.Source {
	case summary.Removed:
		return v, false
	case summary.Session:
		return v, a.isSteady(v.Name)
	case summary.Argument, summary.Element:
		return v, a.keepsValue(v.N, kind)
	}
	return v, true
}

// code records the text of something that decides the statement's result.
func (a *analysis) code(text string) {
	if !a.coded[text] {
		a.coded[text] = true
		a.out.Code = append(a.out.Code, text)
	}
}

func (a *analysis) codeOf(stored ...*ast.Node) {
	for _, node := range stored {
		if node != nil {
			a.code(a.catalog.Code(node))
		}
	}
}

func (a *analysis) record(t *catalog.Table, access *summary.Access) {
	access.Table, access.Keys = t.Root(), keyColumns(t)
	for _, member := range t.Family() {
		for _, key := range member.Keys {
			if key.Primary || access.Primary.IsEmpty() {
				access.Primary = columnSet(key.Columns)
			}
		}
		for _, key := range member.ForeignKeys {
			access.Refers = access.Refers.With(catalog.Names(key.Columns)...)
		}
	}
	a.out.Accesses = append(a.out.Accesses, access)
}

func keyColumns(t *catalog.Table) (columns summary.Columns) {
	for _, member := range t.Family() {
		for _, key := range member.Keys {
			columns = columns.With(catalog.Names(key.Columns)...)
		}
	}
	return columns
}

// command reads a statement of any kind, and returns its rows.
func (a *analysis) command(node *ast.Node, outer *scope) *relation {
	switch n := node.GetNode().(type) {
	case *ast.Node_SelectStmt:
		return a.query(n.SelectStmt, outer, node == a.top)
	case *ast.Node_InsertStmt:
		return a.insert(n.InsertStmt, outer, node == a.top)
	case *ast.Node_UpdateStmt:
		return a.update(n.UpdateStmt, outer, node == a.top)
	case *ast.Node_DeleteStmt:
		return a.delete(n.DeleteStmt, outer, node == a.top)
	case *ast.Node_MergeStmt:
		return a.merge(n.MergeStmt, outer)
	case *ast.Node_ReturnStmt:
		a.expression(n.ReturnStmt.Returnval, outer)
	case *ast.Node_CallStmt:
		a.call(n.CallStmt.Funccall, outer)
	default:
		a.utility(node, outer)
	}
	return &relation{open: true}
}

func (a *analysis) utility(node *ast.Node, outer *scope) {
	switch n := node.GetNode().(type) {
	case *ast.Node_TruncateStmt:
		for _, name := range n.TruncateStmt.Relations {
			if t := a.written(name.GetRangeVar()).Table; t != nil {
				a.truncate(t, step{"truncates", t.String()}, n.TruncateStmt.Behavior == ast.DropBehavior_DROP_CASCADE)
			}
		}
	case *ast.Node_RefreshMatViewStmt:
		if t := a.written(n.RefreshMatViewStmt.Relation).Table; t != nil {
			a.apply(change{table: t, op: summary.Insert}, step{"refreshes", t.String()})
			a.apply(change{table: t, op: summary.Delete}, step{"refreshes", t.String()})
		}
	case *ast.Node_CopyStmt:
		if !n.CopyStmt.IsFrom {
			a.unknown("copies rows out")
		} else if t := a.written(n.CopyStmt.Relation).Table; t != nil {
			a.apply(change{table: t, op: summary.Insert}, step{"copies into", t.String()})
		}
	case *ast.Node_DoStmt:
		a.enterBody(syntax.Block(n.DoStmt), step{"runs", "a block"}, &routine{procedural: true})
	case *ast.Node_ExplainStmt:
		a.hazard(summary.Volatile, "runs EXPLAIN")
		a.command(n.ExplainStmt.Query, outer)
	case *ast.Node_DeclareCursorStmt:
		a.hazard(summary.Volatile, "declares a cursor")
		a.command(n.DeclareCursorStmt.Query, outer)
	case *ast.Node_VariableSetStmt:
		a.hazard(summary.Setting, "uses a setting")
		if n.VariableSetStmt.Kind != ast.VariableSetKind_VAR_SET_MULTI { // that is SET TRANSACTION
			a.set(n.VariableSetStmt.Name, term{})
		}
	case *ast.Node_VariableShowStmt:
		a.hazard(summary.Setting, "uses a setting")
	case *ast.Node_NotifyStmt:
		a.hazard(summary.Volatile, "runs a command that acts on the server")
		a.notify()
	case *ast.Node_TransactionStmt:
		if n.TransactionStmt.Kind == ast.TransactionStmtKind_TRANS_STMT_COMMIT_PREPARED {
			a.unknown("commits a prepared transaction")
		}
		a.hazard(summary.Volatile, "controls a transaction")
	case *ast.Node_LockStmt, *ast.Node_ListenStmt, *ast.Node_UnlistenStmt, *ast.Node_VacuumStmt,
		*ast.Node_AlterSeqStmt, *ast.Node_ConstraintsSetStmt, *ast.Node_FetchStmt, *ast.Node_ClosePortalStmt,
		*ast.Node_ReindexStmt, *ast.Node_CheckPointStmt:
		a.hazard(summary.Volatile, "runs a command that acts on the server")
	default:
		a.unknown("runs a command that is not followed, such as DDL")
	}
}

// tell spells the path, with what happens at its end.
func (a *analysis) tell(last ...string) string {
	var steps []string
	for _, s := range a.path {
		steps = append(steps, s.verb+" "+s.object)
	}
	return strings.Join(append(steps, last...), ", which ")
}

func through(path []step) string {
	var objects []string
	for _, s := range path {
		objects = append(objects, s.object)
	}
	return strings.Join(objects, " and ")
}

func (a *analysis) unknown(what string) {
	if a.out.WritesAny == "" {
		a.out.WritesAny = a.tell(what)
		a.out.ReadsAny = cmp.Or(a.out.ReadsAny, a.out.WritesAny)
	}
}

func (a *analysis) hazard(kind summary.HazardKind, what string) {
	if !slices.ContainsFunc(a.out.Hazards, func(h summary.Hazard) bool { return h.Kind == kind }) {
		a.out.Hazards = append(a.out.Hazards, summary.Hazard{Kind: kind, What: a.tell(what)})
	}
}

func (a *analysis) notify() {
	if a.out.Notifies == "" {
		a.out.Notifies = a.tell("sends a notification")
	}
}

// spend reports whether there is time for another step.
func (a *analysis) spend() bool {
	a.steps++
	if a.steps > maxSteps || len(a.path) > maxPath {
		const tooFar = "reaches through more views, triggers and functions than can be followed"
		a.out.WritesAny = cmp.Or(a.out.WritesAny, tooFar)
		a.out.ReadsAny = cmp.Or(a.out.ReadsAny, a.out.WritesAny)
		return false
	}
	return true
}

// within reads text that stands one step further along the path.
func (a *analysis) within(next step, r *routine, read func()) {
	outer := a.frame
	a.frame = frame{path: append(slices.Clip(a.path), next), routine: r, bypass: outer.bypass}
	if a.spend() {
		read()
	}
	a.frame = outer
}

// asOwner reads text that may run with the rights of an owner. All that it leads to may as well.
func (a *analysis) asOwner(owner bool, read func()) {
	outer := a.bypass
	a.bypass = outer || owner && a.catalog.HasPolicies // without any, nothing need be followed twice
	read()
	a.bypass = outer
}

// first reports whether this is the first time that all these are followed together.
func (a *analysis) first(parts ...any) bool {
	key := fmt.Sprintln(append(parts, a.bypass)...)
	seen := a.followed[key]
	a.followed[key] = true
	return !seen
}
