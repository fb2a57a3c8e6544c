package wrap

import (
	"reflect"
	"strings"
	"sync"
)

// Committer is the type argument of [Holding] where no other transaction type is declared.
type Committer interface {
	Commit() error
	Rollback() error
}

// Holding adds to scope the transactions that args hold, in their fields, elements and interfaces.
// A transaction is a T, or anything with the methods Commit and Rollback.
func Holding[T any](scope Scope, args ...any) Scope {
	s := search{declared: reflect.TypeFor[T]()}
	for _, arg := range args {
		before := s.count
		if s.visit(reflect.ValueOf(arg), 0, open); s.count > before {
			s.found = append(s.found, arg)
		}
	}
	return scope.Given(s.count > 0, s.found...)
}

// Applied returns what functional options hold, set and return, for [Holding] to search.
// An O is a function of a struct of settings, or an interface that holds one.
func Applied[O any](options []O) (made []any) {
	for _, option := range options {
		made = append(made, option)
		function := functionIn(reflect.ValueOf(option))
		if !function.IsValid() || function.Type().NumIn() != 1 {
			continue
		}
		settings := reflect.Zero(function.Type().In(0))
		if settings.Kind() == reflect.Pointer {
			settings = reflect.New(settings.Type().Elem())
		}
		func() {
			// An option may expect defaults that only the origin sets, such as a map.
			defer func() { _ = recover() }()
			made = append(made, settings.Interface())
			for _, result := range function.Call([]reflect.Value{settings}) {
				made = append(made, result.Interface())
			}
		}()
	}
	return made
}

// functionIn returns the function that v is, or that is the only field of the struct that it is or points to.
func functionIn(v reflect.Value) reflect.Value {
	if v = reflect.Indirect(v); v.Kind() == reflect.Struct && v.NumField() == 1 {
		holder := reflect.New(v.Type())
		holder.Elem().Set(v)
		v = reflect.NewAt(v.Field(0).Type(), holder.UnsafePointer()).Elem() // the field is usually unexported
	}
	if v.Kind() != reflect.Func {
		return reflect.Value{}
	}
	return v
}

// searchDepth is how many fields and elements deep a search goes.
const searchDepth = 12

// reach says how far a search may go from a value without racing with its owner.
type reach uint8

const (
	open    reach = iota // exported all the way: the origin reads it too
	private              // no maps or slices, which hidden state may be changing
	guarded              // beside a lock: only the value's own type
)

type search struct {
	declared reflect.Type
	count    int
	found    []any // the arguments that hold one, and each one that is not in an unexported field
	seen     map[address]bool
}

type address struct {
	to reflect.Type
	at uintptr
}

func (s *search) visit(v reflect.Value, depth int, r reach) {
	if !v.IsValid() || depth > searchDepth {
		return
	}
	kind, facts := v.Kind(), s.factsOf(v.Type())
	switch {
	case !facts.mayHold || kind >= reflect.Chan && kind <= reflect.Slice && v.IsNil():
	case facts.isTx && kind != reflect.Interface:
		if s.count++; v.CanInterface() {
			s.found = append(s.found, v.Interface())
		}
	case kind == reflect.Interface:
		s.visit(v.Elem(), depth, r)
	case r == guarded:
	case kind == reflect.Pointer:
		if depth == 0 && v.Elem().Kind() == reflect.Struct || s.firstVisit(v) {
			s.visit(v.Elem(), depth, r)
		}
	case kind == reflect.Struct:
		for _, field := range facts.fields {
			s.visit(v.Field(field.index), depth+1, max(r, field.reach))
		}
	case r != open, kind == reflect.Map && !s.firstVisit(v):
	case kind == reflect.Map:
		for _, element := range v.Seq2() {
			s.visit(element, depth+1, r)
		}
	default:
		for i := range v.Len() {
			s.visit(v.Index(i), depth+1, r)
		}
	}
}

// firstVisit keeps the search of rows that point to each other linear.
func (s *search) firstVisit(reference reflect.Value) bool {
	if s.seen == nil {
		s.seen = map[address]bool{}
	}
	at := address{reference.Type(), reference.Pointer()}
	first := !s.seen[at]
	s.seen[at] = true
	return first
}

// typeFacts is what a search needs to know of a type.
type typeFacts struct {
	isTx, mayHold bool
	fields        []searchedField
}

type searchedField struct {
	index int
	reach reach
}

var factsByType sync.Map // [2]reflect.Type{declared, t} to *typeFacts

func (s *search) factsOf(t reflect.Type) *typeFacts {
	key := [2]reflect.Type{s.declared, t}
	if facts, ok := factsByType.Load(key); ok {
		return facts.(*typeFacts)
	}
	facts := &typeFacts{isTx: s.isTx(t), mayHold: s.mayHold(t, map[reflect.Type]bool{})}
	for _, field := range s.fieldsOf(t) {
		if s.mayHold(t.Field(field.index).Type, map[reflect.Type]bool{}) {
			facts.fields = append(facts.fields, field)
		}
	}
	factsByType.Store(key, facts)
	return facts
}

func (s *search) isTx(t reflect.Type) bool {
	// gorm's one type is both the pool and a transaction: its statement's connection tells which.
	if isOrEmbedsGorm(t) {
		return false
	}
	_, commits := t.MethodByName("Commit")
	_, rollsBack := t.MethodByName("Rollback")
	return commits && rollsBack || t == s.declared || s.declared.Kind() == reflect.Interface && t.Implements(s.declared)
}

// isOrEmbedsGorm reports whether t has the methods of gorm's DB, as its Statement does too.
func isOrEmbedsGorm(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return false
	}
	field, ok := t.FieldByName("DB")
	return isGorm(t, "DB") || ok && field.Anonymous && field.Type.Kind() == reflect.Pointer && isGorm(field.Type.Elem(), "DB")
}

func isGorm(t reflect.Type, name string) bool {
	return t.PkgPath() == "gorm.io/gorm" && t.Name() == name
}

func (s *search) mayHold(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch kind := t.Kind(); {
	case s.isTx(t) || kind == reflect.Interface:
		return true
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map:
		return s.mayHold(t.Elem(), seen)
	}
	for _, field := range s.fieldsOf(t) {
		if s.mayHold(t.Field(field.index).Type, seen) {
			return true
		}
	}
	return false
}

// fieldsOf lists the fields of a struct in which a transaction could be meant for the call.
func (s *search) fieldsOf(t reflect.Type) (fields []searchedField) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	locked, isRow := false, false
	for field := range t.Fields() {
		kind := field.Type.Kind()
		locked = locked || strings.HasPrefix(field.Type.PkgPath()+"/", "sync/")
		isRow = isRow || field.Tag.Get("json") != "" && (kind <= reflect.Float64 || kind == reflect.String)
	}
	for i := range t.NumField() {
		switch field := t.Field(i); {
		case isGorm(t, "DB") && field.Name != "Statement", isGorm(t, "Statement") && field.Name != "ConnPool":
		case field.Type.PkgPath() == "context":
		case field.IsExported() && !locked:
			fields = append(fields, searchedField{i, open})
		case field.IsExported() || s.isTx(field.Type):
			fields = append(fields, searchedField{i, private})
		case isRow && (field.Anonymous || field.Type.Kind() == reflect.Struct):
			// ent's rows remember the transaction that loaded them, long after its end.
		case !locked && isCollection(field.Type) && s.isTx(field.Type.Elem()):
			// A unit of work keeps a transaction for each database.
			fields = append(fields, searchedField{i, open})
		case locked && !field.Anonymous:
			// A pool knows the connections of all its callers.
			if field.Type.Kind() == reflect.Interface {
				fields = append(fields, searchedField{i, guarded})
			}
		default:
			fields = append(fields, searchedField{i, private})
		}
	}
	return fields
}

func isCollection(t reflect.Type) bool { return t.Kind() == reflect.Slice || t.Kind() == reflect.Map }
