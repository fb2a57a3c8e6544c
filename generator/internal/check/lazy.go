package check

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// checkFinishes finds the results through which a write goes on after it has returned.
// An iterator is followed to its end. Nothing else has an end that the wrapper could see.
func (m *method) checkFinishes() {
	for _, result := range m.Values() {
		switch {
		case model.Yields(result.Type) != nil:
			m.Write.Iterators = append(m.Write.Iterators, result)
		case !m.repo.holdsOrigin(result.Type, 0) && m.repo.runsLater(result.Type, 0):
			m.errorf(m.verbPos(), "returns %s, so it may change rows after it has returned, "+
				"when its entries are already dropped: finish inside the origin, return an iterator, "+
				"or mark it //cache:pass and call InvalidateAll when it ends", m.repo.typeName(result.Type))
		}
	}
}

// runsLater reports whether a t is, or holds within a few steps, unfinished work.
func (r *repository) runsLater(t types.Type, depth int) bool {
	if depth > deepest {
		return false
	}
	// Plain data does nothing later, though a Ticket may have a Close method.
	if _, err := r.rules.Value(t); err == nil {
		return false
	}
	if isHandle(t) {
		return true
	}
	switch under := t.Underlying().(type) {
	case *types.Chan, *types.Signature:
		return true
	case interface{ Elem() types.Type }:
		return r.runsLater(under.Elem(), depth+1)
	case *types.Struct:
		// The hidden fields of a row, such as ent's, are not the write's work. A type with no others is no row.
		fields := slices.Collect(under.Fields())
		isRow := slices.ContainsFunc(fields, (*types.Var).Exported)
		return slices.ContainsFunc(fields, func(field *types.Var) bool {
			return (field.Exported() || !isRow && !shape.IsStandard(field.Pkg())) && !r.skipped[field] &&
				r.runsLater(field.Type(), depth+1)
		})
	}
	return false
}

// isHandle reports whether t has a method of rows, batch results, writers, transactions or futures.
func isHandle(t types.Type) bool {
	if scan := signatureOf(t, "Scan"); scan != nil && scan.Variadic() {
		return true
	}
	// A row may have methods of these names too, but not ones that take nothing and can fail.
	for _, name := range []string{"Do", "Run", "Apply", "Execute", "Finish", "Submit", "Result", "Get"} {
		if f := signatureOf(t, name); f != nil && model.EndsInError(f) &&
			(f.Params().Len() == 0 || f.Params().Len() == 1 && model.IsContext(f.Params().At(0).Type())) {
			return true
		}
	}
	methods := []string{
		"Close", "Next", "Commit", "Exec", "Flush", "Write", "Read", "Send", "Recv", "Wait", "Await", "Done",
	}
	return slices.ContainsFunc(methods, func(name string) bool { return hasMethod(t, name) })
}
