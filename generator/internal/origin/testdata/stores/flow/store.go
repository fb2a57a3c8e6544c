// Package flow has values that reach a statement unchanged, beside others that only seem to.
package flow

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"

	"example.com/stores/model"
)

type Store struct{ db *sql.DB }

func (s *Store) run(args ...any) { _, _ = s.db.Exec("update one", args...) }

type params struct {
	User *model.User
	model.Claims
}

// runs: update one (p.User.ID, p.Claims.Org, id, id, slug)
func (s *Store) Unchanged(p params, id *int64, slug model.Slug) {
	copied := struct{ id int64 }{p.User.ID}
	s.run(copied.id, sql.NullInt64{Int64: p.Org, Valid: true}, id, *id, slug)
}

// runs: update one (?, ?, ?, ?, ?, ?, ?)
func (s *Store) Changed(token string, id int64, email model.Email, valid bool) {
	hash := sha256.Sum256([]byte(token))
	s.run(hash[:], strings.ToLower(token), id+1, int32(id), email, model.Email(token), sql.NullInt64{Int64: id, Valid: valid})
}

// runs: update one (?, b)
func (s *Store) Reassigned(a, b int64) {
	if a == 0 {
		a = 1
	}
	c := a
	c = b
	s.run(a, c)
}

// runs: update one (?, ?, u.OrgID)
// mutates: writes into its argument u
func (s *Store) ThroughPointers(id int64, u *model.User) {
	double := func(n *int64) { *n *= 2 }
	double(&id)
	alias := u
	alias.ID = 7
	s.run(id, u.ID, u.OrgID)
}

// runs: update one (?, ?)
func (s *Store) ByLibrary(data []byte, u model.User) {
	_ = json.Unmarshal(data, &u)
	args := []any{u.Name, data}
	args[len(data)] = 0
	s.run(u.ID, args[1])
}

// runs: update one (u.ID, ?)
func (s *Store) OnlyEncoded(u *model.User) {
	data, _ := json.Marshal(u)
	s.run(u.ID, data)
}

// runs: update one (id) [followed]
func (s *Store) Twice(id int64) {
	s.run(id)
	s.run(id)
}

// runs: update one (?) [followed]
func (s *Store) Counting(id int64) {
	for range 3 {
		s.run(id)
		id++
	}
}

// runs: update one (each(users).ID, ?) [followed]
func (s *Store) TwoElements(users []model.User) {
	for i := range users {
		for _, other := range users {
			s.run(users[i].ID, other.OrgID)
		}
	}
}

// runs: update one (?, each(users).OrgID) [followed]
// mutates: writes into its argument users
func (s *Store) ElementsChanged(users []*model.User) {
	users[0].ID = 1
	for _, u := range users {
		s.run(u.ID, u.OrgID)
	}
}

// runs: update one (?, ?)
func (s *Store) Slices(ids, more []int64) {
	slices.Sort(ids)
	s.run(ids, more[1:])
}

// runs: update one (?) [followed]
func (s *Store) OlderAllocation(a, b int64) {
	var first *model.User
	for range 2 {
		u := &model.User{ID: a}
		if first == nil {
			first = u
			continue
		}
		u.ID = b
		s.run(first.ID)
	}
}

// runs: update one (id) [followed]
// runs: update one (?) [followed]
func (s *Store) Recursive(id int64) {
	if s.run(id); id > 0 {
		s.Recursive(id / 2)
	}
}

// runs: insert one ()
func (s *Store) ResultChanged() (id int64, err error) {
	defer func() { id++ }()
	err = s.db.QueryRow("insert one").Scan(&id)
	return id, err
}

// runs: update one (?)
func (s *Store) Fallthrough(a, b int64) {
	switch {
	case a > 0:
		b = a
		fallthrough
	case a < 0:
		s.run(b)
	}
}
