package check

import (
	"go/types"
	"regexp"
	"slices"

	"github.com/cachewright/cachewright/generator/model"
)

func (m *method) linkScan() {
	if m.Tenant != nil {
		m.errorf(m.verb.Pos, "must list the keys of every tenant, so its origin cannot filter on one: "+
			"add //cache:context none to the method once that is true")
	}
	for _, item := range m.repo.List(m.verb, "ByID(each(result))") {
		target, args := m.reference(item)
		if target == nil {
			continue
		}
		call := m.call(item, target, args, useValues|useEach)
		switch {
		case call == nil || !m.scansEverything(call):
		case target.Read.Scan != nil:
			m.errorf(item.Pos, "scans %s, which %s already does: keep the one that lists every key",
				target.Name, target.Read.Scan.Method.Name)
		default:
			target.Read.Scan = &model.Scan{Call: *call, Method: m.Method}
		}
	}
}

// scansEverything checks that the method can be called with no arguments, and can report a failure.
func (m *method) scansEverything(call *model.Call) bool {
	source, valid := m.listsFallibly(call)
	if !valid {
		m.errorf(m.verb.Pos, "must list keys in a way that can fail: "+
			"use each(result) on a ([]T, error) or an iter.Seq2[T, error], "+
			"or each(fn) on a func(T) error parameter")
		return false
	}
	if m.Carrier != nil {
		m.errorf(m.Pos, "is called outside any request, where there is no %s: "+
			"scan with a method that takes a context.Context", m.repo.typeName(m.Carrier.Param.Type))
		return false
	}
	for _, param := range m.Params {
		if param != m.Context && param != source && !m.IsVariadic(param) && !m.nilOutsideTx(param) {
			m.errorf(m.Pos, "must list every key in one call, but has a parameter of type %s: "+
				"scan with a method that has none", m.repo.typeName(param.Type))
			return false
		}
	}
	for _, e := range call.Args {
		for _, v := range e.Vars() {
			if v != source && slices.Contains(m.Params, v) || source != nil && v.Result {
				m.errorf(e.Pos, "must find each key from what it lists: use only each() here")
				return false
			}
		}
	}
	return true
}

func isCollection(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Slice, *types.Map:
		return true
	}
	return false
}

// scanNames reports whether a scan mentions the read, even if that scan has a problem.
func (r *repository) scanNames(read string) bool {
	mention := regexp.MustCompile(`(^|,)\s*` + regexp.QuoteMeta(read) + `\s*($|[,(])`)
	return slices.ContainsFunc(r.methods, func(m *method) bool {
		d := m.Find("scan")
		return d != nil && mention.MatchString(d.Args.Source)
	})
}

// listsFallibly reports whether a failure of the call's loops would show. source is the callback that they are over.
func (m *method) listsFallibly(call *model.Call) (source *model.Var, valid bool) {
	valid = len(call.Loops) > 0 && len(m.Values()) <= 1
	for i, loop := range call.Loops {
		switch {
		case i > 0:
			valid = valid && (loop.Kind == model.Collection || loop.Kind == model.Sequence)
		case loop.Kind == model.Callback:
			source = loop.Over.Bare()
			valid = valid && m.Err != nil && slices.Contains(m.Params, source)
		case loop.Kind == model.Fallible:
			valid = valid && loop.Over.UsesResults()
		default:
			// An iter.Seq hides a failure, unless it runs over a result that is already whole,
			// as maps.Keys(result) does.
			whole := loop.Kind == model.Collection || len(m.Values()) == 1 && isCollection(m.Values()[0].Type)
			valid = valid && whole && m.Err != nil && loop.Over.UsesResults()
		}
	}
	return source, valid
}
