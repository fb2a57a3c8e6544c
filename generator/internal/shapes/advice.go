package shapes

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/model"
)

// refuse reports that t cannot be carried, with each way out that leads to a right program.
func (b *builder) refuse(at place, t types.Type, reason string) {
	var ways []string
	isFunc := model.Is[*types.Signature](t)
	switch {
	case at.private != nil:
		ways = append(ways, "carry "+b.name(at.private)+" with //cache:codec ENCODE, DECODE on the interface")
	case readOnce(t):
		reason = b.name(t) + " can be read only once"
		ways = append(ways, "use a slice of what it yields")
	case types.IsInterface(t):
		ways = append(ways, "list the types that it may hold with //cache:holds T1, T2 on the interface")
		fallthrough
	case !isFunc:
		ways = append(ways, "carry "+b.name(t)+" with //cache:codec ENCODE, DECODE on the interface")
	}
	action := "cache"
	if b.key {
		action, ways = "make a key of", append(ways, "leave it out with //cache:key -EXPR")
	} else if way := b.skipAdvice(at.skips); way != "" {
		ways = append(ways, way)
	} else if isFunc || readOnce(t) {
		ways = append(ways, "mark the method //cache:pass")
	}
	b.refusals = append(b.refusals, fmt.Errorf("cannot %s %s: %s; %s",
		action, at.path, reason, strings.Join(ways, ", or ")))
}

func (b *builder) refuseRecursive(at place, t types.Type) {
	b.refuse(at, t, fmt.Sprintf("%s is recursive, and package %s cannot name it", b.name(t), b.pkg.Name()))
}

func (b *builder) refuseKeys(at place, t, key types.Type) {
	b.refuse(at, t, fmt.Sprintf("its keys, of type %s, can hold pointers, which would not match once copied",
		b.name(key)))
}

func (b *builder) skipAdvice(skips []skip) string {
	if len(skips) == 0 {
		return ""
	}
	var fields []string
	for _, s := range skips {
		if method := b.neededBy(s); method != "" {
			return fmt.Sprintf("return a type without the field %s, which the method %s needs", s.field, method)
		}
		fields = append(fields, b.name(s.owner)+"."+s.field)
	}
	return "leave it out with //cache:skip " + strings.Join(fields, ", ")
}

// readOnce reports whether t is a channel, an iterator, a cursor or a stream.
// Encoding one would use it up, and the caller would get what is left.
func readOnce(t types.Type) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return methodOf(t, name) != nil })
	}
	switch u := t.Underlying().(type) {
	case *types.Chan:
		return true
	case *types.Signature:
		if u.Params().Len() != 1 || u.Results().Len() != 0 {
			return false
		}
		yield, ok := u.Params().At(0).Type().Underlying().(*types.Signature)
		return ok && yield.Results().Len() == 1 && types.Identical(yield.Results().At(0).Type(), types.Typ[types.Bool])
	case *types.Interface:
		if has("Read", "Recv") {
			return true
		}
	}
	return has("Next") && has("Close", "Err", "Stop")
}
