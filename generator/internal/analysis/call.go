package analysis

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// A routine holds what is known of the variables of a function.
type routine struct {
	name       string
	procedural bool
	variables  map[string]term
	numbered   map[int]term
	// row holds the columns that a trigger's NEW and OLD agree on.
	row         fixes
	transitions []string
	searchPath  []string
}

func (r *routine) variable(name string) (t term, ok bool) {
	if r != nil {
		t, ok = r.variables[name]
	}
	return t, ok
}

// mayHide reports whether a name that is a column's or a table's may mean a variable instead.
func (r *routine) mayHide(name string) bool {
	_, isVariable := r.variable(name)
	return isVariable && r.procedural
}

func (r *routine) field(record, name string) term {
	switch _, isVariable := r.variable(record); {
	case r != nil && isRow(record):
		return term{values: r.row[name].Values, kind: r.row[name].Kind}
	case r != nil && record == r.name && !isVariable:
		return r.variables[name] // a dump qualifies parameters with the function's name
	}
	return term{}
}

// aggregates matches those of the servers that let a plain column stand beside one.
var aggregates = regexp.MustCompile(`^(count|sum|total|avg|min|max|any_value|group_concat|std.*|var.*|bit_.*|.*agg|` +
	`jsonb?_group_.*)$`)

func (a *analysis) call(call *ast.FuncCall, s *scope) term {
	var arguments []term
	for _, node := range call.Args {
		arguments = append(arguments, a.expression(node, s))
	}
	a.otherRows(call, s)
	name, callees := syntax.Bare(call.Funcname), a.catalog.Callees(call)
	class := a.catalog.Class(call.Funcname)
	if len(callees) == 0 {
		noteArguments(call, arguments)
	} else if len(callees) > 1 || class != catalog.Unknown {
		for i := range arguments {
			arguments[i].use = nil // which function gives them their types is not known
		}
	}
	for _, f := range callees {
		a.enter(f, step{"calls", describe(f)}, bindArguments(f, arguments))
	}
	switch {
	case class == catalog.Time, name == "age" && len(arguments) == 1:
		a.hazard(summary.Time, "calls "+name)
	case class == catalog.Setting:
		a.hazard(summary.Setting, "calls "+name)
	case class == catalog.Volatile && len(callees) == 0:
		a.hazard(summary.Volatile, "calls "+name)
	case class == catalog.PureSet:
		a.sets++
	case class == catalog.Unknown && len(callees) == 0:
		a.unknownFunction(call)
	}
	switch {
	case a.isBuiltin(call, "unnest"):
		return a.elements(call.Args[0])
	case name == "pg_notify":
		a.notify()
	case name == "set_config" && len(arguments) > 1:
		setting, _ := syntax.Constant(call.Args[0])
		a.set(setting, arguments[1])
	}
	return term{}
}

// otherRows reads the parts of a call by which it sees more than one row.
func (a *analysis) otherRows(call *ast.FuncCall, s *scope) {
	a.expressions(s, append(slices.Clip(call.AggOrder), call.AggFilter)...)
	if a.catalog.BareColumns && aggregates.MatchString(syntax.Bare(call.Funcname)) {
		a.aggregates++
	}
	if over := call.Over; over != nil {
		a.windows++
		a.expressions(s, slices.Concat(over.PartitionClause, over.OrderClause)...)
		a.expressions(s, over.StartOffset, over.EndOffset)
	}
}

// isBuiltin reports whether a call has arguments, and can only mean PostgreSQL's function of this name.
func (a *analysis) isBuiltin(call *ast.FuncCall, name string) bool {
	if syntax.Bare(call.GetFuncname()) != name || len(call.Args) == 0 {
		return false
	}
	return len(a.catalog.Callees(call)) == 0 && a.catalog.Class(call.Funcname) != catalog.Unknown
}

// callNamed follows the user's functions or operators with this name, if there are any.
func (a *analysis) callNamed(qualifier, name string) {
	for _, f := range a.catalog.Functions(qualifier, name) {
		a.enter(f, step{"calls", describe(f)}, bindArguments(f, nil))
	}
}

// operator follows the function of an operator, if it has a name.
func (a *analysis) operator(names []*ast.Node) {
	qualifier, name := syntax.Name(names)
	a.callNamed(qualifier, name)
	isWord := strings.Contains(name, "BETWEEN")
	if name != "" && !isWord && !a.catalog.IsOperator(names) && len(a.catalog.Functions(qualifier, name)) == 0 {
		a.unknown("uses " + qualified(names) + ", an operator that is not in the schema")
	}
}

func (a *analysis) unknownFunction(call *ast.FuncCall) {
	if a.Skims {
		a.unknown("calls the database's function " + qualified(call.Funcname))
		return
	}
	a.unknown("calls " + qualified(call.Funcname) + ", a function that is not in the schema")
}

func qualified(names []*ast.Node) string { return strings.Join(syntax.Names(names), ".") }

func describe(f *catalog.Function) string {
	return fmt.Sprintf("the function %s (%s)", f.Name, f.Where)
}

// bindArguments gives f's parameters the values of the positional arguments.
func bindArguments(f *catalog.Function, arguments []term) *routine {
	r := &routine{
		name: f.Name, procedural: f.Procedural, searchPath: f.Path,
		variables: map[string]term{}, numbered: map[int]term{},
	}
	body, inputs := f.Body(), 0
	set := func(name string) bool {
		return slices.Contains(body.Declared, name) || len(body.Values[name]) > 0
	}
	for i, p := range f.Parameters {
		r.variables[p.Name] = term{}
		if !p.Input {
			continue
		}
		// A procedure's caller passes OUT parameters too, and PL/pgSQL numbers them.
		inputs++
		if inputs == i+1 && i < len(arguments) && !set(p.Name) && !set(fmt.Sprint("$", i+1)) {
			t := cast(term{values: arguments[i].values, kind: arguments[i].kind, use: arguments[i].use}, p.Type)
			r.variables[p.Name], r.numbered[i+1] = t, t
		}
	}
	return r
}

func (a *analysis) enter(f *catalog.Function, via step, r *routine) {
	if f.ReturnsSet {
		a.sets++
	}
	if !a.first("call", pointer(f), r.numbered, r.row, r.transitions) {
		return
	}
	for _, p := range f.Parameters {
		a.stored(&catalog.Table{}, via, p.Default)
	}
	a.code(f.Code())
	a.unsteady = union(a.unsteady, f.Sets...)
	a.asOwner(f.Definer, func() { a.enterBody(f.Body(), via, r) })
}

func (a *analysis) enterBody(body *syntax.Body, via step, r *routine) {
	if r.variables == nil {
		r.variables = map[string]term{}
	}
	for _, name := range body.Declared {
		r.variables[name] = term{}
	}
	for _, v := range body.Assigned {
		isField := slices.ContainsFunc(body.Assigned, func(of syntax.Variable) bool { return of.Field == v.Name })
		if _, known := r.variables[v.Name]; !known && !isField {
			r.variables[v.Name] = term{} // the variable of a loop needs no declaration
		}
	}
	s := &scope{queries: map[string]*relation{}}
	for _, name := range r.transitions {
		s.queries[name] = &relation{name: name, open: true}
	}
	a.within(via, r, func() {
		if body.Problem != "" {
			a.unknown(body.Problem)
		}
		if len(body.Dynamic) > 0 {
			a.unknown("runs EXECUTE")
		}
		a.searchPath = r.searchPath
		for _, command := range body.Commands {
			a.eachMeaning(command, func() { a.command(command, s) })
		}
		if r.searchPath != nil && a.catalog.HasNamesakes && slices.ContainsFunc(a.out.Sets, setsSearchPath) {
			a.unknown("has a search path of its own, which the statement may change")
		}
	})
}

func setsSearchPath(set summary.Assignment) bool { return set.Name == "search_path" || set.Name == "" }

// pointer identifies an object in a key.
func pointer[T any](p *T) string { return fmt.Sprintf("%p", p) }
