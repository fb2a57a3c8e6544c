package library

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"strconv"
	"testing"
)

func TestLookup(t *testing.T) {
	for _, c := range []struct {
		pkg, name string
		want      Role
	}{
		{"time", "Now", Clock},
		{"time", "Time.Add", Reads},
		{"database/sql", "DB.QueryRowContext", QueryRow},
		{"github.com/jackc/pgx/v5/pgxpool", "Pool.Exec", Exec},
		{"github.com/jackc/pgx/v5", "var:ErrNoRows", Missing},
		{"github.com/jackc/pgx/v5/pgconn", "PgConn.Exec", Unknown},
		{"log/slog", "Logger.Info", Observes},
		{"log", "Fatalf", Stops},
		{"golang.org/x/crypto/bcrypt", "CompareHashAndPassword", Secret},
		// An earlier section keeps a package from its parent's role.
		{"crypto/sha256", "Sum256", Computes},
		{"crypto/tls", "Dial", Unknown},
		// A name means nothing in a package that is not listed.
		{"timeline", "Now", Unknown},
		{"example.com/app/log", "Info", Unknown},
		{"github.com/jackc/pgxlisten", "Conn.Exec", Unknown},
		// A wildcard takes no word or field.
		{"go.mongodb.org/mongo-driver/v2/mongo", "word:$out", Changes},
		{"time", "word:Now", Unknown},
	} {
		if got := Lookup(c.pkg, c.name); got != c.want {
			t.Errorf("%s in %s is %s, want %s", c.name, c.pkg, got, c.want)
		}
	}
}

// A misspelt role would be taken for one that does nothing.
func TestTheTableHasOnlyDeclaredRolesAndValidPatterns(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "role.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	declared := map[string]bool{}
	for node := range ast.Preorder(file) {
		if text, ok := node.(*ast.BasicLit); ok && text.Kind == token.STRING {
			role, _ := strconv.Unquote(text.Value)
			declared[role] = true
		}
	}
	for _, s := range sections() {
		for _, line := range s.lines {
			if !declared[line[0]] || len(line) < 2 {
				t.Errorf("%v: %v does not start with a role and go on with a pattern", s.packages, line)
			}
			for _, pattern := range line[1:] {
				if _, err := path.Match(pattern, ""); err != nil {
					t.Errorf("%v: %s: %v", s.packages, pattern, err)
				}
			}
		}
	}
}
