package library

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/model"
)

// These skip what their libraries skip.
var (
	pgxName      = regexp.MustCompile(`(?s)[eE]'(?:\\.|''|[^'\\])*'|'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|@[A-Za-z_]\w*`)
	sqlxName     = regexp.MustCompile(`::|:[\pL\pN_.]+`)
	questionMark = regexp.MustCompile(`\?`)
)

// NumberPgxNames turns a statement's @names into $1, $2 as pgx does, and returns them in that order.
func NumberPgxNames(sql string) (string, []string) { return numberNames(sql, pgxName) }

// NumberSqlxNames is [NumberPgxNames] for sqlx's :names.
func NumberSqlxNames(sql string) (string, []string) { return numberNames(sql, sqlxName) }

func numberNames(sql string, pattern *regexp.Regexp) (_ string, names []string) {
	sql = pattern.ReplaceAllStringFunc(sql, func(match string) string {
		if match == "::" {
			return ":"
		} else if match[0] != ':' && match[0] != '@' {
			return match
		} else if !slices.Contains(names, match[1:]) {
			names = append(names, match[1:])
		}
		return fmt.Sprint("$", slices.Index(names, match[1:])+1)
	})
	return sql, names
}

// NumberQuestionMarks is sqlx's Rebind for PostgreSQL.
func NumberQuestionMarks(sql string) string {
	n := 0
	return questionMark.ReplaceAllStringFunc(sql, func(string) string { n++; return fmt.Sprint("$", n) })
}

// A Field is a field of a struct that stands for a column.
type Field struct {
	// Column is its db tag, or else its name in lower case.
	Column string
	// Path leads to it through embedded structs.
	Path []string
	Type types.Type
	// Ambiguous says that another field may stand for that column, by its name or by any of its tags.
	Ambiguous bool

	names []string
}

var tagName = regexp.MustCompile(`:"([^",]+)`)

// Fields lists those of a struct, as sqlx, scany and pgx's collectors see them.
func Fields(t types.Type) (list []Field) {
	for i, field := range model.Fields(t) {
		tags := t.Underlying().(*types.Struct).Tag(i)
		tag, _, _ := strings.Cut(reflect.StructTag(tags).Get("db"), ",")
		f := Field{Column: cmp.Or(tag, strings.ToLower(field.Name())), Path: []string{field.Name()}, Type: field.Type()}
		f.names = []string{Loosely(f.Column)}
		for _, match := range tagName.FindAllStringSubmatch(tags, -1) {
			f.names = append(f.names, Loosely(match[1]))
		}
		if model.Is[*types.Struct](field.Type()) && field.Embedded() && tag == "" {
			for _, inner := range Fields(field.Type()) {
				inner.Path = slices.Concat(f.Path, inner.Path)
				list = append(list, inner)
			}
		} else if field.Exported() && tag != "-" {
			list = append(list, f)
		}
	}
	for i, f := range list {
		list[i].Ambiguous = slices.ContainsFunc(list, func(other Field) bool {
			return !slices.Equal(other.Path, f.Path) && slices.Contains(other.names, f.names[0])
		})
	}
	return list
}

// Loosely returns a name as pgx and scany compare it: without case and underscores.
func Loosely(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// converter returns the first of these methods that t has, or a type that it holds. A plain type's do not count.
func converter(t types.Type, names []string) *types.Func {
	for _, name := range names {
		if method := Method(t, name); method != nil && OfType(method.Signature().Recv().Type()) != Plain {
			return method
		}
	}
	var parts []types.Type
	if named, ok := types.Unalias(t).(*types.Named); ok {
		parts = slices.Collect(named.TypeArgs().Types())
	} else if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		parts = append(parts, container.Elem())
	}
	for _, part := range parts {
		if method := converter(part, names); method != nil {
			return method
		}
	}
	return nil
}

// Scanner returns the method through which a driver puts a column in a t, or nil if it does so itself.
func Scanner(t types.Type) *types.Func {
	return converter(t, []string{"Scan", "ScanText", "ScanInt64", "ScanUUID", "ScanBool", "ScanRow"})
}

// Encoder returns the method through which a driver gets the value of a t, or nil if it sends what the t holds.
func Encoder(t types.Type) *types.Func {
	if method := converter(t, []string{"TextValue", "Int64Value", "UUIDValue", "BoolValue", "Value"}); method != nil {
		return method
	}
	// pgx prefers a string's String to the string itself.
	method := converter(t, []string{"String"})
	if method == nil || !model.IsBasic(model.Pointee(method.Signature().Recv().Type()), types.IsString) {
		return nil
	}
	return method
}
