package adopt

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/directive"
)

const (
	dropsAll = "Each write drops every read. On PostgreSQL, //cache:schema with your migrations makes the drops exact."
	switchOn = "The methods have their tables in comments. Add those that no statement shows: to a read those under " +
		"its views, and to a write those that its triggers and cascades change. Then remove each \"// \" before " +
		"//cache:tables, and a write will drop only the reads of its tables."
)

// decideTables lists the tables of each method whose statements are all in sight, in the stores that have no schema.
// The lists are switched off, since a view, a trigger or a cascade that they lack would leave reads stale.
func (p *Plan) decideTables() {
	listed := map[*method][]string{}
	var all []string
	for _, s := range p.stores {
		for _, m := range s.methods {
			if tables := m.tablesInSight(); tables != nil {
				listed[m], all = tables, append(all, tables...)
			}
		}
	}
	// With one table, every write drops every read anyway.
	if len(slices.Compact(slices.Sorted(slices.Values(all)))) < 2 {
		listed = nil
	}
	for _, s := range filter(p.stores, func(s *store) bool { return s.lacksSchema }) {
		s.notes = append(s.notes, dropsAll)
		methods := filter(s.methods, func(m *method) bool { return listed[m] != nil })
		for _, m := range methods {
			m.modifiers = append(m.modifiers, line{directive: "tables " + spellTables(listed[m]), isOff: true})
		}
		if len(methods) > 0 {
			s.notes = append(s.notes, switchOn)
		}
	}
}

func (m *method) tablesInSight() []string {
	s := m.store
	if !s.lacksSchema || s.says("tables") || m.annotated || m.verb != "get" && m.verb != "write" {
		return nil
	}
	read := derive.Read(m.Func, m.code[0], dialect.Dialect{})
	if read.WritesAny != "" || read.UsesState() != nil || read.ChangesState() != nil {
		return nil
	} else if m.verb == "write" {
		return read.TablesChanged
	}
	return read.TablesRead
}

// tablesHint suggests the tables that the start of a built query names.
func (m *method) tablesHint() string {
	if len(m.code) != 1 || !m.store.dialect.HasSchema() {
		return ""
	}
	tables := derive.Read(m.Func, m.code[0], dialect.Dialect{}).TablesMentioned()
	if tables == nil {
		return ""
	}
	return ". If it uses no other table, add //cache:tables " + spellTables(tables)
}

func spellTables(tables []string) string {
	tables = slices.Compact(slices.Sorted(slices.Values(tables)))
	for i, name := range tables {
		if !directive.IsPlainName(name) {
			tables[i] = strconv.Quote(name)
		}
	}
	return strings.Join(tables, ", ")
}
