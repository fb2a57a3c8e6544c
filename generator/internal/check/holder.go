package check

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// holderOf returns the parts of an argument that may be a transaction, or nil.
func (m *method) holderOf(param *model.Var) *model.Holder {
	if m.ignores(param) || m.IsContext(param) && !m.reaches(param.Type, m.isTx) {
		return nil
	}
	s := holderSearch{method: m}
	for _, given := range m.shows().Given {
		if m.Params[given.Param] == param {
			s.used = append(s.used, given.Path)
		}
	}
	// Code that cannot be read may take its connection from any interface.
	isUnread := m.sources == nil ||
		slices.ContainsFunc(m.sources, func(code *origin.Method) bool { return code.First(origin.Unknown) != nil })
	isMap := model.Is[*types.Map](param.Type)
	found := s.holder(param.Type, "", isUnread || !isMap)
	if found == nil && isUnread && slices.ContainsFunc(model.Fields(model.Pointee(param.Type)), isOpenField) {
		return &model.Holder{Type: param.Type, Whole: true}
	}
	return found
}

func isOpenField(field *types.Var) bool { return isOpen(field.Type()) }

// isOpen reports whether t is an interface whose value might be a connection.
func isOpen(t types.Type) bool {
	return types.IsInterface(t) && !model.IsError(t) && !model.IsContext(t)
}

// A holderSearch goes into the type of one argument.
type holderSearch struct {
	*method
	// used holds the paths from here to the connections that the origin runs statements on.
	used  [][]string
	above []types.Type
}

// holder returns how a t may hold a transaction, or nil. anyInterface says that each interface counts.
func (s holderSearch) holder(t types.Type, step string, anyInterface bool) *model.Holder {
	h := &model.Holder{Type: t, Step: step}
	if s.mayBeTx(t) || isOpen(t) && (anyInterface || s.used != nil) {
		h.Whole = true
		return h
	}
	isAbove := slices.ContainsFunc(s.above, func(other types.Type) bool { return types.Identical(t, other) })
	if s.used == nil && (isAbove || !anyInterface && !s.reaches(t, s.mayBeTx)) {
		return nil
	}
	s.above = append(slices.Clip(s.above), t)
	switch under := t.Underlying().(type) {
	case *types.Slice, *types.Array, *types.Map:
		if !isAbove {
			s.add(h, under.(interface{ Elem() types.Type }).Elem(), origin.Each, anyInterface)
		}
	default:
		s.addFields(h, anyInterface)
	}
	if !h.Whole && h.Parts == nil {
		return nil
	}
	return h
}

func (s holderSearch) addFields(h *model.Holder, anyInterface bool) {
	fields, visible := model.Fields(model.Pointee(h.Type)), s.repo.fields(h.Type)
	locked := slices.ContainsFunc(fields, isLock)
	for _, field := range fields {
		switch {
		case !slices.Contains(visible, field):
			isUsed := slices.ContainsFunc(s.used, func(path []string) bool { return startsWith(path, field.Name()) })
			// One of ent's clients shows nothing but an interface. Its rows have that too, and visible fields.
			isOpaque := anyInterface && visible == nil && !shape.IsStandard(field.Pkg()) &&
				s.reaches(field.Type(), isOpen)
			// The runtime follows a plain pointer too, unless it is beside a lock.
			isPlain := !locked && model.Fields(model.Pointee(field.Type())) != nil
			h.Whole = h.Whole || isPlain && s.reaches(field.Type(), s.isTx) ||
				library.IsUnwrapped(field) && (isUsed || isOpaque || s.reaches(field.Type(), s.mayBeTx))
		// What is behind a lock may be changing.
		case !locked || field.Exported() || s.mayBeTx(field.Type()) || types.IsInterface(field.Type()):
			s.add(h, field.Type(), field.Name(), false)
		}
	}
}

func (s holderSearch) add(h *model.Holder, t types.Type, step string, anyInterface bool) {
	var used [][]string
	for _, path := range s.used {
		if startsWith(path, step) {
			used = append(used, path[1:])
		}
	}
	s.used = used
	if part := s.holder(t, step, anyInterface); part != nil {
		h.Parts = append(h.Parts, part)
	}
}

func startsWith(path []string, step string) bool { return len(path) > 0 && path[0] == step }

func isLock(field *types.Var) bool {
	declared := library.Declaration(field.Type())
	return declared != nil && field.Type() == model.Pointee(field.Type()) &&
		library.Within(library.Path(declared), "sync")
}

// leadsTo reports whether the tests of a holder, which is some steps into its argument, find a connection.
func (m *method) leadsTo(h *model.Holder, given origin.Given, steps int) bool {
	if h.Whole && (m.isTx(h.Type) || steps >= given.Unwraps && !given.Called) {
		return true
	}
	return slices.ContainsFunc(h.Parts, func(part *model.Holder) bool {
		return (given.Called || startsWith(given.Path[steps:], part.Step)) && m.leadsTo(part, given, steps+1)
	})
}
