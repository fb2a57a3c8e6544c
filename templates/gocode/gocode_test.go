package gocode_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/templates/gocode"
)

// world type-checks packages from source, each importing those before it.
type world map[string]*types.Package

func (w world) Import(path string) (*types.Package, error) { return w[path], nil }

func (w world) add(t *testing.T, path string, sources ...string) *types.Package {
	t.Helper()
	fset := token.NewFileSet()
	var files []*ast.File
	for _, source := range sources {
		file, err := parser.ParseFile(fset, "", source, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	pkg, err := (&types.Config{Importer: w}).Check(path, fset, files, nil)
	if err != nil {
		t.Fatalf("%v\n%s", err, strings.Join(sources, "\n"))
	}
	w[path] = pkg
	return pkg
}

func libraries(t *testing.T) world {
	t.Helper()
	w := world{"unsafe": types.Unsafe}
	w.add(t, "x.dev/lib/internal/hidden", "package hidden; type T int; type Public int")
	w.add(t, "x.dev/lib", `package lib; import "x.dev/lib/internal/hidden"
		type Alias = hidden.T; type Page[E any] []E; type Set[E comparable] = map[E]bool
		type private int; type number = int
		var Hidden hidden.T; var Private []private; var Number number; var Argument Page[private]
		var Field struct{ a int }; var Method interface{ m() }; var Func func() private`)
	for path, name := range map[string]string{
		"x.dev/a/v1": "v1", "x.dev/b/v1": "v1", "x.dev/pgx/v5": "pgx", "x.dev/yaml.v3": "yaml", "x.dev/time": "time",
		"x.dev/user": "user", "x.dev/runtime": "runtime", "x.dev/vendor": "vendor", "x.dev/dot": "dot",
		"x.dev/err": "err",
	} {
		w.add(t, path, "package "+name+"; type ID int")
	}
	return w
}

const source = `package app
import ("unsafe"; a "x.dev/a/v1"; b "x.dev/b/v1"; "x.dev/pgx/v5"; "x.dev/yaml.v3"; clock "x.dev/time"; "x.dev/user"
	"x.dev/runtime"; "x.dev/vendor"; . "x.dev/dot"; "x.dev/lib"; failure "x.dev/err")
type time struct{}
type filter struct{}
type any int
var Want func(user user.ID, filter filter, _ a.ID, v1 b.ID, runtime pgx.ID, key yaml.ID,
	c clock.ID, nil time, err ID, args ...interface{}) (
	runtime.ID, vendor.ID, failure.ID, lib.Alias, lib.Page[a.ID], lib.Set[b.ID],
	func(string, ...any), func() (a, b int), unsafe.Pointer,
	chan (<-chan int), chan<- chan int, <-chan func() int, [2]map[rune]*byte,
	struct{ filter; *user.ID; A int "json:\"a\""; B int "a\x60b" }, interface{ error; M(...int) }, *user.ID)
`

// TestPrintedTypesAreIdentical compiles a function with the printed signature, whose body uses every type again.
func TestPrintedTypesAreIdentical(t *testing.T) {
	for _, localsFirst := range []bool{true, false} {
		w := libraries(t)
		pkg := w.add(t, "x.dev/app", source)
		sig := pkg.Scope().Lookup("Want").Type().(*types.Signature)
		file := gocode.NewFile(names.NewPackage(pkg))
		if !localsFirst {
			file.Type(sig)
		}
		scope := file.Scope()
		var params []string
		for param := range sig.Params().Variables() {
			params = append(params, scope.Name(param.Name()))
		}
		name := file.Name("lib") // imported by the other file
		file.Func().Id(name).Add(file.Signature(sig, params, nil)).Block(
			jen.Id("Want").Op("=").Id(name),
			jen.Var().Id("_").Add(file.Type(sig)).Op("=").Id("Want"),
			jen.Panic(jen.Nil()),
		)
		code := file.GoString()
		w.add(t, "x.dev/app", source, code)
		for _, want := range []string{"lib.Alias", `pgx "x.dev/pgx/v5"`, "args ...interface{}"} {
			if localsFirst && !strings.Contains(code, want) {
				t.Errorf("no %s in\n%s", want, code)
			}
		}
	}
}

func TestNameable(t *testing.T) {
	w := libraries(t)
	app, sibling := types.NewPackage("x.dev/library", "library"), types.NewPackage("x.dev/lib/sub", "sub")
	for name, want := range map[string]bool{
		"Alias": true, "Number": true, "Hidden": false, "Private": false, "Argument": false, "Field": false,
		"Method": false, "Func": false,
	} {
		if got := names.Nameable(app, w["x.dev/lib"].Scope().Lookup(name).Type()); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	if !names.Nameable(sibling, w["x.dev/lib"].Scope().Lookup("Hidden").Type()) {
		t.Error("an internal package is not importable from beside it")
	}
	number := w["x.dev/lib"].Scope().Lookup("Number").Type()
	if got := gocode.NewFile(names.NewPackage(app)).Type(number).GoString(); got != "int" {
		t.Errorf("an unexported alias of int is printed as %s", got)
	}
}

func TestNamesAcrossFilesAndScopes(t *testing.T) {
	p := names.NewPackage(world{}.add(t, "x.dev/app", "package app; type CachedA int"))
	if p.Claim("CachedA") || !p.Claim("CachedB") || p.Claim("CachedB") {
		t.Error("Claim must succeed once, and only for a free name")
	}
	first, second := gocode.NewFile(p), gocode.NewFile(p)
	scope := first.Scope()
	got := []string{
		first.Name("codec"), second.Name("codec"), scope.Name("codec"),
		scope.Name("i"), scope.Child().Name("i"), scope.Child().Name("i"), first.Name("i"),
		scope.Name(""), scope.Name("_"), scope.Name("type"), scope.Name("len"), scope.Name("v1"), scope.Name("v1"),
	}
	if want := "codec codec2 codec3 i i2 i2 i3 arg arg2 type2 len2 v1 v1_2"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
