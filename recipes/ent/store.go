package library

import (
	"context"

	"github.com/cachewright/cachewright/recipes/ent/ent"
	"github.com/cachewright/cachewright/recipes/ent/ent/author"
	"github.com/cachewright/cachewright/recipes/ent/ent/book"
)

type store struct{ client *ent.Client }

// NewStore returns the origin.
func NewStore(client *ent.Client) Authors { return store{client} }

func (s store) ByID(ctx context.Context, id int) (*ent.Author, error) {
	return s.client.Author.Get(ctx, id)
}

func (s store) WithBooks(ctx context.Context, id int) (*ent.Author, error) {
	return s.client.Author.Query().Where(author.ID(id)).
		WithBooks(func(q *ent.BookQuery) { q.Order(book.ByID()) }).Only(ctx)
}

func (s store) Create(ctx context.Context, email string) (*ent.Author, error) {
	return s.client.Author.Create().SetEmail(email).Save(ctx)
}

func (s store) SetEmail(ctx context.Context, id int, email string) error {
	return s.client.Author.UpdateOneID(id).SetEmail(email).Exec(ctx)
}

func (s store) AddBook(ctx context.Context, author int, title string) error {
	return s.client.Book.Create().SetAuthorID(author).SetTitle(title).Exec(ctx)
}

func (s store) InTx(ctx context.Context, fn func(Authors) error) error {
	tx, err := s.client.Tx(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // nothing happens after a commit
	if err := fn(store{tx.Client()}); err != nil {
		return err
	}
	return tx.Commit()
}
