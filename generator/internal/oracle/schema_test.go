package oracle

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A world is a random schema, and makes random statements for it. Values are few, so that they often meet.
type world struct {
	*rand.Rand
	// lateDDL runs once the tables have rows.
	ddl, lateDDL []string
	// tables all have the columns id, a, b, c, s, ci, g and d, and views have id, a, b and c.
	tables, views, partitions []string
	keys                      map[string][]string // the column lists that are unique, by table
	// lookups holds conditions that a partial index, or one in lower case, may make unique.
	// links holds the foreign keys.
	lookups, links   [][2]string
	readers, writers []string // functions of one integer
	// arguments holds the type of each placeholder of the statement being made.
	arguments []string
	aliases   int
	// attempts is how many writes are tried on it.
	attempts int
	// domains holds the values of each type of placeholder.
	domains map[string][]any
	// The connection runs these before DDL, and before other statements. The schema does not show them.
	ddlSession, session []string
}

var integers = []string{"id", "a", "b", "c"}

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *world) chance(percent int) bool { return w.IntN(100) < percent }

func (w *world) maybe(percent int, text string) string {
	if w.chance(percent) {
		return text
	}
	return ""
}

func (w *world) define(format string, args ...any) {
	w.ddl = append(w.ddl, fmt.Sprintf(format, args...))
}

func (w *world) column() string { return pick(w, integers...) }
func (w *world) table() string  { return pick(w, w.tables...) }
func (w *world) number() int    { return 1 + w.IntN(4) }

func emptyWorld(seed uint64, domains map[string][]any) *world {
	return &world{Rand: rand.New(rand.NewPCG(seed, 1)), keys: map[string][]string{}, domains: domains}
}

// A short column cuts "p " to "p", and an integer makes "01" into "1".
var postgresDomains = map[string][]any{
	"int": {1, 2, 3, 4}, "text": {"p", "P", "q", "p ", "1"}, "citext": {"p", "P", "q"}, "digits": {"1", "01"},
	"int[]": {[]int{1, 2}, []int{2, 3}, []int{4, 1}, []int{3}},
}

// postgresWorld has no tables yet.
func postgresWorld(seed uint64) *world {
	w := emptyWorld(seed, postgresDomains)
	w.ddlSession = []string{"SET search_path = public, extensions"}
	w.session, w.attempts = w.ddlSession, 250
	return w
}

func newWorld(seed uint64) *world {
	w := postgresWorld(seed)
	w.define("CREATE DOMAIN short AS varchar(1)")
	for i := range 3 + w.IntN(3) {
		w.createTable(fmt.Sprint("t", i))
	}
	for range 1 + w.IntN(5) {
		w.foreignKey()
	}
	// A foreign key to a partitioned table takes more names, which the replay only knows to be in doubt.
	if len(w.partitions) == 0 {
		w.dropForeignKeys()
	}
	for i := range 1 + w.IntN(3) {
		w.view(fmt.Sprint("v", i))
	}
	for i := range 2 {
		w.functions(i)
	}
	for i := range w.IntN(6) {
		w.trigger(fmt.Sprint("on", i))
	}
	if w.chance(15) {
		w.define("CREATE RULE also AS ON %s TO t0 DO ALSO UPDATE t1 SET c = %d WHERE a = old.a",
			pick(w, "UPDATE", "DELETE"), w.number())
	}
	if w.chance(25) {
		w.swapColumns(w.table())
	}
	if w.chance(15) && len(w.partitions) == 0 {
		w.define("ALTER TABLE t0 RENAME TO spare; ALTER TABLE t1 RENAME TO t0; ALTER TABLE spare RENAME TO t1")
		w.keys["t0"], w.keys["t1"] = w.keys["t1"], w.keys["t0"]
	}
	if w.chance(20) {
		w.namesake(w.table())
	}
	return w
}

// predecessor makes a table that keeps the names which the constraints of the next one would get.
func (w *world) predecessor(name string) {
	w.define("CREATE TABLE %s (id int PRIMARY KEY, a int REFERENCES %[1]s, c int REFERENCES %[1]s)", name)
	w.define("ALTER TABLE %s RENAME TO %[1]s_old", name)
}

func (w *world) dropForeignKeys() {
	for range w.IntN(4) {
		w.define("ALTER TABLE %s DROP CONSTRAINT IF EXISTS %[1]s_%s_fkey%s", w.table(), pick(w, "a", "c"),
			w.maybe(40, "1"))
	}
}

// namesake gives another schema a table of the same name, which statements or functions may mean.
func (w *world) namesake(table string) {
	const shopFirst = "shop, public, extensions"
	w.define("CREATE SCHEMA shop; CREATE TABLE shop.%s "+
		"(id int PRIMARY KEY, a int, b bigint, c int, s text, ci citext, g int, d timestamptz)", table)
	w.define("ALTER TABLE %s ADD FOREIGN KEY (c) REFERENCES shop.%s ON DELETE SET NULL", w.table(), table)
	w.partitions = append(w.partitions, "shop."+table, "public."+table)
	w.session = pick(w, w.session, []string{"SET search_path = " + shopFirst})
	for _, function := range slices.Concat(w.readers, w.writers) {
		if w.chance(50) {
			w.define("ALTER FUNCTION %s SET search_path = %s", function, pick(w, "public, extensions", shopFirst))
		}
	}
}

func (w *world) createTable(name string) {
	if w.chance(25) {
		w.predecessor(name)
	}
	keys, tail := []string{pick(w, "id", "id", "id", "id, a")}, ""
	if w.chance(15) {
		keys, tail = []string{"id, a"}, " PARTITION BY LIST (a)"
	} else if w.chance(60) {
		keys = append(keys, pick(w, "b", "a, b", "s", "ci"))
	}
	constraints := "PRIMARY KEY (" + keys[0] + ")"
	if len(keys) > 1 {
		constraints += ", UNIQUE (" + keys[1] + ")"
	}
	generated := w.maybe(50, " GENERATED ALWAYS AS ("+pick(w, "b", "c", "(b + c) % 4 + 1")+") STORED")
	w.define("CREATE TABLE %s (id int DEFAULT %d, a int DEFAULT %d, b bigint, c int DEFAULT %d, s %s, ci citext, "+
		"g int%s, d timestamptz, %s)%s", name, w.number(), w.number(), w.number(),
		pick(w, "text", "varchar(1)", "short"),
		generated, constraints, tail)
	w.tables, w.keys[name] = append(w.tables, name), keys
	if tail == "" && w.chance(50) {
		w.uniqueIndex(name)
	}
	switch {
	case tail != "":
		w.define("CREATE TABLE %s_low PARTITION OF %[1]s FOR VALUES IN (1, 2); "+
			"CREATE TABLE %[1]s_high PARTITION OF %[1]s DEFAULT", name)
		w.partitions = append(w.partitions, name+"_low", name+"_high")
	case w.chance(8):
		w.define("CREATE TABLE %s_heir () INHERITS (%[1]s)", name)
		w.partitions = append(w.partitions, name+"_heir")
	}
}

// uniqueIndex makes one that is partial or over an expression, and lookups that do and do not imply its condition.
func (w *world) uniqueIndex(table string) {
	only := pick(w, "d IS NULL", "g = 2", "g > 2")
	part, test := pick(w, [2]string{"b", "b = $1::int"}, [2]string{"lower(s)", "lower(s) = lower($1::text)"}), ""
	if part[0] == "b" || w.chance(50) {
		test = " WHERE " + only
	}
	w.define("CREATE UNIQUE INDEX ON %s (%s)%s", table, part[0], test)
	w.lookups = append(w.lookups, [2]string{table, part[1]}, [2]string{table, part[1] + " AND " + only})
}

// reference picks the tables and the columns of a foreign key.
func (w *world) reference() (child, from, parent, to string) {
	child, parent = w.table(), w.table()
	to = pick(w, w.keys[parent]...)
	from = map[string]string{"s": "s", "ci": "ci", "id, a": "c, a", "a, b": "a, c"}[to]
	if from == "" {
		from = pick(w, "a", "c", "b")
	}
	return child, from, parent, to
}

// link lets reads join along a foreign key.
func (w *world) link(child, from, parent, to string) {
	link := fmt.Sprintf("%s x %s %s y ON (x.%s) = (y.%s)", child, pick(w, "JOIN", "JOIN", "LEFT JOIN"), parent,
		strings.ReplaceAll(from, ", ", ", x."), strings.ReplaceAll(to, ", ", ", y."))
	w.links = append(w.links, [2]string{parent, link})
}

func (w *world) foreignKey() {
	child, from, parent, to := w.reference()
	action := func() string {
		return pick(w, "CASCADE", "CASCADE", "SET NULL", "SET DEFAULT", "RESTRICT", "NO ACTION")
	}
	onDelete := action()
	if strings.HasPrefix(onDelete, "SET") && strings.Contains(from, ",") {
		onDelete += w.maybe(50, " (c)")
	}
	ddl := fmt.Sprintf("ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s (%s) ON DELETE %s ON UPDATE %s",
		child, from, parent, to, onDelete, action())
	if w.chance(15) {
		w.lateDDL = append(w.lateDDL, ddl+" NOT VALID")
	} else {
		w.define("%s%s", ddl, w.maybe(15, " DEFERRABLE INITIALLY DEFERRED"))
	}
	w.link(child, from, parent, to)
	if onDelete == "CASCADE" && !strings.Contains(to, ",") && w.chance(30) {
		// A child takes its parent with it.
		name := fmt.Sprint("together", len(w.links))
		w.triggerFunction(name, "", fmt.Sprintf("DELETE FROM %s WHERE %s = old.%s", pick(w, parent, parent, child),
			pick(w, to, to, "id"), from), "old")
		w.define("CREATE TRIGGER %s AFTER DELETE ON %s FOR EACH ROW EXECUTE FUNCTION %[1]s()", name, child)
	}
}

func (w *world) view(name string) {
	from, other := pick(w, slices.Concat(w.tables, w.views)...), w.table()
	w.define("CREATE VIEW %s AS %s", name, pick(w,
		"SELECT * FROM "+from+" WHERE c <> 2",
		"SELECT id, b AS a, a AS b, c FROM "+from,
		"SELECT x.id, x.a, y.b, y.c FROM "+from+" x "+w.joinKind()+" "+other+" y ON y."+w.column()+" = x."+w.column(),
		"SELECT a AS id, count(*)::int AS a, max(b) AS b, min(c) AS c FROM "+from+
			" GROUP BY "+pick(w, "a", "ROLLUP (a)"),
		"SELECT id, a, b, c FROM "+from+" ORDER BY 2, 3, 4, 1 LIMIT 2",
		"SELECT id, a, b, (count(*) OVER ())::int AS c FROM "+from,
		"SELECT DISTINCT ON (a) id, a, b, c FROM "+from+" ORDER BY a, b, c, id",
		"SELECT id, a, b, c FROM "+from+" "+pick(w, "UNION", "EXCEPT")+" SELECT a, id, b, c FROM "+other,
	))
	w.views = append(w.views, name)
	if w.chance(25) {
		w.triggerFunction(name+"_instead", "", "UPDATE "+other+" SET c = 1 WHERE id = old.id", "old")
		w.define("CREATE TRIGGER instead INSTEAD OF UPDATE OR DELETE ON %s "+
			"FOR EACH ROW EXECUTE FUNCTION %[1]s_instead()", name)
	}
}

func (w *world) joinKind() string {
	return pick(w, "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
}

func (w *world) functions(i int) {
	count := fmt.Sprintf("SELECT sum(%s)::int FROM %s x WHERE x.%s = ", w.column(), w.table(), w.column())
	w.define("CREATE FUNCTION read%d%s", i, pick(w,
		"(p int) RETURNS int LANGUAGE sql AS $$ "+count+"p $$",
		"(a int) RETURNS int LANGUAGE sql AS $$ "+count+pick(w, "a", "$1")+" $$",
		"(p int) RETURNS int BEGIN ATOMIC "+count+"p; END",
		"(p int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN "+w.maybe(50, "p := 5 - p;")+" RETURN ("+count+"p); END $$",
		"(p int) RETURNS int LANGUAGE plpgsql AS $$ DECLARE n int; BEGIN FOR p IN 1..2 LOOP "+count+
			"p INTO n; END LOOP; RETURN n; END $$",
		"(a int) RETURNS int LANGUAGE plpgsql AS $$ #variable_conflict use_variable\nBEGIN RETURN (SELECT sum(b) "+
			"FROM "+w.table()+" WHERE a = $1); END $$",
	))
	w.define("CREATE FUNCTION write%d(p int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN %s %s; RETURN p; END $$",
		i, w.maybe(30, "SELECT 5 - p INTO p;"), w.effect(w.table(), func() string { return "p" }))
	w.readers, w.writers = append(w.readers, fmt.Sprint("read", i)), append(w.writers, fmt.Sprint("write", i))
}

// effect returns a statement for the body of a function.
func (w *world) effect(table string, value func() string) string {
	return pick(w,
		fmt.Sprintf("UPDATE %s SET %s = %d WHERE %s = %s", table, w.column(), w.number(), w.column(), value()),
		fmt.Sprintf("UPDATE %s SET c = c %% 4 + 1 WHERE id = %s", table, value()),
		fmt.Sprintf("DELETE FROM %s WHERE %s = %s", table, w.column(), value()),
		fmt.Sprintf("INSERT INTO %s (id, a) VALUES (coalesce(%s, 1), %s) ON CONFLICT DO NOTHING", table, value(),
			value()),
	)
}

func (w *world) trigger(name string) {
	event, row := pick(w, "INSERT", "UPDATE", "UPDATE OF "+w.column(), "DELETE"), "new"
	if event == "DELETE" || event != "INSERT" && w.chance(50) {
		row = "old"
	}
	timing, each, result, set := pick(w, "BEFORE", "AFTER"), "ROW", "coalesce(new, old)", ""
	value := func() string { return row + "." + w.column() }
	switch {
	case w.chance(10):
		event, each, result, value = pick(w, event, "TRUNCATE"), "STATEMENT", "null", func() string { return "2" }
	case event != "DELETE" && w.chance(50):
		set = pick(w,
			fmt.Sprintf("new.%s := %d;", w.column(), w.number()),
			fmt.Sprintf("IF new.a > 2 THEN NEW.%s = new.c; END IF;", w.column()),
			fmt.Sprintf("SELECT 2, 3 INTO new.%s, n;", w.column()),
			"copy := new; copy.b := 1; "+pick(w, "new := copy;", "IF new.a = 1 THEN RETURN copy; END IF;"),
			"IF new.a = 2 THEN RETURN NULL; END IF;",
		)
	}
	effect := w.effect(w.table(), value)
	if w.chance(3) {
		effect = "EXECUTE 'DELETE FROM " + w.table() + " WHERE id = 1'"
	} else if set != "" && w.chance(50) {
		effect = "NULL"
	}
	w.triggerFunction(name, set, effect, result)
	table := pick(w, slices.Concat(w.tables, w.partitions)...)
	create := fmt.Sprintf("CREATE TRIGGER %s %s %s ON %%s FOR EACH %s EXECUTE FUNCTION %[1]s()", name, timing, event,
		each)
	switch n := w.IntN(100); {
	case n < 15:
		w.define("CREATE PROCEDURE add_%s(t regclass) LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('%s', t); END $$; "+
			"CALL add_%[1]s('%[3]s')", name, create, table)
	case n < 25:
		w.define("DO $$ DECLARE t text; BEGIN FOREACH t IN ARRAY ARRAY['%s'] LOOP EXECUTE format('%s', t); END LOOP; "+
			"END $$",
			table, create)
	default:
		w.define(create, table)
	}
}

func (w *world) triggerFunction(name, set, effect, result string) {
	w.define(`CREATE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE n int; copy record;
BEGIN %s IF pg_trigger_depth() < 3 THEN %s; END IF; RETURN %s; END $$`, name, set, effect, result)
}

// swapColumns changes what two names mean, for statements and functions, but not for views, keys and triggers.
func (w *world) swapColumns(table string) {
	w.define("ALTER TABLE %s RENAME a TO spare; ALTER TABLE %[1]s RENAME c TO a; ALTER TABLE %[1]s RENAME spare TO c",
		table)
	for i, key := range w.keys[table] {
		w.keys[table][i] = strings.ReplaceAll(key, "a", "c")
	}
}
