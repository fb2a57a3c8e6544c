package origin

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/load"
)

func loadModule(t testing.TB, dir string) (*load.Program, []string) {
	t.Helper()
	program, err := load.Load(dir, "", []string{"."})
	if err != nil {
		t.Fatal(err)
	}
	paths, err := program.Packages("./...")
	if err != nil {
		t.Fatal(err)
	}
	return program, paths
}

// TestStores reads each exported method of the types called Store in testdata/stores.
// Its comment is what must come out.
func TestStores(t *testing.T) {
	program, paths := loadModule(t, "testdata/stores")
	reader := NewReader(program)
	model := program.Code("example.com/stores/model").Types.Scope()
	d := describer{reader, map[string]*Accessor{}, Harmless{}}
	for _, name := range []string{"Tenant", "Org"} {
		d.accessors[name] = reader.Accessor(model.Lookup(name).(*types.Func))
	}
	d.harmless = append(d.harmless, program.Code("example.com/stores/effects").Types.Scope().Lookup("Logger"))
	checked := 0
	for _, path := range paths {
		pkg := program.Code(path)
		store := pkg.Types.Scope().Lookup("Store")
		if store == nil {
			continue
		}
		for _, fn := range program.Methods(store.(*types.TypeName)) {
			if !fn.Name.IsExported() {
				continue
			}
			origin, want := types.NewPointer(store.Type()), strings.TrimSpace(fn.Doc.Text())
			method := library.Method(origin, fn.Name.Name)
			got := d.describe(origin, method)
			if strings.Contains(want, "absent: ") {
				got += "\nabsent: " + describeAbsence(reader.Method(origin, method, nil).Absence())
			}
			if checked++; got != want {
				t.Errorf("%s.%s:\n%s\nwant:\n%s", pkg.Types.Name(), fn.Name, got, want)
			}
		}
	}
	if checked < 70 {
		t.Errorf("only %d methods were found", checked)
	}
}

type describer struct {
	*Reader
	accessors map[string]*Accessor
	harmless  Harmless
}

var kindNames = map[Kind]string{
	Unknown: "opaque", Later: "later", ORMReads: "opaque", ORMWrites: "writes", Clock: "varies", Chance: "varies",
	State: "varies", Changes: "changes", Mutates: "mutates", CallsBack: "calls back", MustRun: "must run",
	Asserts: "asserts", Partial: "partial",
}

func (d describer) describe(origin types.Type, fn *types.Func) string {
	m, signature := d.Method(origin, fn, d.harmless), fn.Signature()
	var lines []string
	add := func(applies bool, parts ...any) {
		if applies {
			lines = append(lines, fmt.Sprint(parts...))
		}
	}
	for _, s := range m.Statements {
		add(true, "runs: ", describeStatement(s, signature))
	}
	for _, e := range m.Effects {
		add(true, kindNames[e.Kind], ": ", e.What)
	}
	add(m.Begins, "begins")
	add(m.TestsRows() && m.Opaque() == nil, "tests rows")
	add(m.Settings != nil, "settings: ", m.Settings)
	if unchecked, _ := m.Unchecked(); unchecked != nil && fn.Pkg().Name() != "flow" {
		add(true, "unchecked: ", unchecked.What)
	}
	for _, v := range m.Context {
		by := slices.DeleteFunc(slices.Sorted(maps.Keys(d.accessors)), func(name string) bool {
			return !d.accessors[name].Gives(v)
		})
		add(true, "context: ", v.Through(fn.Pkg()), v.Framework, " ", by,
			map[bool]string{true: " connection"}[v.Connection])
	}
	return strings.Join(slices.Compact(lines), "\n")
}

func describeStatement(s *Statement, signature *types.Signature) string {
	spell := func(refs ...*Ref) (list []string) {
		for _, ref := range refs {
			switch {
			case ref == nil:
				list = append(list, "?")
			case ref.Result:
				list = append(list, ref.Expr(cmp.Or(signature.Results().At(ref.Index).Name(), "result")))
			default:
				list = append(list, ref.Expr(signature.Params().At(ref.Index).Name()))
			}
		}
		return list
	}
	line := s.SQL + " (" + strings.Join(spell(s.Args...), ", ") + ")"
	var columns []string
	for _, name := range slices.Sorted(maps.Keys(s.columns())) {
		column := spell(s.columns()[name])[0]
		if name != fmt.Sprint("#", len(columns)) {
			column = name + "=" + column
		}
		columns = append(columns, column)
	}
	if columns != nil {
		line += " -> " + strings.Join(columns, ", ")
	}
	if s.Followed {
		line += " [followed]"
	}
	return line
}

func describeAbsence(a *Absence) string {
	switch {
	case a == nil:
		return "unknown"
	case a.Err != nil:
		return a.Err.Name()
	case a.Nil:
		return "nil"
	}
	return "empty"
}
