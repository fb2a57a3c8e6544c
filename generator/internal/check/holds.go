package check

import (
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/expr"
)

// holds reads the types that an interface in a value or a key may hold.
func (r *repository) holds(scope *expr.Scope, d *directive.Directive) {
	for _, item := range r.list(d, "Signup, bson.ObjectID") {
		switch held, isType, err := scope.Check(item); {
		case !r.ok(err):
		case !isType:
			r.errorf(item.Pos, "%s is not a type: list types, as in //cache:holds Signup, *Refund", item)
		default:
			r.carried(item.Pos, "cache:holds", r.rules.Holds(held.Type))
		}
	}
}
