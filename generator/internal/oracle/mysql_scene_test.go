package oracle

var mysqlFamily = []string{
	"CREATE TABLE p (id INT AUTO_INCREMENT PRIMARY KEY, n INT)",
	"CREATE TABLE c (id INT AUTO_INCREMENT PRIMARY KEY, p INT, n INT, s VARBINARY(4), d DATETIME(6))",
	"INSERT INTO p VALUES (1, 1), (2, 2), (3, 3)",
	"INSERT INTO c (id, p, n, s) VALUES (1, 1, 1, 'e'), (2, 1, 2, 'fa'), (3, 2, 3, '1')",
}

const (
	childByID    = "SELECT id, n FROM c WHERE id = $1"
	childrenOf   = "SELECT id, n FROM c WHERE p = $1"
	childByN     = "SELECT id FROM c WHERE n = $1"
	childByText  = "SELECT n FROM c WHERE s = $1"
	parentByID   = "SELECT id, n FROM p WHERE id = $1"
	raiseByText  = "UPDATE c SET n = 9 WHERE s = $1"
	addText      = "INSERT INTO c (s) VALUES ($1)"
	ignoreText   = "INSERT IGNORE INTO c (s) VALUES ($1)"
	cascading    = "ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE ON UPDATE CASCADE"
	retypeText   = "ALTER TABLE c MODIFY s "
	asEnum       = retypeText + "ENUM('fa', 'e', '1') COLLATE utf8mb4_bin"
	stamped      = "ALTER TABLE c MODIFY d DATETIME(6) ON UPDATE CURRENT_TIMESTAMP(6)"
	uniqueN      = "ALTER TABLE c ADD UNIQUE (n)"
	orElseRaiseP = " ON DUPLICATE KEY UPDATE p = 3"
)

func mysqlTrigger(when, body string) string {
	return "CREATE TRIGGER f " + when + " FOR EACH ROW " + body
}

// byText is a scene in which a write with one text changes the read of another.
func byText(ddl, write string, with any, key string) scene {
	return scene{ddl: ddl, read: childByText, keys: []any{key}, write: write, with: []any{with}}
}

var mysqlScenes = []scene{
	// Different texts are equal, or are stored as another.
	byText(retypeText+"VARCHAR(4)", raiseByText, "É", "e"),
	byText(retypeText+"VARCHAR(4) COLLATE utf8mb4_bin", raiseByText, "e ", "e"),
	byText(retypeText+"VARCHAR(4) CHARACTER SET latin1 COLLATE latin1_general_cs", raiseByText, "e ", "e"),
	byText("ALTER TABLE c DEFAULT CHARACTER SET binary, MODIFY n INT; "+retypeText+"VARCHAR(4) CHARACTER SET utf8mb4",
		raiseByText, "E", "e"),
	byText(retypeText+"VARCHAR(4); ALTER TABLE c DEFAULT CHARACTER SET binary", raiseByText, "E", "e"),
	byText(retypeText+"BINARY(2)", addText, "x", "x\x00"),
	byText("", "UPDATE IGNORE c SET n = 9 WHERE s = $1", 0, "e"),
	byText("", ignoreText, "abcdef", "abcd"),
	byText("", ignoreText, "ééé", "éé"),
	byText(asEnum, addText, "2", "e"),
	byText(asEnum, addText, "e ", "e"),
	byText(asEnum, ignoreText, "x", ""),
	byText(asEnum, raiseByText, 2, "e"),
	{read: childByText, keys: []any{"1"}, write: "UPDATE IGNORE c SET n = 9 WHERE s = 01"},
	{ddl: "ALTER TABLE c ADD UNIQUE (s)", read: childByText, keys: []any{0}, write: addText, with: []any{"a"}},
	{ddl: "ALTER TABLE c ADD UNIQUE (s)", read: "SELECT n FROM c WHERE s = 0", write: addText, with: []any{"a"}},
	{read: "SELECT n FROM c WHERE s = 0", write: "UPDATE c SET n = 9 WHERE s = 'e'"},
	{read: childByID, write: "UPDATE c SET n = 9 WHERE id = '01'"},
	{
		ddl: retypeText + "VARCHAR(4) COLLATE utf8mb4_nopad_bin", onlyMariaDB: true,
		read: childByText, keys: []any{"abcd"}, write: addText, with: []any{"abcd  "},
	},
	{
		ddl: retypeText + "CHAR(4) COLLATE utf8mb4_nopad_bin", onlyMariaDB: true,
		read: childByText, keys: []any{"x"}, write: addText, with: []any{"x "},
	},

	// A number is stored as another.
	{ddl: "ALTER TABLE c MODIFY n TINYINT", read: childByN, keys: []any{127}, write: "INSERT IGNORE c SET n = 300"},
	{
		ddl: "ALTER TABLE c MODIFY n INT UNSIGNED", read: childByN, keys: []any{0},
		write: "UPDATE IGNORE c SET n = $1 WHERE id = 1", with: []any{-1},
	},
	{
		ddl: "ALTER TABLE c MODIFY n INT NOT NULL", read: childByN, keys: []any{0},
		write: "UPDATE IGNORE c SET n = NULL WHERE id = 1",
	},
	{
		ddl: "ALTER TABLE c MODIFY n TINYINT(1)", read: "SELECT id, p FROM c WHERE n",
		write: "UPDATE c SET p = 3 WHERE n = 2",
	},

	// New IDs.
	{read: childByID, write: "INSERT INTO c (id) VALUES ($1)", with: []any{0}},
	{read: childByID, write: "INSERT INTO c (id) VALUES (NULL)"},
	{read: childByID, keys: []any{5}, write: "INSERT INTO c (n) VALUES (1), (2)"},
	{read: childByID, write: "INSERT INTO c (n) VALUES (LAST_INSERT_ID(9))"},
	{
		ddl:  mysqlTrigger("AFTER INSERT ON c", "UPDATE p SET n = 9 WHERE id = NEW.id - 1"),
		read: parentByID, write: "INSERT INTO c (id) VALUES (0)",
	},
	{
		ddl:  "INSERT INTO p VALUES (4, 4); " + mysqlTrigger("AFTER INSERT ON c", "DELETE FROM p WHERE id = NEW.id"),
		read: parentByID, write: "INSERT INTO c (id) VALUES (0)",
	},
	{
		// Before the insert, the new ID reads as 0.
		ddl: "UPDATE p SET n = 0 WHERE id = 1; " +
			mysqlTrigger("BEFORE INSERT ON c", "DELETE FROM p WHERE n = NEW.id"),
		read: "SELECT id FROM p WHERE n = $1", keys: []any{0}, write: "INSERT INTO c (n) VALUES (1)",
	},

	// An upsert meets a row by any key.
	{ddl: uniqueN, read: "SELECT p FROM c WHERE id = $1", write: "INSERT INTO c (id, n) VALUES (4, 1)" + orElseRaiseP},
	{ddl: uniqueN, read: "SELECT p FROM c WHERE n = $1", write: "INSERT INTO c (id, n) VALUES (1, 4)" + orElseRaiseP},
	{ddl: uniqueN, read: childByID, write: "REPLACE INTO c (id, n) VALUES (1, 2)"},
	{
		ddl: "ALTER TABLE c ADD UNIQUE (s(1))", read: "SELECT p FROM c WHERE s = $1", keys: []any{"fa"},
		write: addText + orElseRaiseP, with: []any{"fb"},
	},
	{
		ddl:  mysqlTrigger("BEFORE INSERT ON c", "SET NEW.id = 1"),
		read: "SELECT p FROM c WHERE id = $1", write: "INSERT INTO c (n) VALUES (7)" + orElseRaiseP,
	},
	{ddl: cascading, read: childrenOf, write: "REPLACE INTO p VALUES (1, 1)"},
	{
		ddl:  mysqlTrigger("AFTER DELETE ON c", "DELETE FROM p WHERE id = OLD.p"),
		read: parentByID, write: "REPLACE INTO c (id, p) VALUES (1, 3)",
	},

	// An update changes more than it says.
	{ddl: stamped, read: "SELECT d FROM c WHERE id = $1", write: raiseFirst},
	{ddl: stamped, read: "SELECT d FROM c WHERE id = $1", write: "INSERT INTO c (id) VALUES (1)" + orElseRaiseP},
	{ddl: stamped + ", ADD g BOOL AS (d IS NULL)", read: "SELECT g FROM c WHERE id = $1", write: raiseFirst},
	{read: childrenOf, write: "UPDATE c SET n = 4, p = n WHERE id = 1 AND n = 1"},
	{read: childrenOf, write: "UPDATE c SET p = 3, p = p + 1 WHERE id = 1"},
	{read: childrenOf, write: "UPDATE c SET p = NULL, p = 4 WHERE id = 1"},
	{read: childrenOf, write: "INSERT INTO c SET n = 4, p = n"},
	{read: parentByID, write: "UPDATE c JOIN p ON p.id = c.p SET c.n = 9, p.n = 9 WHERE c.id = 3"},
	{read: parentByID, write: "DELETE c, p FROM c, p WHERE c.id = 3 AND p.id = c.p"},
	{read: parentByID, write: "DELETE c FROM p AS c WHERE c.id = 1"},
	{read: childByID, write: "UPDATE c SET n = 9 WHERE id = 1 /*!50000 + 1 */"},
	{read: childByID, write: "UPDATE c SET n = 9 WHERE id = 1 /*M! + 1 */", onlyMariaDB: true},
	{read: childByID, write: "UPDATE c SET n = 9 WHERE id = 1--1"},
	{read: childByID, write: "UPDATE c SET n = 9 WHERE id = 1; UPDATE c SET n = 9 WHERE id = 2"},

	// It counts no row, but its caller must then read what it has set.
	{read: childrenOf, pending: raiseFirst, write: raiseFirst},
	{read: "SELECT SUM(n) FROM c", pending: raiseFirst, write: raiseFirst},

	// Triggers and cascades.
	{
		// No row is counted as affected, but the trigger fires.
		ddl:  mysqlTrigger("AFTER UPDATE ON c", "UPDATE p SET n = n + 1"),
		read: "SELECT SUM(n) FROM p", write: "UPDATE c SET n = 1 WHERE id = 1",
	},
	{
		// The cascade passes the trigger by, so the column is NULL.
		ddl: "ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p (id) ON DELETE SET NULL; " +
			mysqlTrigger("BEFORE UPDATE ON c", "SET NEW.p = 3"),
		read: "SELECT id FROM c WHERE p IS NULL", write: "DELETE FROM p WHERE id = 1",
	},
	{ddl: cascading, read: childrenOf, write: "UPDATE p SET id = 4 WHERE id = 1"},
	{
		ddl:  mysqlTrigger("BEFORE DELETE ON p", "BEGIN DECLARE n INT DEFAULT 2; DELETE FROM c WHERE n = 2; END"),
		read: childByN, write: "DELETE FROM p WHERE id = 3",
	},
	{
		ddl: "ALTER TABLE c ADD q INT REFERENCES p (id) ON DELETE CASCADE; UPDATE c SET q = 3", onlyMariaDB: true,
		read: childByID, write: "DELETE FROM p WHERE id = 3",
	},
	{
		// MyISAM takes a foreign key, and ignores it. It also ignores the rollback.
		ddl:  "ALTER TABLE c ENGINE = MyISAM; " + cascading + "; INSERT INTO c (p) VALUES (4)",
		read: innerJoin, write: addParent,
	},

	{
		// Its parents need not be unique, so a new one may have children already.
		ddl: "ALTER TABLE p ADD INDEX (n); ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p (n)", onlyMariaDB: true,
		read: "SELECT c.id, p.id FROM c JOIN p ON p.n = c.p", write: "INSERT INTO p VALUES (4, 1)",
	},
	{
		ddl:  "INSERT INTO c (p) VALUES (4); SET foreign_key_checks = 0; " + cascading + "; SET foreign_key_checks = 1",
		read: innerJoin, write: addParent,
	},
	{
		// MySQL refuses the value, since the insert has no IGNORE.
		onlyMariaDB: true,
		ddl: "ALTER TABLE p MODIFY n TINYINT; " +
			mysqlTrigger("AFTER INSERT ON c", "UPDATE IGNORE p SET n = NEW.n WHERE id = 1"),
		read: "SELECT id FROM p WHERE n = $1", keys: []any{127}, write: "INSERT INTO c (n) VALUES (300)",
	},
	{
		ddl:  mysqlTrigger("BEFORE INSERT ON c", "BEGIN DECLARE k INT; SELECT 2 INTO k; SET NEW.p := k; END"),
		read: childrenOf, write: "INSERT INTO c (p) VALUES (1)",
	},

	// Names.
	{read: childByID, write: "UPDATE c SET _rowid = 4 WHERE id = 1"},
	{read: "SELECT n FROM c WHERE _rowid = 4", write: "UPDATE c SET id = 4 WHERE id = 1", mayBeUncached: true},
	{read: childByID, write: "UPDATE shop.c SET shop.c.N = 9 WHERE ID = 1"},
	{
		read: "SELECT x.id FROM c x, c X WHERE X.id = 1 AND x.n = 8 + X.p", mayBeUncached: true,
		write: "UPDATE c SET n = 9 WHERE id = 2",
	},
	{
		ddl:  "CREATE VIEW v AS SELECT n AS p, p AS n FROM c",
		read: childrenOf, write: "INSERT INTO v (p, n) VALUES (1, 4)",
	},
	{
		ddl:  "CREATE VIEW v AS SELECT * FROM c; ALTER TABLE c CHANGE n was INT, CHANGE p n INT, ADD p INT",
		read: "SELECT id FROM v WHERE n = $1", write: "UPDATE c SET n = 4 WHERE id = 1",
	},
	{
		ddl:  "CREATE VIEW v AS SELECT id, n FROM c; RENAME TABLE c TO spare, p TO c, spare TO p",
		read: "SELECT n FROM v WHERE id = $1", write: raiseFirst,
	},

	// Other rows count than those in the result.
	{read: "SELECT id, COUNT(*) FROM c", write: "DELETE FROM c WHERE id = 2"},
	{read: "SELECT id, BIT_OR(n) FROM c", write: "UPDATE c SET n = 8 WHERE id = 2"},
	{read: "SELECT id FROM c HAVING SUM(n) > 6", write: "UPDATE c SET n = 8 WHERE id = 2"},
	{read: "SELECT id, n AS m FROM c HAVING m > 5", write: raiseFirst},
	{read: "SELECT id FROM c ORDER BY id LIMIT 1, 1", write: "DELETE FROM c WHERE id = 1"},
	{read: "SELECT p, SUM(n) FROM c WHERE p < 3 GROUP BY p WITH ROLLUP HAVING p IS NULL", write: raiseFirst},
}
