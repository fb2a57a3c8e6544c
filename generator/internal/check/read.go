package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/model"
)

func (m *method) declareRead() {
	r := m.repo
	if len(m.Values()) == 0 {
		m.errorf(m.verb.Pos, "returns only an error, which is never cached: use pass, or a write verb")
		m.broken = true
		return
	}
	o := m.readOptions(m.verb)
	read := &model.Read{Method: m.Method, Policy: o.Policy, Fold: o.fold}
	m.Read, m.foldGiven = read, o.foldGiven

	args := slices.DeleteFunc(slices.Clone(m.Params), func(v *model.Var) bool { return v == m.Context || m.nilOutsideTx(v) })
	prefix := r.Type.Name() + exported(m.Name)
	_, first := utf8.DecodeRuneInString(prefix)
	read.Args = r.bundle(prefix+"Args", args)
	read.Value = r.bundle(strings.ToLower(prefix[:first])+prefix[first:]+"Result", m.Values())

	before := len(r.Problems)
	m.declareKey()
	m.broken = len(r.Problems) > before
	m.declareAbsence()

	if d := m.find("until"); d != nil {
		read.Until = m.value(m.scope, d.Args, useValues)
		if read.Until != nil && !model.IsNamed(read.Until.Type, "time", "Time") {
			m.errorf(d.Args.Pos, "is served until %s, which has type %s: use a time.Time", d.Args, r.typeName(read.Until.Type))
		}
	}
	if d := m.find("bloom"); d != nil {
		read.Filter = r.filter(d)
	}
	for _, l := range m.levels {
		read.On = append(read.On, l.on...)
	}
	for _, d := range m.all("on") {
		read.On = append(read.On, r.on(&m.levels[0].scope, d, len(m.levels) == 1)...)
	}
	slices.Sort(read.On)
	read.On = slices.Compact(read.On)
}

// declareKey puts the parts that cache:key lists first, and then the other parameters.
func (m *method) declareKey() {
	var parts []*model.Expr
	omit := map[*model.Var][][]string{}
	leftOut := map[*model.Var]bool{}
	for _, d := range m.all("key") {
		for _, item := range m.repo.list(d, "filter.Shop, -filter.Trace") {
			if !strings.HasPrefix(item.Source, "-") {
				if e := m.value(m.scope, item, 0); e != nil {
					parts = append(parts, e)
				}
				continue
			}
			switch param, path := m.fieldPath(item.Slice(1, len(item.Source))); {
			case param == nil:
			case len(path) == 0:
				leftOut[param] = true
			default:
				omit[param] = append(omit[param], path)
			}
		}
	}
	for _, param := range m.Read.Args.Vars {
		listed := slices.ContainsFunc(parts, func(e *model.Expr) bool { return e.Bare() == param })
		if listed && leftOut[param] {
			m.errorf(m.find("key").Pos, "has %s both in its key and out of it: remove one", param.Name)
		}
		if !listed && !leftOut[param] && m.txTest(param) == nil {
			parts = append(parts, model.Of(param))
		}
	}
	for _, e := range parts {
		if _, several := e.Type.(*types.Tuple); several || isNil(e) {
			m.errorf(e.Pos, "cannot use %s as a key part: it must have exactly one typed value", e.Source)
			continue
		}
		key, err := m.repo.rules.Key(types.Default(e.Type), m.omittedFrom(e, omit)...)
		if m.repo.carried(max(e.Pos, m.verb.Pos), strings.TrimSpace(m.Name+"'s key "+e.Source), err) {
			m.Read.Key = append(m.Read.Key, model.KeyPart{Expr: e, Shape: key})
		}
	}
}

// omittedFrom returns the left-out fields that lie inside a key part, as paths from that part.
func (m *method) omittedFrom(part *model.Expr, omit map[*model.Var][][]string) (inside [][]string) {
	if param := part.Bare(); param != nil {
		return omit[param]
	}
	param, prefix := m.selection(part.Source)
	for _, path := range omit[param] {
		if len(path) > len(prefix) && slices.Equal(path[:len(prefix)], prefix) {
			inside = append(inside, path[len(prefix):])
		}
	}
	return inside
}

// fieldPath checks what follows a - in cache:key.
func (m *method) fieldPath(text directive.Text) (param *model.Var, path []string) {
	if m.value(m.scope, text, useContext) == nil {
		return nil, nil
	}
	if param, path = m.selection(text.Source); param == nil {
		m.errorf(text.Pos, "cannot leave %s out of its key: name a parameter, or a field of one", text)
	}
	return param, path
}

// selection reads "param.a.b", and spells out the embedded fields on the way. For anything else param is nil.
func (m *method) selection(source string) (param *model.Var, path []string) {
	names := strings.Split(strings.Join(strings.Fields(source), ""), ".")
	param = m.scope.Vars[names[0]]
	for i, t := 1, paramType(param); param != nil && i < len(names); i++ {
		found, indexes, _ := types.LookupFieldOrMethod(t, true, m.repo.pkg, names[i])
		if _, isField := found.(*types.Var); !isField {
			return nil, nil
		}
		for _, index := range indexes {
			field := model.Pointee(t.Underlying()).Underlying().(*types.Struct).Field(index)
			t, path = field.Type(), append(path, field.Name())
		}
	}
	return param, path
}

func paramType(param *model.Var) types.Type {
	if param == nil {
		return nil
	}
	return param.Type
}

func (m *method) declareAbsence() {
	d, scope := m.inherited("notfound")
	if d == nil {
		if !m.garbledLevel() {
			m.repo.errorf(m.repo.Type.Pos(), "%s must say how its origin reports a missing row: "+
				"add //cache:notfound with the error, such as sql.ErrNoRows, or with nil", m.repo.Type.Name())
		}
		m.broken = true
		return
	}
	value, condition, hasIf := d.Args.Cut(token.IF)
	absence := &model.Absence{Err: m.typed(scope, value, model.ErrorType, 0)}
	if hasIf {
		absence.If = m.typed(scope, condition, types.Typ[types.Bool], useValues|useErr)
	}
	switch {
	case absence.Err == nil || hasIf && absence.If == nil:
		m.broken = true
		return
	case isNil(absence.Err):
		absence.Err = nil
		if !hasIf && !model.CanBeMissing(m.Values()) {
			return
		}
	case !hasIf && neverMatches(absence.Err):
		m.repo.errorf(value.Pos, "%s is a new error each time, so errors.Is never matches it: "+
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

func (m *method) linkVia() {
	d := m.find("via")
	if d == nil {
		return
	}
	target, args := m.reference(d.Args)
	if target == nil {
		return
	}
	read, to := m.Read, target.Read
	switch {
	case target.find("via") != nil:
		m.errorf(d.Pos, "is via %s, which is itself via a read: name the read by primary key", to.Name)
	case !slices.EqualFunc(read.Value.Vars, to.Value.Vars, func(a, b *model.Var) bool { return types.Identical(a.Type, b.Type) }):
		m.errorf(d.Pos, "is via %s, so both must return the same types, but they return %s and %s: remove cache:via",
			to.Name, m.repo.typeName(m.Signature.Results()), m.repo.typeName(to.Signature.Results()))
	case read.Tenant != to.Tenant:
		m.errorf(d.Pos, "is via %s, which has another tenant: give both the same cache:context", to.Name)
	case to.Lag > read.Lag:
		m.errorf(d.Pos, "is via %s, which may trail writes by %v, and so would it: add lag=%[2]v, or remove cache:via", to.Name, to.Lag)
	case (read.Tier == "local") != (to.Tier == "local"):
		m.errorf(d.Pos, "is via %s, and only one of them has tier=local, so the other would send rows or keys to Redis: give it to both", to.Name)
	case !shareGroup(read.Groups, to.Groups):
		m.errorf(d.Pos, "is via %s, which is in none of its groups: give both the same cache:group", to.Name)
	default:
		if call := m.call(d.Args, target, args, useValues); call != nil {
			read.Via, read.Value.Type, target.pointedTo = &model.Via{Call: *call}, to.Value.Type, true
		}
	}
}

func (m *method) finishRead() {
	r, read := m.repo, m.Read
	var err error
	read.Value.Shape, err = r.rules.Value(read.Value.Type)
	r.carried(m.verb.Pos, m.Name+"'s result", err)

	// A pointer stores the arguments of its target, except options that are not part of the key.
	if last := len(read.Args.Vars) - 1; m.pointedTo && last > 0 && !read.KeyUses(read.Args.Vars[last]) {
		r.carried(m.verb.Pos, m.Name, r.rules.Skip(read.Args.Type, read.Args.Field(last)))
	}
	if read.Args.Shape, err = r.rules.Value(read.Args.Type); err != nil {
		read.Args.Shape = nil
		if m.pointedTo {
			r.carried(m.verb.Pos, m.Name+"'s arguments, which a via read stores", err)
		}
	}
	// A filter would turn false into the error, and a pointer to such a row would outlive an insert.
	if values := read.Value.Vars; (read.Filter != nil || read.Via != nil) && m.inheritsError() && len(values) == 2 && model.CanBeMissing(values) {
		m.errorf(m.verb.Pos, "returns a bool with its row, but takes %s for a missing one: "+
			"give the method its own cache:notfound, which is nil if false means missing", read.Absence.Err.Source)
	}
	if read.Filter != nil {
		m.checkFilter(m.find("bloom").Pos)
	}
}

func (m *method) checkFilter(pos token.Pos) {
	read := m.Read
	switch {
	case read.Absence == nil:
		m.errorf(pos, "has a filter, but no way to report a missing row: give it a cache:notfound with an error or a condition")
	case m.inheritsError() && answersForAnyKey(read.Value.Vars[0].Type):
		m.errorf(pos, "has a filter, which would answer a missing key with %s, where a %s is usually just empty: "+
			"give the method its own cache:notfound, such as nil", read.Absence.Err.Source, m.repo.typeName(read.Value.Vars[0].Type))
	}
	if len(read.On) > 0 {
		m.errorf(pos, "has a filter, which rows written through %s would never enter: remove cache:bloom or cache:on", strings.Join(read.On, " and "))
	}
	if read.Scan == nil && !m.repo.scanNames(m.Name) {
		m.errorf(pos, "has a filter, but nothing lists its keys: add a method with //cache:scan %s(each(result))", m.Name)
	}
	for _, part := range read.Key {
		if part.Shape.Ambiguous() {
			m.errorf(pos, "has a filter, but equal values of %s (a %s) can have different keys, so it would reject rows that exist: remove cache:bloom",
				part.Expr.Source, m.repo.typeName(part.Expr.Type))
		}
	}
	m.needFold(len(read.Key), "a filter guards it")
}

// inheritsError reports whether a read's absence is an error that was written for the interface, and may not suit it.
func (m *method) inheritsError() bool {
	return m.Read.Absence != nil && m.Read.Absence.Err != nil && m.find("notfound") == nil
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
func (m *method) needFold(n int, why string) {
	if !m.foldGiven && slices.ContainsFunc(m.Read.Key[:n], func(part model.KeyPart) bool { return part.Shape.HasString() }) {
		m.errorf(m.verb.Pos, "has a string in its key and %s, so say how the database compares it: "+
			"add fold=exact, or fold=strings.ToLower if the column ignores case", why)
		m.foldGiven = true
	}
}
