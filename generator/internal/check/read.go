package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
	"unicode/utf8"

	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
)

func (m *method) declareRead() {
	r := m.repo
	if len(m.Values()) == 0 {
		m.errorf(m.verb.Pos, "returns only an error, which is never cached: use pass, or a write verb")
		m.broken = true
		return
	}
	o := m.readOptions(m.verb)
	read := &model.Read{Method: m.Method, Policy: o.Policy, Fold: o.fold, FoldGiven: o.foldGiven}
	m.Read = read

	before := len(r.Problems)
	args := m.declareKey()
	m.broken = len(r.Problems) > before
	prefix := r.Type.Name() + names.Exported(m.Name)
	_, first := utf8.DecodeRuneInString(prefix)
	read.Args = r.bundle(prefix+"Args", args)
	read.Value = r.bundle(strings.ToLower(prefix[:first])+prefix[first:]+"Result", m.Values())
	read.Loose = !o.foldGiven && hasString(read.Key)
	read.On = m.transitivelyOn()
	m.declareAbsence()

	if d := m.Find("until"); d != nil {
		read.Until = m.value(m.scope, d.Args, useValues)
		read.UntilFollows = m.scope.Followed(d.Args)
		if read.Until != nil && !model.IsNamed(valueOf(read.Until.Type), "time", "Time") {
			m.errorf(d.Args.Pos, "is served until %s, which has type %s: "+
				"use a time.Time, a pointer to one, or a type such as sql.NullTime",
				d.Args, r.typeName(read.Until.Type))
		}
	}
	if d := m.Find("bloom"); d != nil {
		read.Filter = r.filter(d)
	}
}

func (m *method) declareAbsence() {
	d, scope := m.inherited("notfound")
	if d == nil {
		if !m.HasGarbledLevel() {
			m.repo.Errorf(m.repo.Type.Pos(), "%s must say how its origin reports a missing row: "+
				"add //cache:notfound with the error, such as sql.ErrNoRows, or with nil", m.repo.Type.Name())
		}
		m.absenceUnknown = true
		return
	}
	value, condition, hasIf := d.Args.Cut(token.IF)
	absence := &model.Absence{Err: m.typed(scope, value, model.ErrorType, 0)}
	if hasIf {
		absence.If = m.typed(scope, condition, types.Typ[types.Bool], useValues|useErr)
	}
	switch {
	case absence.Err == nil || hasIf && absence.If == nil:
		m.absenceUnknown = true
		return
	case isNil(absence.Err):
		absence.Err = nil
		if !hasIf && !model.CanBeMissing(m.Values()) {
			return
		}
	case !hasIf && neverMatches(absence.Err):
		m.repo.Errorf(value.Pos, "%s is a new error each time, so errors.Is never matches it: "+
			"name a package-level error, or add a condition, as in if errors.As(err, new(*NotFoundError))", value)
	}
	m.Read.Absence = absence
}

func neverMatches(e *model.Expr) bool {
	if address, ok := e.Syntax.(*ast.UnaryExpr); ok && address.Op == token.AND {
		_, isLiteral := address.X.(*ast.CompositeLit)
		return isLiteral && !hasMethod(e.Type, "Is")
	}
	return strings.HasPrefix(e.Canonical(), "errors.New(") || strings.HasPrefix(e.Canonical(), "fmt.Errorf(")
}

func (m *method) shapeValue() {
	var err error
	m.Read.Value.Shape, err = m.repo.rules.Value(m.Read.Value.Type)
	if m.repo.carried(m.verb.Pos, m.Name+"'s result", err) {
		m.Read.Value.Shape.Bundled = len(m.Read.Value.Vars) > 1
	}
}

func (m *method) finishRead() {
	r, read := m.repo, m.Read
	m.checkTenantIsKnown()

	// A pointer stores the arguments of its target, except a connection and options, which are not part of the key.
	for i, arg := range read.Args.Vars {
		if m.pointedTo && len(read.Args.Vars) > 1 && !read.KeyUses(arg) {
			r.carried(m.verb.Pos, m.Name, r.rules.Skip(read.Args.Type, read.Args.Field(i)))
		}
	}
	var err error
	if read.Args.Shape, err = r.rules.Value(read.Args.Type); err != nil {
		read.Args.Shape = nil
		if m.pointedTo {
			r.carried(m.verb.Pos, m.Name+"'s arguments, which a via read stores", err)
		}
	} else {
		read.Args.Shape.Bundled = len(read.Args.Vars) > 1
	}
	// A filter would turn false into the error, and a pointer to such a row would outlive an insert.
	values := read.Value.Vars
	if (read.Filter != nil || read.Via != nil) && m.inheritsError() && len(values) == 2 && model.CanBeMissing(values) {
		m.errorf(m.verb.Pos, "returns a bool with its row, but takes %s for a missing one: "+
			"give the method its own cache:notfound, which is nil if false means missing", read.Absence.Err.Source)
	}
	if read.Filter != nil {
		m.checkFilter(m.Find("bloom").Pos)
	}
}

func (m *method) checkFilter(pos token.Pos) {
	read := m.Read
	switch {
	case m.absenceUnknown:
	case read.Absence == nil:
		m.errorf(pos, "has a filter, but no way to report a missing row: "+
			"give it a cache:notfound with an error or a condition")
	case m.inheritsError() && answersForAnyKey(read.Value.Vars[0].Type):
		m.errorf(pos, "has a filter, which would answer a missing key with %s, where a %s is usually just empty: "+
			"give the method its own cache:notfound, such as nil",
			read.Absence.Err.Source, m.repo.typeName(read.Value.Vars[0].Type))
	}
	if len(read.On) > 0 {
		m.errorf(pos, "has a filter, which rows written through %s would never enter: remove cache:bloom",
			strings.Join(read.On, " and "))
	}
	if read.Scan == nil && !m.repo.scanNames(m.Name) {
		m.errorf(pos, "has a filter, but nothing lists its keys: add a method with //cache:scan %s(each(result))",
			m.Name)
	}
	for _, part := range read.Key {
		if part.Shape.Ambiguous() {
			m.errorf(pos, "has a filter, but equal values of %s (a %s) can have different keys, "+
				"so it would reject rows that exist: remove cache:bloom",
				part.Expr.Source, m.repo.typeName(part.Expr.Type))
		}
	}
	m.needFold(len(read.Key), "a filter guards it", "remove cache:bloom")
}

// inheritsError reports whether a read's absence is an error that was written for the interface, and may not suit it.
func (m *method) inheritsError() bool {
	return m.Read.Absence != nil && m.Read.Absence.Err != nil && m.Find("notfound") == nil
}

// answersForAnyKey reports whether t is a list or a yes or no, which origins return without an error.
func answersForAnyKey(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Slice:
		return !types.Identical(t.Elem(), types.Typ[types.Byte])
	case *types.Map:
		return true
	}
	return model.IsBasic(t, types.IsBoolean)
}

// needFold asks how the database compares strings, if the first n parts of the key hold one.
// otherwise is the way out under a collation.
func (m *method) needFold(n int, why, otherwise string) {
	if m.sql != nil && !m.sql.CheckFold(n, why, otherwise) {
		return
	}
	if (m.sql == nil || !m.sql.Exact(n)) && !m.Read.FoldGiven && hasString(m.Read.Key[:n]) {
		m.errorf(m.verb.Pos, "has a string in its key and %s, so say how the database compares it: "+
			"add fold=exact if byte for byte, or fold=strings.ToLower if in lower case. "+
			"No fold matches a collation such as MySQL's default, so under one %s", why, otherwise)
		m.Read.FoldGiven = true
	}
}
