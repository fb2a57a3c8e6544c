package origin

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// A cause is what an error is known to be.
type cause struct {
	// names lists the sentinels that it is or wraps.
	names string
	// failed says that it holds the failure that the walk began with, and missing that it holds a "no such row".
	failed, missing bool
	// other says that it may hold anything else too, and typed that it has a type of the user's.
	other, typed bool
	// made is where the user's code has made it, if it has.
	made point
}

func (c cause) with(other cause) cause {
	c.names = strings.TrimSpace(c.names + " " + other.names)
	c.failed, c.missing = c.failed || other.failed, c.missing || other.missing
	c.other, c.typed = c.other || other.other, c.typed || other.typed
	return c
}

func (c cause) holds(name string) bool { return slices.Contains(strings.Fields(c.names), name) }

var (
	failure   = fact{isFailure, cause{failed: true}}
	noSuchRow = fact{isFailure, cause{missing: true}}
)

func (r *Reader) sentinel(variable types.Object) fact {
	meant := r.meaning(variable)
	r.sentinels[fullName(meant)] = meant
	return fact{isFailure, cause{names: fullName(meant), missing: r.isMissing(meant)}}
}

func (r *Reader) isMissing(err types.Object) bool {
	return library.Lookup(r.libraryOf(err), library.Name(err)) == library.Missing
}

// ending returns the exit of a call that gives an error, which for gorm is in its only result.
func (c *call) ending(s state, err fact) exit {
	e := exit{s, make([]fact, c.signature.Results().Len())}
	if c.fails() || err.kind == isFailure && len(e.results) == 1 || c.role.IsORM() && len(e.results) == 1 {
		e.results[len(e.results)-1] = err
	}
	return e
}

// causeIn adds up the errors that some values are, or have just had stored in them. ok is false if there is none.
func (w *walk) causeIn(s state, values ...operand) (all cause, ok bool) {
	for _, v := range values {
		inside := only(w.trace(v.term))
		if isPointer(v.typ) || isSlice(v.typ) {
			inside = only(w.locate(v.term))
		}
		for t, f := range s {
			if f.kind == isFailure && t.path != "" && t.register == inside.register && !all.holds(f.names) {
				all, ok = all.with(f.cause), true
			}
		}
		if f := w.factOf(s, v.term); f.kind == isFailure {
			all, ok = all.with(f.cause), true
		}
	}
	all.names = strings.Join(slices.Sorted(strings.FieldsSeq(all.names)), " ")
	return all, ok
}

// errorCall returns the end of a library's call, as far as the errors that it is given decide that.
func (w *walk) errorCall(c *call, s state) exit {
	var first fact
	if len(c.args) > 0 {
		first = w.factOf(s, c.args[0].term)
	}
	switch c.role {
	case library.Is:
		return exit{s, []fact{w.matches(first, w.factOf(s, c.last().term))}}
	case library.IsMissing:
		return exit{s, []fact{truth(first.missing, first.kind != 0 && !first.other)}}
	case library.As:
		found := truth(false, first.kind == isZero || first.missing && !first.other)
		return exit{s, slices.Repeat([]fact{found}, c.signature.Results().Len())}
	case library.Builds, library.Shares, library.Finds, library.FindsOne:
		if first.kind == isFailure {
			return c.ending(s, first) // gorm's chain keeps its first error
		}
	case library.Begin, library.Runs:
		if c.find(isFunc).typ != nil {
			return c.ending(s, fact{isFailure, cause{other: true}}) // its function's exits are the others
		}
	case library.Fails, library.Wraps, library.Unknown, vouched:
		return w.wrap(c, s)
	}
	return exit{state: s}
}

// wrap returns the end of a call that makes an error of others. After a failure,
// a function that is not followed is taken to make an error, and not to hide one.
func (w *walk) wrap(c *call, s state) exit {
	given, isGiven := w.causeIn(s, c.args...)
	made := cause{made: c.point, other: c.role != library.Fails && c.role != library.Wraps}
	format := w.constants(c.find(isString).term)
	if c.role != library.Fails || len(format) != 1 || strings.Contains(format[0], "%w") {
		made = made.with(given)
	}
	reportsFailure := made.other && w.failing && c.signature.Results().Len() == 1
	if c.result(-1) != nil && isError(c.result(-1)) && (c.role == library.Fails || isGiven || reportsFailure) {
		return c.ending(s, fact{isFailure, made})
	}
	return exit{state: s}
}

// box returns the fact of a value that is put in an interface. As an error it is not nil.
func (w *walk) box(at point, instr *ssa.MakeInterface, s state) fact {
	if held := w.factOf(s, at.frame.term(instr.X)); held.kind == isFailure {
		return held
	} else if !model.IsError(instr.Type()) {
		return fact{}
	}
	inside, _ := w.causeIn(s, at.frame.operand(instr.X))
	return fact{isFailure, cause{made: at, other: true, typed: true}.with(inside)}
}

func (w *walk) compare(op token.Token, x, y fact) fact {
	if x.made == (point{}) && x.names != "" {
		x, y = y, x
	}
	equal := w.matches(x, y)
	if x.kind == isZero || y.kind == isZero {
		equal = truth(x.kind == y.kind, x.kind != 0 && y.kind != 0)
	} else if x.made != (point{}) {
		equal = truth(false, y.names != "" && y.made == point{} && (x.typed || !x.other)) // == does not unwrap
	}
	return truth((equal.kind == isTrue) == (op == token.EQL), equal.kind != 0 && (op == token.EQL || op == token.NEQ))
}

// matches is errors.Is.
func (w *walk) matches(err, target fact) fact {
	sentinel := w.sentinels[target.names]
	switch {
	case err.kind != isFailure || sentinel == nil:
		return truth(false, err.kind == isZero && sentinel != nil)
	case err.holds(target.names) || err.missing && target.missing:
		return truth(true, !err.other)
	}
	// A driver can fail with any library's error, but with none that the module has made.
	return truth(false, !err.other && (!err.failed || target.missing || w.inModule(sentinel)))
}

// endings returns what the method can return once a call has ended with an error, and its rows with it.
func (r *run) endings(start *call, err fact) (exits []exit, lost bool) {
	if _, ok := start.instr.(*ssa.Call); !ok || start.byLibrary {
		return nil, true
	}
	rows := start.rows()
	if start.role == library.Query || start.role == library.ByName {
		rows = []term{start.frame.term(start.instr.(*ssa.Call))}
	}
	end := func(c *call, s state) []exit {
		if c.role == library.Next {
			return []exit{{s, []fact{truth(false, true)}}}
		}
		return []exit{c.ending(s, err)}
	}
	w := &walk{run: r, failing: err.failed}
	w.outcomes = func(c *call, s state) ([]exit, bool) {
		if !c.role.ReadsRows() || start.role == library.Scan || start.role == library.Into {
			return nil, c.point == start.point // it tries again
		}
		return end(c, s), slices.Equal(c.rows(), rows)
	}
	exits = w.from(start.point, end(start, state{}))
	if r.isSpent() {
		return nil, true
	}
	return exits, w.lost
}

// canFail reports whether a call's failure leaves the method without the rows that it has asked for.
func canFail(c *call) bool {
	switch c.role {
	case library.Next, library.Finds, library.FindsOne, library.Changes:
		isChain := c.signature.Results().Len() == 1 && library.IsTransaction(c.result(0))
		return c.fails() || c.role == library.Next || isChain
	case library.Exec, library.Query, library.Get, library.Select, library.ByName, library.Prepare,
		library.PrepareNamed, library.Scan, library.Into, library.All, library.Values, library.Collect, library.One,
		library.ForEach, library.Begin, library.Asks, library.Pipeline:
		return c.fails()
	case library.Results:
		_, deferred := c.instr.(*ssa.Defer)
		return c.fails() && !deferred
	}
	return false
}

// errorOf returns the fact of an exit's error.
func (r *run) errorOf(e exit) fact {
	if !model.EndsInError(r.root.fn.Signature) {
		return fact{kind: isZero}
	}
	return e.results[len(e.results)-1]
}

// failuresOf returns the errors that a call's failure can end in. ignored says that it can also end in none,
// and lost that it can go where a walk cannot follow.
func (r *run) failuresOf(c *call) (errs []fact, ignored, lost bool) {
	exits, lost := r.endings(c, failure)
	for _, e := range exits {
		errs, ignored = append(errs, r.errorOf(e)), ignored || r.errorOf(e).kind != isFailure
	}
	return errs, ignored, lost
}

// fallible returns the calls whose failures matter, and starts the work on them afresh.
func (m *Method) fallible() []*call {
	if m.run == nil || m.unfinished {
		return nil
	}
	m.run.work = 0
	return slices.DeleteFunc(slices.Clone(m.run.calls), func(c *call) bool {
		return !canFail(c) || c.frame.within(hooked)
	})
}

// Unchecked returns a call of a driver after whose failure the method may still succeed, or nil.
// seen says that a path to such a success has been found. Otherwise one could not be ruled out.
func (m *Method) Unchecked() (found *Effect, seen bool) {
	for _, c := range m.fallible() {
		switch _, ignored, lost := m.run.failuresOf(c); {
		case ignored && c.role == library.Next:
			return &Effect{Pos: c.pos(), What: "may succeed without checking the Err of its rows"}, true
		case ignored:
			return &Effect{Pos: c.pos(), What: "may succeed although " + shortName(c.fn) + " has failed"}, true
		case lost && found == nil:
			found = &Effect{Pos: c.pos(), What: "calls " + shortName(c.fn) + " where its error cannot be followed"}
		}
	}
	return found, false
}

// Mistakes returns the first call of a driver whose failure can look like a missing row, or nil.
// notFound holds the variables that cache:notfound names, and tested says that it has a condition.
func (m *Method) Mistakes(notFound []types.Object, tested bool) *Effect {
	if m.unfinished {
		return &m.Effects[0]
	}
	for _, c := range m.fallible() {
		looksMissing := func(err fact) bool {
			isNamed := func(v types.Object) bool { return err.holds(fullName(m.run.meaning(v))) }
			return slices.ContainsFunc(notFound, isNamed) || err.missing || m.run.isLikeMissing(c, err, tested)
		}
		if errs, _, lost := m.run.failuresOf(c); lost || slices.ContainsFunc(errs, looksMissing) {
			return &Effect{Pos: c.pos(), What: "may report a failure of " + shortName(c.fn) + " as a missing row"}
		}
	}
	return nil
}

// isLikeMissing reports whether a failure is replaced by the very error that a missing row is.
func (r *run) isLikeMissing(c *call, err fact, tested bool) bool {
	mayMatch := !err.failed || err.names != "" || tested && err.typed
	if !findsOne(c) || !mayMatch {
		return false
	}
	exits, lost := r.endings(c, noSuchRow)
	return lost || slices.ContainsFunc(exits, func(e exit) bool {
		return r.errorOf(e).kind == isFailure && r.errorOf(e).names == err.names && r.errorOf(e).made == err.made
	})
}

// findsOne reports whether a call fails where there is no row.
func findsOne(c *call) bool {
	switch c.role {
	case library.Get, library.One, library.FindsOne:
		return true
	case library.Scan, library.Into:
		name := library.Name(c.fn)
		return strings.HasPrefix(name, "Row.") || strings.HasSuffix(name, "One")
	}
	return false
}

// An Absence is what a method returns when its query finds no row. If that is no error and no nil, it is empty.
type Absence struct {
	// Err is a variable, or the type of ent's error.
	Err types.Object
	Nil bool
}

// Absence returns nil if the code does not show it.
func (m *Method) Absence() *Absence {
	calls := m.fallible()
	i := slices.IndexFunc(calls, func(c *call) bool {
		return findsOne(c) && c.frame.mode != eachRow || slices.Contains(listRoles, c.role)
	})
	if i < 0 {
		return nil
	}
	r, c, start := m.run, calls[i], fact{kind: isZero}
	if findsOne(c) {
		start = noSuchRow
	}
	exits, lost := r.endings(c, start)
	var found *Absence
	for _, e := range exits {
		own, err := &Absence{}, r.errorOf(e)
		switch names := strings.Fields(err.names); {
		case len(names) > 0:
			own.Err = r.sentinels[names[0]]
		case err.missing && !err.typed:
			own.Err = r.missingOf(c)
		case err.kind == isFailure && !findsOne(c):
			continue // it comes from another call
		case err.kind == isFailure:
			return nil
		default:
			own.Nil = r.saysMissing(e)
		}
		if lost || found != nil && found.contradicts(own) {
			return nil
		} else if found == nil || own.Err != nil || own.Nil && found.Err == nil {
			found = own
		}
	}
	return found
}

func (a *Absence) contradicts(other *Absence) bool {
	return a.Err != nil && other.Err != nil && fullName(a.Err) != fullName(other.Err)
}

var listRoles = []library.Role{library.Next, library.Select, library.All, library.Collect, library.Finds}

// saysMissing reports whether an exit has a nil pointer for its result, or false beside it.
func (r *run) saysMissing(e exit) bool {
	results := r.root.fn.Signature.Results()
	if results.Len() == 3 && model.IsBasic(results.At(1).Type(), types.IsBoolean) {
		return e.results[1].kind == isZero
	}
	return results.Len() > 0 && model.Nillable(results.At(0).Type()) && !isSlice(results.At(0).Type()) &&
		e.results[0].kind == isZero
}

// missingOf returns the error with which a call's library reports a missing row.
func (r *run) missingOf(c *call) types.Object {
	paths := []string{library.Path(c.fn), c.pkg, "database/sql"}
	if strings.Contains(c.pkg, "pgx") {
		paths = slices.Insert(paths, 2, "github.com/jackc/pgx/v5", "github.com/jackc/pgx/v4")
	}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return !r.program.Has(path) }) {
		if pkg, err := r.program.Import(path); err == nil {
			for _, name := range pkg.Scope().Names() {
				if strings.Contains(name, "Err") && r.isMissing(pkg.Scope().Lookup(name)) {
					return pkg.Scope().Lookup(name)
				}
			}
		}
	}
	return nil
}
