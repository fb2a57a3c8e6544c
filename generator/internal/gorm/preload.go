package gorm

import (
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
	gotypes "github.com/cachewright/cachewright/generator/model"
)

// A preload is the path of an association, and the conditions for the rows at its end.
type preload struct {
	path string
	args []orm.Value
	sure bool
}

func (q *query) ownPreloads() (all []preload) {
	for _, c := range q.calls["Preload"] {
		args := q.arguments(c)
		paths := args[0].Texts()
		if paths == nil {
			q.refuse("preloads an association that it is given")
		}
		if q.has("G") && args[1].IsZero() {
			args = args[:1]
		}
		for _, path := range paths {
			all = append(all, preload{path, args[1:], c.Sure && len(paths) == 1})
		}
	}
	return all
}

// preloadAll spells preloads as outer joins, which give the same rows. It adds their columns to a list.
func (q *query) preloadAll(preloads []preload, own source, joined map[string]source, list *[]string) (sql string) {
	byName := map[string][]preload{}
	for _, p := range preloads {
		first, rest, _ := strings.Cut(p.path, ".")
		if first != allAssociations {
			byName[first] = append(byName[first], preload{rest, p.args, p.sure})
			continue
		}
		for _, f := range q.model.associations {
			byName[f.name] = append(byName[f.name], preload{rest, p.args, false})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		rel, err := q.relation(q.model, name)
		if err != nil {
			q.fail(err)
			return ""
		}
		_, isJoined := joined[name]
		alias := q.newAlias()
		sql += q.preloadOne(rel, own, alias, byName[name], isJoined)
		*list = append(*list, alias+".*")
	}
	return sql
}

// preloadOne spells the join of one association. If the query has joined it already, gorm takes those rows.
func (q *query) preloadOne(rel *relation, owner source, alias string, asked []preload, isJoined bool) string {
	inner, further := q.preloadQuery(asked, isJoined)
	inner.model = rel.other
	if slices.ContainsFunc(inner.tests(inner.conditions), test.widens) {
		q.refuse("preloads with an Or") // it would find the rows of other owners
	}
	if q.scope != scoped {
		inner.scope = max(inner.scope, maybeScoped) // not every release of gorm hands it on
	}
	far := rel.links[len(rel.links)-1]
	s := selection{into: rel.other, path: rel.pathFrom(owner.path), tests: inner.kindTests(far), preloads: further}
	if isJoined || rel.mayHideRows() || rel.isOptional || q.hooks(rel.owner, "AfterFind").change(rel.field) {
		s.path = nowhere
	}
	other := source{columns: map[string]string{}}
	for _, f := range rel.otherColumns() {
		name := q.newAlias()
		s.also, other.columns[f.column] = append(s.also, inner.own(f.column)+" AS "+name), alias+"."+name
	}
	rows := "(" + inner.spell(s) + ") " + alias
	if len(rel.links) == 1 {
		return " LEFT JOIN " + rows + " ON " + rel.on(owner, other)
	}
	through, near := whole(far.child, "join table", nil), source{columns: map[string]string{}}
	list := alias + ".*"
	for _, f := range rel.links[0].columns {
		name := q.newAlias()
		list, near.columns[f.column] = list+", "+through.columns[f.column]+" AS "+name, alias+"."+name
	}
	return " LEFT JOIN (SELECT " + list + " FROM " + quoted(through.table) + ` "join table" JOIN ` + rows +
		" ON " + far.on(through, other) + ") " + alias + " ON " + rel.links[0].on(near, owner)
}

// preloadQuery returns the query that some preloads of one association make, and those that go further.
func (q *query) preloadQuery(asked []preload, isJoined bool) (inner *query, further []preload) {
	var own []preload
	for _, p := range asked {
		p.sure = p.sure && !isJoined
		if p.path == "" {
			own = append(own, p)
		} else {
			further = append(further, p)
		}
	}
	inner = q.newQuery(nil)
	for _, p := range own {
		// A later preload of the same name replaces an earlier one, and a longer one asks for all the rows.
		isSure := len(own) == 1 && p.sure
		inner.adopt(q.preloadArguments(p.args), isSure)
	}
	return inner, further
}

// preloadArguments returns the query that a function or a condition makes.
func (q *query) preloadArguments(args []orm.Value) *query {
	isFunc := func(v orm.Value) bool { return gotypes.Is[*types.Signature](v.Type()) }
	inner := q.newQuery(nil)
	switch {
	case len(args) == 1 && isFunc(args[0]):
		inner = q.nested(args[0])
	case slices.ContainsFunc(args, isFunc):
		q.refuse("preloads with both a function and conditions")
	case len(args) > 0:
		inner.conditions = []condition{{args, "Where", true}}
	}
	if inner.model != nil || inner.has("Table") || inner.has("Raw") {
		q.refuse("preloads with a function that names a table")
	}
	return inner
}

// adopt adds the calls of another query, which gorm may leave out unless they are sure.
func (q *query) adopt(other *query, sure bool) {
	for name, calls := range other.calls {
		if !sure && (isShaping(calls[0]) || name == "Preload") {
			q.refuse("preloads with a function that it may not use, and that does more than filter and sort")
		}
		q.calls[name] = append(q.calls[name], calls...)
	}
	for _, c := range other.conditions {
		q.conditions = append(q.conditions, condition{c.args, c.verb, c.sure && sure})
	}
	maps.Copy(q.clauses, other.clauses)
	if sure {
		q.scope = other.scope
	} else if other.scope != scoped {
		q.scope = maybeScoped
	}
}
