package write

import (
	"reflect"
	"slices"
	"sync"
	"weak"
)

// A handle identifies a transaction. It is the address of the innermost one that a value wraps, so a *sqlx.Tx, a gorm
// session and a pgx savepoint each have the handle of what they run on. A transaction that is no pointer is its own.
type handle any

// weakly returns a handle that does not keep its transaction from being collected.
func weakly(h handle) handle {
	if address, ok := h.(*byte); ok {
		return weak.Make(address)
	}
	return h
}

// deepest is how many fields deep a connection may wrap a transaction.
const deepest = 12

// A search looks for the transactions behind a connection, whose dynamic type the generator cannot know.
type search struct {
	declared []reflect.Type
	// passed holds the latest wrappers, so that those which point to each other are searched once.
	passed [32]reflect.Value
	count  int
}

func (s *search) repeats(pointer reflect.Value) bool {
	for _, other := range s.passed[:min(s.count, len(s.passed))] {
		if other.UnsafePointer() == pointer.UnsafePointer() && other.Type() == pointer.Type() {
			return true
		}
	}
	s.passed[s.count%len(s.passed)] = pointer
	s.count++
	return false
}

// appendHandles follows no plain pointer once it is guarded, which is in the private state beside a lock.
func (s *search) appendHandles(found []handle, v reflect.Value, depth int, guarded bool) []handle {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() || depth > deepest {
		return found
	}
	layout, before := layoutOf(v.Type()), len(found)
	if v.Kind() == reflect.Pointer && layout.fields != nil && !layout.isTx && !guarded && s.repeats(v) {
		return found
	}
	for _, f := range layout.fields {
		if guarded := guarded || f.guarded; !guarded || !f.plain {
			found = s.appendHandles(found, reflect.Indirect(v).Field(f.index), depth+1, guarded)
		}
	}
	switch {
	case len(found) > before, !layout.isTx && !slices.ContainsFunc(s.declared, v.Type().AssignableTo):
		return found
	case v.Kind() == reflect.Pointer:
		return append(found, (*byte)(v.UnsafePointer()))
	case v.CanInterface():
		return append(found, v.Interface())
	}
	return append(found, nil)
}

// A layout says whether a type is a transaction, and through which fields it may wrap one.
type layout struct {
	isTx   bool
	fields []field
}

type field struct {
	index int
	// plain says that it is a pointer to a struct that is not known to be a connection.
	plain bool
	// guarded says that it is private and beside a lock. A pool keeps the connections of all its callers there.
	guarded bool
}

var layouts sync.Map // by reflect.Type

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	// gorm's one type is both the pool and a transaction: its statement's connection tells which.
	commit, _ := t.MethodByName("Commit")
	l := &layout{isTx: ends(t) && (commit.Type.NumOut() != 1 || commit.Type.Out(0).String() != "*gorm.DB")}
	of := t
	if t.Kind() == reflect.Pointer {
		of = t.Elem()
	}
	if of.Kind() == reflect.Struct {
		l.fields = fieldsOf(of, l.isTx)
	}
	layouts.Store(t, l)
	return l
}

// ends reports whether a t has the methods that end a transaction.
func ends(t reflect.Type) bool {
	_, commits := t.MethodByName("Commit")
	_, rollsBack := t.MethodByName("Rollback")
	return commits && rollsBack
}

// fieldsOf lists the fields that could lead to the connection which a struct runs on.
// The generator refuses a method whose statements get theirs in another way.
func fieldsOf(t reflect.Type, isTx bool) (fields []field) {
	all := slices.Collect(t.Fields())
	isRow := slices.ContainsFunc(all, func(f reflect.StructField) bool { return f.Tag.Get("json") != "" })
	locked := slices.ContainsFunc(all, isLock)
	for i, f := range all {
		leads, plain := isConnection(f) || !isTx && f.Type.Kind() == reflect.Interface, false
		switch {
		case t.PkgPath() == "gorm.io/gorm":
			leads = f.Name == "Statement" || f.Name == "ConnPool" || f.Name == "Tx"
		case t.PkgPath() == "database/sql":
			leads = leads && isStmt(t) // a Tx changes its fields as it ends
		case slices.Contains([]string{"context", "sync", "sync/atomic"}, f.Type.PkgPath()):
			leads = false
		case f.Type.Kind() == reflect.Struct:
			leads = !isRow || f.IsExported() // ent's rows remember the transaction that loaded them
		case !leads && !isTx:
			plain = f.Type.Kind() == reflect.Pointer && f.Type.Elem().Kind() == reflect.Struct
		}
		if leads || plain {
			fields = append(fields, field{i, plain, locked && !f.IsExported() && !f.Anonymous})
		}
	}
	return fields
}

// isConnection reports whether a field is embedded, a transaction, or a statement that may be bound to one.
func isConnection(f reflect.StructField) bool {
	return f.Anonymous || ends(f.Type) || f.Type.Kind() == reflect.Pointer && isStmt(f.Type.Elem())
}

// isStmt does without importing database/sql, which a program on another driver need not link.
func isStmt(t reflect.Type) bool { return t.PkgPath() == "database/sql" && t.Name() == "Stmt" }

func isLock(f reflect.StructField) bool {
	return f.Type.PkgPath() == "sync" || f.Type.Implements(reflect.TypeFor[sync.Locker]())
}
