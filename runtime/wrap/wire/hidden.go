package wire

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/cachewright/cachewright/runtime/internal/diff"
)

// Only reflection reaches another package's unexported fields. Generated code uses it for nothing else.

// Hidden returns the address of a field of the struct that owner points to.
func Hidden[F any](owner any, index int) *F { return hidden(owner, index).(*F) }

func hidden(owner any, index int) any {
	return diff.Exposed(reflect.ValueOf(owner).Elem().Field(index)).Addr().Interface()
}

// HiddenAs is Hidden for an F that only lies in memory as the field does, since the field's own type may have no
// name here. The wrapper's constructor has checked that it does, through [Layout.Mirrors].
func HiddenAs[F any](owner any, index int) *F { return (*F)(address(owner, index)) }

func address(owner any, index int) unsafe.Pointer {
	return unsafe.Pointer(reflect.ValueOf(owner).Elem().Field(index).UnsafeAddr())
}

// Sole appends the one scalar that the struct at v wraps, such as a token. What the struct's
// marshaller makes of it may be redacted or rounded. Strings are folded if fold is true.
func (k *Key) Sole(v any, fold bool) {
	sole := reflect.ValueOf(v).Elem()
	for sole.Kind() == reflect.Struct && sole.NumField() == 1 {
		sole = sole.Field(0)
	}
	switch kind := sole.Kind(); {
	case kind == reflect.String && fold:
		k.Text(sole.String())
	case kind == reflect.String:
		k.exact(sole.String())
	case kind == reflect.Bool:
		k.Bool(sole.Bool())
	case sole.CanInt():
		k.Int(sole.Int())
	case sole.CanUint():
		k.Uint(sole.Uint())
	case sole.CanFloat():
		k.Float(sole.Float())
	case kind == reflect.Slice:
		k.Binary(sole.Bytes())
	default:
		k.Raw(sole.Bytes())
	}
}

// A client is the config of one of the origin's ent clients. Each entity embeds a copy, by which it reaches the
// database. An encoded entity has the client's path in its place, so that every process gives it its own.
type client struct {
	path   string
	config reflect.Value
}

// Attach returns c for ent's entities that come from origin.
func Attach[V any](c *Codec[V], origin any) *Codec[V] {
	attached := *c
	attached.clients = clientsOf(origin)
	return &attached
}

// clientsOf searches origin's fields a level at a time, and stops at the first level that has a client.
func clientsOf(origin any) (found []client) {
	const deepest = 5
	root := structIn(reflect.ValueOf(origin))
	if !root.IsValid() {
		return nil
	}
	// The insides of a library, such as a connection pool, may be changing, and hold no client.
	host, _, _ := strings.Cut(root.Type().PkgPath(), "/")
	level := []client{{".", root}}
	for range deepest {
		var next []client
		for _, owner := range level {
			for field, value := range owner.config.Fields() {
				inner := client{owner.path + field.Name + ".", structIn(value)}
				switch {
				case !inner.config.IsValid():
				case isEntConfig(field, inner.config):
					found = append(found, client{owner.path, diff.Exposed(inner.config)})
				case strings.HasPrefix(inner.config.Type().PkgPath()+"/", host+"/"):
					next = append(next, inner)
				}
			}
		}
		if len(found) > 0 {
			break
		}
		level = next
	}
	return found
}

func isEntConfig(field reflect.StructField, v reflect.Value) bool {
	return field.Anonymous && field.Name == "config" && v.CanAddr() && v.FieldByName("driver").IsValid()
}

// structIn returns the struct that v is, holds or points to, if any.
func structIn(v reflect.Value) reflect.Value {
	for _, kind := range []reflect.Kind{reflect.Interface, reflect.Pointer} {
		if v.Kind() == kind {
			v = v.Elem()
		}
	}
	if v.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	return v
}

// Client writes which client the entity that v points to belongs to.
func (e *Encoder) Client(v any) {
	config := reflect.ValueOf(v).Elem().Field(0)
	if config.IsZero() {
		e.text("")
		return
	}
	i := slices.IndexFunc(e.clients, func(c client) bool { return sameConfig(c.config, config) })
	if i < 0 {
		fail(unsupported("a %s comes from a transaction, or from an ent client that is not in the origin's fields: "+
			"keep the client in a field, and read through it", reflect.TypeOf(v).Elem()))
	}
	e.text(e.clients[i].path)
}

func sameConfig(a, b reflect.Value) bool {
	if a.Type() != b.Type() {
		return false
	}
	for i := range a.NumField() {
		if a.Field(i).Comparable() && !a.Field(i).Equal(b.Field(i)) {
			return false
		}
	}
	return true
}

// Client gives the entity that v points to its client.
func (d *Decoder) Client(v any) {
	path, config := d.text(), reflect.ValueOf(v).Elem().Field(0)
	if path == "" {
		return
	}
	i := slices.IndexFunc(d.clients, func(c client) bool { return c.path == path && c.config.Type() == config.Type() })
	check(i >= 0)
	diff.Exposed(config).Set(d.clients[i].config)
}
