package gorm

import (
	"go/types"
	"regexp"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
)

var (
	// placeholder matches a ? or an @name, with the IN and the brackets that it may have.
	placeholder = regexp.MustCompile(`(?i)((?:\bnot\s+)?\bin\s*)?(?:\(\s*(\?|@\w+)\s*\)|(\?|@\w+))`)
	enclosed    = regexp.MustCompile(`'[^']*'|\([^()']*\)`)
	numbered    = regexp.MustCompile(`[$?]\d`)
)

// flatten puts a # in the place of each string, and of all that is in brackets.
func flatten(sql string) string {
	for enclosed.MatchString(sql) {
		sql = enclosed.ReplaceAllString(sql, "#")
	}
	return sql
}

// unnumbered refuses a piece of SQL that has a placeholder such as $1. Which argument that gets depends on the other
// pieces, and it would pass for one of those that are spelt here.
func (s *speller) unnumbered(sql string) string {
	if numbered.MatchString(sql) {
		s.refuse("gives gorm a numbered placeholder in the place of ?")
	}
	return sql
}

// expression spells a piece of SQL and the arguments that follow it.
func (q *query) expression(args []orm.Value) string { return q.fill(q.text(args[0]), args[1:]) }

// fill puts arguments in the places of a piece of SQL. Like gorm, it pays no heed to quotes.
func (q *query) fill(sql string, args []orm.Value) string {
	rest := args
	return placeholder.ReplaceAllStringFunc(q.unnumbered(sql), func(whole string) string {
		match := placeholder.FindStringSubmatch(whole)
		in, mark := strings.ToLower(match[1]), match[2]+match[3]
		var v orm.Value
		if mark != "?" {
			v = q.named(mark[1:], args)
		} else if len(rest) > 0 {
			v, rest = rest[0], rest[1:]
		}
		switch {
		case v == nil:
			return whole
		case in != "" && isList(v.Type()) && strings.HasPrefix(in, "not"):
			return "<> ALL(" + q.list(v) + ")"
		case in != "" && isList(v.Type()):
			return "= ANY(" + q.list(v) + ")"
		case in != "" && match[2] == "":
			return match[1] + "(" + q.argument(v) + ")"
		}
		return strings.Replace(whole, mark, q.argument(v), 1)
	})
}

// named returns the value of an @name, or nil. The last argument that has one counts.
func (q *query) named(name string, args []orm.Value) (found orm.Value) {
	for _, arg := range args {
		switch pair := madeBy(arg, "database/sql.Named"); {
		case pair != nil:
			if q.text(pair[0]) == name {
				found = pair[1]
			}
		case isMap(arg.Type()):
			for _, entry := range q.entries(arg) {
				if entry.Key == name && !entry.Sure {
					q.fail(errBuilt)
				} else if entry.Key == name {
					found = entry.Value
				}
			}
		case arg.Field(name).Type() != nil:
			found = arg.Field(name)
		}
	}
	return found
}

// entries returns those of a map whose keys are known.
func (q *query) entries(v orm.Value) []orm.Entry {
	entries, known := v.Entries()
	if !known {
		q.fail(errBuilt)
	}
	return entries
}

func (q *query) list(v orm.Value) string {
	switch element := v.Each().Type(); {
	case element == nil || isSQL(element):
		q.fail(errBuilt)
	case !isList(element):
		return q.statement.Bind(v)
	}
	return q.unknown()
}

// argument spells a value that may be a piece of SQL.
func (q *query) argument(v orm.Value) string {
	switch t := v.Type(); {
	case t == nil && v.IsZero():
		return "NULL"
	case t == nil:
		q.fail(errBuilt)
	case isQuery(t):
		q.statement.Written = false
		return q.nested(v).subquery()
	case clauseName(t) == "Expr":
		return q.fill(q.partsOfExpr(v))
	case clauseName(t) == "Column":
		q.statement.Written = false // MySQL would take a name in double quotes for a string
		return q.columnName(v)
	case isSQL(t):
		q.refuseType(t)
	case isList(t):
		q.refuse("gives gorm a list outside an IN")
	}
	return orm.Literal(q.statement, v)
}

func (q *query) refuseType(t types.Type) {
	q.refuse("gives gorm a " + types.TypeString(t, (*types.Package).Name))
}

// partsOfExpr returns the text and the arguments of a clause.Expr.
func (q *query) partsOfExpr(v orm.Value) (string, []orm.Value) {
	if args := madeBy(v, gormPath+".Expr"); args != nil {
		return q.text(args[0]), q.items(args[1])
	}
	return q.text(v.Field("SQL")), q.items(v.Field("Vars"))
}

// columnName spells a string, or a clause.Column.
func (q *query) columnName(v orm.Value) string {
	if clauseName(v.Type()) != "Column" {
		return quoted(q.text(v))
	}
	table, name := q.text(v.Field("Table")), q.text(v.Field("Name"))
	if !v.Field("Raw").IsZero() || strings.Contains(table+name, "~~~") {
		q.refuse("gives gorm a raw or a special column")
	}
	return quoted(strings.TrimPrefix(table+"."+name, "."))
}

func (q *query) subquery() string {
	if q.has("Raw") {
		return q.expression(q.last("Raw"))
	}
	return q.spell(selection{})
}

// valueOf spells what a row, which may be nil, has in a column.
func (s *speller) valueOf(f *field, row orm.Value) string {
	if f.in(row) == nil || f.isSerialized() {
		return s.unknown()
	}
	return orm.Literal(s.statement, f.in(row))
}
