package derive

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/generator/model/shape"
	"github.com/cachewright/cachewright/internal/rows"
)

// described is a method as package rows has it.
type described struct {
	dependencies []rows.Dependency
	changes      []rows.Change
	// accesses has the one that each dependency or change comes from.
	accesses []*summary.Access
}

// describe gives each read its dependencies, and each write its changes.
func (s Store) describe() {
	writes, changes := s.where((*Method).IsWrite), tables{}
	updated, fixed := map[summary.Table][]summary.Columns{}, map[summary.Column]bool{}
	for _, m := range writes {
		changes.add(m)
		for _, a := range m.Accesses {
			if a.Op == summary.Update {
				updated[a.Table] = append(updated[a.Table], a.Columns)
			}
		}
	}
	for _, m := range s.reads() {
		m.describeRead(changes)
		for _, a := range m.Accesses {
			for column := range a.Fixed {
				fixed[summary.Column{Table: a.Table, Name: column}] = true
			}
		}
	}
	for _, m := range writes {
		m.describeWrite(summary.Writer{
			Wanted: func(c summary.Column) bool { return fixed[c] || m.claimed },
			Steady: func(c summary.Column) bool {
				return !slices.ContainsFunc(updated[c.Table], func(set summary.Columns) bool { return set.Has(c.Name) })
			},
		})
	}
}

func (m *Method) describeRead(changes tables) {
	read, testsRows := m.Read, m.testsRows()
	if len(m.Code.Statements) > 0 {
		// The result shows which rows it holds only where the cache keeps just what the statement gave.
		m.Summary = m.Summary.Bind(func(v summary.Value, _ summary.Kind) (summary.Value, bool) {
			return v, !v.Returned() || !testsRows && m.isCarried(m.refs[v.Name])
		})
	}
	var slots summary.Slots
	m.dependencies, slots = m.Dependencies(summary.Reader{
		Key: m.key(), NeedsRow: m.needsRow(), Wanted: changes.findBy,
		Lists: func(v summary.Value) bool { return m.refs[v.Name].Complete },
	})
	m.accesses = m.Accesses
	if m.ReadsAny != "" {
		return
	}
	read.Depends, read.Slots = slices.Clone(m.dependencies), m.slots(slots)
	for _, d := range m.dependencies {
		for i, known := range d.Fixed {
			if known.Part > 0 && !m.spellPart(known) {
				d.Fixed[i].Part = 0
			}
		}
	}
}

// findBy reports whether some write knows the rows that it changes by this column, and not by their primary key.
func (t tables) findBy(read *summary.Access, column string) bool {
	return slices.ContainsFunc(t[read.Table], func(write *summary.Access) bool {
		known := write.Fixed
		if write.Op == summary.Update {
			known = write.Before
		}
		isLacking := func(key string) bool {
			return known[key].Values == nil || read.Held[key].Values == nil && read.Fixed[key].Values == nil
		}
		return write.Op != summary.Insert && known[column].Values != nil &&
			(read.Primary.IsEmpty() || slices.ContainsFunc(read.Primary.Names, isLacking))
	})
}

// isCarried reports whether a part of the results comes back from the cache as it went in.
func (m *Method) isCarried(ref *origin.Ref) bool {
	s, steps := m.Read.Value.Shape, ref.Path
	if s == nil || !ref.Result || ref.Index >= len(m.Read.Value.Vars) {
		return false
	} else if len(m.Read.Value.Vars) > 1 {
		steps = append([]string{m.Read.Value.Field(ref.Index)}, steps...)
	}
	for _, step := range steps {
		for s.Kind == shape.Pointer || s.Kind == shape.Converted {
			s = s.Elem
		}
		i := slices.IndexFunc(s.Fields, func(f shape.Field) bool { return f.Var.Name() == step })
		switch {
		case step == origin.Each && s.Kind == shape.Slice:
			s = s.Elem
		case s.Kind == shape.Struct && i >= 0:
			s = s.Fields[i].Shape
		default:
			return false
		}
	}
	return !s.Lossy() && len(s.Functions()) == 0
}

// needsRow reports whether the read is an absence, or fails, whenever its statement finds no row.
func (m *Method) needsRow() bool {
	if !slices.ContainsFunc(m.Accesses, func(a *summary.Access) bool { return a.Single }) {
		return false
	}
	rowless, absence := m.Code.Rowless(), m.Read.Absence
	return rowless.Fails || rowless.FailsOrNil && absence != nil && absence.Err == nil && absence.If == nil
}

// spellPart reports whether a column's value can be spelt as the part of the key that it is.
func (m *Method) spellPart(known rows.Known) bool {
	s := m.Read.Key[known.Part-1].Shape
	if s.Kind == shape.Pointer {
		s = s.Elem
	}
	plain := []shape.Kind{shape.Bool, shape.Int, shape.Uint, shape.String, shape.ByteArray}
	if slices.Contains(plain, s.Kind) && s.Null == shape.NeverNull {
		return true
	}
	value := &model.Var{Name: "value", Type: types.Typ[types.String]}
	e := m.spell(value.Type, "string(", model.Of(value), ")")
	if method := valueMethods[known.Kind]; method != "" {
		e = m.spell(plainTypes[known.Kind], model.Of(value), "."+method+"()")
	}
	if e = m.convert(e, m.Read.Key[known.Part-1].Shape.Type); e == nil {
		return false
	}
	m.Read.Key[known.Part-1].FromValue = e
	return true
}

func (m *Method) describeWrite(w summary.Writer) {
	write := m.Write
	if m.Lone && m.WritesAny == "" {
		rowless := m.Code.Rowless()
		if rowless.Err != nil && m.canName(rowless.Err) {
			write.Unmatched = &model.Expr{Source: rowless.Err.Name(), Parts: []model.Part{{Object: rowless.Err}}}
		} else if rowless.Count != nil && rowless.Count.Result {
			write.Count = m.path(rowless.Count, rowless.Count.Path)
		}
		w.SeesUnmatched = write.Unmatched != nil || write.Count != nil
	}
	var slots summary.Slots
	m.changes, m.accesses, slots = m.Changes(w)
	if m.WritesAny == "" {
		write.Changes, write.Slots = slices.Clone(m.changes), m.slots(slots)
	}
}

// canName reports whether the wrapper can name a variable without an import that its package might not allow.
func (m *Method) canName(v *types.Var) bool {
	path := v.Pkg().Path()
	isImported := slices.ContainsFunc(m.Package.Imports(), func(p *types.Package) bool { return p.Path() == path })
	return path == m.Package.Path() || path == "database/sql" || isImported && names.Reachable(m.Package, v)
}

func (m *Method) slots(slots summary.Slots) (list []model.Slot) {
	for _, slot := range slots {
		value := m.cut(m.plain(m.values[slot.Name], slot.Kind), slot.Limit)
		list = append(list, model.Slot{Value: value, Kind: slot.Kind, OfResult: slot.Returned()})
	}
	return list
}

// Definitions returns those of the tables that the store uses, and of those whose changes can reach what it reads.
func (s Store) Definitions(all map[string]rows.Definition) map[string]rows.Definition {
	read, used := map[string]bool{}, map[string]bool{}
	for _, m := range s {
		for _, a := range m.accesses {
			read[a.Table.Name], used[a.Table.Name] = read[a.Table.Name] || m.Read != nil, true
		}
	}
	definitions := map[string]rows.Definition{}
	for name, d := range all {
		d.Reaches = slices.DeleteFunc(slices.Clone(d.Reaches), func(table string) bool { return !read[table] })
		if used[name] || len(d.Reaches) > 0 || d.ReachesAny {
			definitions[name] = d
		}
	}
	return definitions
}
