package mysql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/types"
	tree "github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/analysis"
	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

type programKind string

const (
	trigger   programKind = "trigger"
	function  programKind = "function"
	procedure programKind = "procedure"
	event     programKind = "event"
)

// A program is stored code: a trigger, a function, a procedure or an event.
type program struct {
	catalog.Function
	kind     programKind
	database string
	// isDoubtful says that it may not exist, and skipsChecks that it may switch foreign keys off.
	isDoubtful, skipsChecks bool
	// table and fires are a trigger's.
	table *table
	fires catalog.Trigger
}

var triggerEvents = map[ast.TriggerEvent]catalog.Event{
	ast.TriggerEventInsert: catalog.OnInsert, ast.TriggerEventUpdate: catalog.OnUpdate,
	ast.TriggerEventDelete: catalog.OnDelete,
}

// runOnProgram reports whether the command is about one.
func (r *replay) runOnProgram() bool {
	switch n := r.node.(type) {
	case *ast.CreateTriggerStmt:
		if t := r.need(n.Table); t != nil {
			p := r.createProgram(trigger, n.TriggerName, n.Body)
			p.table, p.fires.Events = t, triggerEvents[n.TriggerEvent]
			p.fires.Before = n.TriggerTime == ast.TriggerTimeBefore
		}
	case *ast.CreateFunctionStmt:
		p := r.createProgram(function, n.FunctionName, n.Body)
		for _, parameter := range n.Params {
			p.addParameter(parameter.ParamName, parameter.ParamType, true)
		}
	case *ast.ProcedureInfo:
		p := r.createProgram(procedure, n.ProcedureName, n.ProcedureBody)
		for _, parameter := range n.ProcedureParam {
			p.addParameter(parameter.ParamName, parameter.ParamType, parameter.Paramstatus == ast.MODE_IN)
		}
	case *ast.CreateEventStmt:
		r.createProgram(event, n.EventName, n.Body)
	case *ast.AlterEventStmt:
		r.alterEvent(n)
	case *ast.DropTriggerStmt:
		r.dropProgram(trigger, n.TriggerName)
	case *ast.DropFunctionStmt:
		r.dropProgram(function, n.FunctionName)
	case *ast.DropProcedureStmt:
		r.dropProgram(procedure, n.ProcedureName)
	case *ast.DropEventStmt:
		r.dropProgram(event, n.EventName)
	case *ast.AlterFunctionStmt, *ast.AlterProcedureStmt: // neither changes a body
	default:
		return false
	}
	return true
}

// withEmptyBody returns a definition of the same name with nothing in it, or nil if ts defines no code.
func withEmptyBody(ts tokens) tokens {
	subject := ts.subject()
	if subject < 0 || ts[0].is("drop") {
		return nil
	}
	end := ts.nameEnd(subject + 1)
	body, ok := map[string]string{
		"view": " AS SELECT 1", "function": " () RETURNS INT RETURN 1", "procedure": " () BEGIN END",
		"event": " ON SCHEDULE EVERY 1 DAY DO BEGIN END", "trigger": " BEGIN END",
	}[ts[subject].name()]
	if ts[subject].is("trigger") {
		end = ts.find("each") + 2
	}
	if !ok || end <= subject || end > len(ts) {
		return nil
	}
	return slices.Concat(ts[:1], ts[subject:end], scan(body))
}

// bodyProblem says why the code that the command defines cannot be followed, or is "".
func (r *replay) bodyProblem() string {
	if foreignMode.MatchString(r.mode) {
		return "was made with the sql_mode " + r.mode
	}
	return cmp.Or(r.unread, versionProblem(r.tokens))
}

// createProgram returns the new program, which is not kept if IF NOT EXISTS finds another.
func (r *replay) createProgram(kind programKind, name *ast.TableName, body ast.StmtNode) *program {
	if r.replaces {
		r.dropProgram(kind, name)
	}
	if syntax.HasPlaceholder(name.Name.L) && (kind == function || kind == procedure) {
		r.refuse("the name of this %s is filled in when the migration runs", kind)
	}
	p := &program{kind: kind, database: r.databaseOf(name.Schema), isDoubtful: r.maybe || r.mayWait}
	source, problem, isLenient := r.tokens.canonical(), r.bodyProblem(), !strictMode.MatchString(r.mode)
	if body == nil {
		problem = "is not written in SQL"
	}
	p.skipsChecks = r.tokens.mentions("foreign_key_checks")
	p.Name, p.Where, p.Homes, p.Procedural = name.Name.L, r.where(), homes(p.database), true
	p.Code = func() string { return source }
	p.Body = func() *syntax.Body {
		if problem != "" {
			return &syntax.Body{Problem: problem}
		}
		restater := newRestater(r.Catalog, parsed{})
		restater.isLenient = isLenient
		return restater.body(body, p.routine())
	}
	isThere := func(other *program) bool { return !other.isDoubtful && r.isNamed(other, kind, name) }
	if !r.isGuarded || !slices.ContainsFunc(r.programs, isThere) {
		r.programs = append(r.programs, p)
	}
	return p
}

func (p *program) routine() *routine {
	of := &routine{variables: each(p.Parameters, func(parameter catalog.Parameter) string { return parameter.Name })}
	if p.table != nil {
		of.table = p.table.Table
	}
	return of
}

// addParameter takes no text to be exact, since a comparison may be under the parameter's collation.
func (p *program) addParameter(name string, fieldType *types.FieldType, isInput bool) {
	kind, _ := typeOf(fieldType)
	if kind.Kind == summary.Text {
		kind = &catalog.Type{}
	}
	p.Parameters = append(p.Parameters, catalog.Parameter{Name: strings.ToLower(name), Type: kind, Input: isInput})
}

func (r *replay) isNamed(p *program, kind programKind, name *ast.TableName) bool {
	return p.kind == kind && p.Name == name.Name.L && p.database == r.databaseOf(name.Schema)
}

func (r *replay) dropProgram(kind programKind, name *ast.TableName) {
	var named []*program
	for _, p := range r.programs {
		if r.isNamed(p, kind, name) {
			named = append(named, p)
		}
	}
	// The names of two triggers may differ only in case.
	isAmbiguous := kind == trigger && len(named) > 1 && !named[0].isDoubtful
	for _, p := range named {
		if p.isDoubtful = true; !r.maybe && !isAmbiguous {
			r.programs = catalog.Without(r.programs, p)
		}
	}
}

// alterEvent takes no notice of DISABLE, since it takes one statement to undo that.
func (r *replay) alterEvent(n *ast.AlterEventStmt) {
	if n.Body != nil {
		r.replaces = true
		r.createProgram(event, n.EventName, n.Body)
	}
	for _, p := range r.programs {
		if n.RenameTo != nil && r.isNamed(p, event, n.EventName) {
			p.Name, p.database = n.RenameTo.Name.L, r.databaseOf(n.RenameTo.Schema)
		}
	}
}

// call refuses a migration's CALL, unless it is seen to change only rows.
func (r *replay) call(n *ast.CallStmt) {
	r.listRoutines()
	s := Summarize(r.Catalog, r.tokens.canonical())
	if s.WritesAny != "" {
		r.refuse("the procedure %s may change the schema, since this %s", n.Procedure.FnName.O, s.WritesAny)
	}
	r.changeRows(r.tokens)
}

// listRoutines gives the catalog the functions and the procedures that there are now.
func (r *replay) listRoutines() {
	clear(r.FunctionsByName)
	for _, p := range r.programs {
		if p.kind == function || p.kind == procedure {
			r.FunctionsByName[p.Name] = append(r.FunctionsByName[p.Name], &p.Function)
		}
	}
}

// linkPrograms gives the catalog all its code. A body is restated once, when it is first needed.
func (r *replay) linkPrograms() {
	r.listRoutines()
	for _, p := range r.programs {
		p.Body = sync.OnceValue(p.Body)
		if p.kind == trigger {
			p.fires.Name, p.fires.Where, p.fires.Row = p.Name, p.Where, true
			p.fires.Call = &tree.FuncCall{Funcname: []*tree.Node{syntax.String("#trigger")}}
			r.BoundCalls[p.fires.Call] = []*catalog.Function{&p.Function}
			p.table.Triggers = append(p.table.Triggers, &p.fires)
		}
	}
}

// markEvents marks each table that an event may change, since no write of the store drops its entries then.
func (r *replay) markEvents() {
	const name = "#event"
	defer delete(r.FunctionsByName, name)
	for _, p := range r.programs {
		if p.kind != event {
			continue
		}
		r.FunctionsByName[name] = []*catalog.Function{&p.Function}
		s := analysis.Summarize(r.Catalog, "CALL "+syntax.Quote(name)+"()")
		for t := range r.tables {
			changes := func(a *summary.Access) bool { return a.Op != summary.Read && a.Table.Name == t.Name }
			if s.WritesAny != "" || slices.ContainsFunc(s.Accesses, changes) {
				t.Unsteady = cmp.Or(t.Unsteady, fmt.Sprintf("the event %s (%s) may change", p.Name, p.Where))
			}
		}
	}
}
