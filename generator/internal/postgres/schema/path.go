package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
)

// A path is a search path: the schemas in which an unqualified name is looked for.
type path []string

// session is what decides the search path of a migration.
type session struct {
	// defaults are the paths that a new connection may have. A migration may set one for a role other than its own.
	defaults []path
	// lasting are those that SET has left. The next file may run on the same connection, or in a later deployment.
	lasting []path
	// outside are those that the end of the transaction brings back, if SET LOCAL has hidden them.
	outside []path
	schemas map[string]bool
}

func newSession() session {
	return session{defaults: []path{{public}}, schemas: map[string]bool{public: true}}
}

func (s *session) startingPaths() []path {
	s.outside = nil
	return unite(s.lasting, s.defaults)
}

func unite(paths, more []path) []path {
	for _, p := range more {
		if !slices.ContainsFunc(paths, func(other path) bool { return slices.Equal(p, other) }) {
			paths = append(slices.Clip(paths), p)
		}
	}
	return paths
}

// pathOf leaves out the schemas that hold nothing of the user's. The role's own is not known.
func pathOf(names []string) path {
	p := slices.DeleteFunc(names, func(name string) bool {
		return name == "" || name == "$user" || name == "pg_catalog" || name == "pg_temp"
	})
	if len(p) == 0 {
		return path{public} // a dump's empty path is for qualified names only
	}
	return p
}

func setValues(set *ast.VariableSetStmt) (names []string) {
	for _, value := range set.Args {
		name, _ := syntax.Constant(value)
		names = append(names, name)
	}
	return names
}

func isSearchPath(set *ast.VariableSetStmt) bool {
	return strings.EqualFold(set.GetName(), "search_path")
}

func (r *replay) set(set *ast.VariableSetStmt) {
	switch {
	case isSearchPath(set) && set.Kind == ast.VariableSetKind_VAR_SET_VALUE:
		r.setPaths([]path{pathOf(setValues(set))}, set.IsLocal)
		r.isPathSet = !r.maybe
	case isSearchPath(set) && set.Kind != ast.VariableSetKind_VAR_SET_CURRENT,
		set.Kind == ast.VariableSetKind_VAR_RESET_ALL:
		r.setPaths(r.defaults, set.IsLocal)
		r.isPathSet = false
	}
}

// setConfig follows a call of set_config.
func (r *replay) setConfig(arguments []*ast.Node) {
	if len(arguments) != 3 || !slices.Contains(r.block.texts(arguments[0]), "search_path") {
		return
	}
	var paths []path
	for _, text := range r.block.texts(arguments[1]) {
		paths = append(paths, pathOf(syntax.List(text)))
	}
	r.setPaths(paths, arguments[2].GetAConst().GetBoolval().GetBoolval())
}

func (r *replay) setPaths(paths []path, isLocal bool) {
	if r.maybe {
		paths = unite(paths, r.paths)
	}
	if !isLocal {
		r.lasting, r.outside = paths, nil
	} else if r.outside == nil {
		r.outside = r.paths
	}
	r.paths = paths
}

func (r *replay) endTransaction() {
	if r.outside != nil {
		r.paths, r.outside, r.isPathSet = r.outside, nil, false
	}
}

// setDefault follows a setting of a role, a database or the server.
func (r *replay) setDefault(set *ast.VariableSetStmt) {
	if isSearchPath(set) && set.Kind == ast.VariableSetKind_VAR_SET_CURRENT {
		r.defaults = unite(r.paths, r.defaults)
	} else if isSearchPath(set) {
		r.defaults = unite([]path{pathOf(setValues(set))}, r.defaults)
	}
}

func (r *replay) createSchema(create *ast.CreateSchemaStmt) {
	name, outer := cmp.Or(create.Schemaname, create.Authrole.GetRolename()), r.paths
	r.schemas[name] = true
	r.paths = nil
	for _, p := range outer {
		r.paths = append(r.paths, append(path{name}, p...))
	}
	for _, element := range create.SchemaElts {
		r.command(element)
	}
	r.paths = outer
}

// homes are the schemas that an object may be in, the likeliest first.
type homes []string

// homes returns where an object with this qualifier is made: in the first schema of the path that exists.
func (r *replay) homes(qualifier string) (found homes) {
	if qualifier != "" {
		return homes{qualifier}
	}
	for _, p := range r.paths {
		for _, name := range p {
			if !slices.Contains(found, name) {
				found = append(found, name)
			}
			if r.schemas[name] {
				break
			}
		}
	}
	return found
}

// mayBeIn reports whether the object may be in a schema.
func (h homes) mayBeIn(schema string) bool {
	return slices.Contains(h, schema) || syntax.HasPlaceholder(schema)
}

func (h homes) same(other homes) bool {
	isOwn := func(name string) bool { return !slices.Contains(other, name) }
	return len(h) == len(other) && !slices.ContainsFunc(h, isOwn)
}

// housed is a table or a function.
type housed interface {
	comparable
	mayBeIn(schema string) bool
}

// inSchema returns the objects that a qualifier allows. No qualifier allows all.
func inSchema[T housed](objects []T, qualifier string) []T {
	isElsewhere := func(object T) bool { return !object.mayBeIn(qualifier) }
	if qualifier == "" || !slices.ContainsFunc(objects, isElsewhere) {
		return objects
	}
	return slices.DeleteFunc(slices.Clone(objects), isElsewhere)
}

// along returns the objects of one name that come first on any of these paths.
func along[T housed](objects []T, qualifier string, paths []path) (found []T) {
	if qualifier != "" {
		return inSchema(objects, qualifier)
	}
	isFirst := map[T]bool{}
	for _, p := range paths {
		for _, schema := range p {
			here := inSchema(objects, schema)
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
