package schema

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
)

// Class says what a function that comes with PostgreSQL, or with a common extension, depends on.
type Class string

// The classes, as builtins.txt heads them.
const (
	Unknown  Class = "" // it may read or change any table
	Pure     Class = "pure"
	PureSet  Class = "set" // it may return several rows
	Time     Class = "time"
	Setting  Class = "setting"
	Volatile Class = "volatile"
)

//go:embed builtins.txt
var builtinList string

// builtinWords is builtins.txt: the class of each function, and the words under its two other headings.
type builtinWords struct {
	classes               map[string]Class
	extensions, operators map[string]bool
}

var builtins = sync.OnceValue(func() builtinWords {
	words := builtinWords{map[string]Class{}, map[string]bool{}, map[string]bool{}}
	var heading string
	for word := range strings.FieldsSeq(builtinList) {
		switch {
		case strings.HasSuffix(word, ":"):
			heading = strings.TrimSuffix(word, ":")
		case heading == "extensions":
			words.extensions[word] = true
		case heading == "operators":
			words.operators[word] = true
		default:
			words.classes[word] = Class(heading)
		}
	}
	return words
})

const postGIS = "st_"

// Builtin classifies a function that the schema does not define.
func Builtin(name string) Class {
	switch class := builtins().classes[name]; {
	case class != Unknown:
		return class
	case strings.HasPrefix(name, "pg_"), strings.HasPrefix(name, "has_") && strings.HasSuffix(name, "_privilege"):
		return Volatile // the server's own state
	case strings.HasPrefix(name, postGIS):
		return PureSet
	}
	return Unknown
}

// Class classifies the function that comes with PostgreSQL or an extension, if a call may mean one.
func (s *Schema) Class(call *ast.FuncCall) Class {
	if !s.MayBeBuiltin(call.Funcname) {
		return Unknown
	}
	return Builtin(syntax.Bare(call.Funcname))
}

// MayBeBuiltin reports whether a function's qualifier allows it to be PostgreSQL's or an extension's.
func (s *Schema) MayBeBuiltin(names []*ast.Node) bool {
	qualifier, name := syntax.Name(names)
	if isCatalog(qualifier) {
		return true
	}
	return s.hasExtensions(qualifier) && (builtins().extensions[name] || strings.HasPrefix(name, postGIS))
}

// IsBuiltinOperator reports whether an operator may be PostgreSQL's or an extension's.
func (s *Schema) IsBuiltinOperator(names []*ast.Node) bool {
	qualifier, name := syntax.Name(names)
	return builtins().operators[name] && (isCatalog(qualifier) || s.hasExtensions(qualifier))
}

func isCatalog(qualifier string) bool { return qualifier == "" || qualifier == "pg_catalog" }

func (s *Schema) hasExtensions(schema string) bool {
	return s.extended[schema] || syntax.HasPlaceholder(schema)
}
