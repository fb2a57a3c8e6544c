package postgres

import (
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

func (r *replay) createView(create *ast.ViewStmt) {
	r.bind(create.Query)
	view := &catalog.View{Query: create.Query, Aliases: syntax.Names(create.Aliases)}
	r.setInvoker(view, create.Options, false)
	if create.Replace && isVague(create.View.Relname) {
		r.refuse("this statement may replace a view whose name is computed")
		return
	}
	olds := r.namesakes(create.View)
	switch {
	case len(olds) == 1 && olds[0].View != nil && (create.Replace || r.maybe):
		old := olds[0]
		if r.maybe {
			view.Earlier = old.View.Queries()
		}
		old.View, old.Where = view, r.where(0) // other views keep pointing to it
	case r.maybe:
		r.define(create.View, &catalog.Table{View: view}, true)
	default:
		for _, old := range olds {
			r.Drop(old)
		}
		r.define(create.View, &catalog.Table{View: view}, false)
	}
}

// setInvoker follows a view's option security_invoker. In doubt, the view bypasses policies.
func (r *replay) setInvoker(view *catalog.View, options []*ast.Node, reset bool) {
	for _, node := range options {
		if option := node.GetDefElem(); option.GetDefname() == "security_invoker" {
			view.Invoker = !reset && !r.maybe && syntax.IsOn(option.Arg)
		}
	}
}
