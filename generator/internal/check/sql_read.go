package check

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/derive"
)

// withSQL returns the methods that have a summary and no problem.
func (r *repository) withSQL(keep func(*method) bool) (list []*method) {
	for _, m := range r.methods {
		if m.sql != nil && !m.broken && keep(m) {
			list = append(list, m)
		}
	}
	return list
}

func (m *method) isRead() bool { return m.Read != nil }

// deriveKeys orders each key so that writes can name as much of it as possible.
func (r *repository) deriveKeys() {
	changes := derive.Tables{}
	for _, m := range r.withSQL((*method).isWrite) {
		changes.Add(m.sql)
		if m.sql.Change() == nil {
			m.sql.Distrust("changes what its statements do not show")
		}
		for _, param := range m.Params {
			if callback, ok := param.Type.Underlying().(*types.Signature); ok && r.anyHoldsOrigin(callback.Params(), 0) {
				m.sql.Distrust("hands the origin to " + nameOf(param))
			}
		}
	}
	// A directive that gives a key relies on the order that it can see.
	given := r.readsNamed()
	for _, m := range r.withSQL((*method).isRead) {
		if !given[m.Name] && m.find("key") == nil {
			m.reorderKey(changes)
		}
		m.checkReadSQL()
		m.Read.Loose = m.Read.Loose && !m.sql.Exact(len(m.Read.Key))
		m.Read.Tables = m.sql.ReadTables()
	}
}

func (r *repository) readsNamed() map[string]bool {
	named := map[string]bool{}
	for _, m := range r.methods {
		for _, d := range m.directives {
			if items, _ := d.Args.List(); slices.Contains(writeVerbs, d.Name) || d.Name == "batch" || d.Name == "scan" || d.Name == "via" {
				for _, item := range items {
					name, key, _ := item.Cut(token.LPAREN)
					named[name.Source] = named[name.Source] || key.Source != "_)" || d.Name == "batch"
				}
			}
		}
	}
	return named
}

func (m *method) reorderKey(changes derive.Tables) {
	key := m.sql.OrderKey(changes)
	for i := range key {
		if key[i].Shape == nil {
			var err error
			if key[i].Shape, err = m.repo.rules.Key(key[i].Expr.Type); err != nil {
				return
			}
		}
	}
	m.Read.Key = key
}

// deriveVias points each read by a second unique key to one by the primary key, and checks those that directives point.
func (r *repository) deriveVias() {
	reads := r.withSQL((*method).isRead)
	targets := slices.DeleteFunc(slices.Clone(reads), func(m *method) bool { return m.sql.Lookup == nil || !m.sql.Lookup.Primary || m.find("via") != nil })
	batched := map[string]bool{}
	for _, m := range r.withSQL(func(m *method) bool { return m.Batch != nil }) {
		get := r.byName[m.Batch.Read.Name]
		batched[get.Name] = true
		if table := m.sql.Beyond(get.sql, false); table != "" {
			m.errorf(m.verb.Pos, "reads %s, which %s does not, so no change to it would drop the entries that they share: use //cache:get", table, get.Name)
		}
	}
	for _, m := range reads {
		switch {
		case m.Read.Via != nil:
			to := m.Read.Via.Read.Name
			if beyond := m.sql.Beyond(r.byName[to].sql, true); beyond != "" {
				m.errorf(m.find("via").Pos, "reads %s, which %s does not, so an old key would still find its row after a change there: remove cache:via", beyond, to)
			}
		case m.find("via") == nil && !batched[m.Name] && !m.pointedTo && m.Read.Absence != nil && len(m.Values()) == 1:
			for _, target := range targets {
				if m.pointTo(target) {
					break
				}
			}
		}
	}
}

func (m *method) pointTo(target *method) bool {
	via := m.sql.Via(target.sql)
	if via == nil || m.viaObstacle(target) != "" {
		return false
	}
	// A field that is skipped is not part of the row that a pointer checks.
	if row, err := m.repo.rules.Value(m.Read.Value.Type); err != nil || row.Lossy() {
		return false
	}
	m.point(via, target)
	return true
}
