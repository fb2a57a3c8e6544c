package gorm

import (
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// on spells the condition of a link, between the columns of two sources. Where one is not known, any row may match.
func (l link) on(child, parent source) string {
	sql := "true"
	for i, column := range l.columns {
		from, to := child.columns[column.column], parent.columns[l.keys[i].column]
		if from != "" && to != "" {
			sql += " AND " + from + " = " + to
		}
	}
	return sql
}

// on spells the condition of a relation that has no join table.
func (rel *relation) on(owner, other source) string {
	if rel.isParent {
		return rel.links[0].on(owner, other)
	}
	return rel.links[0].on(other, owner)
}

// whole returns the source that has all of a model's columns, under an alias.
func whole(m *model, alias string, path []string) source {
	all := source{m, path, map[string]string{}}
	for _, f := range m.columns {
		all.columns[f.column] = syntax.Quote(alias) + "." + syntax.Quote(f.column)
	}
	return all
}

// join spells a call of Joins, which has SQL or the name of an association. It adds the latter's columns to a list.
func (q *query) join(c *orm.Call, own source, joined map[string]source, list *[]string) (sql string) {
	if q.has("G") {
		q.refuse("calls Joins of gorm's generic interface")
		return ""
	}
	args := q.arguments(c)
	text := q.text(args[0])
	if strings.ContainsAny(text, " \n\t") || q.model == nil {
		return q.expression(args)
	}
	owner, names := whole(q.model, q.qualifier(), own.path), strings.Split(text, ".")
	for i, name := range names {
		rel, err := q.relation(owner.model, name)
		if err != nil || rel.isList {
			q.refuse("joins " + text)
			return ""
		}
		alias := strings.Join(names[:i+1], "__")
		if _, isJoined := joined[alias]; !isJoined {
			other := whole(rel.other, alias, rel.pathFrom(owner.path))
			if own.model != q.model || len(args) > 1 || q.hooks(owner.model, "AfterFind").change(rel.field) {
				other.path = nowhere
			}
			joined[alias], *list = other, append(*list, q.outputs(other)...)
			sql += q.joinOne(c, rel, alias, rel.on(owner, other))
		}
		owner = joined[alias]
	}
	return sql
}

func (q *query) joinOne(c *orm.Call, rel *relation, alias, link string) string {
	inner := q.newQuery(nil)
	if args := q.arguments(c); len(args) == 2 && isQuery(args[1].Type()) {
		inner = q.nested(args[1])
	}
	q.Models = append(q.Models, rel.other.typ)
	inner.model, inner.alias, inner.scope = rel.other, alias, scoped
	tests := append(inner.tests(inner.conditions), inner.kindTests(rel.links[0])...)
	on := link + " AND " + loosely(inner.where(tests))
	if group(tests).spills {
		on = loosely(on)
	}
	kind := " LEFT JOIN "
	if c.Func.Name() == "InnerJoins" {
		kind = " JOIN "
	}
	return kind + quoted(rel.other.table) + " " + syntax.Quote(alias) + " ON " + on
}

// kindTests stands for the comparison of a polymorphic link's column with the name of the parent's table.
func (q *query) kindTests(l link) []test {
	if l.kind == nil {
		return nil
	}
	return []test{{sql: q.compared(l.kind, nil), loose: true}}
}
