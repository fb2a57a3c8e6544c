package origin

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"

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

// TestStores reads each exported method of the types called Store in testdata/stores. Its comment is what must come out.
func TestStores(t *testing.T) {
	program, paths := loadModule(t, "testdata/stores")
	reader := NewReader(program)
	model := reader.packageAt("example.com/stores/model").Types.Scope()
	d := describer{reader, map[string]func(ContextValue) bool{}}
	for _, name := range []string{"Tenant", "Org"} {
		d.accounts[name] = reader.Accounts(model.Lookup(name).(*types.Func))
	}
	checked := 0
	for _, path := range paths {
		pkg := reader.packageAt(path)
		store := pkg.Types.Scope().Lookup("Store")
		for key, fn := range pkg.functions {
			if !strings.HasPrefix(key, "Store.") || !ast.IsExported(fn.Name.Name) {
				continue
			}
			origin, want := types.NewPointer(store.Type()), strings.TrimSpace(fn.Doc.Text())
			method := methodOf(origin, fn.Name.Name)
			got := d.describe(origin, method)
			if strings.Contains(want, "absent: ") {
				got += "\nabsent: " + describeAbsence(reader.Absence(origin, method))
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
	accounts map[string]func(ContextValue) bool
}

func (d describer) describe(origin types.Type, fn *types.Func) string {
	m, signature := d.Method(origin, fn), fn.Signature()
	var lines []string
	add := func(applies bool, parts ...any) {
		if applies {
			lines = append(lines, fmt.Sprint(parts...))
		}
	}
	for _, s := range m.Statements {
		add(true, "runs: ", describeStatement(s, signature))
	}
	if m.Opaque != nil {
		add(true, "opaque: ", m.Opaque.What)
	} else if m.Impure != nil && m.Varies == nil {
		add(true, "impure: ", m.Impure.What)
	}
	add(m.MayWrite != nil, "may write")
	add(m.Writes != nil, "writes")
	if m.Varies != nil {
		add(m.Impure != nil && (m.Clock != nil) == (m.Varies.What == "uses the time"), "varies: ", m.Varies.What)
	}
	add(m.Begins, "begins")
	add(m.Partial != nil && fn.Pkg().Name() != "flow", "partial")
	for _, i := range m.Callbacks {
		add(true, "callbacks: ", signature.Params().At(i).Name())
	}
	for _, mutation := range m.Mutations {
		add(true, "writes into: ", signature.Params().At(mutation.Param).Name())
	}
	for _, v := range m.Context {
		by := slices.DeleteFunc(slices.Sorted(maps.Keys(d.accounts)), func(name string) bool { return !d.accounts[name](v) })
		add(true, "context: ", v.Through(fn.Pkg()), " ", by, map[bool]string{true: " connection"}[v.Connection])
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
	columns := spell(s.Columns...)
	for _, name := range slices.Sorted(maps.Keys(s.named)) {
		columns = append(columns, name+"="+spell(s.Column(0, name))[0])
	}
	if columns != nil {
		line += " -> " + strings.Join(columns, ", ")
	}
	flags := map[string]bool{"first": s.FirstRow, "repeats": s.Repeats, "tx": s.InTx}
	if maps.DeleteFunc(flags, func(_ string, set bool) bool { return !set }); len(flags) > 0 {
		line += fmt.Sprint(" ", slices.Sorted(maps.Keys(flags)))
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
