package wrap

import (
	"errors"
	"reflect"
	"regexp"
	"slices"

	"github.com/cachewright/cachewright/runtime/internal/write"
)

// The descriptions of a write, and of the transactions around a call.
type (
	Write     = write.Method
	WriteSpec = write.Spec
	Target    = write.Target
	Keys      = write.Keys
	Verb      = write.Verb
	Scope     = write.Scope
)

// The verbs write, update and delete.
const (
	VerbWrite  = write.VerbWrite
	VerbUpdate = write.VerbUpdate
	VerbDelete = write.VerbDelete
)

// NewWrite adds a write to a repository.
//
//go:noinline
func NewWrite(repo *Repository, spec WriteSpec) *Write { return repo.core.AddWrite(spec) }

var (
	// Bad data, a broken constraint, a serialization failure or a deadlock.
	refusingState = regexp.MustCompile(`^(2[23]...|40001|40P01)$`)
	// The drivers of MySQL and SQLite give their codes only as fields, which their messages start with.
	refusingMessage = regexp.MustCompile(`^(Error \d+ \((2[23]...|40001)\): |` +
		`(constraint failed: )?(UNIQUE|NOT NULL|FOREIGN KEY|CHECK) constraint failed)`)
	// With TranslateError, gorm replaces the driver's error by one of its own.
	refusedByGorm = []string{
		"duplicated key not allowed", "violates foreign key constraint", "violates check constraint",
	}
	plainError = reflect.TypeOf(errors.New(""))
)

// RefusedByDatabase reports whether a SQL driver's error says that the statement was refused, and so wrote nothing.
// Of errors that are joined, all must.
func RefusedByDatabase(err error) bool {
	switch e := err.(type) { //nolint:errorlint // each step of the chain is looked at in turn
	case nil:
		return false
	case interface{ SQLState() string }:
		return refusingState.MatchString(e.SQLState())
	case interface{ Unwrap() []error }:
		// In fmt.Errorf("%w: %w", ErrTaken, err), a plain first error only labels the second.
		// In a Join it is another failure.
		causes := e.Unwrap()
		if len(causes) == 2 && reflect.TypeOf(causes[0]) == plainError &&
			err.Error() == causes[0].Error()+": "+causes[1].Error() {
			causes = causes[1:]
		}
		return len(causes) > 0 && !slices.ContainsFunc(causes, func(err error) bool { return !RefusedByDatabase(err) })
	}
	if inner := errors.Unwrap(err); inner != nil {
		return RefusedByDatabase(inner)
	}
	return refusingMessage.MatchString(err.Error()) || slices.Contains(refusedByGorm, err.Error())
}
