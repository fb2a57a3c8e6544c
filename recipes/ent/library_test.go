package library

import (
	"database/sql"
	"errors"
	"slices"
	"testing"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/internal/testenv/check"
	"github.com/cachewright/cachewright/recipes/ent/ent"
)

func TestAuthors(t *testing.T) {
	ctx := t.Context()
	db, err := sql.Open("pgx", testenv.Postgres(t))
	check.OK(t, err)
	client := ent.NewClient(ent.Driver(entsql.OpenDB(dialect.Postgres, db)))
	t.Cleanup(func() { check.OK(t, client.Close()) })
	check.OK(t, client.Schema.Create(ctx))

	cache, otherCache := check.Fleet(t)
	authors, err := NewCachedAuthors(NewStore(client), cache)
	check.OK(t, err)
	other, err := NewCachedAuthors(NewStore(client), otherCache)
	check.OK(t, err)

	// expect reads author 1 from the database, from Redis and from memory, and uses each entity as ent's users do.
	expect := func(email string, titles ...string) {
		t.Helper()
		loads := check.Loads(otherCache)
		for _, reader := range []Authors{authors, other, other} {
			bare, err := reader.ByID(ctx, 1)
			check.OK(t, err)
			if _, err := bare.Edges.BooksOrErr(); bare.Email != email || !ent.IsNotLoaded(err) {
				t.Errorf("ByID = %v with the edge's error %v; want %s and an edge that is not loaded", bare, err, email)
			}
			if count, err := bare.QueryBooks().Count(ctx); err != nil || count != len(titles) {
				t.Errorf("a query from the entity found %d books, %v; want %d", count, err, len(titles))
			}

			full, err := reader.WithBooks(ctx, 1)
			check.OK(t, err)
			books, err := full.Edges.BooksOrErr()
			check.OK(t, err)
			titled := func(b *ent.Book, title string) bool { return b.Title == title }
			if full.Email != email || !slices.EqualFunc(books, titles, titled) {
				t.Errorf("WithBooks = %v with %v; want %s with %q", full, books, email, titles)
			}
			for _, book := range books {
				if id, err := book.QueryAuthor().OnlyID(ctx); err != nil || id != 1 {
					t.Errorf("a query from a loaded edge found author %d, %v", id, err)
				}
			}
		}
		if got := check.Loads(otherCache) - loads; got > 0 || check.Hits(otherCache) == 0 {
			t.Errorf("the other instance made %d loads of what the first had cached, and had %d hits",
				got, check.Hits(otherCache))
		}
	}

	for range 2 {
		if _, err := other.ByID(ctx, 1); !ent.IsNotFound(err) {
			t.Errorf("before the author exists: %v", err)
		}
	}
	_, err = authors.Create(ctx, "old@example.com")
	check.OK(t, err)
	expect("old@example.com")

	rollback := errors.New("changed my mind")
	for _, outcome := range []error{rollback, nil} {
		expect("old@example.com")
		err := authors.InTx(ctx, func(tx Authors) error {
			check.OK(t, tx.SetEmail(ctx, 1, "new@example.com"))
			check.OK(t, tx.AddBook(ctx, 1, "Tides"))
			return outcome
		})
		if err != outcome {
			t.Fatalf("InTx = %v, want %v", err, outcome)
		}
	}
	expect("new@example.com", "Tides")
}
