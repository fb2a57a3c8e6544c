package adopt

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/origin"
)

const (
	dropsAll = "Each write drops every read. On PostgreSQL or MySQL, //cache:schema with your migrations makes the " +
		"drops exact."
	switchOn = "The methods have their tables in comments. Add those that no statement shows: to a read those under " +
		"its views, and to a write those that its triggers and cascades change. Then remove each \"// \" before " +
		"//cache:tables, and a write will drop only the reads of its tables."
)

// listBuiltTables lists the tables of the queries that are made with bun or squirrel, if a schema has them all.
// Generation then adds those under their views, and those that their triggers and cascades change.
func (s *store) listBuiltTables() {
	for _, m := range filter(s.methods, (*method).mayListTables) {
		tables := m.builtTables()
		if _, known := summarize(s.dialect, standIns(m.code[0])); tables != nil && known == len(standIns(m.code[0])) {
			m.modifiers = append(m.modifiers, line{directive: "tables " + spellTables(tables)})
		}
	}
}

// standIns returns a statement for each table of a method's built queries, by which a schema can be tried.
func standIns(code *origin.Method) (statements []*origin.Statement) {
	read, changed, _ := code.BuiltTables()
	for i, table := range slices.Concat(read, changed) {
		verb := "SELECT * FROM "
		if i >= len(read) {
			verb = "DELETE FROM "
		}
		statements = append(statements, &origin.Statement{
			SQL: verb + `"` + strings.ReplaceAll(table, ".", `"."`) + `"`, Built: true,
		})
	}
	return statements
}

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

func (m *method) mayListTables() bool {
	return !m.store.says("tables") && !m.annotated && (m.verb == "get" || m.verb == "write")
}

func (m *method) tablesInSight() []string {
	if !m.store.lacksSchema || !m.mayListTables() {
		return nil
	}
	read, tables := derive.Read(m.Func, m.code[0], dialect.Dialect{}), m.builtTables()
	if read.WritesAny != "" && tables == nil || read.UsesState() != nil || read.ChangesState() != nil {
		return nil
	}
	// Statements give their tables with no qualifier, and one table must have one name.
	for i, name := range tables {
		tables[i] = name[strings.LastIndex(name, ".")+1:]
	}
	if m.verb == "write" {
		return append(tables, read.TablesChanged...)
	}
	return append(tables, read.TablesRead...)
}

// builtTables returns those that a method reads or changes through bun or squirrel, or nil if some may be unseen.
func (m *method) builtTables() []string {
	read, changed, ok := m.code[0].BuiltTables()
	switch {
	case !ok || derive.Read(m.Func, m.code[0], dialect.Dialect{}).Doubts() != nil:
		return nil
	case m.store.dialect.HasSchema() && m.code[0].Statements != nil:
		return nil // the list would have to be whole
	case m.verb == "write":
		return changed
	}
	return read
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
