package migrations

import (
	"regexp"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// A database is the name that cache:schema gives to the server which the migrations are for.
type database string

const mysql database = "mysql"

// popDialect captures the database that a file of pop's is for.
var popDialect = regexp.MustCompile(`\.(postgres|cockroach|mariadb|mysql|sqlite3?)(?:\.autocommit)?\.up\.[^/]+$`)

// owns reports whether a file's name says that it is for this database, and isForOther that it is for another.
func (db database) owns(name string) bool {
	match := popDialect.FindStringSubmatch(name)
	return match != nil && (match[1] == string(db) || db == mysql && match[1] == "mariadb")
}

func (db database) isForOther(name string) bool {
	return popDialect.MatchString(name) && !db.owns(name)
}

// mysqlQuoted matches MySQL's quotes and comments, and the marks around the code in a version comment.
var mysqlQuoted = regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`" +
	`|--[ \t][^\n]*|#[^\n]*|/\*M?!\d*|/\*.*?\*/|\*/`)

// readable returns a text of the same length whose quotes and comments end where package syntax takes them to.
func (db database) readable(text string) string {
	if db != mysql {
		return text
	}
	return mysqlQuoted.ReplaceAllStringFunc(text, func(part string) string {
		switch part[0] {
		case '-':
			return part
		case '\'', '"', '`':
			return "'" + strings.NewReplacer(`'`, "_", `\`, "_").Replace(part[1:len(part)-1]) + "'"
		}
		return strings.Repeat(" ", len(part))
	})
}

func (db database) canonical(text string) string { return syntax.Canonical(db.readable(text)) }

func (db database) hasDefinition(text string) bool { return definition.MatchString(db.canonical(text)) }

var mysqlDefinition = regexp.MustCompile(`(?i)^(create|alter|drop) (\S+ ){0,2}` +
	`(table|index|view|trigger|function|procedure|event) \S`)

// isDefinition reports whether a string of a Go program is DDL. The text of an error may start with "create" too.
func (db database) isDefinition(text string) bool {
	if db == mysql {
		return mysqlDefinition.MatchString(db.canonical(text))
	}
	if !db.hasDefinition(text) {
		return false
	}
	_, problem := syntax.Parse(text)
	return problem == nil
}
