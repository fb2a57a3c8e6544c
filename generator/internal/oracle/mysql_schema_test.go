package oracle

import (
	"fmt"
	"slices"
	"strings"
)

// A mysqlWorld's tables have a world's columns, and also the enum e and the small integer n.
type mysqlWorld struct {
	*world
	isMariaDB bool
	// texts holds the types that most tables give s and ci, so that foreign keys can join them.
	texts [2]string
}

// Some collation or length makes each of the texts equal to another. 0 asks for a new ID, and no row starts with 5.
var mysqlDomains = map[string][]any{
	"int": {0, 1, 2, 3, 4, 5}, "int[]": postgresDomains["int[]"], "wide": {-1, 0, 1, 127, 255, 300},
	"text": {"e", "E", "é", "e ", "ex", "1"}, "citext": {"e", "E", "é", "e\u0301"}, "digits": {"1", "01", "2 "},
	"label": {"e", "E", "e ", "2", "1", ""}, "bool": {true, false},
}

func newMySQLWorld(seed uint64, isMariaDB bool) mysqlWorld {
	w := mysqlWorld{world: emptyWorld(seed, mysqlDomains), isMariaDB: isMariaDB}
	w.attempts = 100            // most traps are in the schema, so there must be many
	w.readers = []string{"abs"} // a server without its system database can store no function
	w.texts = [2]string{w.textType(), w.textType()}
	for i := range 3 + w.IntN(2) {
		w.createTable(fmt.Sprint("t", i))
	}
	for range 1 + w.IntN(5) {
		w.foreignKey()
	}
	if w.chance(25) {
		w.define("ALTER TABLE %s DROP FOREIGN KEY %[1]s_ibfk_%d", w.table(), 1+w.IntN(2))
	}
	if w.chance(20) {
		w.define("RENAME TABLE t0 TO spare, t1 TO t0, spare TO t1")
		w.keys["t0"], w.keys["t1"] = w.keys["t1"], w.keys["t0"]
	}
	for i := range 1 + w.IntN(2) {
		w.view(fmt.Sprint("v", i))
	}
	for i := range w.IntN(5) {
		w.trigger(fmt.Sprint("on", i))
	}
	return w
}

// exactCollation is binary, and pads nothing.
func (w mysqlWorld) exactCollation() string {
	if w.isMariaDB {
		return "utf8mb4_nopad_bin"
	}
	return "utf8mb4_0900_bin"
}

func (w mysqlWorld) collation() string {
	own := pick(w.world, "utf8mb4_0900_as_cs", "utf8mb4_0900_ai_ci")
	if w.isMariaDB {
		own = pick(w.world, "utf8mb4_general_nopad_ci", "utf8mb4_unicode_nopad_ci")
	}
	return pick(w.world, w.exactCollation(), w.exactCollation(), "utf8mb4_bin", "utf8mb4_bin",
		"utf8mb4_unicode_ci", own)
}

func (w mysqlWorld) textType() string {
	size := pick(w.world, "(1)", "(2)", "(4)")
	return pick(w.world, "VARCHAR"+size, "VARCHAR"+size+" BINARY", "VARBINARY"+size, "VARBINARY(4)", "BINARY(3)",
		"VARCHAR"+size+" COLLATE "+w.collation(), "VARCHAR"+size+" COLLATE "+w.collation(),
		"VARCHAR"+size+" COLLATE "+w.exactCollation(), "CHAR"+size+" COLLATE "+w.collation())
}

// columnTypes returns a type for each column but id and g.
func (w mysqlWorld) columnTypes() map[string]string {
	return map[string]string{
		"a": fmt.Sprint("INT DEFAULT ", w.number()),
		"b": pick(w.world, "INT", "INT", "INT", "TINYINT UNSIGNED"),
		"c": pick(w.world, "INT", "INT DEFAULT 2", "INT NOT NULL DEFAULT 3", "INT NOT NULL"),
		"s": pick(w.world, w.texts[0], w.texts[0], w.texts[0], w.textType(), w.textType(),
			"VARCHAR(2) CHARACTER SET latin1 COLLATE latin1_general_cs"),
		"ci": pick(w.world, w.texts[1], w.textType()),
		"d":  pick(w.world, "DATETIME(6)", "TIMESTAMP(6) NULL") + w.maybe(50, " ON UPDATE CURRENT_TIMESTAMP(6)"),
		"e": "ENUM('2', 'e', '1')" + w.maybe(50, " COLLATE "+w.collation()) +
			pick(w.world, "", " NOT NULL", " DEFAULT 'e'"),
		"n": pick(w.world, "TINYINT(1)", "BOOLEAN NOT NULL DEFAULT TRUE", "TINYINT", "TINYINT UNSIGNED"),
	}
}

var mysqlColumns = []string{"a", "b", "c", "s", "ci", "d", "e", "n"}

// createTable makes a table at once, or a draft of it that steps then alter.
func (w mysqlWorld) createTable(name string) {
	types, draft, inSteps := w.columnTypes(), w.columnTypes(), w.chance(50)
	w.tables, w.keys[name] = append(w.tables, name), []string{pick(w.world, "id", "id", "id", "id, a")}
	id := "id INT NOT NULL" + pick(w.world, " AUTO_INCREMENT", " AUTO_INCREMENT", " DEFAULT 1")
	parts, steps := []string{id}, []string{}
	for i, column := range mysqlColumns {
		place := " AFTER " + append([]string{"id"}, mysqlColumns...)[i]
		switch n := w.IntN(100); {
		case !inSteps || n < 50:
			parts = append(parts, column+" "+types[column])
		case n < 75:
			parts = append(parts, column+" "+draft[column])
			steps = append(steps, "MODIFY "+column+" "+types[column])
		case n < 90 || column == "a":
			parts = append(parts, "old_"+column+" "+draft[column])
			steps = append(steps, "CHANGE old_"+column+" "+column+" "+types[column])
		default:
			steps = append(steps, "ADD COLUMN "+column+" "+types[column]+place)
		}
	}
	rest := append(w.uniqueKeys(name), "COLUMN g INT"+w.maybe(50,
		" AS ("+pick(w.world, "b", "c", "(b + c) % 4 + 1")+") "+pick(w.world, "STORED", "VIRTUAL")))
	primary := "PRIMARY KEY (" + w.keys[name][0] + ")"
	if slices.Contains(parts, "a "+types["a"]) || w.keys[name][0] == "id" {
		parts = append(parts, primary)
	} else {
		parts, steps = append(parts, "PRIMARY KEY (id)"), append(steps, "DROP PRIMARY KEY, ADD "+primary)
	}
	for _, part := range rest {
		if inSteps {
			steps = append(steps, "ADD "+part)
		} else {
			parts = append(parts, strings.TrimPrefix(part, "COLUMN "))
		}
	}
	w.define("CREATE TABLE %s (%s)%s", name, strings.Join(parts, ", "), w.maybe(40, " COLLATE "+w.collation()))
	if inSteps && w.chance(50) {
		steps = slices.Insert(steps, w.IntN(len(steps)), pick(w.world, "DEFAULT COLLATE ",
			"CONVERT TO CHARACTER SET utf8mb4 COLLATE ")+w.collation())
	}
	for _, step := range steps {
		w.define("ALTER TABLE %s %s", name, step)
	}
}

// uniqueKeys returns up to two, some over a prefix.
func (w mysqlWorld) uniqueKeys(table string) (keys []string) {
	for range w.IntN(3) {
		key := pick(w.world, "b", "a, b", "s", "s", "ci")
		if slices.Contains(w.keys[table], key) {
			continue
		}
		w.keys[table] = append(w.keys[table], key)
		if key == "s" || key == "ci" {
			key += w.maybe(40, "(1)")
		}
		keys = append(keys, "UNIQUE ("+key+")")
	}
	return keys
}

func (w mysqlWorld) foreignKey() {
	child, from, parent, to := w.reference()
	action := func() string { return pick(w.world, "CASCADE", "CASCADE", "SET NULL", "RESTRICT") }
	w.define("ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s (%s) ON DELETE %s ON UPDATE %s",
		child, from, parent, to, action(), action())
	w.link(child, from, parent, to)
}

func (w mysqlWorld) view(name string) {
	from, other := pick(w.world, slices.Concat(w.tables, w.views)...), w.table()
	w.define("CREATE VIEW %s%s", name, pick(w.world,
		" AS SELECT * FROM "+from+" WHERE c <> 2",
		" (id, b, a, c) AS SELECT id, a, b, c FROM "+from,
		" AS SELECT x.id, x.a, y.b, y.c FROM "+from+" x "+pick(w.world, "JOIN ", "LEFT JOIN ", "RIGHT JOIN ")+other+
			" y ON y."+w.column()+" = x."+w.column(),
		" AS SELECT a AS id, COUNT(*) AS a, MAX(b) AS b, MIN(c) AS c FROM "+from+" GROUP BY 1",
		" AS SELECT id, a, b, c FROM "+from+" ORDER BY 2, 3, 4, 1 LIMIT 2",
		" AS SELECT id, a, b, c FROM "+from+" UNION SELECT a, id, b, c FROM "+other,
	))
	w.views = append(w.views, name)
}

// trigger makes one that writes to a later table, since none may change a table that its statement is using.
func (w mysqlWorld) trigger(name string) {
	i := w.IntN(len(w.tables))
	timing, event, row := pick(w.world, "BEFORE", "AFTER"), pick(w.world, "INSERT", "UPDATE", "DELETE"), "NEW."
	if event == "DELETE" || event == "UPDATE" && w.chance(50) {
		row = "OLD."
	}
	body := "SET @fired = 1"
	if later := w.tables[i+1:]; len(later) > 0 {
		table, value := pick(w.world, later...), row+w.column()
		body = pick(w.world,
			fmt.Sprintf("UPDATE %s SET %s = %d WHERE %s = %s", table, w.column(), w.number(), w.column(), value),
			fmt.Sprintf("UPDATE %s SET c = c %% 4 + 1 WHERE id = %s", table, value),
			fmt.Sprintf("DELETE FROM %s WHERE %s = %s", table, w.column(), value),
			fmt.Sprintf("DELETE FROM %s WHERE s = %ss", table, row),
			fmt.Sprintf("INSERT INTO %s (id, a, c) VALUES (%s, %s, 1) ON DUPLICATE KEY UPDATE c = c %% 4 + 1",
				table, value, row+w.column()),
		)
	}
	if timing == "BEFORE" && event != "DELETE" && w.chance(70) {
		body = "BEGIN " + pick(w.world,
			fmt.Sprintf("SET NEW.%s = %d", w.column(), w.number()),
			fmt.Sprintf("SET @fired = 1, new.`%s` = NEW.c", strings.ToUpper(w.column())),
			fmt.Sprintf("IF NEW.a > 2 THEN SET NEW.%s = NEW.c; ELSE SET NEW.s = 'E'; END IF", w.column()),
			"DECLARE a INT DEFAULT 2; SET NEW.b = a",
		) + "; " + body + "; END"
	}
	w.define("CREATE TRIGGER %s %s %s ON %s FOR EACH ROW %s", name, timing, event, w.tables[i], body)
}
