package ent

import (
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// An upsert is what an insert does with a row that is already there.
type upsert struct {
	// targets has the columns of each key that a call names, and nil for one that is not sure.
	targets [][]string
	// renews says that it may give the row the inserted values, and keeps that it may set each column to itself.
	renews, keeps bool
	// columns are those that it may give anything else.
	columns []string
}

func (s *spelling) onConflict(m *mutation, given []string, rows []*mutation) string {
	u := &upsert{}
	for _, c := range m.conflicts {
		s.conflict(u, c)
	}
	text := " ON CONFLICT"
	if len(u.targets) == 1 && u.targets[0] != nil {
		text += " (" + quoted(u.targets[0]) + ")"
	}
	columns := u.columns
	if u.renews || u.keeps {
		columns = slices.Concat(columns, given)
	}
	var list []string
	for _, column := range slices.Compact(slices.Sorted(slices.Values(columns))) {
		value := "coalesce(" + inserted.column(column) + ", " + s.Bind(nil) + ")"
		if !u.keeps && len(u.targets) <= 1 && len(rows) == 1 && !slices.Contains(u.columns, column) {
			value = s.bind(rows[0].value(column))
		}
		list = append(list, syntax.Quote(column)+" = "+value)
	}
	if list == nil {
		return text + " DO NOTHING"
	}
	return text + " DO UPDATE SET " + strings.Join(list, ", ")
}

var (
	keepsColumn   = shape(`s.SetIgnore(TEXT)`)
	upsertsBy     = shape(`START return r.Update(func(s *NAME) { s.NAME(MAYBE p0 DONE) }) END`)
	upsertsColumn = shape(`START r._(TEXT MAYBE , p0 DONE); return r END`)
)

// conflict reads a call on the builder of an upsert, or an option of package sql.
func (s *spelling) conflict(u *upsert, c *orm.Call) {
	f := s.body(c)
	if m := f.match(upsertsBy); m != nil {
		f = s.functions[m[1]+"."+m[2]]
	}
	if m := f.match(upsertsColumn); m != nil {
		u.columns = append(u.columns, m[1])
		return
	}
	name := c.Func.Name()
	if f == nil && !isOfSQL(c, name) {
		name = ""
	}
	switch name {
	case "DoNothing":
	case "OnConflict":
		s.conflictOptions(u, c)
	case "OnConflictColumns", "ConflictColumns":
		columns, sure, _ := names(c.Args[0])
		if !sure || !c.Sure {
			columns = nil
		}
		u.targets = append(u.targets, columns)
	case "ConflictConstraint":
		u.targets = append(u.targets, nil)
	case "UpdateNewValues", "ResolveWithNewValues":
		u.renews, u.keeps = true, u.keeps || !c.Sure
		for _, m := range keepsColumn.all(f.code()) {
			u.columns = append(u.columns, m[1])
		}
	case "Ignore", "ResolveWithIgnore":
		u.keeps = true
	case "Update":
		for _, inner := range s.added(c.Args[0]) {
			s.conflict(u, inner)
		}
	default:
		s.refuse(c)
	}
}

func (s *spelling) conflictOptions(u *upsert, c *orm.Call) {
	all, sure := items(c.Args[0])
	for _, option := range all {
		choices := s.made(option, "an option of an upsert")
		for _, choice := range choices {
			choice.Sure = c.Sure && sure && len(choices) == 1
			s.conflict(u, choice)
		}
	}
}
