package load_test

import (
	"fmt"
	"go/build"
	"go/types"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/load/loadtest"
)

func loadModule(t *testing.T, archive string) *load.Program {
	t.Helper()
	t.Setenv("GOWORK", "off")
	program, err := load.Load(loadtest.Write(t, archive), "", []string{"."})
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func TestDirectivesOfImportedMethods(t *testing.T) {
	const module = `
-- app.go --
package app

import "example.com/m/base"

//cache:repository
type Store interface {
	base.Users
	base.Defined
	base.Generic[int]
	base.Plain
}
-- base/base.go --
package base

%s

func Covered() int { return 1 }

type Orders interface {
	//cache:write orders
	Save()
}

type Users interface {
	//cache:write users
	Save()
}

type Defined hidden

type hidden interface {
	//cache:write hidden
	Clear()
}

type Generic[T any] interface {
	//cache:write generic
	Put(T)
}

type Other interface {
	//cache:write other
	Ping()
}
-- base/plain.go --
package base

type Plain interface{ Ping() }
`
	for name, c := range map[string]struct{ head, flags string }{
		"plain": {}, "line": {head: "//line base.tmpl:100:1"}, "cgo": {head: `import "C"`},
		"coverage": {flags: "-cover"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "cgo" && !build.Default.CgoEnabled {
				t.Skip("cgo is off")
			}
			t.Setenv("GOFLAGS", c.flags)
			program := loadModule(t, fmt.Sprintf(module, c.head))
			var got []string
			store := program.Roots[0].Types.Scope().Lookup("Store")
			for method := range store.Type().Underlying().(*types.Interface).Methods() {
				if found := program.Method(method); found != nil {
					got = append(got, fmt.Sprint(method.Name(), found.Directives))
				}
			}
			if want := "Clear[write hidden] Put[write generic] Save[write users]"; strings.Join(got, " ") != want {
				t.Errorf("got %v, want %s", got, want)
			}
		})
	}
}

func TestNearMissesInFilesWithNoDirective(t *testing.T) {
	program := loadModule(t, `
-- colon.go --
package app

//cache：repository
type A interface{}
-- apart.go --
package app

// cache: repository

type B interface {
	Save() // cache: write
	// cache write

	Drop()
} // cache: pass *
-- prose.go --
package app

type C struct {
	// cache key
	Key string // cache: skip
}

// cache: get
func get() {
	// cache: get
}
`)
	program.Index(program.Roots[0].Types)
	var got []string
	for _, problem := range program.Problems.Sorted() {
		got = append(got, fmt.Sprint(problem.Pos.Filename[strings.LastIndexAny(problem.Pos.Filename, `/\`)+1:], ":",
			problem.Pos.Line))
	}
	if want := "apart.go:3 apart.go:6 apart.go:7 apart.go:10 colon.go:3"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
