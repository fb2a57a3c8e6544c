package gorm

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/orm"
	gotypes "github.com/cachewright/cachewright/generator/model"
)

// isList reports whether gorm sends the elements of a t one by one.
func isList(t types.Type) bool {
	if t == nil || library.Method(t, "Value") != nil {
		return false
	}
	list, ok := t.Underlying().(*types.Slice)
	return ok && !types.Identical(list.Elem(), types.Typ[types.Byte])
}

func isMap(t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := gotypes.Pointee(t).Underlying().(*types.Map)
	return ok
}

func isFunc(v orm.Value) bool {
	if v.Type() == nil {
		return false
	}
	_, ok := v.Type().Underlying().(*types.Signature)
	return ok
}

// isGorms reports whether a t is a piece of SQL, or may write one.
func isGorms(t types.Type) bool {
	return library.Method(t, "Build") != nil || library.Method(t, "GormValue") != nil || isOf(t, "", "DB") ||
		isOf(t, "/clause", "Column") || isOf(t, "/clause", "Table")
}

// isSet reports whether a value is surely not zero.
func isSet(v orm.Value) bool {
	texts := v.Texts()
	return texts != nil && !slices.ContainsFunc(texts, func(text string) bool {
		return text == "" || text == "0" || text == "false"
	})
}

// placeholder matches a ? or an @name, with the IN and the brackets that it may have.
var placeholder = regexp.MustCompile(`(?i)((?:\bnot\s+)?\bin\s*)?(?:\(\s*(\?|@\w+)\s*\)|(\?|@\w+))`)

// fill puts arguments in the places of a piece of SQL. Like gorm, it pays no heed to quotes.
func (q *query) fill(sql string, args []orm.Value) string {
	rest := args
	return placeholder.ReplaceAllStringFunc(sql, func(whole string) string {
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

// named returns the value of an @name, or nil.
func (q *query) named(name string, args []orm.Value) (found orm.Value) {
	for _, arg := range args {
		if made := arg.Made(); made != nil && made.Func.FullName() == "database/sql.Named" {
			if q.text(made.Args[0]) == name {
				found = made.Args[1]
			}
			continue
		}
		entries, known := arg.Entries()
		if !known && arg.Field(name).Type() != nil {
			found = arg.Field(name)
		}
		for _, entry := range entries {
			if entry.Key == name && entry.Sure {
				found = entry.Value
			}
		}
	}
	return found
}

func (q *query) list(v orm.Value) string {
	if element := v.Each().Type(); element == nil || isGorms(element) {
		q.fail(errBuilt)
	} else if isList(element) {
		return q.statement.Bind(nil)
	}
	return q.statement.Bind(v)
}

// argument spells a value that may be a piece of SQL.
func (q *query) argument(v orm.Value) string {
	switch t := v.Type(); {
	case t == nil && v.IsZero():
		return "NULL"
	case t == nil:
		q.fail(errBuilt)
	case isQuery(v):
		return q.subquery(v)
	case isOf(t, "/clause", "Expr"):
		sql, args := v.Field("SQL"), v.Field("Vars")
		if made := v.Made(); made != nil && made.Func.FullName() == gormPath+".Expr" {
			sql, args = made.Args[0], made.Args[1]
		}
		return q.fill(q.text(sql), q.items(args))
	case isOf(t, "/clause", "Column"):
		return q.columnName(v)
	case isGorms(t):
		q.refuse("gives gorm a " + types.TypeString(t, (*types.Package).Name))
	case isList(t):
		q.refuse("gives gorm a list outside an IN")
	}
	return orm.Literal(q.statement, v)
}

// valueOf spells what a row has in a column.
func (q *query) valueOf(f *field, row orm.Value) string {
	if f.in(row) == nil || f.tags.has("SERIALIZER") || f.tags.has("JSON") {
		return q.unknown()
	}
	return orm.Literal(q.statement, f.in(row))
}

func (q *query) unknown() string { return q.statement.Bind(nil) }

// nested returns the query that a value has built, or that a function adds to.
func (q *query) nested(v orm.Value) *query {
	chain, known := v.Chain()
	if q.depth++; !known || q.depth > 1<<maxDepth {
		q.refuse("gives gorm a query from elsewhere")
		chain = nil
	}
	shapes := q.shapes(q.withScopes(chain))
	if len(shapes) != 1 {
		q.refuse("builds a subquery in several ways")
		return q.newQuery(nil)
	}
	return q.newQuery(shapes[0])
}

func (q *query) subquery(v orm.Value) string {
	inner := q.nested(v)
	if inner.raw != nil {
		return inner.rawText()
	}
	return inner.selection(nil, nil)
}

func (q *query) rawText() string {
	args := q.arguments(q.raw)
	return q.fill(q.text(args[0]), args[1:])
}
