package shapes_test

import (
	"errors"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	loader "github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/shapes"
	"github.com/cachewright/cachewright/generator/model/shape"
)

var (
	fset     = token.NewFileSet()
	standard = importer.ForCompiler(fset, "gc", nil)
)

type importerFunc func(string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// load checks the declarations own in a package that imports one with the declarations ext.
func load(t *testing.T, own, ext string) *types.Package {
	t.Helper()
	pkg, _ := loadCode(t, own, ext)
	return pkg
}

// loadCode also returns the code of both.
func loadCode(t *testing.T, own, ext string) (*types.Package, noMethods) {
	t.Helper()
	const imports = `import ("database/sql"; "math/big"; "net"; "net/netip"; "sync"; "sync/atomic"; "time"; "unsafe");`
	code := noMethods{bodies: map[string]*loader.Bodies{}}
	check := func(name, source string, other *types.Package) *types.Package {
		file, err := parser.ParseFile(fset, name+".go", "package "+name+";"+imports+source, 0)
		if err != nil {
			t.Fatal(err)
		}
		config := types.Config{
			Importer: importerFunc(func(path string) (*types.Package, error) {
				if path == "example.com/ext" {
					return other, nil
				}
				return standard.Import(path)
			}),
			Error: func(err error) {
				if !strings.Contains(err.Error(), "imported and not used") {
					t.Error(err)
				}
			},
		}
		info := &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{},
			Defs:  map[*ast.Ident]types.Object{},
			Uses:  map[*ast.Ident]types.Object{},
		}
		pkg, _ := config.Check("example.com/"+name, fset, []*ast.File{file}, info)
		code.bodies[pkg.Path()] = &loader.Bodies{Code: loader.Code{Types: pkg, Files: []*ast.File{file}}, Info: info}
		return pkg
	}
	return check("own", `import "example.com/ext";`+own, check("ext", ext, nil)), code
}

type noMethods struct {
	bodies  map[string]*loader.Bodies
	library string // the package that is outside the module
}

func (n noMethods) ModuleFiles(path string) []string {
	if n.bodies[path] == nil || path == n.library {
		return nil
	}
	return []string{path}
}

func (n noMethods) Bodies(path string) *loader.Bodies { return n.bodies[path] }

func (noMethods) Import(path string) (*types.Package, error) { return nil, errors.New("no " + path) }

func (noMethods) Methods(*types.TypeName) []*ast.FuncDecl { return nil }

func typeOf(pkg *types.Package, name string) types.Type { return pkg.Scope().Lookup(name).Type() }

func wantError(t *testing.T, err error, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if err == nil || !strings.Contains(err.Error(), fragment) {
			t.Errorf("got error %v\nwant one with %q", err, fragment)
		}
	}
}

const textMethods = `func (X) MarshalText() ([]byte, error); func (*X) UnmarshalText([]byte) error;`

const binaryMethods = `func (X) MarshalBinary() ([]byte, error); func (*X) UnmarshalBinary([]byte) error;`

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		own, ext string
		want     []string
	}{
		"func": {`type T struct{ Rows []map[int]*Row }; type Row struct{ F func() }`, ``,
			[]string{"T.Rows[][].F: func() is not data", "//cache:skip Row.F"}},
		"every one": {`type T struct{ C chan int; P unsafe.Pointer; E error }`, ``,
			[]string{"T.C: chan int", "T.P: unsafe.Pointer", "T.E: error is an interface"}},
		"mutex": {
			`type T struct{ mu sync.Mutex }`, ``, []string{"T.mu.", "sync.Mutex has no", "//cache:skip T.mu"},
		},
		"private": {`type T = []ext.X`, `type X struct{ A int; b, c func() }`,
			[]string{"[].b: func() is not data", "//cache:skip ext.X.b", "//cache:skip ext.X.c"}},
		"pointer keys":   {`type T struct{ M map[struct{ P *int }]int }`, ``, []string{"T.M: its keys"}},
		"interface keys": {`type T struct{ M map[any]int }`, ``, []string{"T.M: its keys"}},
		"recursion with no name": {`type T = ext.X`, `type X struct{ Root *node }; type node struct{ Next *node }`,
			[]string{"T.Root.Next: ext.node is recursive", "//cache:skip T.Root"}},
	} {
		t.Run(name, func(t *testing.T) {
			pkg := load(t, c.own, c.ext)
			_, err := shapes.NewRules(pkg, noMethods{}).Value(typeOf(pkg, "T"))
			wantError(t, err, c.want...)
		})
	}
}

func TestSkip(t *testing.T) {
	pkg := load(t, `type Page[E any] struct{ Rows []E; next func() }; type T struct{ Page[int] }`, ``)
	rules := shapes.NewRules(pkg, noMethods{})
	wantError(t, rules.Skip(typeOf(pkg, "T"), "next"), "T declares no field next, only [Page]")
	wantError(t, rules.Skip(types.Typ[types.Int], "next"), "int is not a struct")
	if err := rules.Skip(typeOf(pkg, "Page"), "next"); err != nil {
		t.Fatal(err)
	}
	if s, err := rules.Value(typeOf(pkg, "T")); err != nil || !s.Lossy() {
		t.Errorf("value: %v", err)
	}
	_, err := rules.Key(typeOf(pkg, "T"))
	wantError(t, err, "cannot make a key of T.Page.next", "//cache:key -EXPR")
}

func TestOmit(t *testing.T) {
	pkg := load(t, `type Options struct{ Log func(); N int }; type T struct{ *Options; Other ext.X; At time.Time }`,
		`type X struct{ base }; type base struct{ Log func() }`)
	rules := shapes.NewRules(pkg, noMethods{})
	for _, omit := range [][][]string{
		{{"Log"}, {"Other", "Log"}},
		{{"Options", "Log"}, {"Other", "base", "Log"}},
	} {
		s, err := rules.Key(typeOf(pkg, "T"), omit...)
		if err != nil {
			t.Fatal(err)
		}
		if kept := s.Fields[0].Shape.Elem.Fields; len(kept) != 1 || kept[0].Var.Name() != "N" {
			t.Errorf("without %v, Options keeps %v", omit, kept)
		}
	}
}

func TestPair(t *testing.T) {
	pkg := load(t, `type T func(); type S string
		func encode(T) ([]byte, error); func decode([]byte) (T, error); func bare(T) []byte
		func encodeS(S) ([]byte, error); func decodeS([]byte) (S, error); type X = ext.X`,
		`type X int; func hidden(X) ([]byte, error)`)
	rules, own := shapes.NewRules(pkg, noMethods{}), pkg.Scope().Lookup
	wantError(t, rules.Pair(own("bare"), own("decode")), "bare must be a func(T) ([]byte, error), "+
		"but it is func(T) []byte")
	wantError(t, rules.Pair(own("encode"), own("decodeS")), "decodeS must be a func([]byte) (T, error)")
	wantError(t, rules.Pair(own("X").Type().(*types.Alias).Rhs().(*types.Named).Obj().Pkg().Scope().Lookup("hidden"),
		own("decode")), "hidden cannot be called")
	for _, suffix := range []string{"", "S"} {
		if err := rules.Pair(own("encode"+suffix), own("decode"+suffix)); err != nil {
			t.Fatal(err)
		}
	}
	wantError(t, rules.Pair(own("encode"), own("decode")), "T already has the codec encode, decode")
	for name, want := range map[string]shape.Kind{"T": shape.Paired, "S": shape.String} {
		if s, err := rules.Key(typeOf(pkg, name)); err != nil || s.Kind != want {
			t.Errorf("key %s: %+v, %v", name, s, err)
		}
	}
}

func TestKeyProperties(t *testing.T) {
	for _, c := range []struct {
		key, ext             string
		hasString, ambiguous bool
	}{
		{`struct{ A int; B [16]byte; C []byte; D *big.Int; E netip.Addr }`, ``, false, false},
		{`map[int][]*struct{ S string }`, ``, true, false},
		{`time.Time`, ``, false, true},
		{`**int`, ``, false, true},
		{`struct{ A sql.NullInt64 }`, ``, false, false},
		{`struct{ A *sql.NullInt64 }`, ``, false, true},
		{`net.IP`, ``, false, true},
		{`[]float64`, ``, false, true},
		{`any`, ``, true, true},
		{`ext.X`, `type X struct{ id [16]byte };` + binaryMethods, false, false},
		{`ext.X`, `type X struct{ s string };` + textMethods, true, false},
		{`ext.X`, `type X struct{ s string };` + binaryMethods, false, true},
		{`ext.X`, `type X struct{ n *big.Int; exp int };` + binaryMethods, false, true},
	} {
		pkg := load(t, "type T = "+c.key, c.ext)
		s, err := shapes.NewRules(pkg, noMethods{}).Key(typeOf(pkg, "T"))
		if err != nil {
			t.Fatal(err)
		}
		if s.HasString() != c.hasString || s.Ambiguous() != c.ambiguous {
			t.Errorf("%s %s: HasString %v, Ambiguous %v", c.key, c.ext, s.HasString(), s.Ambiguous())
		}
	}
}

func TestFingerprint(t *testing.T) {
	fingerprint := func(own, ext string) string {
		s, err := valueOf(t, own, ext, false)
		if err != nil {
			t.Fatal(err)
		}
		return s.Fingerprint()
	}
	seen := map[string][2]string{}
	for _, c := range [][2]string{
		{`type T struct{ A, B int }`},
		{`type T struct{ B, A int }`},
		{`type T struct{ A, B, C int }`},
		{`type T struct{ A, B int32 }`},
		{`type T struct{ A, B int "db:x" }`},
		{`type T struct{ A, B Cents }; type Cents int`},
		{`type T struct{ A, B *int }`},
		{`type T struct{ A, B [2]int }`},
		{`type T struct{ A, B [3]int }`},
		{`type T struct{ A, B *T }`},
		{`type T struct{ A *T; B *U }; type U struct{ A *T }`},
		{`type T struct{ A *T; B *U }; type U struct{ A *U }`},
		{`type T = ext.X`, `type X struct{ a int };` + textMethods},
		{`type T = ext.X`, `type X struct{ a int };` + binaryMethods},
		{`type T = ext.X`, `type X struct{ a, b int };` + binaryMethods},
		{`type T = ext.X`, `type X struct{ a, b int }`},
		{`type T = ext.X`, `type X struct{ b, a int }`},
		{`type T = ext.X`, `type X struct{ a, b cents }; type cents int`},
		{`type T = ext.X`, `type X struct{ a, b cents }; type cents int8`},
		{`type T = ext.X`, `type X struct{ a, b euros }; type euros int`},
		{`type T = ext.X`, `type X struct{ a [2]row }; type row struct{ x, y int }`},
		{`type T = ext.X`, `type X struct{ a [3]row }; type row struct{ x, y int }`},
		{`type T = ext.X`, `type X struct{ a [2]row }; type row struct{ y, x int }`},
		{`type T = ext.X`, `type X struct{ a [2]row }; type row struct{ x, y int "db:x" }`},
	} {
		sum := fingerprint(c[0], c[1])
		if other, ok := seen[sum]; ok {
			t.Errorf("one fingerprint for %q and %q", other, c)
		}
		seen[sum] = c
	}
	if _, ok := seen[fingerprint(`type T struct{ A, B N }; type N = rune; func (T) M()`, ``)]; !ok {
		t.Error("an alias or a method changed a fingerprint")
	}
}
