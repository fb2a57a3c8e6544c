package derive

import (
	"slices"

	"github.com/cachewright/cachewright/generator/internal/shapes"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
)

// A Store is the methods of a repository that has a schema, without those that have a problem.
type Store []*Method

func (s Store) where(keep func(*Method) bool) Store {
	return slices.DeleteFunc(slices.Clone(s), func(m *Method) bool { return !keep(m) })
}

func (s Store) reads() Store { return s.where(func(m *Method) bool { return m.Read != nil }) }

// of returns the method of a read, or nil.
func (s Store) of(read *model.Read) *Method {
	if i := slices.IndexFunc(s, func(m *Method) bool { return m.Read == read }); i >= 0 {
		return s[i]
	}
	return nil
}

// Keys checks each read against its SQL. It orders each key so that writes can name as much of it as possible,
// if takes agrees.
func (s Store) Keys(rules *shapes.Rules, takes func(read *Method, key []model.KeyPart) bool) {
	changes := tables{}
	for _, m := range s.where((*Method).IsWrite) {
		changes.add(m)
		if m.Change() == nil {
			m.Distrust("changes what its statements do not show")
		}
	}
	for _, m := range s.reads() {
		if key := m.bestKey(changes, rules); key != nil && m.Find("key") == nil && takes(m, key) {
			m.Read.Key = key
		}
		m.checkRead()
		m.Read.Loose = m.Read.Loose && !m.Exact(len(m.Read.Key))
	}
}

// bestKey returns nil if the key is best as it is.
func (m *Method) bestKey(changes tables, rules *shapes.Rules) []model.KeyPart {
	key := m.orderKey(changes)
	for i, part := range key {
		if part.Shape != nil {
			continue
		}
		shape, err := rules.Key(part.Expr.Type)
		if err != nil {
			return nil
		}
		key[i].Shape = shape
	}
	if slices.Equal(key, m.Read.Key) {
		return nil
	}
	return key
}

// Confirms reports whether the write's statements give each of the values to the column that a part of a key fixes.
func (m *Method) Confirms(values []*model.Expr, read *Method, key []model.KeyPart) bool {
	for i, value := range values {
		gives := func(r *summary.Access) bool {
			return slices.ContainsFunc(r.FixedBy(argument(read.plainName(key[i].Expr))), func(column string) bool {
				return slices.ContainsFunc(m.Accesses, func(w *summary.Access) bool {
					known := slices.Concat(w.Fixed[column].Values, w.Before[column].Values, w.After[column].Values)
					return w.Op != summary.Read && w.Table == r.Table && hasName(known, m.plainName(value))
				})
			})
		}
		if !slices.ContainsFunc(read.Accesses, gives) {
			return false
		}
	}
	return true
}

// checkRead checks a get, once it is declared, against its statements.
func (m *Method) checkRead() {
	if len(m.Code.Statements) == 0 && !m.claimed {
		m.Distrust("runs no statement")
	}
	may := Allowances{Bounded: m.Read.Lag > 0 || m.Read.Until != nil, Tenant: m.Tenant != nil}
	if hazard, remedy := m.hazard(may); hazard != nil {
		m.errorf(m.VerbPos, "%s, so a cached result could be wrong with no write at all: %suse //cache:pass",
			m.Describe(*hazard), remedy)
	}
	for _, part := range m.key() {
		if column := m.exactColumn(part.Name); column != "" && m.Read.Fold != nil {
			m.errorf(m.VerbPos, "compares %s with %s exactly, so fold=%s would give two rows one entry: "+
				"write fold=exact",
				part.Name, column, m.Read.Fold.Source)
		}
	}
	if c := m.looseComparison(len(m.Read.Key), true); c != nil && m.Read.Fold != nil {
		m.errorf(m.VerbPos, "compares %s with the column %s under a collation, which fold=%s does not match: "+
			"remove the fold, since the schema shows what to drop", c.Value.Name, c.Column, m.Read.Fold.Source)
	}
	if m.Lookup != nil && m.testsRows() {
		lookup := *m.Lookup
		lookup.Tested, m.Lookup = m.Accesses[0].Columns, &lookup
	}
}

// testsRows reports whether Go code, and not only the statement, decides whether a row counts as missing.
func (m *Method) testsRows() bool {
	absence := m.Read.Absence
	if tests := m.Code.TestsRows(); tests || absence == nil {
		return tests
	} else if absence.If != nil {
		return slices.ContainsFunc(m.Values(), absence.If.Uses)
	}
	// A nil may be a NULL.
	isOneColumn := m.Lookup != nil && len(m.Lookup.Outputs) == 1 ||
		summary.KindOf(m.Values()[0].Type) != summary.Inexact
	return absence.Err == nil && isOneColumn
}

// looseComparison returns one under which different strings in the first n parts of the key are equal, or nil.
// An ORM's models show no collation, so with those a fold stays the user's claim.
func (m *Method) looseComparison(n int, collated bool) *summary.Comparison {
	i := slices.IndexFunc(m.Comparisons, func(c summary.Comparison) bool {
		named := func(part summary.Value) bool { return part.Name == c.Value.Name }
		return c.Caseless && c.Collated == collated && slices.ContainsFunc(m.key()[:n], named)
	})
	if i < 0 || m.dialect.OfModels {
		return nil
	}
	return &m.Comparisons[i]
}

// CheckFold refuses to tell entries apart by the first n parts of the key, where the database takes other strings for
// equal than the read's fold does. It reports whether the fold may still be asked for.
func (m *Method) CheckFold(n int, why, otherwise string) bool {
	if c := m.looseComparison(n, true); c != nil {
		m.errorf(m.VerbPos, "compares %s with the column %s under a collation, which no fold matches, and %s: "+
			"%s, or make the column's collation exact", c.Value.Name, c.Column, why, otherwise)
		return false
	} else if c := m.looseComparison(n, false); c != nil && m.Read.FoldGiven && m.Read.Fold == nil {
		m.errorf(m.VerbPos, "compares %s with the column %s, under which different strings are equal, and %s: "+
			"replace fold=exact with fold=strings.ToLower", c.Value.Name, c.Column, why)
	}
	return true
}

// Vias points each read by a second unique key to one by the primary key, and checks those that directives point.
// point makes the link, unless the two reads' directives rule it out.
func (s Store) Vias(point func(from, to *model.Read, via *model.Via) bool) {
	reads := s.reads()
	targets := reads.where(func(m *Method) bool { return m.Lookup != nil && m.Lookup.Primary && m.Find("via") == nil })
	// taken holds the reads whose entries must be rows.
	taken := map[*model.Read]bool{}
	for _, m := range s {
		if m.Batch != nil {
			taken[m.Batch.Read] = true
			m.checkBatch(s.of(m.Batch.Read))
		} else if m.Read != nil && m.Read.Via != nil {
			taken[m.Read.Via.Read] = true
			m.checkVia(s.of(m.Read.Via.Read))
		}
	}
	for _, m := range reads {
		if m.Find("via") != nil || taken[m.Read] || m.Read.Absence == nil || len(m.Values()) != 1 {
			continue
		}
		for _, target := range targets {
			if via := m.via(target); via != nil && point(m.Read, target.Read, via) {
				break
			}
		}
	}
}

func (m *Method) checkBatch(get *Method) {
	if table := m.beyond(get, false); table != "" {
		m.errorf(m.VerbPos, "reads %s, which %s does not, so no change to it would drop the entries that they share: "+
			"use //cache:get", table, get.Name)
	}
}

func (m *Method) checkVia(target *Method) {
	if column := m.beyond(target, true); column != "" {
		m.errorf(m.Find("via").Pos, "reads %s, which %s does not, so an old key would still find its row "+
			"after a change there: remove cache:via", column, target.Name)
	}
}
