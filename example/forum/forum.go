// Package forum caches a store whose SQL is written by hand, for database/sql.
package forum

import "context"

//go:generate go tool cachewright

// A Member writes posts.
type Member struct {
	ID   int64
	Name string
}

// A Post is one message.
type Post struct {
	ID, MemberID int64
	Body         string
}

// Forum is implemented by Store, from whose statements the wrapper's drops are derived.
//
//cache:repository
//cache:notfound sql.ErrNoRows
//cache:context none
//cache:schema postgres migrations
//cache:get Member*, Posts*
//cache:on none
type Forum interface {
	Member(ctx context.Context, id int64) (Member, error)
	MemberByName(ctx context.Context, name string) (Member, error)
	Posts(ctx context.Context, limit int, member int64) ([]Post, error)

	Join(ctx context.Context, name string) (id int64, err error)
	Publish(ctx context.Context, post Post) error
	Leave(ctx context.Context, id int64) error

	// Search builds its SQL, so it needs a verb.
	//
	//cache:pass
	Search(ctx context.Context, words []string) ([]Post, error)
}
