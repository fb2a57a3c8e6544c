package ent

import (
	"fmt"

	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// edges spells what a write does to other rows.
func (s *spelling) edges(m *mutation) {
	for _, e := range m.effects {
		if e.edge == nil {
			continue
		}
		for i := range max(len(e.values), 1) {
			s.add(func() string {
				self, other := s.bind(m.self), ""
				if len(e.values) > 0 {
					other = s.bind(e.values[i])
				}
				if e.edge.join != "" {
					return s.joinRows(m, e, self, other)
				}
				return foreignRows(e, self, other)
			})
		}
	}
}

// pair spells that two columns have values. The second may be "", for any.
func pair(first, value, second, other string) string {
	if other == "" {
		return syntax.Quote(first) + " = " + value
	}
	return fmt.Sprintf("%s = %s AND %s = %s", syntax.Quote(first), value, syntax.Quote(second), other)
}

func foreignRows(e effect, self, other string) string {
	update := fmt.Sprintf("UPDATE %s SET %s = ", syntax.Quote(e.edge.table), syntax.Quote(e.edge.to))
	if e.kind == clears {
		return update + "NULL WHERE " + pair(e.edge.to, self, e.edge.far, other)
	}
	return update + self + " WHERE " + pair(e.edge.far, other, "", "") + " AND " + syntax.Quote(e.edge.to) + " IS NULL"
}

func (s *spelling) joinRows(m *mutation, e effect, self, other string) string {
	join, near, far := syntax.Quote(e.edge.join), e.edge.near, e.edge.far
	if e.kind == clears {
		conditions := []string{pair(near, self, far, other)}
		if e.bothWays {
			conditions = append(conditions, pair(far, self, near, other))
		}
		return "DELETE FROM " + join + " WHERE " + joined("OR", conditions)
	}
	columns, rest := syntax.Quote(near)+", "+syntax.Quote(far), ""
	for _, column := range (&mutation{effects: m.builder(e.through).defaults()}).changed() {
		columns, rest = columns+", "+syntax.Quote(column), rest+", "+s.Bind(nil)
	}
	rows := "(" + self + ", " + other + rest + ")"
	if e.bothWays {
		rows += ", (" + other + ", " + self + rest + ")"
	}
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES %s ON CONFLICT DO NOTHING", join, columns, rows)
}
