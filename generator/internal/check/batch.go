package check

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/model"
)

func (m *method) linkBatch() {
	text := m.verb.Args
	target, args := m.reference(text)
	if target == nil {
		return
	}
	read := target.Read
	switch {
	case target.Find("via") != nil:
		m.errorf(text.Pos, "is a batch of %s, which holds pointers and no rows: "+
			"make it a get, or a batch of the read by primary key", read.Name)
		return
	case m.Tenant != read.Tenant:
		m.errorf(text.Pos, "shares the entries of %s, which has another tenant: give both the same cache:context",
			read.Name)
		return
	case !sameCarrier(m.Method, read.Method):
		m.errorf(text.Pos, "shares the entries of %s, which takes another type of context: give both the same",
			read.Name)
		return
	case target.absenceUnknown:
		return
	}
	batch := &model.Batch{Read: read, Same: map[*model.Var]*model.Var{}}
	if m.batchResult(read) && m.batchKey(text, args, batch) && m.batchParams(batch) {
		m.Batch = batch
	}
}

func (m *method) batchResult(read *model.Read) bool {
	var row types.Type
	if values := m.Values(); len(values) == 1 {
		switch t := values[0].Type.Underlying().(type) {
		case *types.Slice:
			row = t.Elem()
		case *types.Map:
			row = t.Elem()
		}
	}
	// Of (T, bool), only the T is a row.
	values := read.Value.Vars
	single := len(values) == 1 || model.CanBeMissing(values) && read.Absence != nil && read.Absence.Err == nil
	switch {
	case row == nil || !single || !types.Identical(model.Pointee(row), model.Pointee(values[0].Type)):
		m.errorf(m.Pos, "is a batch of %s, so it must return a slice or a map of its one result, and an error: "+
			"change it, or make it a get", read.Name)
	case read.Absence == nil:
		m.errorf(m.Pos, "leaves out missing keys, but %s has no way to report one: "+
			"give that a cache:notfound with an error or a condition", read.Name)
	case m.repo.byName[read.Name].inheritsError() &&
		(answersForAnyKey(values[0].Type) || model.IsBasic(values[0].Type, types.IsNumeric)):
		m.errorf(m.Pos, "leaves out missing keys, which %s would then answer with %s, "+
			"where the origin may give an empty %s: "+
			"give %[1]s its own cache:notfound, such as nil, nil if result == 0, or that error",
			read.Name, read.Absence.Err.Source, m.repo.typeName(values[0].Type))
	default:
		return true
	}
	return false
}

// batchKey finds which of the read's parameters varies from row to row, and where the others come from.
func (m *method) batchKey(text directive.Text, args []directive.Text, batch *model.Batch) bool {
	read := batch.Read
	params, ok := m.paramsOfKey(text, read, args)
	if !ok {
		return false
	}
	isMap := model.Is[*types.Map](m.Values()[0].Type)
	for i, arg := range args {
		var e *model.Expr
		if arg.Source != "_" || !isMap {
			if e = m.typed(m.scope, arg, read.Key[i].Shape.Type, useValues|useEach); e == nil {
				return false
			}
		}
		param := params[i]
		switch {
		case param == nil:
		case e != nil && slices.Contains(m.Params, e.Bare()) && types.Identical(e.Type, param.Type):
			batch.Same[param] = e.Bare()
		case m.paramLike(param) != nil:
			batch.Same[param] = m.paramLike(param)
		case batch.Element == nil && (e == nil || len(e.Loops) == 1 && e.Loops[0].Over.Bare() == m.Values()[0]):
			batch.Element, batch.RowKey = param, e
		default:
			m.errorf(arg.Pos, "must give one key part from each(result), and the others as its own parameters, "+
				"as in %s(shop, each(result).ID)", read.Name)
			return false
		}
	}
	if batch.Element == nil {
		m.errorf(text.Pos, "must say which key each row has, as in %s(each(result).ID)", read.Name)
		return false
	}
	return m.matchesRowsToKeys(text, batch, read.Key[slices.Index(params, batch.Element)])
}

// matchesRowsToKeys checks that each row of the result can be given to one key. part is what differs between those.
func (m *method) matchesRowsToKeys(text directive.Text, batch *model.Batch, part model.KeyPart) bool {
	read := batch.Read
	result, isMap := m.Values()[0].Type.Underlying().(*types.Map)
	if isMap && !types.Identical(result.Key(), batch.Element.Type) {
		m.errorf(m.Pos, "returns a map keyed by %s, but %s is read by %s: key it by that",
			m.repo.typeName(result.Key()), read.Name, m.repo.typeName(batch.Element.Type))
		return false
	}
	if batch.RowKey == nil && read.Fold != nil && part.Shape.HasString() {
		m.errorf(text.Pos, "returns a map whose keys are folded, so a hit would not know how the origin spells them: "+
			"replace _ with the row's own key, as in each(result).Name, or make it a get")
		return false
	}
	if batch.RowKey != nil {
		batch.Row = batch.RowKey.Loops[0].Element
		if slices.ContainsFunc(batch.RowKey.Parts, func(p model.Part) bool { return p.Var != nil && p.Var.Result }) {
			m.errorf(batch.RowKey.Pos, "must find a row's key from that row alone: use result only inside each()")
			return false
		}
	}
	if part.Shape.Ambiguous() {
		m.errorf(text.Pos, "could not match rows to keys, since equal values of %s can have different keys: "+
			"make it a get", m.repo.typeName(part.Shape.Type))
		return false
	}
	return true
}

// paramLike returns the batch's parameter with the name and type of one of the read's.
func (m *method) paramLike(other *model.Var) *model.Var {
	for _, param := range m.Params {
		if param.Name != "" && param.Name == other.Name && types.Identical(param.Type, other.Type) {
			return param
		}
	}
	return nil
}

// batchParams accounts for every parameter: one that the key lacks could change the rows that are shared.
func (m *method) batchParams(batch *model.Batch) bool {
	read := batch.Read
	used := map[*model.Var]bool{}
	for _, param := range read.Args.Vars {
		if batch.Same[param] == nil && param != batch.Element {
			if like := m.paramLike(param); like != nil {
				batch.Same[param] = like
			} else if !read.IsVariadic(param) {
				m.errorf(m.Pos, "lacks the parameter %s of %s: add one with that name and type", param.Name, read.Name)
				return false
			}
		}
		used[batch.Same[param]] = true
	}
	return m.batchKeys(batch, used)
}

// batchKeys finds the list of keys among the parameters that the read does not use.
func (m *method) batchKeys(batch *model.Batch, used map[*model.Var]bool) bool {
	read := batch.Read
	for _, param := range m.Params {
		slice, _ := param.Type.Underlying().(*types.Slice)
		bypasses := slices.ContainsFunc(m.Bypass, func(e *model.Expr) bool { return e.Uses(param) })
		switch {
		case used[param] || m.IsContext(param) || m.nilOutsideTx(param):
		case batch.Keys == nil && slice != nil && types.Identical(slice.Elem(), batch.Element.Type):
			batch.Keys = param
		case bypasses && (m.IsVariadic(param) || model.IsBasic(param.Type, types.IsBoolean)):
			batch.Direct = true
		default:
			m.errorf(m.Pos, "shares the entries of %s, so it takes one []%s and otherwise only that read's "+
				"parameters, but it has %s: make it a get",
				read.Name, m.repo.typeName(batch.Element.Type), m.repo.typeName(param.Type))
			return false
		}
	}
	if batch.Keys == nil {
		m.errorf(m.Pos, "has no keys to read: give it a []%s parameter", m.repo.typeName(batch.Element.Type))
		return false
	}
	if batch.RowKey != nil && (batch.RowKey.Uses(batch.Keys) || batch.Direct && len(batch.RowKey.Vars()) > 2) {
		m.errorf(batch.RowKey.Pos, "must find a row's key from that row alone: remove the parameters from it")
		return false
	}
	return true
}
