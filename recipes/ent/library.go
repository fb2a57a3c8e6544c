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
//cache:schema ent
//cache:get *
//cache:notfound &ent.NotFoundError{} if ent.IsNotFound(err)
//cache:context none
type Authors interface {
	ByID(ctx context.Context, id int) (*ent.Author, error)
	WithBooks(ctx context.Context, id int) (*ent.Author, error)
	Create(ctx context.Context, email string) (*ent.Author, error)
	SetEmail(ctx context.Context, id int, email string) error
	AddBook(ctx context.Context, author int, title string) error

	//cache:tx
	InTx(ctx context.Context, fn func(Authors) error) error
}
