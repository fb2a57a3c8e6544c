package cachetest_test

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/cachewright/cachewright/runtime/internal/sample"
)

type localeKey struct{}

// store is the origin of both repositories. It needs a log and a connection in each reader's context.
type store struct {
	mu        sync.Mutex
	users     map[int64]sample.User
	committed func() // runs after each change, if set
	loaded    func() // runs when a read has taken its rows, if set
}

func (s *store) all(ctx context.Context) (users []*sample.User) {
	sample.Log(ctx, "on the "+ctx.Value(sample.TxKey{}).(string))
	locale, _ := ctx.Value(localeKey{}).(string)
	if s.loaded != nil {
		defer s.loaded()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(s.users)) {
		u := s.users[id]
		u.Name, u.Session = u.Name+locale, new("open")
		users = append(users, &u)
	}
	return users
}

func (s *store) find(ctx context.Context, matches func(*sample.User) bool) (*sample.User, error) {
	all := s.all(ctx)
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return all[i], nil
	}
	return nil, fmt.Errorf("with a detail: %w", sample.ErrNotFound)
}

func (s *store) ByID(ctx context.Context, id int64) (*sample.User, error) {
	return s.find(ctx, func(u *sample.User) bool { return u.ID == id })
}

func (s *store) ByEmail(ctx context.Context, email string) (*sample.User, error) {
	return s.find(ctx, func(u *sample.User) bool { return u.Email == email })
}

func (s *store) ByIDs(ctx context.Context, ids []int64) ([]*sample.User, error) {
	return slices.DeleteFunc(s.all(ctx), func(u *sample.User) bool { return !slices.Contains(ids, u.ID) }), nil
}

func (s *store) Name(ctx context.Context, id int64) (string, error) {
	u, err := s.ByID(ctx, id)
	if err != nil {
		return "", err
	}
	return u.Name, nil
}

func (s *store) IDs(context.Context) iter.Seq2[int64, error] {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := slices.Collect(maps.Keys(s.users))
	return func(yield func(int64, error) bool) { slices.Values(ids)(func(id int64) bool { return yield(id, nil) }) }
}

func (s *store) Count(ctx context.Context) (int, error) {
	_ = ctx.Value(sample.TenantKey{}).(string)
	return len(s.all(ctx)), nil
}

func (s *store) Save(_ context.Context, u sample.User) error {
	s.mu.Lock()
	s.users[u.ID] = u
	committed := s.committed
	s.mu.Unlock()
	if committed != nil {
		committed()
	}
	return nil
}

func (s *store) Transact(ctx context.Context, work func(context.Context) error) error {
	return work(context.WithValue(ctx, sample.TxKey{}, "transaction"))
}

func (s *store) BadKeep(ctx context.Context, u sample.User) error   { return s.Save(ctx, u) }
func (s *store) BadVia(ctx context.Context, u sample.User) error    { return s.Save(ctx, u) }
func (s *store) BadKey(ctx context.Context, u sample.User) error    { return s.Save(ctx, u) }
func (s *store) BadGroup(ctx context.Context, u sample.User) error  { return s.Save(ctx, u) }
func (s *store) BadVerb(ctx context.Context, u sample.User) error   { return s.Save(ctx, u) }
func (s *store) BadTenant(ctx context.Context, u sample.User) error { return s.Save(ctx, u) }
func (s *store) BadRetitle(r *sample.Request, u sample.User) error  { return s.Save(r, u) }

func (s *store) Title(r *sample.Request, id int64) (string, error) {
	name, err := s.Name(r, id)
	return r.Tenant + name, err
}

func (s *store) Heading(c *sample.Copyable, id int64) (string, error) {
	return s.Title((*sample.Request)(c), id)
}
