package fleettest

import "context"

//go:generate go tool cachewright

// Notes is what one release of a program has. Its Record can change no cached read.
//
//cache:repository name=Notes
//cache:notfound ErrNoItem
//cache:context none
type Notes interface {
	//cache:get
	Text(ctx context.Context, id int64) (string, error)

	//cache:write Text(id)
	SetText(ctx context.Context, id int64, text string) error

	//cache:write
	//cache:keep Text
	Record(ctx context.Context, id int64, event string) error
}

// MoreNotes is Notes in a release that has added reads of what Record writes.
//
//cache:repository name=Notes
//cache:notfound ErrNoItem
//cache:context none
type MoreNotes interface {
	Notes

	//cache:get
	LastEvent(ctx context.Context, id int64) (string, error)

	//cache:get tier=local
	LocalEvent(ctx context.Context, id int64) (string, error)
}

// Events has those reads in a repository of its own, which leaves the shape of Notes as it was.
//
//cache:repository
//cache:notfound ErrNoItem
//cache:context none
//cache:on Notes
type Events interface {
	//cache:get
	LastEvent(ctx context.Context, id int64) (string, error)

	//cache:get tier=local
	LocalEvent(ctx context.Context, id int64) (string, error)
}
