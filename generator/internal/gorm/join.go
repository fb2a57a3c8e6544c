package gorm

import (
	"maps"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
)

// allAssociations is clause.Associations.
const allAssociations = "~~~as~~~"

// nowhere is the path of columns that may not reach their fields as they are.
var nowhere = []string{""}

// on spells the condition of a link, between the columns of two sources. Where one is not known, any row may match.
func on(l link, child, parent source) string {
	sql := "true"
	for i, column := range l.columns {
		if from, to := child.columns[column.column], parent.columns[l.keys[i].column]; from != "" && to != "" {
			sql += " AND " + from + " = " + to
		}
	}
	return sql
}

// between spells the condition of a relation that has no join table.
func (rel *relation) between(owner, other source) string {
	if rel.isParent {
		return on(rel.links[0], owner, other)
	}
	return on(rel.links[0], other, owner)
}

// whole returns the source that has all of a model's columns, under an alias.
func whole(m *model, alias string, path []string) source {
	all := source{m, path, map[string]string{}}
	for _, f := range m.columns {
		all.columns[f.column] = orm.Quote(alias) + "." + orm.Quote(f.column)
	}
	return all
}

func (rel *relation) pathFrom(owner []string) []string {
	if rel.isList {
		return slices.Concat(owner, rel.path, []string{orm.Each})
	}
	return slices.Concat(owner, rel.path)
}

// join spells a call of Joins, which has SQL or the name of an association. It adds the latter's columns to a list.
func (q *query) join(c *orm.Call, own source, joined map[string]source, list *[]string) (sql string) {
	if q.isGeneric {
		q.refuse("calls Joins of gorm's generic interface")
		return ""
	}
	args := q.arguments(c)
	text := q.text(args[0])
	if strings.ContainsAny(text, " \n\t") || q.model == nil {
		return q.fill(text, args[1:])
	}
	owner, names := whole(q.model, q.alias, own.path), strings.Split(text, ".")
	for i, name := range names {
		rel, err := q.relation(owner.model, name)
		if err != nil || rel.isList {
			q.refuse("joins " + text)
			return ""
		}
		alias := strings.Join(names[:i+1], "__")
		if _, done := joined[alias]; !done {
			joined[alias] = whole(rel.other, alias, rel.pathFrom(owner.path))
			sql += q.joinOne(c, rel, alias, rel.between(owner, joined[alias]))
			other := joined[alias]
			if own.model != q.model || len(args) > 1 || q.hooks(owner.model, "AfterFind").changes(rel.field) {
				other.path = nowhere
			}
			*list = append(*list, q.outputs(other)...)
		}
		owner = joined[alias]
	}
	return sql
}

func (q *query) joinOne(c *orm.Call, rel *relation, alias, link string) string {
	inner := &query{speller: q.speller}
	if args := q.arguments(c); len(args) == 2 && isQuery(args[1]) {
		inner = q.nested(args[1])
	}
	q.Models = append(q.Models, rel.other.typ)
	inner.model, inner.alias, inner.unscoped = rel.other, alias, q.unscoped
	tests := append(inner.tests(inner.conditions), inner.kindTests(rel.links[0])...)
	kind := " LEFT JOIN "
	if c.Func.Name() == "InnerJoins" {
		kind = " JOIN "
	}
	return kind + quoted(rel.other.table) + " " + orm.Quote(alias) + " ON " + link + " AND " + loosely(inner.where(tests))
}

// kindTests stands for the comparison of a polymorphic link's column with the name of the parent's table.
func (q *query) kindTests(l link) []test {
	if l.kind == nil {
		return nil
	}
	return []test{{sql: q.own(l.kind.column) + " = " + q.unknown(), loose: true}}
}

// preload spells the query's preloads as outer joins, which give the same rows. It adds their columns to a list.
func (q *query) preload(own source, joined map[string]source, list *[]string) (sql string) {
	byName := map[string][]preloaded{}
	for _, p := range append(q.ownPreloads(), q.inherited...) {
		first, rest, _ := strings.Cut(p.path, ".")
		for _, f := range q.model.others {
			if first == f.name || first == allAssociations {
				byName[f.name] = append(byName[f.name], preloaded{rest, p.args, p.sure})
			}
		}
		if byName[first] == nil && first != allAssociations {
			q.refuse("preloads " + first)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		rel, err := q.relation(q.model, name)
		if q.fail(err); err == nil {
			_, isJoined := joined[name]
			sql += q.preloadOne(rel, own, byName[name], isJoined, list)
		}
	}
	return sql
}

// A preloaded is the path of an association, and the conditions for the rows at its end.
type preloaded struct {
	path string
	args []orm.Value
	sure bool
}

func (q *query) ownPreloads() (all []preloaded) {
	for _, c := range q.preloads {
		args := q.arguments(c)
		texts := args[0].Texts()
		if texts == nil {
			q.refuse("preloads an association that it is given")
		}
		for _, path := range texts {
			all = append(all, preloaded{path, args[1:], c.Sure && len(texts) == 1})
		}
	}
	return all
}

func (q *query) preloadOne(rel *relation, owner source, asked []preloaded, isJoined bool, list *[]string) string {
	inner, path := q.preloadQuery(asked), rel.pathFrom(owner.path)
	// A later preload of the same name replaces the conditions, and a join takes its place.
	for i := range inner.conditions {
		inner.conditions[i].sure = inner.conditions[i].sure && len(asked) == 1 && asked[0].sure && !isJoined
	}
	inner.model, inner.link = rel.other, &rel.links[len(rel.links)-1]
	inner.unscoped = inner.unscoped || q.unscoped || isJoined
	// Of several rows for one field gorm keeps the last, and nothing shows the others.
	mayHideRows := !rel.isList && !rel.isParent
	if isJoined || mayHideRows || rel.isOptional || q.hooks(rel.owner, "AfterFind").changes(rel.field) {
		path = nowhere
	}
	alias := q.newAlias()
	sql := inner.selection(rel.other, path)
	other := source{columns: map[string]string{}}
	for column, name := range inner.linkNames {
		other.columns[column] = alias + "." + name
	}
	*list = append(*list, alias+".*")
	if len(rel.links) == 1 {
		return " LEFT JOIN (" + sql + ") " + alias + " ON " + rel.between(owner, other)
	}
	join := whole(rel.links[0].child, "join table", nil)
	near := source{columns: map[string]string{}}
	selected := alias + ".*"
	for _, f := range rel.links[0].columns {
		name := q.newAlias()
		selected, near.columns[f.column] = selected+", "+join.columns[f.column]+" AS "+name, alias+"."+name
	}
	return " LEFT JOIN (SELECT " + selected + " FROM " + quoted(join.table) + ` "join table" JOIN (` + sql + ") " + alias +
		" ON " + on(rel.links[1], join, other) + ") " + alias + " ON " + on(rel.links[0], near, owner)
}

// preloadQuery returns the query that some preloads of one association make.
func (q *query) preloadQuery(asked []preloaded) *query {
	inner, custom := &query{speller: q.speller}, 0
	var conditions []condition
	var inherited []preloaded
	for _, p := range asked {
		args := slices.DeleteFunc(slices.Clone(p.args), func(arg orm.Value) bool { return q.isGeneric && arg.IsZero() })
		switch {
		case p.path != "":
			inherited = append(inherited, p)
		case len(args) == 1 && isFunc(args[0]):
			inner = q.nested(args[0])
			if custom++; custom > 1 || inner.hasTable() {
				q.refuse("preloads with a function that names a table, or with several")
			}
		case slices.ContainsFunc(args, isFunc):
			q.refuse("preloads with both a function and conditions")
		default:
			conditions = append(conditions, condition{args, "Where", true})
		}
	}
	inner.conditions, inner.inherited = append(inner.conditions, conditions...), inherited
	return inner
}

// linked spells the columns by which a preloaded query's rows find their owners, and notes their names.
func (q *query) linked() (list []string) {
	if q.link == nil {
		return nil
	}
	q.linkNames = map[string]string{}
	for _, f := range slices.Concat(q.link.columns, q.link.keys) {
		if slices.Contains(q.model.columns, f) {
			q.linkNames[f.column] = q.newAlias()
			list = append(list, q.own(f.column)+" AS "+q.linkNames[f.column])
		}
	}
	return list
}
