package schema

import (
	_ "embed"
	"strings"
	"sync"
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

var builtins = sync.OnceValue(func() map[string]Class {
	classes := map[string]Class{}
	var class Class
	for word := range strings.FieldsSeq(builtinList) {
		if heading, ok := strings.CutSuffix(word, ":"); ok {
			class = Class(heading)
		} else {
			classes[word] = class
		}
	}
	return classes
})

// Builtin classifies a function that the schema does not define.
func Builtin(name string) Class {
	switch class := builtins()[name]; {
	case class != Unknown:
		return class
	case strings.HasPrefix(name, "pg_"), strings.HasPrefix(name, "has_") && strings.HasSuffix(name, "_privilege"):
		return Volatile // the server's own state
	case strings.HasPrefix(name, "st_"):
		return PureSet // PostGIS
	}
	return Unknown
}
