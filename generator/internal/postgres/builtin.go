package postgres

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

//go:embed builtins.txt
var builtinList string

var builtinWords = sync.OnceValue(func() map[string]map[string]bool { return catalog.Headings(builtinList) })

const postGIS = "st_"

// Builtin classifies a function that the schema does not define.
func Builtin(name string) catalog.Class {
	switch class := catalog.ClassIn(builtinWords(), name); {
	case class != catalog.Unknown:
		return class
	case strings.HasPrefix(name, "pg_"), strings.HasPrefix(name, "has_") && strings.HasSuffix(name, "_privilege"):
		return catalog.Volatile // the server's own state
	case strings.HasPrefix(name, postGIS):
		return catalog.PureSet
	}
	return catalog.Unknown
}

// builtins holds the schemas that extensions are installed in.
type builtins map[string]bool

// Builtins returns the functions and the operators of PostgreSQL, and of common extensions in the default schema.
func Builtins() catalog.Builtins { return builtins{catalog.Default: true} }

func (b builtins) Class(names []*ast.Node) catalog.Class {
	qualifier, name := syntax.Name(names)
	isExtension := builtinWords()["extensions"][name] || strings.HasPrefix(name, postGIS)
	if isCatalog(qualifier) || b.hasExtensions(qualifier) && isExtension {
		return Builtin(name)
	}
	return catalog.Unknown
}

func (b builtins) IsOperator(names []*ast.Node) bool {
	qualifier, name := syntax.Name(names)
	return builtinWords()["operators"][name] && (isCatalog(qualifier) || b.hasExtensions(qualifier))
}

func isCatalog(qualifier string) bool { return qualifier == "" || qualifier == "pg_catalog" }

func (b builtins) hasExtensions(schema string) bool {
	return b[schema] || syntax.HasPlaceholder(schema)
}
