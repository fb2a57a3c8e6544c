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

// A test is one part of a WHERE.
type test struct {
	sql string
	// isOr says that OR joins it to the one before. spills says that it has an OR which gorm puts in no brackets.
	isOr, spills bool
	// loose says that a row need not pass it.
	loose bool
	// unless is a value whose zero makes gorm leave the test out, or nil.
	unless orm.Value
}

func loosely(sql string) string { return "coalesce((" + sql + "), true)" }

// join spells some tests as one condition.
func join(tests []test) string {
	// Which tests an OR stands between is known only if they are all there.
	isVague := len(tests) > 0 && tests[0].isOr || slices.ContainsFunc(tests, func(t test) bool {
		return t.spills || t.isOr && t.loose
	})
	sql := "true"
	for _, t := range tests {
		if t.isOr {
			sql += " OR "
		} else {
			sql += " AND "
		}
		if t.loose || t.unless != nil {
			sql += loosely(t.sql)
		} else {
			sql += "(" + t.sql + ")"
		}
	}
	if isVague {
		return loosely(sql)
	}
	return sql
}

// group puts some tests in brackets.
func group(tests []test) test {
	return test{sql: join(tests), spills: slices.ContainsFunc(tests, func(t test) bool { return t.spills })}
}

// where spells the query's conditions with some more, and leaves out the rows that a soft delete has hidden.
func (q *query) where(tests []test) string {
	if q.model == nil || q.model.deletedAt == nil || q.unscoped {
		return join(tests)
	}
	return join([]test{group(tests), {sql: q.own(q.model.deletedAt.column) + " IS NULL"}})
}

func (q *query) tests(conditions []condition) (all []test) {
	for _, c := range conditions {
		if len(c.args) == 0 {
			continue
		}
		own := q.testsOf(c.args[0], c.args[1:])
		if c.verb != "Where" && len(own) > 0 {
			// Not has rules of its own for several tests. It fixes nothing under any of them.
			own = []test{group(own)}
			own[0].isOr, own[0].loose = c.verb == "Or", c.verb == "Not"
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
	t := first.Type()
	row, isMany := rowType(t)
	switch {
	case t != nil && types.Identical(t, types.Typ[types.String]):
		return q.textTests(first, rest)
	case t == nil:
		q.fail(errBuilt)
	case isRow(row) && !isMany && !isGorms(row):
		return q.rowTests(first, q.names(rest))
	case len(rest) > 0:
		q.refuse("gives gorm several conditions in one call")
	case isQuery(first):
		inner := q.nested(first)
		inner.model, inner.alias = q.model, q.alias
		return []test{group(inner.tests(inner.conditions))}
	case isGorms(t):
		return q.clauseTests(first)
	case isMap(t):
		return q.mapTests(first)
	case isMany && isRow(row):
		q.refuse("gives gorm a list of structs as a condition")
	default:
		return q.keyTests(first)
	}
	return nil
}

var (
	anyOr  = regexp.MustCompile(`(?i)\bx?or\b|\|\|`)
	joiner = regexp.MustCompile(`(?i) (and|or) `)
)

func spills(sql string) bool { return anyOr.MatchString(sql) && !joiner.MatchString(sql) }

func (q *query) textTests(first orm.Value, rest []orm.Value) (tests []test) {
	texts := first.Texts()
	if texts == nil {
		q.fail(errBuilt)
	}
	for _, text := range texts {
		t := test{loose: len(texts) > 1}
		_, err := strconv.Atoi(text)
		switch isColumn := !strings.ContainsAny(strings.TrimSpace(text), "?@ ") && len(rest) > 0; {
		case text == "" && len(rest) == 0:
			continue
		case err == nil || isColumn && len(rest) > 1:
			q.refuse("gives gorm a key as a string")
		case isColumn:
			t.sql = q.equals(quoted(text), rest[0])
		default:
			t.sql, t.spills = q.fill(text, rest), spills(text)
		}
		tests = append(tests, t)
	}
	return tests
}

// equals is gorm's own comparison, for which a nil is NULL and a list is any of its values.
func (q *query) equals(column string, v orm.Value) string {
	switch t := v.Type(); {
	case v.IsZero() && (t == nil || gotypes.Nillable(t) && !isList(t)):
		return column + " IS NULL"
	case isList(t):
		return q.fill(column+" IN ?", []orm.Value{v})
	case t != nil && (gotypes.Nillable(t) || gotypes.Nullable(t) != nil):
		return "(" + column + " = " + q.argument(v) + " OR " + column + " IS NULL)"
	}
	return column + " = " + q.argument(v)
}

// rowTests compares each field of a struct that is not zero, or else those that are named.
func (q *query) rowTests(row orm.Value, named []string) (tests []test) {
	for _, f := range q.modelOf(row.Type()).columns {
		switch v := f.in(row); {
		case slices.Contains(named, f.name) || slices.Contains(named, f.column):
			tests = append(tests, test{sql: q.own(f.column) + " = " + q.valueOf(f, row), loose: gotypes.Nillable(f.typ) ||
				gotypes.Nullable(f.typ) != nil})
		case len(named) == 0 && f.isRead() && !f.isZeroIn(row):
			tests = append(tests, q.unlessZero(f, row, v))
		}
	}
	return tests
}

// unlessZero compares a column with a row's field, if that is not zero.
func (q *query) unlessZero(f *field, row, v orm.Value) test {
	t := test{sql: q.own(f.column) + " = " + q.valueOf(f, row), unless: v}
	t.loose = v == nil || gotypes.Nullable(gotypes.Pointee(f.typ)) != nil
	if v != nil && isSet(v) {
		t.unless = nil
	}
	return t
}

// primaryTests are those that gorm takes from the key of a row, or of a list of rows, that it is given.
func (q *query) primaryTests(row orm.Value) (tests []test) {
	if row == nil || q.model == nil || q.modelOf(row.Type()) != q.model {
		return nil
	}
	_, isMany := rowType(row.Type())
	for _, f := range q.model.primary {
		if isMany {
			// gorm leaves out the rows that have no key, and the test if none has.
			tests = append(tests, test{sql: q.own(f.column) + " = " + q.valueOf(f, row.Each()), loose: true})
		} else if !f.isZeroIn(row) {
			tests = append(tests, q.unlessZero(f, row, f.in(row)))
		}
	}
	return tests
}

func (q *query) mapTests(v orm.Value) (tests []test) {
	entries, known := v.Entries()
	if !known {
		q.fail(errBuilt)
	}
	for _, entry := range entries {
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
	if isList(v.Type()) {
		return []test{{sql: q.equals(column, v), unless: v}}
	}
	return []test{{sql: column + " = " + q.argument(v)}}
}

// clauseTests reads a value of package clause.
func (q *query) clauseTests(v orm.Value) []test {
	switch t := v.Type(); {
	case isOf(t, "/clause", "Expr"):
		sql := q.argument(v)
		return []test{{sql: sql, spills: spills(sql)}}
	case isOf(t, "/clause", "Eq"):
		return []test{{sql: q.equals(q.columnName(v.Field("Column")), v.Field("Value"))}}
	case slices.ContainsFunc([]string{"Neq", "Gt", "Gte", "Lt", "Lte", "Like"}, func(name string) bool {
		return isOf(t, "/clause", name)
	}):
		return []test{{sql: q.equals(q.columnName(v.Field("Column")), v.Field("Value")), loose: true}}
	}
	q.refuse("gives gorm a " + types.TypeString(v.Type(), (*types.Package).Name))
	return nil
}

// columnName spells a string, or a clause.Column.
func (q *query) columnName(v orm.Value) string {
	if !isOf(v.Type(), "/clause", "Column") {
		return quoted(q.text(v))
	}
	table, name := q.text(v.Field("Table")), q.text(v.Field("Name"))
	if !v.Field("Raw").IsZero() || strings.HasPrefix(table+name, "~~~") || strings.HasPrefix(name, "~~~") {
		q.refuse("gives gorm a raw or a special column")
	}
	return quoted(strings.TrimPrefix(table+"."+name, "."))
}
