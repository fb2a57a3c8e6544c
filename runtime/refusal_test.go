package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/cachewright/cachewright/runtime/stats"
	"github.com/cachewright/cachewright/runtime/wrap"
)

type sqlError string

func (e sqlError) Error() string    { return "SQLSTATE " + string(e) }
func (e sqlError) SQLState() string { return string(e) }

func TestRefusedByDatabase(t *testing.T) {
	for err, want := range map[error]bool{
		sqlError("23505"): true,
		sqlError("40001"): true,
		sqlError("40003"): false, // the statement's completion is unknown
		sqlError("08006"): false,
		sqlError("57014"): false,

		fmt.Errorf("creating: %w", sqlError("23503")):                        true,
		fmt.Errorf("%w: %w", errors.New("taken"), sqlError("23505")):         true,
		fmt.Errorf("%w: %w", errors.New("taken"), io.ErrUnexpectedEOF):       false,
		errors.Join(io.ErrUnexpectedEOF, sqlError("23505")):                  false,
		errors.New("duplicated key not allowed"):                             true,
		errors.Join(sqlError("23505"), io.ErrUnexpectedEOF):                  false,
		errors.New("Error 1062 (23000): Duplicate entry 'a' for key 'mail'"): true,
		errors.New("UNIQUE constraint failed: users.email"):                  true,
		fmt.Errorf("UNIQUE constraint failed is a user's name: %w", io.EOF):  false,
		context.Canceled: false,
	} {
		equal(t, err.Error(), wrap.RefusedByDatabase(err), want)
	}
}

func TestOnlyAnInsertThatMayHaveCommittedSuspendsTheFilter(t *testing.T) {
	for name, write := range map[string]func(*instance) *wrap.Write{
		"with the ID in its result":   func(in *instance) *wrap.Write { return in.create },
		"with the ID in its argument": func(in *instance) *wrap.Write { return in.save },
	} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(t *testing.T, join fleet) {
				db, s := newTable("kept"), setup{bloom: &wrap.Filter{}}
				a, b := join(db, s).ready(), join(db, s).ready()
				insert := func(outcome error) {
					equal(t, "the error", write(a).Do(t.Context(), wrap.Scope{}, func(context.Context) error {
						return outcome
					}, naming(0)), outcome)
				}
				b.expect(1, "kept")
				insert(sqlError("23505"))
				b.expect(1, "kept")
				b.expect(2, "")
				equal(t, "loads", db.loads.Load(), 1)
				equal(t, "the filter", b.filter().State, stats.FilterReady)

				db.set(2, "committed")
				insert(io.ErrUnexpectedEOF)
				b.expect(2, "committed")
			})
		})
	}
}

func TestAKeyThatADeleteNamesEntersTheFilter(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db, s := newTable(), setup{bloom: &wrap.Filter{}}
		a, b := join(db, s).ready(), join(db, s).ready()
		must(t, a.remove.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
			db.set(1, "trashed")
			return nil
		}, naming(1)))
		b.expect(1, "trashed")
	})
}
