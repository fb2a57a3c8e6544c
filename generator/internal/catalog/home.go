package catalog

import (
	"slices"

	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// Homes are the schemas that an object may be in, the likeliest first.
type Homes []string

// MayBeIn reports whether the object may be in a schema.
func (h Homes) MayBeIn(schema string) bool {
	return slices.Contains(h, schema) || syntax.HasPlaceholder(schema)
}

// Same reports whether both are the same schemas.
func (h Homes) Same(other Homes) bool {
	isOwn := func(name string) bool { return !slices.Contains(other, name) }
	return len(h) == len(other) && !slices.ContainsFunc(h, isOwn)
}

// Housed is a table or a function.
type Housed interface {
	comparable
	MayBeIn(schema string) bool
}

// InSchema returns the objects that a qualifier allows. No qualifier allows all.
func InSchema[T Housed](objects []T, qualifier string) []T {
	isElsewhere := func(object T) bool { return !object.MayBeIn(qualifier) }
	if qualifier == "" || !slices.ContainsFunc(objects, isElsewhere) {
		return objects
	}
	return slices.DeleteFunc(slices.Clone(objects), isElsewhere)
}

// Along returns the objects of one name that come first on any of these paths.
func Along[T Housed](objects []T, qualifier string, paths []Path) (found []T) {
	if qualifier != "" {
		return InSchema(objects, qualifier)
	}
	isFirst := map[T]bool{}
	for _, p := range paths {
		for _, schema := range p {
			here := InSchema(objects, schema)
			for _, object := range here {
				isFirst[object] = true
			}
			if len(here) > 0 {
				break
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(objects), func(object T) bool { return !isFirst[object] })
}

// A Path is a search path: the schemas in which an unqualified name is looked for.
type Path []string
