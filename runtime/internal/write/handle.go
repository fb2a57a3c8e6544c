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
const deepest = 8

// appendHandles appends those of the transactions behind a connection, whose dynamic type the generator cannot know.
func appendHandles(found []handle, v reflect.Value, declared []reflect.Type, depth int) []handle {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() || depth > deepest {
		return found
	}
	layout, before := layoutOf(v.Type()), len(found)
	for _, i := range layout.fields {
		found = appendHandles(found, reflect.Indirect(v).Field(i), declared, depth+1)
	}
	switch {
	case len(found) > before, !layout.isTx && !slices.ContainsFunc(declared, v.Type().AssignableTo):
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
	fields []int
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
func fieldsOf(t reflect.Type, isTx bool) (fields []int) {
	all := slices.Collect(t.Fields())
	isRow := slices.ContainsFunc(all, func(f reflect.StructField) bool { return f.Tag.Get("json") != "" })
	for i, f := range all {
		leads := f.Anonymous || f.Name == "Stmt" || ends(f.Type) || !isTx && f.Type.Kind() == reflect.Interface
		switch {
		case t.PkgPath() == "gorm.io/gorm":
			leads = f.Name == "Statement" || f.Name == "ConnPool" || f.Name == "Tx"
		case t.PkgPath() == "database/sql":
			leads = leads && t.Name() == "Stmt" // a Tx changes its fields as it ends
		case slices.Contains([]string{"context", "sync", "sync/atomic"}, f.Type.PkgPath()):
			leads = false
		case f.Type.Kind() == reflect.Struct:
			leads = !isRow || f.IsExported() // ent's rows remember the transaction that loaded them
		}
		if leads {
			fields = append(fields, i)
		}
	}
	return fields
}
