package oracle

import (
	"fmt"
	"slices"
	"strings"
)

// A statement is SQL with the type of each placeholder.
type statement struct {
	sql       string
	arguments []string
}

func (w *world) statement(build func() string) statement {
	w.arguments, w.aliases = nil, 0
	return statement{build(), w.arguments}
}

// placeholder reuses one of the same type now and then, and always once there are two.
func (w *world) placeholder(of string) string {
	i := slices.Index(w.arguments, of)
	if i < 0 || len(w.arguments) < 2 && w.chance(60) {
		i, w.arguments = len(w.arguments), append(w.arguments, of)
	} else if last := len(w.arguments) - 1; w.arguments[last] == of && w.chance(50) {
		i = last
	}
	return fmt.Sprintf("$%d::%s", i+1, of)
}

// fresh returns a new integer placeholder.
func (w *world) fresh() string { return w.argument("int") }

// argument returns a new placeholder.
func (w *world) argument(of string) string {
	w.arguments = append(w.arguments, of)
	return fmt.Sprintf("$%d::%s", len(w.arguments), of)
}

func (w *world) alias() string {
	w.aliases++
	return fmt.Sprint("x", w.aliases)
}

func (w *world) of(aliases []string) string { return pick(w, aliases...) + "." + w.column() }

// condition makes a predicate over relations that have at least the integer columns.
func (w *world) condition(aliases []string, depth int) string {
	switch n := w.IntN(100); {
	case n < 45 || depth == 0:
		return w.of(aliases) + " = " + w.placeholder("int")
	case n < 60:
		return w.condition(aliases, depth-1) + " AND " + w.condition(aliases, depth-1)
	case n < 70:
		return "(" + w.condition(aliases, depth-1) + " OR " + w.condition(aliases, depth-1) + ")"
	case n < 73:
		return "NOT (" + w.condition(aliases, depth-1) + ")"
	case n < 77:
		return w.of(aliases) + pick(w, " > ", " <> ", " + 1 = ", " IS NOT DISTINCT FROM ", " IS DISTINCT FROM ") +
			w.placeholder("int")
	case n < 81:
		return w.of(aliases) + pick(w, " IS NULL", " = 2", " = "+w.of(aliases))
	case n < 85:
		return fmt.Sprintf("%s %s (%s, %s)", w.of(aliases), pick(w, "IN", "IN", "NOT IN"), w.placeholder("int"),
			w.placeholder("int"))
	case n < 88:
		return fmt.Sprintf("(%s, %s) = (%s, %s)", w.of(aliases), w.of(aliases), w.placeholder("int"),
			w.placeholder("int"))
	case n < 91:
		return w.of(aliases) + " IN (" + w.subquery("", aliases, depth-1) + ")"
	}
	return pick(w, "", "NOT ") + "EXISTS (" + w.subquery("", aliases, depth-1) + ")"
}

// subquery selects one column, or an aggregate of it, and usually depends on the query around it.
func (w *world) subquery(aggregate string, outer []string, depth int) string {
	x := w.alias()
	where := x + "." + w.column() + " = " + w.of(outer)
	if w.chance(30) {
		where = w.condition(append([]string{x}, outer...), depth)
	}
	return fmt.Sprintf("SELECT %s(%s.%s) FROM %s %[2]s WHERE %[5]s", aggregate, x, w.column(), w.relation(), where)
}

func (w *world) relation() string {
	if w.chance(75) {
		return w.table()
	}
	return pick(w, slices.Concat(w.views, w.partitions)...)
}

func (w *world) from(depth int) (text string, aliases []string) {
	if depth == 0 || w.chance(45) {
		x := w.alias()
		switch n := w.IntN(100); {
		case n < 10:
			inner := w.alias()
			return fmt.Sprintf("(SELECT id, c AS a, b, a AS c FROM %s %s WHERE %s%s) %s",
					w.relation(), inner, w.condition([]string{inner}, 0), w.maybe(40, " ORDER BY 2, 1, 3, 4 LIMIT 1"),
					x),
				[]string{x}
		case n < 15:
			return w.table() + " " + x + " (a, id, b, c)", []string{x}
		}
		return w.relation() + " " + x, []string{x}
	}
	left, lefts := w.from(depth - 1)
	if w.chance(12) {
		x := w.alias()
		return fmt.Sprintf("(%s LEFT JOIN LATERAL (SELECT id, a, b, c FROM %s "+
			"WHERE %s = %s ORDER BY 3, 1, 2, 4 LIMIT 1) %s ON true)",
			left, w.table(), w.column(), w.of(lefts), x), append(lefts, x)
	}
	right, rights := w.from(depth - 1)
	kind, on, aliases := w.joinKind(), "ON "+w.of(lefts)+" = "+w.of(rights), slices.Concat(lefts, rights)
	if len(aliases) == 2 && w.chance(20) {
		on = "USING (" + w.column() + ")"
	} else if w.chance(30) {
		on += " AND " + w.condition(aliases, 1)
	}
	return fmt.Sprintf("(%s %s %s %s)", left, kind, right, on), aliases
}

// lookup reads one row by a unique key. Those of one table all give the same columns.
func (w *world) lookup(table, columns, key string) string {
	var tests []string
	for column := range strings.SplitSeq(key, ", ") {
		of := map[string]string{"s": "text", "ci": "citext"}[column]
		if of == "" {
			tests = append(tests, column+" = "+w.fresh())
		} else {
			tests = append(tests, column+" = "+strings.TrimSuffix(w.placeholder(of), "::"+of))
		}
	}
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s%s", columns, table, strings.Join(tests, " AND "),
		w.maybe(25, " AND "+pick(w, "c", "g")+" <> 3"))
}

func (w *world) read() string {
	if w.chance(50) {
		return w.list()
	}
	switch n := w.IntN(100); {
	case n < 6:
		return "SELECT " + pick(w, w.readers...) + "(" + w.placeholder("int") + ")"
	case n < 10:
		return fmt.Sprintf("SELECT %s FROM %s x WHERE %s = %s", pick(w, "x", "x.*", "to_json(x)::text", "g"), w.table(),
			pick(w, "g", "id"), w.placeholder("int"))
	case n < 13:
		column := w.column()
		return fmt.Sprintf("SELECT %s, x.c, y.b FROM %s x %s %s y USING (%[1]s) WHERE %[1]s = %[5]s", column, w.table(),
			w.joinKind(), w.table(), w.placeholder("int"))
	case n < 15:
		return fmt.Sprintf("SELECT id FROM %s NATURAL JOIN (SELECT a, c FROM %s) y WHERE a = %s", w.table(), w.table(),
			w.placeholder("int"))
	case n < 22:
		return fmt.Sprintf("SELECT id, b FROM %s x WHERE %s", w.table(), w.byText())
	case n < 26:
		return fmt.Sprintf("WITH t0 AS (SELECT * FROM %s) SELECT x.b, y.c FROM t0 x, t0 y WHERE %s", w.relation(),
			w.condition([]string{"x"}, 0))
	}
	from, aliases := w.from(pick(w, 0, 1, 1, 2))
	where := w.condition(aliases, 2)
	switch n := w.IntN(100); {
	case n < 15:
		return fmt.Sprintf("SELECT count(*) FROM %s WHERE %s", from, where)
	case n < 25:
		return fmt.Sprintf("SELECT %s, sum(%s) FROM %s WHERE %s GROUP BY 1", w.of(aliases), w.of(aliases), from, where)
	case n < 40:
		return fmt.Sprintf("SELECT %s, (%s) FROM %s WHERE %s", w.of(aliases), w.subquery("max", aliases, 0), from,
			where)
	case n < 55:
		return fmt.Sprintf("SELECT %s AS a FROM %s WHERE %s ORDER BY %s, a LIMIT 1", w.of(aliases), from, where,
			w.of(aliases))
	}
	return fmt.Sprintf("SELECT %s, %s FROM %s WHERE %s", w.of(aliases), w.of(aliases), from, where)
}

// byText compares a table's text with an argument, which a cast may cut.
func (w *world) byText() string {
	return "x.s = " + w.placeholder("text") + w.maybe(20, pick(w, "::varchar(1)", "::short", "::name"))
}

func (w *world) where() string {
	switch n := w.IntN(100); {
	case n < 8:
		return w.byText()
	case n < 12:
		return "x.c = 2 AND x.id = " + w.fresh()
	case n < 35:
		return "x.id = " + w.fresh()
	case n < 45:
		return "x.id = " + w.fresh() + " AND x.a = " + w.fresh()
	case n < 55:
		return w.of([]string{"x"}) + " = ANY(" + w.placeholder("int[]") + ")" + w.maybe(40, " AND x.a = ANY($1::int[])")
	}
	return w.condition([]string{"x"}, 2)
}

func (w *world) set() string {
	if w.chance(25) {
		return pick(w, "d = now()", "d = now()", "d = NULL", "b = NULL", "c = 2", "c = 3", "s = 'q'")
	}
	switch n := w.IntN(100); {
	case n < 10:
		return "s = " + w.placeholder("text")
	case n < 15:
		return "ci = " + w.placeholder("citext")
	case n < 22:
		return "(b, c) = (" + w.fresh() + ", DEFAULT)"
	case n < 35:
		return w.column() + " = x.c % 4 + 1"
	}
	return w.column() + " = " + w.fresh()
}

func (w *world) row() string {
	value := func() string {
		if w.chance(75) {
			return w.fresh()
		}
		return pick(w, "NULL", "DEFAULT", "2")
	}
	return fmt.Sprintf("(%s, %s, %s, %s, %s, %s)", w.fresh(), value(), value(), value(), w.placeholder("text"),
		w.placeholder("citext"))
}

func (w *world) insert(table string) string {
	return "INSERT INTO " + table + " AS x " + pick(w, "(id, a, b, c, s, ci) ", "(id, c, b, a, s, ci) ", "") +
		"VALUES " + w.row()
}

func (w *world) filling() string { return w.insert(w.table()) }

func (w *world) write() string {
	table, returning := w.table(), w.maybe(40, " RETURNING "+pick(w, "x.*", "x.id", "x.c, x.a, x.id", "x.b + 1, x.a"))
	if w.chance(35) {
		return w.rowWrite(table) + returning
	}
	switch n := w.IntN(100); {
	case n < 28:
		where := w.where()
		return "UPDATE " + w.relation() + " x SET " + w.set() + " WHERE " + where + returning
	case n < 43:
		return "DELETE FROM " + w.relation() + " x WHERE " + w.where() + returning
	case n < 45:
		w.arguments = []string{"digits"} // its first use gives it its type
		return fmt.Sprintf("INSERT INTO %s AS x (a, s, id) VALUES (%s, $1::text, %s) ON CONFLICT DO NOTHING",
			table, pick(w, "$1::int", "length($1)"), w.fresh())
	case n < 55:
		return w.insert(pick(w, slices.Concat(w.tables, w.partitions)...)) + w.maybe(30, " ON CONFLICT DO NOTHING") +
			returning
	case n < 59:
		return w.insert(table) + ", " + w.row() + " ON CONFLICT DO NOTHING" + returning
	case n < 71:
		return w.insert(table) + " ON CONFLICT (" + pick(w, w.keys[table]...) + ") DO UPDATE SET " +
			pick(w, "b = excluded.b", "c = excluded.c", "id = excluded.a") + returning
	case n < 75:
		return fmt.Sprintf("INSERT INTO %s AS x (id, a, c) SELECT y.b, %s, y.c FROM %s y ON CONFLICT DO NOTHING%s",
			table, w.fresh(), w.relation(), returning)
	case n < 78:
		w.arguments = []string{"int[]", "int[]"}
		return fmt.Sprintf("INSERT INTO %s AS x (id, a) %s ON CONFLICT DO NOTHING%s", table, pick(w,
			"SELECT * FROM unnest($1::int[], $2::int[])", "SELECT unnest($1::int[]), unnest($2::int[])",
			"SELECT p, q FROM unnest($1::int[]) p, unnest($2::int[]) q",
			"VALUES (unnest($1::int[]), cardinality($2::int[]))"), returning)
	case n < 83:
		return fmt.Sprintf("UPDATE %s x SET %s = y.c FROM %s y WHERE x.%s = y.%s AND %s%s", table, w.column(),
			w.relation(), w.column(), w.column(), w.condition([]string{"x", "y"}, 1), returning)
	case n < 86:
		return fmt.Sprintf("DELETE FROM %s x USING %s y WHERE x.%s = y.%s AND %s%s", table, w.relation(), w.column(),
			w.column(), w.condition([]string{"y"}, 1), returning)
	case n < 91:
		return fmt.Sprintf("MERGE INTO %s x USING (VALUES (%s, %s)) y (p, q) ON x.%s = y.p "+
			"WHEN MATCHED AND x.c = 1 THEN DELETE "+
			"WHEN MATCHED THEN UPDATE SET %s = y.q WHEN NOT MATCHED THEN INSERT (id, a) VALUES (y.q, y.p)", table,
			w.fresh(), w.fresh(), w.column(), w.column())
	case n < 95:
		return fmt.Sprintf("WITH gone AS (DELETE FROM %s x WHERE %s RETURNING *) UPDATE %s x SET c = gone.a "+
			"FROM gone WHERE x.id = gone.id%s", w.table(), w.where(), table, returning)
	case n < 99:
		return "SELECT " + pick(w, w.writers...) + "(" + w.fresh() + ")"
	}
	return "TRUNCATE " + table + " CASCADE"
}
