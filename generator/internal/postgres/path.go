package postgres

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// session is what decides the search path of a migration.
type session struct {
	// defaults are the paths that a new connection may have. A migration may set one for a role other than its own.
	defaults []catalog.Path
	// lasting are those that SET has left. The next file may run on the same connection, or in a later deployment.
	lasting []catalog.Path
	// outside are those that the end of the transaction brings back, if SET LOCAL has hidden them.
	outside []catalog.Path
	schemas map[string]bool
}

func newSession() session {
	return session{defaults: []catalog.Path{{catalog.Default}}, schemas: map[string]bool{catalog.Default: true}}
}

func (s *session) startingPaths() []catalog.Path {
	s.outside = nil
	return unite(s.lasting, s.defaults)
}

func unite(paths, more []catalog.Path) []catalog.Path {
	for _, p := range more {
		if !slices.ContainsFunc(paths, func(other catalog.Path) bool { return slices.Equal(p, other) }) {
			paths = append(slices.Clip(paths), p)
		}
	}
	return paths
}

// pathOf leaves out the schemas that hold nothing of the user's. The role's own is not known.
func pathOf(names []string) catalog.Path {
	p := slices.DeleteFunc(names, func(name string) bool {
		return name == "" || name == "$user" || name == "pg_catalog" || name == "pg_temp"
	})
	if len(p) == 0 {
		return catalog.Path{catalog.Default} // a dump's empty path is for qualified names only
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
		r.setPaths([]catalog.Path{pathOf(setValues(set))}, set.IsLocal)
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
	var paths []catalog.Path
	for _, text := range r.block.texts(arguments[1]) {
		paths = append(paths, pathOf(syntax.List(text)))
	}
	r.setPaths(paths, arguments[2].GetAConst().GetBoolval().GetBoolval())
}

func (r *replay) setPaths(paths []catalog.Path, isLocal bool) {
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
		r.defaults = unite([]catalog.Path{pathOf(setValues(set))}, r.defaults)
	}
}

func (r *replay) createSchema(create *ast.CreateSchemaStmt) {
	name, outer := cmp.Or(create.Schemaname, create.Authrole.GetRolename()), r.paths
	r.schemas[name] = true
	r.paths = nil
	for _, p := range outer {
		r.paths = append(r.paths, append(catalog.Path{name}, p...))
	}
	for _, element := range create.SchemaElts {
		r.command(element)
	}
	r.paths = outer
}

// homes returns where an object with this qualifier is made: in the first schema of the path that exists.
func (r *replay) homes(qualifier string) (found catalog.Homes) {
	if qualifier != "" {
		return catalog.Homes{qualifier}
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
