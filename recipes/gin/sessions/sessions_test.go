package sessions

import (
	"context"
	"database/sql"
	"errors"
	"testing"

	"gorm.io/gorm"

	"github.com/cachewright/cachewright/runtime"
)

// notes has one note, and one more that is deleted.
type notes struct{}

func (n notes) Count(ctx context.Context, options *Options) (int, error) {
	return n.Total(ctx, options.DB)
}

func (notes) Total(_ context.Context, db ...*gorm.DB) (int, error) {
	if db[0].Statement.Unscoped {
		return 2, nil
	}
	return 1, nil
}

func (notes) Save(context.Context, *gorm.DB) error                               { return nil }
func (notes) Purge(context.Context, Conn) error                                  { return nil }
func (notes) Archive(context.Context, Options, ...func(*gorm.DB) *gorm.DB) error { return nil }

func (notes) Restore(context.Context, ...func(*gorm.DB) *gorm.DB) error { return nil }

func open(t *testing.T) (store Notes, pool *gorm.DB) {
	t.Helper()
	cache, err := runtime.New(runtime.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cache.Close() })
	store, storeErr := NewCachedNotes(notes{}, cache)
	pool, poolErr := gorm.Open(nil, &gorm.Config{ConnPool: new(sql.DB), DisableAutomaticPing: true})
	if err := errors.Join(storeErr, poolErr); err != nil {
		t.Fatal(err)
	}
	return store, pool
}

func TestASessionsConditionsReachTheOrigin(t *testing.T) {
	store, pool := open(t)
	for want, db := range map[int]*gorm.DB{1: pool, 2: pool.Unscoped()} {
		count, _ := store.Count(t.Context(), &Options{DB: db})
		total, _ := store.Total(t.Context(), db)
		if count != want || total != want {
			t.Errorf("got %d and %d, want %d", count, total, want)
		}
	}
}

func TestAWriteTellsThePoolFromATransaction(t *testing.T) {
	store, pool := open(t)
	tx := pool.Unscoped()
	tx.Statement.ConnPool = new(sql.Tx)
	for db, want := range map[*gorm.DB]error{pool: nil, tx: runtime.ErrOpenTransaction} {
		for i, err := range []error{
			store.Save(t.Context(), db),
			store.Purge(t.Context(), Conn{db}),
			store.Archive(t.Context(), Options{DB: db}),
			store.Archive(t.Context(), Options{DB: db}, (*gorm.DB).Unscoped),
		} {
			if !errors.Is(err, want) {
				t.Errorf("write %d: got %v, want %v", i, err, want)
			}
		}
	}
}

func TestAnOptionThatIsDeclaredATransactionIsNotRun(t *testing.T) {
	store, _ := open(t)
	inTx := func(*gorm.DB) *gorm.DB { panic("the wrapper ran an option") }
	if err := store.Restore(t.Context(), inTx); !errors.Is(err, runtime.ErrOpenTransaction) {
		t.Errorf("with the option: %v", err)
	}
	if err := store.Restore(t.Context()); err != nil {
		t.Errorf("without it: %v", err)
	}
}
