package gorm

import (
	"slices"

	"github.com/cachewright/cachewright/generator/internal/orm"
)

// A test is one part of a WHERE.
type test struct {
	sql string
	// isOr says that OR joins it to the one before.
	isOr bool
	// hasOr says that the user's text has an OR outside any brackets, and spills that gorm may put it in none.
	hasOr, spills bool
	// loose says that a row need not pass it.
	loose bool
	// unless is a value whose zero makes gorm leave the test out, or nil.
	unless orm.Value
}

// loosely spells a condition that tests the same columns, and fixes none.
func loosely(sql string) string { return "coalesce((" + sql + "), true)" }

// widens reports whether a row may match without passing the tests before this one.
func (t test) widens() bool { return t.isOr || t.spills }

// join spells some tests as one condition.
func join(tests []test) string {
	sql, isVague := "true", false
	for i, t := range tests {
		// Which tests an OR stands between is known only if they are all there. gorm moves one that comes first.
		isVague = isVague || t.spills || t.isOr && (t.loose || i == 0)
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

// group makes one test of several. gorm puts no brackets round a group of one.
func group(tests []test) test {
	return test{
		sql:    join(tests),
		hasOr:  slices.ContainsFunc(tests, func(t test) bool { return t.hasOr }),
		spills: slices.ContainsFunc(tests, func(t test) bool { return t.spills }),
	}
}
