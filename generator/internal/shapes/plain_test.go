package shapes_test

import (
	"testing"

	"github.com/cachewright/cachewright/generator/internal/shapes"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// valueOf shapes own's type T. The package ext is in the user's module unless it is a library.
func valueOf(t *testing.T, own, ext string, library bool) (*shape.Shape, error) {
	t.Helper()
	pkg, code := loadCode(t, own, ext)
	if library {
		code.library = "example.com/ext"
	}
	return shapes.NewRules(pkg, code).Value(typeOf(pkg, "T"))
}

func TestPlainFieldsAreCarried(t *testing.T) {
	for name, c := range map[string]struct {
		own, ext string
		library  bool
	}{
		"private":             {own: `type T = []ext.X`, ext: `type X struct{ A, b, c int }`},
		"promoted marshaller": {own: `type T struct{ X ext.X }`, ext: `type X struct{ time.Time; note string }`},
		"half a marshaller": {
			own: `type T struct{ X ext.X }`, ext: `type X struct{ a int }; func (X) MarshalText() ([]byte, error)`,
		},
		"marshaller around it": {
			own: `type T = X; type X struct{ Y ext.Y };` + textMethods, ext: `type Y struct{ a int }`,
		},
		"hidden promoted field": {ext: `type X struct{ base; ID string }; type base struct{ ID int }`},
		"embedded pointer":      {ext: `type X struct{ *base }; type base struct{ ID int }`},
		"tests for nil": {
			ext: `type X struct{ a, b *int }; func (x X) M() bool { return x.a != nil || x == X{} }`,
		},
		"constant number": {ext: `type X struct{ n *big.Int }; var zero = big.NewInt(0)`},
		"constant table": {
			ext: `type X struct{ n int }; var s [2]string; func (x X) M() string { return s[x.n] }`,
		},
		"others' pointers": {ext: `type X struct{ a, b *int }; var db *sql.DB`},
		"row that closes":  {ext: `type X struct{ open bool }; func (x *X) Close() { x.open = false }`},
		"library's row":    {ext: `type X struct{ ID int; raw []byte; at *time.Time }`, library: true},
		"library's value":  {own: `type T = ext.X`, ext: `type X struct{ a, b int }`, library: true},
	} {
		t.Run(name, func(t *testing.T) {
			if c.own == "" {
				c.own = `type T = *ext.X`
			}
			if s, err := valueOf(t, c.own, c.ext, c.library); err != nil || s.Lossy() {
				t.Error(err)
			}
		})
	}
}

func TestWhatIsNotPlainIsRefused(t *testing.T) {
	const def = `type X struct{ N int; d *def }; type def struct{ name string };`
	for name, c := range map[string]struct {
		ext, want string
		library   bool
	}{
		"func":      {ext: `type X struct{ N int; d []row }; type row struct{ f func() }`, want: "T.d[].f: func()"},
		"channel":   {ext: `type X struct{ N int; d pipe }; type pipe chan int`, want: "T.d: ext.pipe"},
		"lock":      {ext: `type X struct{ N int; d *sync.Mutex }`, want: "sync.Mutex has no"},
		"once":      {ext: `type X struct{ N int; d once }; type once sync.Once`, want: "private to Go's library"},
		"no copies": {ext: `type X struct{ _ no; d int }; type no struct{}; func (*no) Lock()`, want: "not be copied"},
		"unsafe":    {ext: `type X struct{ N int; d unsafe.Pointer }`, want: "T.d: unsafe.Pointer is not data"},
		"uintptr":   {ext: `type X struct{ N int; d [1]uintptr }`, want: "T.d[]: a uintptr"},
		"interface": {ext: `type X struct{ N int; d error }`, want: "T.d: error is an interface"},
		"database":  {ext: `type X struct{ N int; d *sql.DB }`, want: "sql.DB has no"},
		"file":      {ext: `type X struct{ d int }; func (X) Close() error`, want: "has the method Close"},
		"recursion": {
			ext: `type X struct{ N int; d *node }; type node struct{ next *node }`, want: "T.d.next: ext.node",
		},
		"token":    {ext: `type X struct{ N int; d *struct{} }`, want: "points to nothing"},
		"handle":   {ext: `type X struct{ d *string }`, want: "T is only a pointer"},
		"sentinel": {ext: def + `var Red = X{d: &def{}}`, want: "the variable ext.Red can hold one"},
		"table":    {ext: def + `var all map[string]*def`, want: "the variable ext.all"},
		"element":  {ext: def + `var all [2]def; func F() X { return X{d: &all[0]} }`, want: "the variable ext.all"},
		"untyped":  {ext: def + `var all sync.Map; func F(d *def) { all.Store(1, d) }`, want: "the variable ext.all"},
		"boxed":    {ext: def + `var none any = &def{}`, want: "the variable ext.none"},
		"compared": {ext: def + `func (x X) Is(y X) bool { return x == y }`, want: "package ext compares them"},
		"switched": {ext: def + `func F(x, y X) { switch x.d { case y.d: } }`, want: "package ext compares them"},
		"key":      {ext: def + `func F() { _ = map[*def]int{} }`, want: "package ext compares them"},
		"capacity": {ext: `type X struct{ d []int }; func (x X) M() int { return cap(x.d) }`, want: "its capacity"},
		"atomic": {
			ext: `type X struct{ d int64 }; func (x *X) M() { atomic.AddInt64(&x.d, 1) }`, want: "between goroutines",
		},
		"index": {
			ext: `type X struct{ N, d int }; var names []string; func Add(s string) { names = append(names, s) }
				func (x X) String() string { return names[x.d] }`,
			want: "looks it up in the variable names",
		},
		"symbol": {
			ext: `type X struct{ d int }; var all *table; type table struct{ sync.Mutex }`, want: "is only a number",
		},
		"library's pointer": {ext: def, want: "package ext is in another module", library: true},
		"library's number":  {ext: `type X struct{ d int }`, want: "is only a number", library: true},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := valueOf(t, `type T = ext.X`, c.ext, c.library)
			wantError(t, err, "cannot cache T.d", c.want, "with //cache:codec", "//cache:skip T.d")
		})
	}
}

func TestAddressesOfPlainStructs(t *testing.T) {
	const kind = `type X struct{ a, b string };`
	for name, c := range map[string]struct {
		own, ext, want string
		library        bool
	}{
		"sentinel":           {`*ext.X`, kind + `var A = &X{}`, "the variable ext.A", false},
		"sentinel around it": {`*ext.Y`, kind + `type Y struct{ X X }; var A = &Y{}`, "the variable ext.A", false},
		"recursive sentinel": {`ext.X`, `type X struct{ Next *X; a int }; var A = &X{}`, "the variable ext.A", false},
		"library's sentinel": {`*ext.X`, `type X struct{ A, b int }; var A = &X{}`, "the variable ext.A", true},
		"library's handle":   {`*ext.X`, kind, "it has no exported field", true},
		"key":                {`map[ext.X]int`, `type X struct{ a, b *int }`, "its keys", false},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := valueOf(t, "type T struct{ F "+c.own+" }", c.ext, c.library)
			wantError(t, err, "cannot cache T.F", c.want, "with //cache:codec")
		})
	}
}

func TestPlainFieldsMakeNoKey(t *testing.T) {
	pkg, code := loadCode(t, `type T = ext.X`, `type X struct{ A, b, c int }`)
	_, err := shapes.NewRules(pkg, code).Key(typeOf(pkg, "T"))
	wantError(t, err, "cannot make a key of T.b: the field is unexported")
}
