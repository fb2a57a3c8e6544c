package analysis_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/catalog"
)

// narrowed spells what a write drops of a read in memory: for each drop, the columns that pick out its entries.
func narrowed(s *catalog.Catalog, write, read string) string {
	drops, spell := match(s, write, read)
	var all []string
	for _, d := range drops {
		var tests []string
		for _, p := range d.Pairs {
			tests = append(tests, p.Read.Column+"="+spell(p.Change))
		}
		if d.Absences {
			tests = append(tests, "absences")
		}
		if tests == nil {
			return "whole"
		}
		all = append(all, strings.Join(tests, " "))
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), "; ")
}

func expectNarrowed(t *testing.T, script string, cases []dropCase) {
	t.Helper()
	s := replay(t, script)
	for _, c := range cases {
		if got := narrowed(s, c.write, c.read); got != c.want {
			t.Errorf("%s\n\tdrops %q of %s\n\twant %q", c.write, got, c.read, c.want)
		}
	}
}

const forum = `
CREATE TABLE members (id int PRIMARY KEY, email text UNIQUE, name text, seen timestamptz);
CREATE TABLE posts (id int PRIMARY KEY, topic int, author int REFERENCES members, body text, gone timestamptz);
CREATE VIEW signed AS SELECT p.id, p.topic, p.author, coalesce(m.name, '') AS name
	FROM posts p LEFT JOIN members m ON m.id = p.author;`

// The oracle shows that these drops are enough. This shows that they are no wider.
func TestRowsThatAreHeld(t *testing.T) {
	const (
		list   = "SELECT id, body FROM posts WHERE topic = $1 AND gone IS NULL"
		joined = "SELECT p.id, p.author, m.name FROM posts p JOIN members m ON m.id = p.author WHERE p.topic = $1"
		edit   = "UPDATE posts SET body = $2 WHERE id = $1"
		remove = "DELETE FROM posts WHERE id = $1"
		rename = "UPDATE members SET name = $2 WHERE id = $1"
		join   = "INSERT INTO members (email) VALUES (lower($1))"
	)
	expectNarrowed(t, forum, []dropCase{
		{edit, list, "id=$1"},
		{edit, list + " ORDER BY body", "id=$1"},
		{edit, list + " ORDER BY body LIMIT 5", "whole"},
		{remove, list + " ORDER BY id LIMIT 5", "id=$1"},
		{remove, list + " ORDER BY id OFFSET 5", "whole"},
		{"UPDATE posts SET gone = now() WHERE id = $1", list, "id=$1"},
		{"UPDATE posts SET gone = NULL WHERE id = $1", list, "whole"},
		{"UPDATE posts SET topic = $2 WHERE id = $1", list, "id=$1; topic=$2"},
		{"UPDATE members SET seen = now() WHERE id = $1", joined, ""},
		{rename, joined, "id=$1"},
		{join, joined, ""},
		{join, "SELECT name FROM members WHERE email = $1", "absences"},
		{"INSERT INTO posts (body) VALUES ($1)", list, ""},
		{"INSERT INTO posts (body) VALUES ($1)", "SELECT body FROM posts WHERE id = $1", "absences"},
		{rename, "SELECT * FROM signed WHERE topic = $1", "id=$1"},
		{rename, "SELECT * FROM signed WHERE topic = $1 AND name > 'a'", "whole"},
		{rename, "SELECT * FROM signed WHERE topic = $1 ORDER BY name LIMIT 5", "whole"},
		{edit, "SELECT id FROM posts p, LATERAL (SELECT generate_series(1, length(p.body))) n", "whole"},
		{edit, "SELECT p.id FROM posts p, LATERAL (SELECT 'a', 1 INTERSECT SELECT p.body, id FROM members) n", "whole"},
	})
}

func TestATriggerThatDeletesItsParent(t *testing.T) {
	const (
		tables = `CREATE TABLE keys (id text PRIMARY KEY, owner int);
CREATE TABLE grants (id int PRIMARY KEY, key text REFERENCES keys ON DELETE CASCADE, other text);
CREATE FUNCTION together() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN BODY; RETURN old; END';
CREATE CONSTRAINT TRIGGER together AFTER DELETE ON grants WHEN_ FOR EACH ROW EXECUTE FUNCTION together();`
		parent  = "DELETE FROM keys WHERE id = old.key"
		byOwner = "DELETE FROM keys WHERE owner = $1"
		read    = "SELECT id FROM keys WHERE owner = $1"
	)
	for _, c := range []struct{ body, when, write, want string }{
		{parent, "", byOwner, "($1)"},
		{parent, "", "DELETE FROM grants WHERE id = $1", "whole"},
		{parent, "INITIALLY DEFERRED", byOwner, "whole"},
		{parent + " OR id = old.other", "", byOwner, "whole"},
		{"DELETE FROM keys WHERE id = old.other", "", byOwner, "whole"},
		{"UPDATE keys SET id = old.key WHERE owner = 1; " + parent, "", byOwner, "whole"},
	} {
		script := strings.NewReplacer("BODY", c.body, "WHEN_", c.when).Replace(tables)
		expectDrops(t, replay(t, script), []dropCase{{c.write, read, c.want}})
	}
}
