package check

import (
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/load/loadtest"
)

const codeUnderTest = `
-- a/schema.sql --
CREATE TABLE pets (id bigint PRIMARY KEY, name text, age int);
CREATE VIEW young AS SELECT * FROM pets WHERE age < 2;
CREATE FUNCTION call(name text) RETURNS text IMMUTABLE LANGUAGE sql AS $$ SELECT name || '!' $$;
CREATE TABLE toys (id bigint PRIMARY KEY);
-- a/a.go --
//cache:notfound sql.ErrNoRows
//cache:codec encode, decode
package a

import (
	"database/sql"
	"strings"
)

//cache:repository
//cache:schema postgres schema.sql
//cache:get *
type Store interface {
	//cache:get
	Name(id int64) (Name, error)
	Toys() (int, error)
	Lucky() (int, error)
}

type Name string

const (
	byID   = "SELECT call(name) FROM young WHERE id = $1"
	suffix = "s"
)

var titles = map[string]string{"rex": "Sir"}

func encode(n Name) ([]byte, error) { return []byte(n), nil }
func decode(b []byte) (Name, error) { return Name(b), nil }

func shout(name string) string { return strings.ToUpper(titles[name] + name + suffix) }

type store struct{ db *sql.DB }

// Name finds one.
func (s store) Name(id int64) (Name, error) {
	var name string
	err := s.db.QueryRow(byID, id).Scan(&name)
	return Name(shout(name)), err
}

func (s store) Toys() (n int, err error) {
	err = s.db.QueryRow("SELECT count(*) FROM toys").Scan(&n)
	return n, err
}

func (s store) Lucky() (n int, err error) {
	err = s.db.QueryRow("SELECT id FROM toys ORDER BY random()").Scan(&n)
	return n, err
}
`

func TestCodeFollowsAllThatLoadsAnEntry(t *testing.T) {
	t.Parallel()
	noSchema := strings.Replace(codeUnderTest, "//cache:schema postgres schema.sql\n", "", 1)
	edits := []struct {
		old, new string
		// same and sameWithoutSchema say that entries stay valid.
		same, sameWithoutSchema bool
	}{
		{"// Name finds one.", "// Name finds\n// a pet.", true, true},
		{"Scan(&name)\n", "Scan(\n&name, /* the only one */\n)\n\n", true, true},
		{"young WHERE id", "young /* pets */  WHERE id", true, true},
		{"\n", "\r\n", true, true},
		{"FROM toys\")", "FROM toys WHERE id > 0\")", true, true},
		{"CREATE TABLE toys", "-- Toys.\nCREATE TABLE balls (id int);\nCREATE TABLE toys", true, true},
		{"age < 2", "age < 3", false, true},
		{"'!'", "'?'", false, true},
		{"WHERE id = $1", "WHERE id = $1 AND age > 0", false, false},
		{"strings.ToUpper", "strings.ToLower", false, false},
		{`suffix = "s"`, `suffix = "z"`, false, false},
		{`"Sir"`, `"Dame"`, false, false},
		{"[]byte(n)", `[]byte(n + "")`, false, false},
		{"notfound sql.ErrNoRows", "notfound sql.ErrTxDone", false, false},
	}
	code := func(source string) string {
		c, repositories := checkAll(loadtest.Load(t, source))
		if len(c.Problems) > 0 {
			t.Fatal(c.Problems)
		}
		return repositories[0].Methods[0].Read.Code
	}
	with, without := code(codeUnderTest), code(noSchema)
	for _, e := range edits {
		// The names of the archive's files keep their line ends.
		edit := strings.NewReplacer(" --\n", " --\n", e.old, e.new).Replace
		if same := code(edit(codeUnderTest)) == with; same != e.same {
			t.Errorf("%q to %q: the same code is %v", e.old, e.new, same)
		}
		if same := code(edit(noSchema)) == without; same != e.sameWithoutSchema {
			t.Errorf("%q to %q without a schema: the same code is %v", e.old, e.new, same)
		}
	}
}
