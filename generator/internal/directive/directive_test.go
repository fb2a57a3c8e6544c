package directive

import (
	"errors"
	"fmt"
	"go/token"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	const prose, mistake = "prose", "mistake"
	for _, c := range []struct{ comment, onInterface, elsewhere string }{
		{"//cache:get", "get", "get"},
		{"// cache:get  ttl=1m \r", "get ttl=1m", "get ttl=1m"},
		{"//\u00a0cache:get\u00a0ttl=1m", "get ttl=1m", "get ttl=1m"},
		{`//cache:require url != "http://x" // not x`, `require url != "http://x"`, `require url != "http://x"`},
		{"//cache:Get", mistake, mistake},
		{"// cache:Get", mistake, mistake},
		{"//cache: get", mistake, mistake},
		{"//cache :get", mistake, mistake},
		{"///cache:get", mistake, mistake},
		{"//cach:get", mistake, mistake},
		{"//cache:nothing", mistake, mistake},
		{"//cache:", mistake, prose},
		{"// cache: get it first", mistake, prose},
		{"// cache:users:42 is the key", mistake, prose},
		{"// Cache: none, on purpose", prose, prose},
		{"// Note: get is slow", prose, prose},
		{"//go:generate go tool cachewright", prose, prose},
		{"//\t//cache:get", prose, prose},
		{"//cache:require " + strings.Repeat("(", MaxLength), mistake, mistake},
	} {
		for onInterface, want := range map[bool]string{true: c.onInterface, false: c.elsewhere} {
			got := prose
			if d, err := Parse(1, c.comment, onInterface); err != nil {
				got = mistake
			} else if d != nil {
				got = d.String()
			}
			if got != want {
				t.Errorf("%.60q, on an interface %v: got %q, want %q", c.comment, onInterface, got, want)
			}
		}
	}
}

func TestSplitting(t *testing.T) {
	list, err := Text{1, `A(x, y), B{1, 2} ,",", ','`}.List()
	if got := fmt.Sprintf("%q", list); err != nil || got != `["A(x, y)" "B{1, 2}" "\",\"" "','"]` {
		t.Errorf("List: %s, %v", got, err)
	}
	options, err := Text{1, "ttl = 1h30m shared\ttenant=F, G jitter=2.5% fold=(func(s string) string { return s }) name=a-b.c"}.Options()
	const want = "[{ttl 1h30m false} {shared  true} {tenant F, G false} {jitter 2.5% false} {fold (func(s string) string { return s }) false} {name a-b.c false}]"
	if got := fmt.Sprint(options); err != nil || got != want {
		t.Errorf("Options: %s, %v", got, err)
	}
	rule, otherwise, _ := Text{1, `f(func() { if a {} else {} }) && s != "else" else ErrBad`}.Cut(token.ELSE)
	if !strings.HasSuffix(rule.Source, `"else"`) || otherwise.Source != "ErrBad" {
		t.Errorf("Cut: %q, %q", rule, otherwise)
	}
}

// FuzzParse checks that nothing panics, and that every piece and error points into the comment.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"//cache:get ttl=1m shared fold = strings.ToLower // why",
		"// cache:write ByID(each(rows).ID), List(p.Shop, _)",
		"//cache:notfound &Missing{ID: id} if errors.As(err, new(*Missing))",
		"//cache:require s != `a,)` && r != '(' else Err /* x",
		"//cache:context tenant=F,,G tx==",
		"//cache:key ) \xff \ufeff \x00 (",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, comment string) {
		const start = 100
		inside := func(err error) {
			if mistake, ok := errors.AsType[*Error](err); err != nil && (!ok || mistake.Pos < start || int(mistake.Pos) > start+len(comment)) {
				t.Fatalf("the error %v is outside the comment", err)
			}
		}
		d, err := Parse(start, comment, true)
		if inside(err); d == nil {
			return
		}
		list, err := d.Args.List()
		inside(err)
		options, err := d.Args.Options()
		inside(err)
		before, after, _ := d.Args.Cut(token.IF)
		list = append(list, d.Args, before, after)
		for _, option := range options {
			list = append(list, option.Name, option.Value)
		}
		for _, piece := range list {
			if piece.Source != "" && !strings.HasPrefix(comment[piece.Pos-start:], piece.Source) {
				t.Fatalf("%q is not at offset %d", piece.Source, piece.Pos-start)
			}
		}
	})
}
