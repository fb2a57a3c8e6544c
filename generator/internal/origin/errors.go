package origin

import (
	"go/types"
	"strings"
)

// An Absence is what a method returns when its store has no row for it.
type Absence struct {
	// Err is the variable that the error is or wraps, or the type that ent has for it. It is nil if there is no error.
	Err types.Object
	// Nil says that there is no error, and that the first result is nil or the last one false.
	Nil bool
}

// Absence returns what origin's method gives for a missing row, or nil if its code does not show that.
func (r *Reader) Absence(origin types.Type, method *types.Func) *Absence {
	run := r.newRun()
	run.absent = &cell{}
	run.follow(origin, method)
	end := run.outcome
	if !end.fails || !run.spend(0) || (end.failed == nil) == (end.succeeded == nil) {
		return nil
	}
	last := len(end.results) - 1
	if end.succeeded != nil {
		results := method.Signature().Results()
		return &Absence{Nil: last == 1 && isPointer(results.At(0).Type()) && end.succeeded.get(end.results[0]).isZero() ||
			last == 2 && isBasic(results.At(1).Type(), types.IsBoolean) && end.succeeded.get(end.results[1]).isZero()}
	}
	absence := &Absence{}
	for _, a := range end.failed.get(end.results[last]).atoms {
		err, _ := a.(failure)
		if err.sentinel == nil || absence.Err != nil && !sameObject(absence.Err, err.sentinel) {
			return nil
		}
		absence.Err = err.sentinel
	}
	return absence
}

// findsNothing marks the state as one after a read of an empty store.
func (r *run) findsNothing() { r.define(r.absent, truth) }

// anyError is the error of a library call. In a run for an [Absence] nothing else goes wrong.
func (r *run) anyError() value {
	if r.absent != nil {
		return nothing
	}
	return anything
}

// noRow is the error of a call that wants one row, where a library reports none with that variable or type.
func (r *run) noRow(pkg, name string) value {
	if r.absent == nil {
		return anything
	}
	r.findsNothing()
	var sentinel types.Object
	r.typing.Lock()
	defer r.typing.Unlock()
	if imported, err := r.program.Import(pkg); err == nil {
		sentinel = imported.Scope().Lookup(name)
	}
	return is(failure{sentinel: sentinel})
}

// errorCall stands in for the functions that make, wrap and test errors.
func (r *run) errorCall(c call) (value, bool) {
	switch name := c.fn.Name(); {
	case name == "Is":
		if matches, decided := r.errorIs(c.args[0], c.args[1], true); decided {
			return boolean(matches), true
		}
		return anything, true
	case name == "As":
		if err, ok := only[failure](c.args[0]); c.args[0].isZero() || ok && r.absent != nil && isVariable(err.sentinel) {
			return nothing, true
		}
	case name == "Errorf" && len(c.args) == 2 && len(c.args[0].texts()) == 1:
		items, _ := r.items(c.args[1])
		for i, verb := range formatVerb.FindAllString(strings.ReplaceAll(c.args[0].texts()[0], "%%", ""), len(items)) {
			if err, ok := only[failure](items[i]); ok && verb == "%w" && err.sentinel != nil {
				return is(failure{err.sentinel, true}), true
			}
		}
		return is(failure{}), true
	case name == "New" || name == "Errorf" || name == "Error":
		return is(failure{}), c.signature.Results().Len() == 1
	case name == "Join":
		items, _ := r.items(c.args[0])
		for _, item := range items {
			if item.neverNil() {
				return r.wrapped(item), true
			}
		}
	case (strings.HasPrefix(name, "Wrap") || strings.HasPrefix(name, "With")) && strings.HasSuffix(packageOf(c.fn), "pkg/errors"):
		return r.wrapped(c.args[0]), true
	}
	return value{}, false
}

func isVariable(object types.Object) bool { _, ok := object.(*types.Var); return ok }

// wrapped returns err inside another error, or nil for nil.
func (r *run) wrapped(err value) value {
	wrapped := r.each(err, func(a atom) value {
		if inner, ok := a.(failure); ok {
			return is(failure{inner.sentinel, true})
		} else if is(a).neverNil() {
			return is(failure{})
		}
		return is(a)
	})
	wrapped.guard = err.guard
	return wrapped
}

// errorIs compares an error with a sentinel, as errors.Is or == does.
func (r *run) errorIs(err, target value, unwrap bool) (matches, decided bool) {
	want, ok := only[failure](target)
	if ok && err.isZero() {
		return false, true
	}
	got, known := only[failure](err)
	// One variable can hold or wrap another. To guess that it does not is safe only for an absence, which is then not cached.
	if !ok || !known || r.absent == nil || got.sentinel == nil || want.sentinel == nil {
		return false, false
	}
	inside := packageOf(got.sentinel) == "github.com/jackc/pgx/v5" && packageOf(want.sentinel) == "database/sql" && got.sentinel.Name() == want.sentinel.Name()
	return sameObject(got.sentinel, want.sentinel) && (unwrap || !got.wrapped) || unwrap && inside, true
}
