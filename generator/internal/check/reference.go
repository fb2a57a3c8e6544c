package check

import (
	"go/token"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/model"
)

// read finds a get by name. It returns nil after a problem, here or in that get.
func (m *method) read(name directive.Text) *method {
	target := m.repo.byName[name.Source]
	switch {
	case target != nil && target.mayBeBrokenRead():
		return nil
	case target != nil && target.Read != nil:
		return target
	}
	var reads []string
	for _, other := range m.repo.methods {
		if other.Verb == "get" {
			reads = append(reads, other.Name)
		}
	}
	m.errorf(name.Pos, "names %q, which is not a get of %s: use %s",
		name.Source, m.repo.Type.Name(), diag.Choices(reads))
	return nil
}

// reference reads "GET(key, ...)".
func (m *method) reference(text directive.Text) (target *method, args []directive.Text) {
	name, rest, found := text.Cut(token.LPAREN)
	if !found || !strings.HasSuffix(rest.Source, ")") {
		m.errorf(text.Pos, "must name a get with its key here, as in ByID(id), but has %q", text.Source)
		return nil, nil
	}
	args, err := rest.Slice(0, len(rest.Source)-1).List()
	if !m.repo.OK(err) {
		return nil, nil
	}
	return m.read(name), args
}

func (m *method) wrongParts(text directive.Text, read *model.Read, given int, hint string) {
	m.errorf(text.Pos, "gives %d key parts, but the key is %s: give each one%s",
		given, read.KeySignature(m.repo.pkg), hint)
}

// paramsOfKey returns the parameter that each part of the key is, or nil for a part that is
// computed from those. It fails if the parts cannot be turned back into a call.
func (m *method) paramsOfKey(
	text directive.Text, read *model.Read, args []directive.Text,
) (params []*model.Var, ok bool) {
	if len(args) != len(read.Key) {
		m.wrongParts(text, read, len(args), "")
		return nil, false
	}
	for _, part := range read.Key {
		params = append(params, part.Expr.Bare())
	}
	for _, param := range read.Args.Vars {
		if read.KeyUses(param) && !slices.Contains(params, param) {
			m.errorf(text.Pos, "must be able to call %s from its key, which does not hold %s itself: "+
				"keep it in the key, and use fold= for case", read.Name, param.Name)
			return nil, false
		}
	}
	return params, true
}

// call checks the key that a via or a scan gives for target, and turns it into arguments.
func (m *method) call(text directive.Text, target *method, args []directive.Text, may allowed) *model.Call {
	read := target.Read
	params, ok := m.paramsOfKey(text, read, args)
	if !ok {
		return nil
	}
	call := &model.Call{Read: read, Args: map[*model.Var]*model.Expr{}}
	var used []*model.Expr
	for i, arg := range args {
		e := m.typed(m.scope, arg, read.Key[i].Shape.Type, may)
		if e == nil {
			return nil
		}
		if params[i] != nil {
			call.Args[params[i]], used = e, append(used, e)
		}
	}
	for _, param := range read.Args.Vars {
		passedOn := m.Read != nil && m.Read.PassesOn(read, param)
		if call.Args[param] == nil && !read.IsVariadic(param) && !passedOn {
			m.errorf(text.Pos, "cannot call %s without its parameter %s, which is not in its key: "+
				"remove this directive", read.Name, param.Name)
			return nil
		}
	}
	call.Loops = model.LoopsOf(used...)
	return call
}
