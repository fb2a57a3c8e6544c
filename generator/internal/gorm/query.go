package gorm

import (
	"cmp"
	"errors"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// A query is what the calls of one shape of a chain have asked for.
type query struct {
	*speller
	// calls holds them by name, and clauses the values that Clauses was given, by the name of their type.
	calls   map[string][]*orm.Call
	clauses map[string]orm.Value

	// row is what Model was given, or nil. model may also come from the last call.
	row   orm.Value
	model *model
	// table is the text that Table was given, and alias the name that stands for the table if that is another.
	table, alias string

	conditions []condition
	scope      scope
}

// A scope says whether a query leaves out the rows that a soft delete has hidden.
type scope uint8

const (
	scoped scope = iota
	maybeScoped
	unscoped
)

func (s *speller) newQuery(chain orm.Chain) *query {
	q := &query{speller: s, calls: map[string][]*orm.Call{}, clauses: map[string]orm.Value{}}
	if s.spreadsUnscoped {
		q.scope = maybeScoped
	}
	for i, c := range chain {
		if startsAfresh(c) && slices.ContainsFunc(chain[:i], func(c *orm.Call) bool { return c.Sure && !isInert(c) }) {
			q.refuse("begins a new session within a query")
		}
		q.apply(c)
	}
	return q
}

// startsAfresh reports whether a call may make gorm forget those before it.
func startsAfresh(c *orm.Call) bool {
	return c.Func.Name() == "G" || c.Func.Name() == "Session" && !c.Args[0].Field("NewDB").IsZero()
}

func (q *query) apply(c *orm.Call) {
	name := c.Func.Name()
	switch name {
	case "Where", "Or", "Not":
		q.conditions = append(q.conditions, condition{q.arguments(c), name, c.Sure})
	case "Model", "G", "Table":
		q.setTable(c)
	case "Clauses":
		q.addClauses(c.Args[0], c.Sure)
	case "Unscoped":
		// That of an Association is about how it removes rows.
		if c.Sure && !q.has("Association") {
			q.scope = unscoped
		}
		q.scope = max(q.scope, maybeScoped)
	case "InnerJoins":
		name = "Joins"
	case "Distinct":
		if len(q.arguments(c)) > 0 {
			q.calls["Select"] = []*orm.Call{c}
		}
	case "Find":
		// It leaves its conditions in the query, with the key of a single row, and its model if that has none.
		if q.model == nil || len(q.arguments(c)) > 1 || !isMany(c.Args[0].Type()) {
			q.refuse("goes on with a query after Find")
		}
	case "Scopes", "Set":
		if q.has("G") {
			q.refuse("calls " + name + " of gorm's generic interface")
		}
	case "Select", "Omit", "Joins", "Preload", "Group", "Having", "Order", "Limit", "Offset", "Raw", "Association",
		"Attrs", "Assign", "Count":
	default:
		if !isInert(c) {
			q.refuse("calls gorm's " + name + " within a query")
		}
	}
	q.calls[name] = append(q.calls[name], c)
}

func (q *query) has(call string) bool { return q.calls[call] != nil }

// last returns the arguments of the last call with a name, or nil.
func (q *query) last(call string) []orm.Value {
	if calls := q.calls[call]; calls != nil {
		return q.arguments(calls[len(calls)-1])
	}
	return nil
}

// oneTable matches a table or a subquery, and its alias.
var oneTable = regexp.MustCompile(`(?i)^\s*([^\s,]+)(?:\s+(?:as\s+)?(\w+))?\s*$`)

func (q *query) setTable(c *orm.Call) {
	switch c.Func.Name() {
	case "Table":
		q.table = q.text(c.Args[0])
		match := oneTable.FindStringSubmatch(flatten(q.table))
		if match == nil {
			q.refuse("gives Table other than one table")
			return
		}
		q.alias = match[2]
		return
	case "G":
		q.model = q.modelOf(c.Result.(*types.Named).TypeArgs().At(0))
		q.addClauses(c.Args[1], c.Sure)
	default:
		q.row, q.model = c.Args[0], q.modelOf(c.Args[0].Type())
	}
	if q.model == nil {
		q.refuse("gives gorm a model that is not one known struct")
	}
}

func (q *query) addClauses(list orm.Value, sure bool) {
	for _, clause := range q.items(list) {
		switch name := clauseName(clause.Type()); {
		case name == "Locking", name == "OnConflict", name == "Returning":
			q.clauses[name] = clause
		case !isHint(clause.Type()):
			q.conditions = append(q.conditions, condition{[]orm.Value{clause}, "Where", sure})
		}
	}
}

// isHint reports whether a clause only chooses a server or an index.
func isHint(t types.Type) bool {
	pkg, _ := declarationOf(t)
	return pkg == "gorm.io/hints" || pkg == "gorm.io/plugin/dbresolver"
}

// declarationOf returns the package and the name of a type, or of the one that it points to.
func declarationOf(t types.Type) (pkg, name string) {
	if t == nil || library.Declaration(t) == nil {
		return "", ""
	}
	return library.Path(library.Declaration(t)), library.Declaration(t).Name()
}

// from spells the query's table.
func (q *query) from() string {
	if q.model != nil {
		q.fail(q.model.problem)
	}
	switch args := q.last("Table"); {
	case q.alias != "" || len(args) > 1:
		return q.fill(q.table, args[1:])
	case q.table != "":
		return quoted(q.table)
	case q.model == nil:
		q.refuse("gives gorm no model and no table")
		return ""
	case q.model.table == "":
		q.fail(errors.New("uses a model whose TableName, or whose naming strategy, is not constant"))
	}
	q.Models = append(q.Models, q.model.typ)
	return quoted(q.model.table)
}

// qualifier returns the name that gorm puts before the query's columns.
func (q *query) qualifier() string {
	name := cmp.Or(q.alias, q.table)
	if name == "" && q.model != nil {
		name = q.model.table
	}
	return unquoted(name[strings.LastIndex(name, ".")+1:])
}

// own spells a column of the query's table.
func (q *query) own(column string) string {
	if strings.Contains(column, ".") {
		return quoted(column)
	}
	return quoted(q.qualifier() + "." + column)
}

// quoted spells a name that may have a qualifier.
func quoted(name string) string {
	parts := strings.Split(name, ".")
	for i, part := range parts {
		parts[i] = syntax.Quote(unquoted(part))
	}
	return strings.Join(parts, ".")
}

func unquoted(name string) string { return strings.Trim(name, "`\"") }

// send spells the statements of the call that ends the chain.
func (q *query) send() {
	name, args := q.end.Func.Name(), q.arguments(q.end)
	if q.isGeneric() {
		args = args[1:] // the context
	}
	if q.has("Association") {
		q.sendAssociation(name, args)
		return
	}
	switch name {
	case "Exec":
		q.addWritten(args)
	case "Create", "CreateInBatches", "Save", "Update", "UpdateColumn", "Updates", "UpdateColumns", "Delete":
		q.write(name, args)
	case "FirstOrCreate":
		q.firstOrCreate(args)
	case "ScanRows":
		q.fills(args[1]) // its query is another call's
	default:
		q.read(name, args)
	}
}

func (q *query) write(name string, args []orm.Value) {
	if len(args) > 0 && isMany(args[0].Type()) {
		q.sendsSeveral() // it may insert them in batches
	}
	switch {
	case q.has("Joins") || q.has("Raw") || q.has("Set") && q.isGeneric():
		q.refuse("uses Joins, Raw or Set in a write")
	case q.selectsExpression():
		q.refuse("gives Select an expression in a write")
	case name == "Create" || name == "CreateInBatches":
		q.create(args[0])
	case name == "Save":
		q.save(args[0])
	case name == "Delete":
		q.delete(args)
	default:
		q.update(args)
	}
}

// addWritten adds the statement that Raw or Exec was given.
func (q *query) addWritten(args []orm.Value) {
	q.add(func() string {
		q.statement.Written = true
		sql := q.text(args[0])
		if !placeholder.MatchString(sql) {
			return sql // if it has a $1, that stands for a value which is not known
		}
		return q.fill(sql, args[1:])
	})
}
