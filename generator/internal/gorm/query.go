package gorm

import (
	"errors"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/orm"
)

// A query is what the calls of a chain have asked for.
type query struct {
	*speller
	// row is what Model was given, or nil. model may also come from the last call.
	row   orm.Value
	model *model
	// table is the call of Table, or nil. alias is the name that gorm puts before columns.
	table *orm.Call
	alias string

	conditions, having []condition
	// selects is the last call of Select, and raw that of Raw.
	selects, raw             *orm.Call
	joins, preloads, orders  []*orm.Call
	omits, groups            []string
	conflict, association    orm.Value
	distinct, unscoped       bool
	limited, offset, locks   bool
	hasAssigned              bool
	isGeneric, returnsValues bool

	// The last call may add a row whose key it looks for, columns to sort by, and an entry of the select list.
	keyed  orm.Value
	sorted []*field
	extra  string
	// through is the join that leads from an association to its owner.
	through string
	// Save sets the fields that are zero too, and may upsert.
	savesZeros, upserts bool
	// A query that preloads has the link to its owner, and the preloads that go on from it.
	// linkNames holds what it calls the link's columns.
	link      *link
	inherited []preloaded
	linkNames map[string]string
}

// A condition is the arguments of Where or its like.
type condition struct {
	args []orm.Value
	// verb is Where, Or or Not.
	verb string
	sure bool
}

func (s *speller) newQuery(chain orm.Chain) *query {
	q := &query{speller: s}
	for _, c := range chain {
		q.apply(c)
	}
	return q
}

func (q *query) apply(c *orm.Call) {
	switch name := c.Func.Name(); name {
	case "Where", "Or", "Not":
		q.conditions = append(q.conditions, condition{q.arguments(c), name, c.Sure})
	case "Having":
		q.having = append(q.having, condition{q.arguments(c), "Where", false})
	case "Joins", "InnerJoins":
		q.joins = append(q.joins, c)
	case "Preload":
		q.preloads = append(q.preloads, c)
	case "Order":
		q.orders = append(q.orders, c)
	case "Group":
		q.groups = append(q.groups, q.text(c.Args[0]))
	case "Limit":
		q.limited = true
	case "Offset":
		q.offset = true
	case "Assign":
		q.hasAssigned = true
	case "Clauses":
		q.addClauses(c.Args[0], c.Sure)
	case "Scopes", "WithContext", "Debug", "Attrs", "Set", "InstanceSet", "Count":
		if q.isGeneric && (name == "Scopes" || name == "Set") {
			q.refuse("calls " + name + " of gorm's generic interface")
		}
	case "Find":
		// It leaves its conditions in the query, and its model if that has none.
		if !q.hasTable() || q.isGeneric || len(q.items(c.Args[1])) > 0 {
			q.refuse("goes on with a query after Find")
		}
	default:
		q.replace(c)
	}
}

// replace applies the calls of which only the last counts.
func (q *query) replace(c *orm.Call) {
	switch name := c.Func.Name(); name {
	case "Model":
		if q.row, q.model = c.Args[0], q.modelOf(c.Args[0].Type()); q.model == nil {
			q.refuse("gives Model a value of a type")
		}
	case "G":
		*q = query{speller: q.speller, isGeneric: true} // it starts afresh
		q.model = q.modelOf(c.Result.(*types.Named).TypeArgs().At(0))
		q.addClauses(c.Args[1], true)
	case "Table":
		q.table = c
	case "Raw":
		q.raw = c
	case "Select":
		q.selects = c
	case "Distinct":
		if q.distinct = true; len(q.arguments(c)) > 0 {
			q.selects = c
		}
	case "Omit":
		q.omits = strings.FieldsFunc(strings.Join(q.names(q.arguments(c)), ","), func(r rune) bool {
			return r == ',' || r == ' '
		})
	case "Unscoped":
		q.unscoped = true
	case "Association":
		q.association = c.Args[0]
	case "Session":
		if !c.Args[0].Field("NewDB").IsZero() && (q.hasTable() || q.conditions != nil) {
			q.refuse("begins a new session within a query")
		}
	default:
		q.refuse("calls gorm's " + name + " within a query")
	}
}

func (q *query) addClauses(list orm.Value, sure bool) {
	for _, clause := range q.items(list) {
		switch t := clause.Type(); {
		case isOf(t, "/clause", "Locking"):
			q.locks = true
		case isOf(t, "/clause", "OnConflict"):
			q.conflict = clause
		case isOf(t, "/clause", "Returning"):
			q.returnsValues = true
		case t != nil && library.Declaration(t) != nil && isHint(library.Path(library.Declaration(t))):
		default:
			q.conditions = append(q.conditions, condition{[]orm.Value{clause}, "Where", sure})
		}
	}
}

// isHint reports whether a package's clauses only choose a server or an index.
func isHint(pkg string) bool { return pkg == "gorm.io/hints" || pkg == "gorm.io/plugin/dbresolver" }

// arguments lists those of a variadic call one by one.
func (q *query) arguments(c *orm.Call) []orm.Value {
	if !c.Func.Signature().Variadic() {
		return c.Args
	}
	last := len(c.Args) - 1
	return append(slices.Clip(c.Args[:last]), q.items(c.Args[last])...)
}

// names returns the strings that some values are, or have in them.
func (q *query) names(values []orm.Value) (names []string) {
	for _, v := range values {
		if isList(v.Type()) {
			names = append(names, q.names(q.items(v))...)
		} else {
			names = append(names, q.text(v))
		}
	}
	return names
}

func (q *query) hasTable() bool { return q.model != nil || q.table != nil || q.raw != nil }

// tableAlias matches what gorm takes for the alias in an argument of Table.
var tableAlias = regexp.MustCompile(`(?i).+? AS (\w+)\s*(?:$|,)|^\w+\s+(\w+)$`)

// from spells the query's table, and sets its alias.
func (q *query) from() string {
	if q.model != nil {
		q.fail(q.model.problem)
	}
	name := ""
	if q.table != nil {
		args := q.arguments(q.table)
		name = q.text(args[0])
		if strings.ContainsAny(name, " `") || len(args) > 1 {
			if q.alias = ""; tableAlias.MatchString(name) {
				match := tableAlias.FindStringSubmatch(name)
				q.alias = match[1] + match[2]
			}
			return q.fill(name, args[1:])
		}
	} else if q.model != nil {
		name = q.model.table
		q.Models = append(q.Models, q.model.typ)
	}
	if name == "" {
		q.fail(errors.New("uses a model whose table is not known: its TableName, or the naming strategy, is not constant"))
	}
	q.alias = name[strings.LastIndex(name, ".")+1:]
	return quoted(name)
}

// quoted spells a name that may have a qualifier.
func quoted(name string) string {
	parts := strings.Split(name, ".")
	for i, part := range parts {
		parts[i] = orm.Quote(strings.Trim(part, "`\""))
	}
	return strings.Join(parts, ".")
}

// own spells a column of the query's table.
func (q *query) own(column string) string {
	if q.alias == "" || strings.Contains(column, ".") {
		return quoted(column)
	}
	return quoted(q.alias + "." + column)
}

// send spells the statements of the call that ends the chain.
func (q *query) send(c *orm.Call) {
	args := q.arguments(c)
	if q.isGeneric {
		args = args[1:] // the context
	}
	name := c.Func.Name()
	if q.association != nil {
		q.sendAssociation(name, args)
		return
	}
	switch name {
	case "Exec":
		q.add(func() string { return q.fill(q.text(args[0]), args[1:]) }).Written = true
	case "Create", "CreateInBatches":
		q.create(args[0])
	case "Save":
		q.save(args[0])
	case "Update", "UpdateColumn", "Updates", "UpdateColumns":
		q.update(args)
	case "Delete":
		q.delete(args)
	case "FirstOrCreate":
		q.firstOrCreate(args)
	case "ScanRows":
		q.Into = args[1] // its query is another call's
	default:
		q.read(c, args)
	}
}
