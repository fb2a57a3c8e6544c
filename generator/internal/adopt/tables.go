package adopt

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/directive"
)

// No statement shows these, and a list that lacks one would leave reads stale.
const hiddenTables = "Does the database have views, triggers or cascades? Each //cache:tables lists only the tables " +
	"that a method's SQL names. Add to a read those under its views, and to a write those that it changes too. " +
	"Then remove this line"

// decideTables lists the tables of each method whose statements are all in sight, in the stores that have no schema.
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
	for _, s := range p.stores {
		for _, m := range filter(s.methods, func(m *method) bool { return listed[m] != nil }) {
			m.modifiers, s.listsTables = append(m.modifiers, line{directive: "tables " + spellTables(listed[m])}), true
		}
		switch {
		case s.listsTables:
			s.facts = append(s.facts, line{question: hiddenTables, cause: hiddenTables})
			s.notes = append(s.notes, "Each write drops every read of its tables. "+useSchema)
		case s.lacksSchema:
			s.notes = append(s.notes, "Each write drops every read. "+useSchema)
		}
	}
}

const useSchema = "On PostgreSQL, //cache:schema with your migrations makes the drops exact."

func (m *method) tablesInSight() []string {
	s := m.store
	if !s.lacksSchema || s.says("tables") || m.annotated || m.verb != "get" && m.verb != "write" {
		return nil
	}
	read := derive.Read(m.Func, m.code[0], derive.NoSchema)
	if read.WritesAny != "" || read.UsesState() != nil || read.ChangesState() != nil {
		return nil
	} else if m.verb == "write" {
		return read.TablesChanged
	}
	return read.TablesRead
}

// tablesHint suggests the tables that the start of a built query names.
func (m *method) tablesHint() string {
	if len(m.code) != 1 || !m.store.dialect.HasSchema && !m.store.listsTables {
		return ""
	}
	tables := derive.Read(m.Func, m.code[0], derive.NoSchema).TablesMentioned()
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
