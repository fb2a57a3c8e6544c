// Package library caches a repository over ent, whose results are ent's own entities.
package library

import (
	"context"

	"github.com/cachewright/cachewright/recipes/ent/ent"
)

//go:generate go tool cachewright

// Authors stores authors and their books.
//
//cache:repository
//cache:notfound &ent.NotFoundError{} if ent.IsNotFound(err)
//cache:context none
type Authors interface {
	//cache:get
	ByID(ctx context.Context, id int) (*ent.Author, error)

	// WithBooks loads the author's edge too.
	//
	//cache:get
	WithBooks(ctx context.Context, id int) (*ent.Author, error)

	//cache:write ByID(result.ID), WithBooks(result.ID)
	Create(ctx context.Context, email string) (*ent.Author, error)

	//cache:update ByID(id), WithBooks(id)
	SetEmail(ctx context.Context, id int, email string) error

	//cache:update WithBooks(author)
	//cache:keep ByID
	AddBook(ctx context.Context, author int, title string) error

	//cache:tx
	InTx(ctx context.Context, fn func(Authors) error) error
}
