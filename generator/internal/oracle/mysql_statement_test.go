package oracle

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	casts      = regexp.MustCompile(`::\w+(\[]|\(1\))?`)
	respelling = strings.NewReplacer("= ANY(", "IN (", " IS NOT DISTINCT FROM ", " <=> ", " IS DISTINCT FROM ", " <> ")
	aliasX     = regexp.MustCompile(`\bx\.`)
)

// statement respells what a world makes for PostgreSQL. The server refuses the reads that still are not MySQL.
func (w mysqlWorld) statement(build func() string) statement {
	s := w.world.statement(build)
	s.sql = respelling.Replace(casts.ReplaceAllString(s.sql, ""))
	return s
}

// An operand is a constant, or with "?" before it the type of an argument. Those of a column's own type come first.
var operands = map[string][]string{
	"int": {"?int", "?int", "?int", "?int", "?digits", "?wide", "2", "0", "'01'", "1.0", "1.6", "TRUE"},
	"s":   {"?text", "?text", "?text", "?text", "?int", "'e'", "'E'", `"e "`, "'é'", "'e' 'x'", "0", "01", "X'65'"},
	"ci":  {"?citext", "?citext", "?text", "'e'"},
	"e":   {"?label", "?label", "?int", "'e'", "'E'", "'1'", "1", "2"},
	"n":   {"?wide", "?wide", "?bool", "?bool", "TRUE", "FALSE", "1", "127", "300"},
}

// operand returns something to compare a column with, or to store in it.
func (w mysqlWorld) operand(column string) string {
	choices, ok := operands[column]
	if !ok {
		choices = operands["int"]
	}
	operand := pick(w.world, choices...)
	if of, isArgument := strings.CutPrefix(operand, "?"); isArgument {
		return w.argument(of)
	}
	return operand
}

func (w mysqlWorld) anyColumn() string {
	return pick(w.world, "id", "a", "b", "c", "s", "s", "s", "ci", "e", "n")
}

// test makes a condition on the table x, which a collation or a conversion often decides.
func (w mysqlWorld) test() string {
	column := w.anyColumn()
	equality := func() string { return "x." + column + " = " + w.operand(column) }
	shapes := []func() string{
		func() string { return fmt.Sprintf("x.%s IN (%s, %s)", column, w.operand(column), w.operand(column)) },
		func() string { return w.operand(column) + " <=> x." + column },
		func() string { return "x.s = " + w.argument("text") + " COLLATE utf8mb4_general_ci" },
		func() string { return pick(w.world, "BINARY x.s = ", "x.s LIKE ", "x.S = ") + w.argument("text") },
		func() string { return equality() + " AND x." + column + " = x." + w.anyColumn() },
		func() string {
			return "(" + equality() + pick(w.world, " OR ", " || ", " XOR ", " && ") + "x.id = " + w.fresh() + ")"
		},
		func() string { return pick(w.world, "x.n", "x.n IS TRUE", "NOT x.n", "!x.n = 0") },
	}
	if w.chance(65) {
		return equality()
	}
	return pick(w.world, shapes...)()
}

func (w mysqlWorld) read() string {
	x, y := w.table(), w.table()
	switch n := w.IntN(100); {
	case n < 50:
		return w.world.read()
	case n < 78:
		return fmt.Sprintf("SELECT %s FROM %s x WHERE %s%s",
			pick(w.world, "*", "id, b", "id, d", "s, ci, c", "e, n, g", "COUNT(*)"), x, w.test(),
			w.maybe(20, " ORDER BY id, a LIMIT "+pick(w.world, "2", "1, 1")))
	case n < 88:
		return fmt.Sprintf("SELECT x.id, x.s, y.s, y.b FROM %s x %s %s y ON x.%s = y.%s WHERE %s", x,
			pick(w.world, "JOIN", "LEFT JOIN", "STRAIGHT_JOIN"), y, pick(w.world, "s", "s", "a", "e"),
			pick(w.world, "s", "s", "ci", "id"), w.test())
	case n < 95:
		// With no index to choose from, the bare column is that of the first row by primary key.
		return fmt.Sprintf("SELECT id, %s FROM %s x USE INDEX () WHERE %s",
			pick(w.world, "COUNT(*)", "SUM(b)", "BIT_OR(b)", "GROUP_CONCAT(b ORDER BY b)"), x, w.test())
	}
	return fmt.Sprintf("SELECT id, b FROM %s x WHERE %s UNION %sSELECT id, c FROM %s x WHERE x.a = %s", x, w.test(),
		w.maybe(50, "ALL "), y, w.fresh())
}

func (w mysqlWorld) filling() string {
	return fmt.Sprintf("INSERT IGNORE INTO %s (id, a, b, c, s, ci, e, n) VALUES (%d, %d, %d, %d, %s, %s, %s, %s)",
		w.table(), w.number(), w.number(), w.number(), w.number(), w.argument("text"), w.argument("citext"),
		w.argument("label"), w.argument("wide"))
}

func (w mysqlWorld) where() string {
	switch n := w.IntN(100); {
	case n < 35:
		return "x.id = " + w.fresh()
	case n < 70:
		return w.test()
	}
	return w.world.where()
}

func (w mysqlWorld) value(column string) string {
	if w.chance(15) {
		return pick(w.world, "NULL", "DEFAULT")
	}
	return w.operand(column)
}

// set makes assignments to x, of which a later one sees an earlier one.
func (w mysqlWorld) set() string {
	column, other := w.anyColumn(), w.column()
	switch n := w.IntN(100); {
	case n < 10:
		return pick(w.world, "x.d = NOW()", "x.d = NULL", "x.c = x.c", "x.c = x.c % 4 + 1")
	case n < 25:
		return fmt.Sprintf("x.%s = %s, x.%s = x.%[1]s%[4]s", other, w.fresh(), w.column(), w.maybe(30, " + 1"))
	case n < 32:
		return fmt.Sprintf("x.%s = %s, x.%[1]s = %[3]s", column, w.value(column), w.value(column))
	}
	return "x." + column + " = " + w.value(column)
}

// rows makes what follows the table in an insert.
func (w mysqlWorld) rows() string {
	columns := []string{"c"}
	for _, column := range []string{"id", "a", "b", "s", "ci", "e", "n"} {
		if w.chance(60) {
			columns = append(columns, column)
		}
	}
	row := func(assigns bool) string {
		var values []string
		for _, column := range columns {
			value := w.value(column)
			if column == "b" && !strings.HasPrefix(value, "$") && w.chance(30) {
				value = "c"
			}
			if assigns {
				value = column + " = " + value
			}
			values = append(values, value)
		}
		return strings.Join(values, ", ")
	}
	list := "(" + strings.Join(columns, ", ") + ")"
	switch n := w.IntN(100); {
	case n < 20:
		return "SET " + row(true)
	case n < 32:
		return list + " VALUES (" + row(false) + "), (" + row(false) + ")"
	case n < 40:
		return fmt.Sprintf("(id, a, c) SELECT y.b, %s, y.c FROM %s y WHERE y.id = %s",
			w.fresh(), w.relation(), w.fresh())
	}
	return list + " VALUES (" + row(false) + ")"
}

func (w mysqlWorld) write() string {
	table := w.table()
	// MariaDB's DELETE takes no alias for a lone table, nor does an insert.
	bare := func(sql string) string { return aliasX.ReplaceAllString(sql, table+".") }
	limit := w.maybe(20, " ORDER BY "+pick(w.world, "id", "b DESC, id")+" LIMIT 1")
	switch n := w.IntN(100); {
	case n < 25:
		return "UPDATE " + w.maybe(25, "IGNORE ") + table + " x SET " + w.set() + " WHERE " + w.where() + limit
	case n < 28:
		return fmt.Sprintf("UPDATE %s x SET x.%s = %s WHERE x.id = %s",
			pick(w.world, w.views...), w.column(), w.fresh(), w.fresh())
	case n < 38:
		return bare("DELETE FROM " + table + " WHERE " + w.where() + limit)
	case n < 46:
		return fmt.Sprintf("UPDATE %s SET %s%s WHERE %s", w.joined(table), w.set(),
			w.maybe(60, ", y."+w.column()+" = "+pick(w.world, "x.a", "2")), w.where())
	case n < 52:
		return fmt.Sprintf(pick(w.world, "DELETE %s FROM %s WHERE %s", "DELETE FROM %s USING %s WHERE %s"),
			pick(w.world, "x", "y", "x, y"), w.joined(table), w.where())
	case n < 80:
		return pick(w.world, "INSERT", "INSERT", "INSERT IGNORE", "INSERT IGNORE", "REPLACE") + " INTO " + table + " " +
			w.rows()
	case n < 84:
		return fmt.Sprintf("INSERT INTO %s (a, c) VALUES (%s, %s)", pick(w.world, w.links...)[0], w.fresh(), w.fresh())
	}
	insert := "INSERT " + w.maybe(15, "IGNORE ") + "INTO " + table + " " + w.rows() + " ON DUPLICATE KEY UPDATE "
	if w.chance(50) {
		return bare(insert + w.set())
	}
	return bare(insert + pick(w.world, "x.b = VALUES(b)", "x.c = VALUES(a)", "x.s = VALUES(s), x.c = x.c % 4 + 1",
		"x.id = LAST_INSERT_ID(x.id), x.c = 1", "x.id = VALUES(c)"))
}

func (w mysqlWorld) joined(table string) string {
	return fmt.Sprintf("%s x %s %s y ON y.%s = x.%s", table, pick(w.world, "JOIN", "JOIN", "LEFT JOIN"), w.table(),
		w.column(), w.column())
}
