package sqlstore

import (
	"context"

	"example.com/stores/model"
)

type card struct{ User int64 }

func cardOf(u *model.User) *card { return &card{User: u.ID} }

func mapAll[A, B any](list []A, f func(A) B) []B {
	out := make([]B, len(list))
	for i := range list {
		out[i] = f(list[i])
	}
	return out
}

// runs: select id, name from users where true () -> each(result).User
func (s *Store) MappedByHelper(ctx context.Context, n int) ([]*card, error) {
	users, err := s.find(ctx, "true")
	if err != nil {
		return nil, err
	}
	return mapAll(users, cardOf), nil
}

// runs: select id, name from users where true () -> each(result).User
func (s *Store) MappedInPlace(ctx context.Context, n int) ([]card, error) {
	users, err := s.find(ctx, "true")
	if err != nil {
		return nil, err
	}
	out := make([]card, len(users))
	for i, u := range users {
		out[i].User = u.ID
	}
	return out, nil
}

// runs: select id, name from users where true ()
func (s *Store) MappedSometimes(ctx context.Context, n int) ([]int64, error) {
	users, err := s.find(ctx, "true")
	if err != nil {
		return nil, err
	}
	var out []int64
	for i, u := range users {
		if i != n {
			out = append(out, u.ID)
		}
	}
	return out, nil
}

// runs: select id, name from users where true ()
func (s *Store) MappedUntil(ctx context.Context, n int) ([]int64, error) {
	users, err := s.find(ctx, "true")
	if err != nil {
		return nil, err
	}
	var out []int64
	for i, u := range users {
		out = append(out, u.ID)
		if i == n {
			break
		}
	}
	return out, nil
}

// runs: select id, name from users where true ()
func (s *Store) MappedAndLeft(ctx context.Context, n int) ([]int64, error) {
	users, err := s.find(ctx, "true")
	if err != nil {
		return nil, err
	}
	var out []int64
	for i, u := range users {
		out = append(out, u.ID)
		if i == n {
			return out, nil
		}
	}
	return out, nil
}

// runs: select id, name from users where true ()
func (s *Store) MappedFromFirst(ctx context.Context, n int) ([]int64, error) {
	users, err := s.find(ctx, "true")
	if err != nil {
		return nil, err
	}
	var out []int64
	for range users {
		out = append(out, users[0].ID)
	}
	return out, nil
}

// runs: select id, name from users where true ()
func (s *Store) MappedFromPart(ctx context.Context, n int) ([]int64, error) {
	users, err := s.find(ctx, "true")
	if err != nil {
		return nil, err
	}
	var out []int64
	for _, u := range users[1:] {
		out = append(out, u.ID)
	}
	return out, nil
}

// runs: select id, name from users where true ()
func (s *Store) MappedAfresh(ctx context.Context, n int) ([]int64, error) {
	users, err := s.find(ctx, "true")
	if err != nil {
		return nil, err
	}
	var out []int64
	for _, u := range users {
		out = append(out[:0], u.ID)
	}
	return out, nil
}

// runs: select id, name from users where true ()
func (s *Store) MappedIfFew(ctx context.Context, n int) ([]int64, error) {
	users, err := s.find(ctx, "true")
	if err != nil {
		return nil, err
	}
	if len(users) > n {
		return nil, nil
	}
	var out []int64
	for _, u := range users {
		out = append(out, u.ID)
	}
	return out, nil
}

// runs: select id, name from users where true ()
func (s *Store) MappedToOnePlace(ctx context.Context, n int) ([]int64, error) {
	users, err := s.find(ctx, "true")
	if err != nil {
		return nil, err
	}
	out := make([]int64, len(users))
	for _, u := range users {
		out[n] = u.ID
	}
	return out, nil
}

// runs: select id, name from users where true ()
func (s *Store) MappedInPlaceSometimes(ctx context.Context, n int) ([]int64, error) {
	users, err := s.find(ctx, "true")
	if err != nil {
		return nil, err
	}
	out := make([]int64, len(users))
	for i, u := range users {
		if i != n {
			out[i] = u.ID
		}
	}
	return out, nil
}

// runs: select id, name from users where true ()
func (s *Store) MappedToOnePointer(ctx context.Context, n int) ([]*card, error) {
	users, err := s.find(ctx, "true")
	if err != nil {
		return nil, err
	}
	var out []*card
	one := &card{}
	for _, u := range users {
		one.User = u.ID
		out = append(out, one)
	}
	return out, nil
}

// runs: select id, name from users where true ()
func (s *Store) MappedAndCut(ctx context.Context, n int) ([]int64, error) {
	users, err := s.find(ctx, "true")
	if err != nil {
		return nil, err
	}
	var out []int64
	for _, u := range users {
		out = append(out, u.ID)
	}
	return out[:n], nil
}

func mapper[A, B any](f func(A) B) func([]A, error) ([]B, error) {
	return func(list []A, err error) ([]B, error) {
		if err != nil {
			return nil, err
		}
		return mapAll(list, f), nil
	}
}

func swapping(f func(*model.User) *card) func(*model.User) *card {
	return func(u *model.User) *card {
		defer func() { f = nil }()
		return f(u)
	}
}

var (
	cardsOf = mapper(cardOf)
	swapped = swapping(cardOf)
)

// runs: select id, name from users where true () -> each(result).User
func (s *Store) MappedByFactory(ctx context.Context) ([]*card, error) {
	return cardsOf(s.find(ctx, "true"))
}

// changes: changes state that outlives the call
// opaque: calls a function in a variable, which cannot be followed
func (s *Store) MappedByChangingFactory(u *model.User) (*card, error) { return swapped(u), nil }
