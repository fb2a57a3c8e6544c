package oracle

import (
	"fmt"
	"slices"
	"strings"
)

// list makes a read whose result holds its rows, or nearly does.
func (w *world) list() string {
	x, y := w.table(), w.table()
	shapes := []func() string{
		func() string {
			return fmt.Sprintf("SELECT x.id, x.a, x.b, x.s FROM %s x WHERE %s%s", x, w.filter(), w.page("x"))
		},
		func() string {
			return fmt.Sprintf("SELECT x.id, x.b, x.s FROM %s x WHERE %s ORDER BY %s", x, w.filter(),
				pick(w, "2", "x.s", "c"))
		},
		func() string {
			return fmt.Sprintf("SELECT x.id, x.b FROM %s x WHERE x.id = ANY(%s)", x, w.placeholder("int[]"))
		},
		func() string { return w.joinedList(x, y) },
		func() string { return w.joinedList(x, y) },
		w.alongForeignKey, w.alongForeignKey, w.byIndex,
		func() string { return w.nearlyHeld(x) },
		func() string { return w.nearlyHeld(x) },
		func() string { return w.counted(x, y) },
		func() string { return w.computed(x, y) },
	}
	return pick(w, shapes...)()
}

func (w *world) filter() string {
	return pick(w, func() string { return "true" }, func() string { return w.condition([]string{"x"}, 1) },
		func() string { return "x.a = " + w.placeholder("int") })() +
		w.maybe(40, pick(w, " AND x.d IS NULL", " AND x.c = 2", " AND x.c IN (1, 3)", " AND x.s = 'q'"))
}

// page orders by whole primary keys, so that the rows of a page are certain. With inheritance they would not be.
func (w *world) page(aliases ...string) string {
	if w.chance(40) || slices.ContainsFunc(w.partitions,
		func(name string) bool { return strings.HasSuffix(name, "_heir") }) {
		return ""
	}
	order := w.maybe(25, pick(w, "x.b, ", "2, "))
	for _, alias := range aliases {
		order += fmt.Sprintf("%s.id, %[1]s.a, %[1]s.c, ", alias)
	}
	return " ORDER BY " + strings.TrimSuffix(order, ", ") + " LIMIT 2" + w.maybe(40, " OFFSET 1")
}

func (w *world) joinedList(x, y string) string {
	if w.chance(15) {
		y = "(SELECT *, 1 AS one FROM " + y + ")"
		return fmt.Sprintf("SELECT x.id, x.a, y.id, y.b FROM %s x LEFT JOIN %s y ON y.a = x.id WHERE y.one IS NULL", x,
			y)
	}
	from := fmt.Sprintf("%s x %s %s y ON %s%s", x, w.joinKind(), y, pick(w, "y.id = x.a", "y.a = x.id"),
		w.maybe(25, " AND y.d IS NULL"))
	return fmt.Sprintf("SELECT x.id, x.a, x.s, %sy.b, y.s FROM %s WHERE %s%s%s", w.maybe(70, "y.id, "), from,
		w.filter(),
		w.maybe(35, pick(w, " AND y.id IS NULL", " AND y.d IS NULL", " AND y.c IS DISTINCT FROM 2")), w.page("x", "y"))
}

func (w *world) alongForeignKey() string {
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s%s", pick(w, "x.id, y.s", "count(y.id)"), pick(w, w.links...)[1],
		w.filter(), w.maybe(30, " AND y.c <> 2"))
}

func (w *world) byIndex() string {
	lookup := [2]string{w.table(), "id = $1::int AND a = 1"}
	if len(w.lookups) > 0 {
		lookup = pick(w, w.lookups...)
	}
	w.arguments = []string{"int"}
	if strings.Contains(lookup[1], "::text") {
		w.arguments[0] = "text"
	}
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s%s", pick(w, "id, s", "id, s", "count(*)"), lookup[0], lookup[1],
		w.maybe(20, " OR id = 2"))
}

// nearlyHeld makes a read that has a key in its result, while other rows count too.
func (w *world) nearlyHeld(table string) string {
	first := "SELECT id, a, b, c FROM " + table + " ORDER BY id, a, c, b LIMIT 2"
	return pick(w,
		"SELECT * FROM (SELECT id, sum(b) OVER () FROM "+table+") x WHERE id = 1",
		"SELECT id, sum(b) OVER () FROM "+table+" ORDER BY 1 LIMIT 1",
		"SELECT DISTINCT id, b FROM "+table+" ORDER BY 2, 1 LIMIT 1",
		"SELECT DISTINCT ON (a) id, b FROM "+table+" ORDER BY a, b, id",
		"SELECT id, b FROM "+table+" EXCEPT SELECT a, b FROM "+w.table(),
		"SELECT id, b FROM "+table+" WHERE id > 2 UNION SELECT id, b FROM "+table+" WHERE id = 1 ORDER BY 2, 1 LIMIT 1",
		"SELECT id, b FROM ("+first+") x WHERE id > 1",
		"SELECT id, b FROM (SELECT id, b + 0 AS n, b FROM "+table+") x WHERE n > 2",
		"SELECT id FROM (SELECT id, b FROM "+table+") x WHERE x::text LIKE '%2)'",
		"SELECT id, generate_series(3, b) FROM "+table,
		"SELECT id, b + 1 AS n FROM "+table+" ORDER BY n, id LIMIT 1",
		"SELECT id, sum(b) FROM "+table+" GROUP BY ROLLUP (id) HAVING id IS DISTINCT FROM 2",
		"SELECT id, sum(b) FROM "+table+" GROUP BY id HAVING count(*) = 1 OR sum(b) > 4",
	)
}

// computed makes a read through a subquery that works out a field, as a view often does.
func (w *world) computed(x, y string) string {
	if w.chance(35) {
		return fmt.Sprintf("SELECT x.id FROM %s x, LATERAL (%s) y", x,
			pick(w, "SELECT generate_series(3, x.b)", "SELECT 2 INTERSECT SELECT y.id * 0 + x.b FROM "+y+" y",
				"SELECT 2 INTERSECT (SELECT x.b FROM "+y+" y)"))
	}
	inner := fmt.Sprintf("SELECT x.id, x.a, coalesce(y.b, 1) AS n FROM %s x LEFT JOIN %s y ON y.id = x.a", x, y)
	return fmt.Sprintf("SELECT * FROM (SELECT * FROM (%s) x) x WHERE %s", inner,
		pick(w, "true", "id = 1", "n > 2", "n = 1"))
}

// counted makes a read of rows, each with something about the rows of another table that refer to it.
func (w *world) counted(x, y string) string {
	if w.chance(50) {
		return fmt.Sprintf("SELECT x.id, (SELECT count(*) FROM %s y WHERE y.a = x.id) AS n FROM %s x WHERE %s%s", y, x,
			w.filter(), w.maybe(40, " ORDER BY n, 1 LIMIT 1"))
	}
	return fmt.Sprintf("SELECT x.id, count(y.id), sum(y.b) FROM %s x LEFT JOIN %s y ON y.a = x.id "+
		"WHERE %s GROUP BY x.id%s",
		x, y, w.filter(), pick(w, "", " HAVING count(*) > 1", " ORDER BY count(*), 1 LIMIT 1",
			" ORDER BY 1 LIMIT 2 OFFSET 1"))
}

// rowWrite makes a write of the kinds that a service has, most of which know one row.
func (w *world) rowWrite(table string) string {
	update := func() string { return "UPDATE " + table + " x SET " + w.set() }
	found := func() string {
		return fmt.Sprintf("SELECT id FROM %s WHERE %s = %s", pick(w, table, table, w.table()), w.column(), w.fresh())
	}
	shapes := []func() string{
		func() string { return update() + " WHERE x.id = " + w.fresh() },
		func() string { return "UPDATE " + table + " x SET b = " + w.fresh() + " WHERE x.id = " + w.fresh() },
		func() string { return "DELETE FROM " + table + " x WHERE x.id = " + w.fresh() },
		func() string { return w.insert(pick(w, w.links...)[0]) },
		func() string {
			return "INSERT INTO " + table + " AS x (id, a) VALUES (" + w.fresh() + ", " + w.fresh() + ")"
		},
		func() string {
			return "WITH y AS (" + found() + " ORDER BY id LIMIT 1) " + update() + " FROM y WHERE x." +
				pick(w, "id", "id", "a") +
				" = y.id"
		},
		func() string { return update() + " WHERE x.id IN (" + found() + ")" },
		func() string {
			return update() + " WHERE x.id = (" + found() + w.maybe(40, " OR id = x.id") + " ORDER BY id DESC LIMIT 1)"
		},
		func() string {
			return fmt.Sprintf("WITH y AS (SELECT unnest(%s) AS id%s) %s FROM y WHERE x.id = y.id",
				w.placeholder("int[]"), w.maybe(30, " UNION SELECT 2"), update())
		},
		func() string {
			parent := pick(w, w.links...)[0]
			return fmt.Sprintf("WITH gone AS (DELETE FROM %s WHERE id = %s RETURNING *) INSERT INTO %[1]s AS x "+
				"(id, a, b, c, s, ci) SELECT id, a, b, c %% 4 + 1, s, ci FROM gone", parent, w.fresh())
		},
	}
	return pick(w, shapes...)()
}
