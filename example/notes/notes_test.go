package notes

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/internal/testenv/check"
	"github.com/cachewright/cachewright/runtime"
)

func TestNotes(t *testing.T) {
	db, err := gorm.Open(postgres.Open(testenv.Postgres(t)), &gorm.Config{Logger: logger.Discard})
	check.OK(t, err)
	check.OK(t, db.AutoMigrate(&Note{}))

	cache, otherCache := check.Fleet(t)
	notes, err := NewCachedNotes(NewStore(db), cache)
	check.OK(t, err)
	other, err := NewCachedNotes(NewStore(db), otherCache)
	check.OK(t, err)

	// expect reads note 1 on the other instance, twice so that hits are checked too. "" means absent.
	expect := func(ctx context.Context, text string) {
		t.Helper()
		stored, storedErr := NewStore(db).ByID(ctx, 1)
		storedList, err := NewStore(db).Latest(ctx, 10)
		check.OK(t, err)
		if stored == nil && text != "" || stored != nil && stored.Text != text {
			t.Errorf("the database has %v, want %q", stored, text)
		}
		for range 2 {
			if note, err := other.ByID(ctx, 1); err != storedErr || !reflect.DeepEqual(note, stored) {
				t.Errorf("ByID = %v, %v; want %v, %v", note, err, stored, storedErr)
			}
			if list, err := other.Latest(ctx, 10); err != nil || !reflect.DeepEqual(list, storedList) {
				t.Errorf("Latest = %v, %v; want %v", list, err, storedList)
			}
		}
	}

	acme, globex := WithTenant(t.Context(), "acme"), WithTenant(t.Context(), "globex")
	expect(acme, "")
	check.OK(t, notes.Create(acme, &Note{Text: "draft"}))
	expect(acme, "draft")
	expect(globex, "")
	expect(t.Context(), "")

	rollback := errors.New("changed my mind")
	for _, outcome := range []error{rollback, nil} {
		expect(acme, "draft")
		err := notes.Transaction(acme, func(ctx context.Context) error {
			check.OK(t, notes.SetText(ctx, 1, "final"))
			expect(ctx, "final")
			expect(acme, "draft") // from outside, before the commit
			return outcome
		})
		if err != outcome {
			t.Fatalf("Transaction = %v, want %v", err, outcome)
		}
	}
	expect(acme, "final")

	// The wrapper would not see this transaction end.
	err = NewStore(db).Transaction(acme, func(ctx context.Context) error { return notes.Delete(ctx, 1) })
	if !errors.Is(err, runtime.ErrOpenTransaction) {
		t.Errorf("a write in a transaction begun around the wrapper: %v", err)
	}
	expect(acme, "final")

	check.OK(t, notes.Delete(acme, 1))
	expect(acme, "")

	if check.Hits(otherCache) == 0 {
		t.Error("no read was answered by the cache")
	}
}
