// Package settings has fields that hold a part of a statement.
package settings

import (
	"database/sql"
	"fmt"
)

type Store struct {
	db                                   *sql.DB
	table, either, given, moved, omitted string
	open                                 *Open
}

func New(db *sql.DB, given string) *Store {
	return &Store{db: db, table: "`users`", either: "a", given: given, moved: "a", omitted: "old_", open: NewOpen(db)}
}

func (s *Store) on(db *sql.DB) *Store {
	return &Store{db: db, table: s.table, either: "b", given: "a", moved: "a"}
}

func (s *Store) move() { s.moved = "b" }

func (s *Store) clear(table string) error {
	_, err := s.db.Exec(fmt.Sprintf("delete from %s", table))
	return err
}

// runs: delete from `users` ()
// settings: [table]
func (s *Store) Constant() error { return s.clear(s.table) }

// runs: delete from a ()
// runs: delete from b ()
// settings: [either]
func (s *Store) Either() error { return s.clear(s.either) }

// runs: delete from a ()
// opaque: builds its SQL
// settings: [given]
func (s *Store) Given() error { return s.clear(s.given) }

// opaque: builds its SQL
// varies: depends on moved, which can change
func (s *Store) Moved() error { return s.clear(s.moved) }

// opaque: builds its SQL
// settings: [omitted]
func (s *Store) Omitted() error { return s.clear(s.omitted + "users") }

// Open can be made with no prefix by any package.
type Open struct {
	DB     *sql.DB
	prefix string
}

func NewOpen(db *sql.DB) *Open { return &Open{db, "old_"} }

// opaque: builds its SQL
// settings: [open.prefix]
func (s *Store) MadeElsewhere() error { return s.clear(s.open.prefix + "users") }
