package oracle

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// An entity is one of testdata's, as far as the chains need it.
type entity struct {
	name, id string
	// numbers are its integer fields, and those that are optional come first.
	numbers []string
	edges   []edge
}

// An edge has the name of one of its ends if it has many.
type edge struct{ name, one, to string }

var entities = map[string]entity{
	"User": {"User", "int", []string{"Rank", "Code"}, []edge{
		{"Posts", "Post", "Post"}, {"Card", "", "Card"}, {"Spouse", "", "User"}, {"Friends", "Friend", "User"},
		{"Liked", "Liked", "Post"},
	}},
	"Post": {"Post", "int", []string{"Rank"}, []edge{
		{"Author", "", "User"}, {"Parent", "", "Post"}, {"Replies", "Reply", "Post"}, {"Cards", "Card", "Card"},
		{"Fans", "Fan", "User"},
	}},
	"Card": {"Card", "uuid.UUID", []string{"Rank", "Code"}, []edge{{"Owner", "", "User"}, {"Posts", "Post", "Post"}}},
}

func (e entity) pkg() string { return strings.ToLower(e.name) }

// A method is being written at random.
type method struct {
	*rand.Rand
	params []string
}

func pick[T any](m *method, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m *method) entity() entity { return entities[pick(m, "User", "User", "Post", "Post", "Card")] }

// arg returns a new parameter or, at times, a constant.
func (m *method) arg(t string) string {
	if t == "int" && m.IntN(8) == 0 {
		return fmt.Sprint(m.IntN(3))
	}
	name := fmt.Sprint("p", len(m.params))
	m.params = append(m.params, name+" "+t)
	return name
}

// fill writes a template, in which E is the entity, e. its package, N one of its numbers, and <T> an argument.
func (m *method) fill(e entity, templates ...string) string {
	text := strings.NewReplacer("<id>", "<"+e.id+">", "<*id>", "<*"+e.id+">", "<[]id>", "<[]"+e.id+">",
		"{E}", e.name, "{e}", e.pkg(), "{N}", pick(m, e.numbers...)).Replace(pick(m, templates...))
	for {
		before, rest, found := strings.Cut(text, "<")
		if !found {
			return text
		}
		t, after, _ := strings.Cut(rest, ">")
		text = before + m.arg(t) + after
	}
}

func (m *method) predicate(e entity, depth int) string {
	via := pick(m, e.edges...)
	switch n := m.IntN(16); {
	case n < 2 && depth > 0:
		return fmt.Sprintf("%s.%s(%s, %s)",
			e.pkg(), pick(m, "And", "Or", "Or"), m.predicate(e, depth-1), m.predicate(e, depth-1))
	case n < 3 && depth > 0:
		return e.pkg() + ".Not(" + m.predicate(e, depth-1) + ")"
	case n < 6 && depth > 0:
		return e.pkg() + ".Has" + via.name + "With(" + m.predicate(entities[via.to], depth-1) + ")"
	case n < 7:
		return e.pkg() + ".Has" + via.name + "()"
	case n < 9 && e.name == "Post":
		return m.fill(e, "post.AuthorID(<int>)", "post.AuthorIDIn(<[]int>...)", "post.DeletedAtIsNil()")
	}
	return m.fill(e, "{e}.ID(<id>)", "{e}.ID(<id>)", "{e}.IDIn(<[]id>...)", "{e}.IDIn(<id>, <id>)", "{e}.{N}(<int>)",
		"{e}.{N}EQ(<int>)", "{e}.{N}GT(<int>)", "{e}.{N}NotIn(<[]int>...)", "{e}.{N}IsNil()", "{e}.{N}NotNil()",
		"{e}.Active(<bool>)", "{e}.Active(true)", "{e}.Name(<string>)", "{e}.NameContainsFold(<string>)", "{e}.Or()")
}

func (m *method) where(e entity) string { return ".Where(" + m.predicate(e, 2) + ")" }

// order is total, so that the database has no choice of result.
func (m *method) order(e entity) string {
	first := m.fill(e, "", "", "{e}.By{N}(), ", "{e}.By{N}(sql.OrderDesc()), ", "ent.Desc({e}.FieldName), ")
	if via := pick(m, e.edges...); m.IntN(8) == 0 && via.one != "" {
		first = e.pkg() + ".By" + via.name + "Count(), "
	} else if m.IntN(8) == 0 && via.one == "" {
		first = e.pkg() + ".By" + via.name + `Field("rank"), `
	}
	return ".Order(" + first + e.pkg() + ".ByID())" + pick(m, "", "", "", ".Limit(2)", ".Limit(1).Offset(1)")
}

func (m *method) with(e entity, depth int) string {
	via := pick(m, e.edges...)
	to, inner := entities[via.to], ""
	if m.IntN(3) == 0 {
		inner += m.where(to)
	}
	if depth > 0 && m.IntN(3) == 0 {
		inner += m.with(to, depth-1)
	}
	if via.one != "" {
		inner += m.fill(to, ".Order({e}.ByID())", ".Order({e}.By{N}(), {e}.ByID())")
	}
	if inner == "" {
		return ".With" + via.name + "()"
	}
	return fmt.Sprintf(".With%s(func(q *ent.%sQuery) { q%s })", via.name, to.name, inner)
}

// build declares b as a builder with some calls, which are chained, or stand alone, or are in a branch.
func (m *method) build(start string, calls ...string) string {
	for i, call := range calls {
		switch m.IntN(8) {
		case 0:
			return m.build(start+"; if "+m.arg("bool")+" { "+pick(m, "b = b", "b")+call+" }; b = b", calls[i+1:]...)
		case 1:
			return m.build(start+"; b"+call+"; b = b", calls[i+1:]...)
		}
		start += call
	}
	return start + "\n"
}

// read returns the results and the body of a read.
func (m *method) read() (results, body string) {
	e := m.entity()
	start := m.fill(e, "b := s.c.{E}.Query()")
	if via := pick(m, e.edges...); m.IntN(5) == 0 {
		start, e = start+m.where(e)+".Query"+via.name+"()", entities[via.to]
	} else if m.IntN(8) == 0 {
		start = m.fill(e, "row, err := s.c.{E}.Get(ctx, <id>); if err != nil { return zero, err }; b := ") +
			m.fill(e, "row.Query"+via.name+"()", "s.c.{E}.Query"+via.name+"(row)")
		e = entities[via.to]
	}
	var calls []string
	for range pick(m, 0, 1, 1, 1, 2) {
		calls = append(calls, m.where(e))
	}
	ending := pick(m,
		"[]*ent.{E}|b.All(ctx)", "[]*ent.{E}|b.All(ctx)", "[]*ent.{E}|b.All(ctx)", "*ent.{E}|b.First(ctx)",
		"*ent.{E}|b.Only(ctx)", "[]*ent.{E}|b.Select({e}.FieldRank, {e}.FieldName).All(ctx)",
		"int|b.Count(ctx)", "bool|b.Exist(ctx)", "[]"+e.id+"|b.Unique(false).IDs(ctx)",
		"[]string|b.Unique(false).Select({e}.FieldName).Strings(ctx)")
	for strings.Contains(ending, "ent.") && m.IntN(2) == 0 && len(calls) < 4 {
		calls = append(calls, m.with(e, 1))
	}
	if !slices.Contains([]string{"int", "boo"}, ending[:3]) {
		start += m.order(e)
	}
	results, end, _ := strings.Cut(m.fill(e, ending), "|")
	return results, m.build(start, calls...) + "return " + end
}

func (m *method) setter(e entity, updates bool) string {
	via := pick(m, e.edges...)
	to := entities[via.to]
	switch n := m.IntN(10); {
	case n < 1 && updates:
		return ".Clear" + via.name + "()"
	case n < 2 && updates && via.one != "":
		return m.fill(to, ".Remove"+via.one+"IDs(<[]id>...)", ".Remove"+via.one+"IDs(<id>)")
	case n < 4 && via.one != "":
		return m.fill(to, ".Add"+via.one+"IDs(<[]id>...)", ".Add"+via.one+"IDs(<id>)",
			".Add"+via.name+"(&ent.{E}{ID: <id>})")
	case n < 4:
		return m.fill(to, ".Set"+via.name+"ID(<id>)", ".SetNillable"+via.name+"ID(<*id>)",
			".Set"+via.name+"(&ent.{E}{ID: <id>})")
	case n < 6 && updates && e.name == "Post":
		return pick(m, ".SetDeletedAt(time.Now())", ".ClearDeletedAt()", ".ClearAuthorID()")
	case n < 6 && updates:
		return m.fill(e, ".Add{N}(<int>)", ".Clear{N}()")
	}
	return m.fill(e, ".Set{N}(<int>)", ".Set{N}(<int>)", ".SetNillable{N}(<*int>)", ".SetName(<string>)",
		".SetActive(<bool>)")
}

func (m *method) setters(e entity, updates bool) (calls []string) {
	for range 1 + m.IntN(3) {
		calls = append(calls, m.setter(e, updates))
	}
	return calls
}

// write returns the results and the body of a write.
func (m *method) write() (results, body string) {
	e := m.entity()
	results, end, _ := strings.Cut(m.fill(e, "*ent.{E}|return b.Save(ctx)", "int|return 0, b.Exec(ctx)"), "|")
	switch n := m.IntN(20); {
	case n < 6:
		calls := m.setters(e, true)
		if m.IntN(4) == 0 {
			calls = append(calls, m.where(e))
		}
		return results, m.build(m.fill(e, "b := s.c.{E}.UpdateOneID(<id>)",
			"b := s.c.{E}.UpdateOne(&ent.{E}{ID: <id>})",
			"row, err := s.c.{E}.Get(ctx, <id>); if err != nil { return zero, err }; b := row.Update()"),
			calls...) + end
	case n < 9:
		return "int", m.build(m.fill(e, "b := s.c.{E}.Update()"), append(m.setters(e, true), m.where(e))...) +
			"return b.Save(ctx)"
	case n < 10:
		return "int", m.build(m.fill(e, "b := s.c.{E}.Delete()"), m.where(e), m.where(e)) + "return b.Exec(ctx)"
	case n < 12:
		return "int", m.fill(e, "return 0, s.c.{E}.DeleteOneID(<id>).Exec(ctx)",
			"return 0, s.c.{E}.DeleteOne(&ent.{E}{ID: <id>}).Exec(ctx)")
	case n < 14 && e.name != "Post":
		return "int", m.build(m.fill(e, "b := s.c.{E}.Create().SetCode(<int>)"), m.setters(e, false)...) +
			m.fill(e, "return 0, b.OnConflictColumns({e}.FieldCode)",
				`return 0, b.OnConflict(sql.ConflictColumns("code"))`) +
			m.fill(e, ".UpdateNewValues()", ".Ignore()", ".DoNothing()", ".SetRank(<int>)", ".UpdateName().ClearRank()",
				".Update(func(u *ent.{E}Upsert) { u.AddRank(1) })") + ".Exec(ctx)"
	case n < 16:
		row := strings.Join(m.setters(e, false), "")
		return m.fill(e, "[]*ent.{E}"), m.fill(e,
			"return s.c.{E}.CreateBulk(s.c.{E}.Create()"+row+", s.c.{E}.Create().SetRank(<int>)).Save(ctx)",
			"l := <[]int>; return s.c.{E}.MapCreateBulk(l, func(c *ent.{E}Create, i int) { c.SetRank(l[i])"+
				row+" }).Save(ctx)",
			"var l []*ent.{E}Create; for _, n := range <[]int> { l = append(l, s.c.{E}.Create().SetRank(n)"+row+") }\n"+
				"return s.c.{E}.CreateBulk(l...).Save(ctx)")
	}
	return results, m.build(m.fill(e, "b := s.c.{E}.Create()"), m.setters(e, false)...) + end
}
