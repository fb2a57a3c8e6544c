package derive

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
)

// output returns the part of a lookup's result that holds an output unchanged, or nil.
func (m *Method) output(i int) *model.Expr {
	ref := m.Code.Statements[0].Column(i, m.Lookup.Outputs[i].Name)
	if ref == nil || !ref.Result || slices.Contains(ref.Path, origin.Each) {
		return nil
	}
	return m.path(ref, ref.Path)
}

// CanPointTo reports whether the SQL shows that m is a second unique key of target's rows.
func (m *Method) CanPointTo(target *Method) bool {
	return m.Code.Varies() == nil && target.Code.Varies() == nil &&
		summary.CanPointTo(m.Summary, target.Summary, func(i int) bool { return target.output(i) != nil })
}

// via returns the call of target that gives the row which m has found, or nil.
func (m *Method) via(target *Method) *model.Via {
	if !m.CanPointTo(target) || !slices.Equal(m.Lookup.Outputs, target.Lookup.Outputs) {
		return nil
	}
	given := map[string]*model.Expr{} // by the name of target's value
	for i, output := range m.Lookup.Outputs {
		own, theirs := m.output(i), target.output(i)
		if (own == nil) != (theirs == nil) || own != nil && !slices.Equal(own.Parts[1:], theirs.Parts[1:]) {
			return nil // the two would never return equal rows
		}
		if fix := target.Accesses[0].Fixed[output.Column]; own != nil && summary.KindOf(own.Type) == fix.Kind {
			for _, v := range fix.Values {
				given[v.Name] = own
			}
		}
	}
	via := &model.Via{Call: model.Call{Read: target.Read, Args: map[*model.Var]*model.Expr{}}}
	for _, param := range target.Read.Args.Vars {
		if m.Read.PassesOn(target.Read, param) {
			continue
		}
		via.Args[param] = m.build(param.Type, target.NameOf(param), given)
		if via.Args[param] == nil {
			return nil
		}
	}
	return via
}

// build makes the argument with this name, or each field of it, from the given values.
func (m *Method) build(t types.Type, name string, given map[string]*model.Expr) *model.Expr {
	if value := given[name]; value != nil {
		return m.convert(value, t)
	}
	fields, ok := t.Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	pieces := []any{t, "{"}
	for field := range fields.Fields() {
		value := m.build(field.Type(), name+"."+field.Name(), given)
		if value == nil {
			return nil
		}
		pieces = append(pieces, field.Name()+": ", value, ", ")
	}
	return m.spell(t, append(pieces, "}")...)
}

// beyond says what m reads that other does not, or returns "".
func (m *Method) beyond(other *Method, columnsToo bool) string {
	if other == nil || other.ReadsAny != "" {
		return ""
	}
	for _, access := range m.Accesses {
		var theirs summary.Columns
		shared := false
		for _, same := range other.Accesses {
			if same.Table == access.Table {
				shared, theirs = true, theirs.With(same.Columns.Names...)
				theirs.All = theirs.All || same.Columns.All
			}
		}
		if !shared {
			return access.Table.Name
		}
		isLacking := func(name string) bool { return !theirs.Has(name) }
		if i := slices.IndexFunc(access.Columns.Names, isLacking); i >= 0 && columnsToo {
			return fmt.Sprintf("%s.%s", access.Table.Name, access.Columns.Names[i])
		}
	}
	return ""
}
