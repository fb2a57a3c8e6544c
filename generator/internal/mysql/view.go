package mysql

import (
	"cmp"
	"slices"

	"github.com/sqlc-dev/marino/ast"
	tree "github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// A view is one definition of one. The server keeps the names of its tables, and of the columns that they had then.
type view struct {
	query   ast.StmtNode
	aliases []string
	source  string
	// problem says why the query is not known.
	problem string
	// columns holds the names that each of its tables had, and views the definitions that each of its views had.
	columns map[string][]string
	views   map[string][]*view
}

func (r *replay) createView(name *ast.TableName, aliases []ast.CIStr, query ast.StmtNode) {
	v := &view{
		query: query, aliases: each(aliases, func(alias ast.CIStr) string { return alias.O }),
		source: r.tokens.canonical(), problem: r.bodyProblem(),
		columns: map[string][]string{}, views: map[string][]*view{},
	}
	for _, used := range nodesIn[*ast.TableName](query) {
		if t := r.lookUp(r.databaseOf(used.Schema), used.Name.L); t != nil && t.views != nil {
			v.views[t.Name] = t.views
		} else if t != nil && !r.mayWait {
			v.columns[t.Name] = catalog.Names(t.Columns)
		}
	}
	t := r.existing(name)
	switch {
	case t == nil && syntax.HasPlaceholder(name.Name.L):
		r.refuse("the name of this view is filled in when the migration runs")
	case t == nil:
		r.define(name).views = []*view{v}
	case t.views == nil && (t.Doubtful || r.maybe):
		t.Unknown = "may be the table at " + t.Where + " or the view at " + r.where()
	case t.views == nil && !r.isGuarded:
		r.refuse("the table %s is already defined, at %s", name.Name.O, t.Where)
	case r.maybe || t.Doubtful || r.mayWait:
		t.views = append(slices.Clip(t.views), v)
	case !r.isGuarded:
		t.views, t.Where = []*view{v}, r.where()
	}
}

func (r *replay) finishView(t *table) {
	if t.views == nil {
		return
	}
	t.View = &catalog.View{Aliases: t.views[0].aliases}
	for _, v := range t.views {
		query, problem := r.restateView(v)
		if !slices.Equal(v.aliases, t.View.Aliases) {
			problem = "may have either of two definitions"
		}
		if t.View.Query != nil {
			t.View.Earlier = t.View.Queries()
		}
		t.View.Query, t.View.Source, t.Unknown = query, t.View.Source+v.source, cmp.Or(t.Unknown, problem)
	}
}

func (r *replay) restateView(v *view) (query *tree.Node, problem string) {
	restater := newRestater(r.Catalog, parsed{})
	for name, views := range v.views {
		now := r.TablesByName[name]
		restater.opensStars = restater.opensStars || len(now) != 1 || !slices.Equal(r.tables[now[0]].views, views)
	}
	nodes, err := syntax.Parse(restater.query(v.query))
	if problem = cmp.Or(v.problem, restater.problem); problem == "" && err != nil {
		problem = unreadable(err)
	}
	if problem != "" {
		return &tree.Node{}, problem
	}
	syntax.Walk(nodes[0], func(node *tree.Node) {
		if name := node.GetRangeVar(); name != nil && v.columns[name.Relname] != nil {
			r.BoundTables[name] = each(r.Resolve(name, nil), func(now catalog.Binding) catalog.Binding {
				return asItWas(now, v.columns[name.Relname])
			})
		}
	})
	return nodes[0], ""
}

// asItWas returns a table with those of its columns that have these names, in their order.
func asItWas(now catalog.Binding, names []string) catalog.Binding {
	then := catalog.Binding{Table: now.Table}
	for _, name := range names {
		if column := columnOf(now.Table, name); column != nil {
			then.Columns, then.Names = append(then.Columns, column), append(then.Names, name)
		}
	}
	return then
}
