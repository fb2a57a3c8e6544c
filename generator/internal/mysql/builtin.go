package mysql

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

var words = sync.OnceValue(func() map[string]map[string]bool { return catalog.Headings(builtinList) })

var server = catalog.Server{
	Builtins: builtins{}, AnyKeyConflicts: true, CascadesAreSilent: true, CountsOnlyChanges: true,
	IgnoresCase: true, NumericBooleans: true, BareColumns: true, UpdatesJoins: true, LiteralTimes: true,
	ConvertsText: true,
}

type builtins struct{}

// Class takes a name that starts with @ for a variable, which is restated as a call.
func (builtins) Class(names []*ast.Node) catalog.Class {
	switch qualifier, name := syntax.Name(names); {
	case qualifier != "":
		return catalog.Unknown
	case strings.HasPrefix(name, "@"):
		return catalog.Volatile
	default:
		return catalog.ClassIn(words(), name)
	}
}

func (builtins) IsOperator(names []*ast.Node) bool { return words()["operators"][syntax.Bare(names)] }
