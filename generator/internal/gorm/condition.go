package gorm

import (
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
	gotypes "github.com/cachewright/cachewright/generator/model"
)

// A condition is the arguments of Where or its like.
type condition struct {
	args []orm.Value
	// verb is Where, Or or Not.
	verb string
	sure bool
}

// addWhere adds the condition that the last call has after its first argument.
func (q *query) addWhere(args []orm.Value, sure bool) {
	if len(args) > 1 {
		q.conditions = append(q.conditions, condition{args[1:], "Where", sure})
	}
}

// where spells some tests, and leaves out the rows that a soft delete has hidden.
func (q *query) where(tests []test) string {
	if q.model == nil || q.model.deletedAt == nil || q.scope == unscoped {
		return join(tests)
	}
	isShown := test{sql: q.own(q.model.deletedAt.column) + " IS NULL", loose: q.scope == maybeScoped}
	return join([]test{group(tests), isShown})
}

func (q *query) tests(conditions []condition) (all []test) {
	for _, c := range conditions {
		own := q.testsOf(c.args[0], c.args[1:])
		if c.verb != "Where" && len(own) > 0 {
			t := group(own)
			// Not has rules of its own for several tests. It fixes nothing under any of them.
			t.isOr, t.loose, t.spills = c.verb == "Or", c.verb == "Not", t.hasOr
			own = []test{t}
		}
		for _, t := range own {
			t.loose = t.loose || !c.sure
			all = append(all, t)
		}
	}
	return all
}

// testsOf goes by the type of a condition's first argument, as gorm does.
func (q *query) testsOf(first orm.Value, rest []orm.Value) []test {
	switch t := first.Type(); {
	case isString(t):
		return q.textTests(first, rest)
	case t == nil:
		q.fail(errBuilt)
	case isRow(rowType(t)) && !isMany(t) && !isSQL(rowType(t)):
		return q.rowTests(first, rest)
	case len(rest) > 0:
		q.refuse("gives gorm several conditions in one call")
	case isQuery(t):
		inner := q.nested(first)
		inner.model, inner.alias = q.model, q.qualifier()
		return []test{group(inner.tests(inner.conditions))}
	case isSQL(t):
		return q.clauseTests(first)
	case isMap(t):
		return q.mapTests(first)
	case isRow(rowType(t)):
		q.refuse("gives gorm a list of structs as a condition")
	default:
		return q.keyTests(first)
	}
	return nil
}

func (q *query) textTests(first orm.Value, rest []orm.Value) (tests []test) {
	texts := first.Texts()
	if texts == nil {
		q.fail(errBuilt)
	}
	for _, text := range texts {
		var t test
		_, err := strconv.Atoi(text)
		switch isColumn := !strings.ContainsAny(strings.TrimSpace(text), "?@ ") && len(rest) > 0; {
		case text == "" && len(rest) == 0:
			continue
		case err == nil || isColumn && len(rest) > 1:
			q.refuse("gives gorm a key as a string")
		case isColumn:
			t.sql = q.equals(quoted(text), rest[0])
		default:
			t = q.sqlTest(text, rest)
		}
		t.loose = len(texts) > 1
		tests = append(tests, t)
	}
	return tests
}

var (
	anyOr = regexp.MustCompile(`(?i)\bx?or\b|\|\|`)
	// joiner matches what makes gorm put a condition in brackets.
	joiner = regexp.MustCompile(`(?i) (and|or) `)
)

func (q *query) sqlTest(text string, args []orm.Value) test {
	t := test{sql: q.fill(text, args)}
	t.hasOr = anyOr.MatchString(flatten(t.sql))
	t.spills = t.hasOr && !joiner.MatchString(text)
	return t
}

// equals is gorm's own comparison, for which a nil is NULL and a list is any of its values.
func (q *query) equals(column string, v orm.Value) string {
	switch t := v.Type(); {
	case isList(t):
		return column + " = ANY(" + q.list(v) + ")"
	case v.IsZero() && (t == nil || gotypes.Is[*types.Pointer](t)):
		return column + " IS NULL"
	case t != nil && isSQL(t):
		return loosely(column + " = " + q.argument(v))
	case mayBeNull(t):
		return "(" + column + " = " + q.argument(v) + " OR " + column + " IS NULL)"
	}
	return column + " = " + q.argument(v)
}

// rowTests compares each field of a struct that is not zero, or else those that are named.
func (q *query) rowTests(row orm.Value, names []orm.Value) (tests []test) {
	var named []string
	for _, name := range names {
		named = append(named, q.text(name))
	}
	for _, f := range q.modelOf(row.Type()).fields {
		switch {
		case slices.Contains(named, f.name) || slices.Contains(named, f.column):
			// gorm takes nothing from a nil pointer.
			isLoose := mayBeNull(f.typ) || f.isOptional || gotypes.Is[*types.Pointer](row.Type()) && !isSet(f.in(row))
			tests = append(tests, test{sql: q.compared(f, row), loose: isLoose})
		case named == nil && f.isRead() && !f.isZeroIn(row):
			tests = append(tests, q.unlessZero(f, row))
		}
	}
	return tests
}

func (q *query) compared(f *field, row orm.Value) string {
	return q.own(f.column) + " = " + q.valueOf(f, row)
}

// unlessZero compares a column with a row's field, if that is not zero.
func (q *query) unlessZero(f *field, row orm.Value) test {
	t := test{sql: q.compared(f, row), loose: f.in(row) == nil || gotypes.Nullable(gotypes.Pointee(f.typ)) != nil}
	if !isSet(f.in(row)) {
		t.unless = f.in(row)
	}
	return t
}

// primaryTests are those that gorm takes from the key of a row, which may be nil, or of a list of rows.
func (q *query) primaryTests(row orm.Value) (tests []test) {
	if row == nil || q.model == nil || q.modelOf(row.Type()) != q.model {
		return nil
	}
	for _, f := range q.model.primary {
		if isMany(row.Type()) {
			// gorm leaves out the rows that have no key, and the test if none has.
			tests = append(tests, test{sql: q.compared(f, row.Each()), loose: true})
		} else if !f.isZeroIn(row) {
			tests = append(tests, q.unlessZero(f, row))
		}
	}
	return tests
}

func (q *query) mapTests(v orm.Value) (tests []test) {
	for _, entry := range q.entries(v) {
		tests = append(tests, test{sql: q.equals(q.own(entry.Key), entry.Value), loose: !entry.Sure})
	}
	return tests
}

// keyTests compares the primary key with a value, or with a list. An empty list is no test at all.
func (q *query) keyTests(v orm.Value) []test {
	if q.model == nil || len(q.model.primary) != 1 {
		q.refuse("gives gorm a key for a model that has not just one")
		return nil
	}
	column := q.own(q.model.primary[0].column)
	switch t := v.Type(); {
	case isList(t):
		return []test{{sql: q.equals(column, v), unless: v}}
	case isMany(t) && !gotypes.Is[*types.Array](t):
		return []test{{sql: column + " = " + q.unknown(), loose: true}}
	}
	return []test{{sql: column + " = " + q.argument(v)}}
}

// clauseTests reads a value of package clause.
func (q *query) clauseTests(v orm.Value) []test {
	switch name := clauseName(v.Type()); name {
	case "Expr":
		return []test{q.sqlTest(q.partsOfExpr(v))}
	case "Eq", "Neq", "Gt", "Gte", "Lt", "Lte", "Like":
		return []test{{sql: q.equals(q.columnName(v.Field("Column")), v.Field("Value")), loose: name != "Eq"}}
	}
	q.refuseType(v.Type())
	return nil
}
