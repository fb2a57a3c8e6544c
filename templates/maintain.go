package templates

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
)

// maintenance starts a method that the interface lacks, and that obeys cache:context as like does.
// It takes like's framework context if needsOwn. rest are its other parameters.
func (w *wrapper) maintenance(
	like *model.Method, needsOwn bool, rest ...*model.Var,
) (f *fn, params []jen.Code, prelude jen.Code) {
	if like.Carrier == nil || !needsOwn {
		f = w.newFunc(rest...)
		f.ctx = f.local("ctx")
		return f, append([]jen.Code{jen.Add(f.ctx).Add(w.contextType())}, f.params(like, rest)...), jen.Null()
	}
	vars := slices.DeleteFunc(slices.Clone(like.Params), func(v *model.Var) bool {
		return !like.IsContext(v) || slices.Contains(rest, v)
	})
	vars = append(vars, rest...)
	f = w.newFunc(vars...)
	return f, f.params(like, vars), f.takeContext(like)
}

func hasTxFunc(m *model.Method) bool {
	return slices.ContainsFunc(m.InTx, func(test model.TxTest) bool { return test.Kind == model.TxInContext })
}

func (w *wrapper) invalidate(read *model.Read) {
	used := slices.DeleteFunc(slices.Clone(read.Args.Vars), func(v *model.Var) bool { return !read.KeyUses(v) })
	f, params, prelude := w.maintenance(read.Method, read.Tenant != nil || hasTxFunc(read.Method), used...)
	var address jen.Code = jen.Op("&").Add(f.bundle(read.Args, f.bound))
	if len(read.Args.Vars) == 1 && len(used) == 0 {
		address = jen.New(w.file.Type(read.Args.Type))
	}
	w.file.Line().Commentf("%s drops one entry of %s, after its row has changed around the wrapper.",
		read.Invalidate, read.Name)
	f.declare(read.Invalidate).Params(params...).Error().Block(prelude,
		jen.Return(f.field(w.repo).Dot("Invalidate").Call(f.ctx, f.currentScope(read.Method), f.reader(read), address)),
	)
}

func (w *wrapper) warm(read *model.Read) {
	f, params, prelude := w.maintenance(read.Method, true)
	plan := f.local("plan")
	w.file.Line().Commentf("%s fills entries of %s ahead of use.", read.Warm, read.Name)
	params = append(params, jen.Add(plan).Add(w.runtime("Warm")).Types(w.file.Type(read.Args.Type)))
	f.declare(read.Warm).Params(params...).Error().Block(prelude,
		jen.Return(w.wrap("Warm").Call(f.ctx, f.currentScope(read.Method), f.reader(read), plan)),
	)
}

func (w *wrapper) invalidateAll() {
	// It looks for a transaction in every way that a method does.
	like := &model.Method{}
	for _, m := range w.Methods {
		if like.Carrier == nil && hasTxFunc(m) {
			like.Params, like.Signature, like.Context, like.Carrier = m.Params, m.Signature, m.Context, m.Carrier
		}
		for _, test := range m.InTx {
			if test.Kind == model.TxInContext && !slices.ContainsFunc(like.InTx, func(other model.TxTest) bool {
				return other.Func.Canonical() == test.Func.Canonical()
			}) {
				like.InTx = append(like.InTx, test)
			}
		}
	}
	f, params, prelude := w.maintenance(like, true)
	w.file.Line().Commentf("%s drops every entry, after rows have changed around the wrapper.", w.InvalidateAll)
	f.declare(w.InvalidateAll).Params(params...).Error().Block(prelude,
		jen.Return(f.field(w.repo).Dot("InvalidateAll").Call(f.ctx, f.currentScope(like))),
	)
}
