package oracle

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// A table describes one of package models.
type table struct {
	model, name string
	// keys and links have the field and the column of the primary key, and of other columns of uint or *uint.
	keys, links  []column
	associations []association
}

type column struct{ field, name, typ string }

type association struct {
	field, model string
	isList       bool
}

var (
	id     = []column{{"ID", "id", "uint"}}
	tables = []*table{
		{"Org", "orgs", id, []column{{"ParentID", "parent_id", "*uint"}},
			[]association{{"Parent", "Org", false}, {"Users", "User", true}}},
		{"User", "users", id, []column{{"OrgID", "org_id", "*uint"}, {"Badge", "badge", "*uint"}}, []association{
			{"Org", "Org", false}, {"Profile", "Profile", false}, {"Posts", "Post", true}, {"Friends", "User", true},
			{"Notes", "Note", true},
		}},
		{"Post", "posts", id, []column{{"AuthorID", "author_id", "uint"}},
			[]association{{"Author", "User", false}, {"Tags", "Tag", true}, {"Notes", "Note", true}}},
		{"Profile", "profiles", id, []column{{"UserID", "user_id", "*uint"}}, nil},
		{"Tag", "labels", []column{{"Code", "code", "string"}}, nil, nil},
		{"Note", "notes", id, []column{{"OwnerID", "owner_id", "uint"}}, nil},
		{"Seat", "seats", []column{{"OrgID", "org_id", "uint"}, {"Slot", "slot", "uint"}}, nil,
			[]association{{"Org", "Org", false}}},
	}
)

func tableOf(model string) *table {
	for _, t := range tables {
		if t.model == model {
			return t
		}
	}
	panic(model)
}

// A method is one that is being made up.
type method struct {
	*rand.Rand
	params, lines []string
}

func pick[T any](m *method, choices ...T) T { return choices[m.IntN(len(choices))] }

// oneOf calls just one of some functions, since each may add parameters.
func (m *method) oneOf(choices ...func() string) string { return pick(m, choices...)() }

func (m *method) chance(n int) bool { return m.IntN(n) == 0 }

// param adds a parameter, and returns its name.
func (m *method) param(typ string) string {
	name := fmt.Sprint("p", len(m.params)+1)
	m.params = append(m.params, name+" "+typ)
	return name
}

var parameter = regexp.MustCompile(`<[][*\w]+>`)

// text fills in a template. In it, <T> is a new parameter of that type, and {t}, {M}, {k}, {c} and {F} are a table's
// name, model and first key, and the name and the field of one column. <c> is a parameter for that column.
func (m *method) text(t *table, templates ...string) string {
	c := pick(m, append(append([]column{{"Score", "score", "int"}, {"Name", "name", "string"}}, t.keys...),
		append(t.links, t.keys[0])...)...)
	literal := "{" + c.field + ": <c>}"
	if t.model == "User" && c.field == "ID" {
		literal = "{Model: gorm.Model" + literal + "}"
	}
	text := strings.Replace(pick(m, templates...), "{literal}", literal, 1)
	text = strings.NewReplacer(
		"{t}", t.name, "{M}", t.model, "{k}", t.keys[0].name, "{c}", c.name, "{F}", c.field,
		"<c>", "<"+c.typ+">", "<cs>", "<[]"+strings.TrimPrefix(c.typ, "*")+">", "<k>", "<"+t.keys[0].typ+">",
	).Replace(text)
	return parameter.ReplaceAllStringFunc(text, func(typ string) string { return m.param(typ[1 : len(typ)-1]) })
}

// condition returns the arguments of Where.
func (m *method) condition(t *table) string {
	switch n := m.IntN(20); {
	case n < 7:
		return m.text(t, `"{t}.{c} = ?", <c>`, `"{t}.{k} = ?", <k>`, `"{t}.{c} IN ?", <cs>`, `"{t}.{c} IN (?)", <cs>`)
	case n < 11:
		return m.text(t, `&{M}{literal}`, `{M}{literal}`, `map[string]any{"{c}": <c>}`, `map[string]any{"{c}": <cs>}`,
			`map[string]any{"{c}": <c>, "{t}.name": <string>}`, `&{M}{literal}, "{c}"`, `"{t}.{c}", <c>`)
	case n < 13 && t.keys[0].name == "id":
		return m.text(t, `<uint>`, `<[]uint>`)
	case n == 13:
		return "s.db.Where(" + m.condition(t) + ")." + pick(m, "Or", "Where", "Not") + "(" + m.condition(t) + ")"
	case n == 14:
		other := pick(m, tables...)
		return m.text(t, `"{t}.score IN (?)", `) + m.text(other, `s.db.Model(&{M}{}).Select("score").Where(`) +
			m.condition(other) + ")"
	}
	return m.text(t, `"{t}.score > ? AND {t}.{c} = ?", <int>, <c>`, `"{t}.score = ? OR {t}.{c} = ?", <int>, <c>`,
		`"{t}.score = ?\nOR\n{t}.{c} = ?", <int>, <c>`, `"{t}.{c} NOT IN ?", <cs>`, `"{t}.score = 2"`,
		`"{t}.score = @n OR {t}.{c} = @v", sql.Named("n", <int>), sql.Named("v", <c>)`,
		`"{t}.{c} = @v", map[string]any{"v": <c>}`, `gorm.Expr("{t}.{c} = ?", <c>)`,
		`clause.Eq{Column: "{t}.{c}", Value: <c>}`, `clause.Gt{Column: "{t}.score", Value: <int>}`)
}

// add adds a call to the query q: surely, in a branch, in a scope, or with its result thrown away.
func (m *method) add(call string) {
	switch m.IntN(12) {
	case 0, 1:
		m.lines = append(m.lines, "if "+m.param("bool")+" { q = q."+call+" }")
	case 2:
		m.lines = append(m.lines, "q."+call)
	case 3:
		m.lines = append(m.lines, "q = q.Scopes(func(db *gorm.DB) *gorm.DB { return db."+call+" })")
	default:
		m.always(call)
	}
}

func (m *method) always(call string) { m.lines = append(m.lines, "q = q."+call) }

// filter returns a call that adds a condition.
func (m *method) filter(t *table) string {
	return pick(m, "Where", "Where", "Where", "Where", "Where", "Or", "Not") + "(" + m.condition(t) + ")"
}

// conditions adds up to two to some that there must be.
func (m *method) conditions(t *table, least int) {
	for range least {
		m.always("Where(" + m.condition(t) + ")")
	}
	for range pick(m, 0, 0, 0, 1, 1, 2) {
		m.add(m.filter(t))
	}
	if m.chance(7) {
		m.add("Unscoped()")
	}
}

// order returns a call that leaves the database no choice.
func (m *method) order(t *table) string {
	by := []string{pick(m, t.name+".score DESC", t.name+"."+t.keys[0].name)}
	for _, key := range t.keys {
		by = append(by, t.name+"."+key.name)
	}
	return `Order("` + strings.Join(by, ", ") + `")`
}

func (m *method) anyTable() *table { return pick(m, append(tables[:3:3], tables...)...) }

// spell returns the method's code.
func (m *method) spell(name, results string) string {
	params := strings.Join(append([]string{"ctx context.Context"}, m.params...), ", ")
	return fmt.Sprintf("func (s *Store) %s(%s) %s {\n\t%s\n}\n", name, params, results, strings.Join(m.lines, "\n\t"))
}
