package forum

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/internal/testenv/check"
)

func open(t *testing.T) *sql.DB {
	db, err := sql.Open("pgx", testenv.Postgres(t))
	check.OK(t, err)
	t.Cleanup(func() { db.Close() })
	migrations, err := filepath.Glob("migrations/*.sql")
	check.OK(t, err)
	for _, path := range migrations {
		text, err := os.ReadFile(path)
		check.OK(t, err)
		up, _, _ := strings.Cut(string(text), "-- +goose Down")
		_, err = db.Exec(up)
		check.OK(t, err)
	}
	return db
}

func TestWritesDropWhatTheyChangeAndNoMore(t *testing.T) {
	ctx, store := t.Context(), Store{open(t)}
	cache, otherCache := check.Fleet(t)
	forum, err := NewCachedForum(store, cache)
	check.OK(t, err)
	other, err := NewCachedForum(store, otherCache)
	check.OK(t, err)
	expectPosts := func(member int64, want int) {
		t.Helper()
		posts, err := other.Posts(ctx, 10, member)
		if check.OK(t, err); len(posts) != want {
			t.Errorf("member %d has the posts %v, want %d", member, posts, want)
		}
	}

	if _, err := other.MemberByName(ctx, "first"); err != sql.ErrNoRows {
		t.Fatalf("MemberByName before Join: %v", err)
	}
	first, err := forum.Join(ctx, "first")
	check.OK(t, err)
	second, err := forum.Join(ctx, "second")
	check.OK(t, err)
	_, err = other.MemberByName(ctx, "first")
	check.OK(t, err)
	expectPosts(first, 0)
	expectPosts(second, 0)

	check.OK(t, forum.Publish(ctx, Post{MemberID: first, Body: "hello"}))
	expectPosts(first, 1)
	hits := check.Hits(otherCache)
	if expectPosts(second, 0); check.Hits(otherCache) == hits {
		t.Error("one member's post dropped another's list")
	}

	check.OK(t, forum.Leave(ctx, first))
	expectPosts(first, 0)
	if member, err := other.MemberByName(ctx, "first"); err != sql.ErrNoRows {
		t.Errorf("MemberByName after Leave: %v, %v", member, err)
	}
}
