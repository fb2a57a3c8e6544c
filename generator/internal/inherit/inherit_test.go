package inherit

import (
	"fmt"
	"go/types"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/load/loadtest"
)

const source = `
-- base/base.go --
//cache:notfound nil
//cache:on none
package base

//cache:pass Count*
type Reader interface {
	//cache:get ttl=1h
	Get() (int, error)
	CountAll() (int, error)
	FindOne() (int, error)
}
-- store/store.go --
//cache:context none
//cache:on Other
//cache:write Save*
package store

import "example.com/m/base"

//cache:repository
//cache:notfound ErrNone
//cache:get *, FindOne, SaveDraft
//cache:pass Find*
type Store interface {
	base.Reader
	//cache:get ttl=1m
	Get() (int, error)
	List() (int, error)
	Save() error
	SaveDraft() error
}

type Left interface {
	//cache:get
	Get() (int, error)
}

type Right interface {
	//cache:pass
	Get() (int, error)
}

//cache:repository
//cache:bloom
//cache:context none
//cache:context none
//cache:pass a.b
type Torn interface {
	Left
	Right
}
`

func gather(t *testing.T, name string) (*Interface, *directive.Reporter) {
	t.Helper()
	program := loadtest.Load(t, source)
	report := &directive.Reporter{Fset: program.Fset}
	return Gather(program, program.Roots[1].Types.Scope().Lookup(name).(*types.TypeName), report), report
}

func TestTheNearestDirectiveWins(t *testing.T) {
	t.Parallel()
	store, report := gather(t, "Store")
	want := map[string]string{
		"Get":       "own=[get ttl=1m] notfound ErrNone, on 1, pattern write=false pass=false get=true",
		"List":      "own=[] notfound ErrNone, on 1, pattern write=false pass=false get=true",
		"Save":      "own=[] notfound ErrNone, on 1, pattern write=true pass=false get=true",
		"SaveDraft": "own=[] notfound ErrNone, on 1, pattern write=true pass=false get=true",
		// These come through the other package, whose defaults are further away than the repository's own.
		"CountAll": "own=[] notfound ErrNone, on 2, pattern write=false pass=true get=false",
		"FindOne":  "own=[] notfound ErrNone, on 2, pattern write=false pass=true get=false",
	}
	for _, m := range store.All {
		notFound, _ := m.Nearest("notfound")
		got := fmt.Sprintf("own=%v %v, on %d, pattern write=%v pass=%v get=%v",
			m.Directives, notFound, len(m.Saying("on")), m.PatternVerb() == "write", m.PatternVerb() == "pass",
			m.MatchesGet())
		if got != want[m.Func.Name()] {
			t.Errorf("%s: got %s, want %s", m.Func.Name(), got, want[m.Func.Name()])
		}
	}
	if len(store.All) != len(want) || len(report.Problems) > 0 {
		t.Errorf("got %d methods, and the problems %v", len(store.All), report.Problems)
	}
}

func TestMistakesAreReported(t *testing.T) {
	t.Parallel()
	_, report := gather(t, "Torn")
	mistakes := []string{
		"cache:bloom belongs on a method", "cache:context is given twice", `"a.b" is not a pattern`,
		"gets different directives for Get from Left and Right",
	}
	for _, want := range mistakes {
		if !strings.Contains(report.Problems.Error(), want) {
			t.Errorf("%q is not among:\n%v", want, report.Problems)
		}
	}
	if len(report.Problems) != len(mistakes) {
		t.Errorf("got:\n%v", report.Problems)
	}
}
