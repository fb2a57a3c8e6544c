package directive

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"strings"
	"testing"
)

const prose, mistake = "prose", "mistake"

func TestParse(t *testing.T) {
	same := func(outcome string) [3]string { return [3]string{outcome, outcome, outcome} }
	onInterface, outsideCode := [3]string{prose, prose, mistake}, [3]string{prose, mistake, mistake}
	for want, comments := range map[[3]string][]string{
		same("get"):                       {"//cache:get", "//\tcache:get // as it is read often"},
		same("get ttl=1m"):                {"// cache:get  ttl=1m \r", "//\u00a0cache:get\u00a0ttl=1m"},
		same(`require url != "http://x"`): {`//cache:require url != "http://x" // not x`},
		same(mistake): {
			"//cache:Get", "// cache:Get", "//cache: get", "//cache :get", "///cache:get", "//cach:get",
			"//cache:nothing",
			"//cache：write", "// cache：repository", "//cache∶get", "//ｃａｃｈｅ:get", "//саchе:get", "//\u200bcache:get",
			"//ca\u00adche:get",
			"//cache:\u2060get", "//cache:get\u200b", "//cache::get", "//cahce:wirte", "//cacne:get",
			"//cachewright:get", "//go:cache:get",
			"//@cache:get", "/*cache:get*/", "/* cache:get */", "/**\n * Reads a row.\n * cache:get ttl=1m\n */",
			"//cache:get //cache:bloom ScanIDs", "//cache:get // cache:key id",
			"//cache:require " + strings.Repeat("(", MaxLength),
		},
		outsideCode: {
			"//cache write ByID(u.ID)", "// cache write ByID(u.ID)", "// Cache write ByID(u.ID)", "// cache repository",
			"//cache;get", "//cache.get",
			"//cache-get", "//cache_get", "//cache/get", "//cachewrite ByID(id)", "// cache: repository",
			"// cache: wirte", "// cache:repositroy",
			"// cache notfound nil", "// cached: get", "//cache、write",
		},
		onInterface: {
			"//cache:", "//cache", "// cache: get it first", "// cache:users:42 is the key", "// cache:гет",
			"// Save stores a user. //cache:write", "// Save stores a user. cache:write ByID(u.ID) It is slow.",
		},
		same(prose): {
			"// Cache: none, on purpose", "// Note: get is slow", "//go:generate go tool cachewright",
			"//\t//cache:get", "// //cache:get",
			"// Cache write failures are ignored", "// cache write failures are ignored", "// Cache key: user:{id}",
			"// Cache key format",
			"// CacheRepository", "// cacheKey returns the key", "// cache.Get(key)", "// Cached on read.", "// Cache",
			"// 缓存: get",
			"// It has no cache:get since it is random.", "// See `cache:get`", "//   - cache:get marks a read",
			"/*\n//cache:get\nOld() error\n*/",
		},
	} {
		for _, comment := range comments {
			for at, want := range want {
				got := prose
				if d, err := Parse(1, comment, Place(at)); err != nil {
					got = mistake
				} else if d != nil {
					got = d.String()
				}
				if got != want {
					t.Errorf("%.60q in place %d: got %q, want %q", comment, at, got, want)
				}
			}
		}
	}
}

func outcome(lines []string) string {
	group := new(ast.CommentGroup)
	for _, line := range lines {
		group.List = append(group.List, &ast.Comment{Slash: 1, Text: line})
	}
	found, mistakes := ParseGroup(group, OnAnInterface)
	if len(mistakes) > 0 {
		return mistake
	}
	return fmt.Sprint(found)
}

// A formatter may break a line that has a space after its slashes, and join it to the long lines around it.
func TestWrappedDirectivesAreRefused(t *testing.T) {
	for _, directive := range []string{
		"cache:get ttl=1m shared fold = strings.ToLower tier=local",
		"cache:write ByID(u.ID), ByEmail(u.Email), List(u.Shop, _)",
		`cache:require id > 0 && len(name) + 1 <= 20 || name == "a b" else ErrInvalid`,
		"cache:notfound ErrMissing if errors.Is(err, sql.ErrNoRows)",
		"cache:context tenant=Shop, Region tx=InTx",
		"cache:key day.Unix(), -day",
	} {
		words := strings.Fields(directive)
		for i := 1; i < len(words); i++ {
			for _, after := range []string{"", " Then some long prose follows."} {
				first, second := "// "+strings.Join(words[:i], " "), "// "+strings.Join(words[i:], " ")+after
				// What is plainly unfinished is refused when its arguments are checked.
				unfinished := i == 1 &&
					!strings.HasPrefix(directive, "cache:get") && !strings.HasPrefix(directive, "cache:write") ||
					strings.ContainsAny(first[len(first)-1:], ",=>&|+") || words[i-1] == "if" || words[i-1] == "else" ||
					strings.Count(first, `"`) == 1
				if got := outcome([]string{first, second}); got != mistake && !unfinished {
					t.Errorf("%q, then %q: got %s", first, second, got)
				}
			}
		}
	}
	if got := outcome([]string{"// ttl=1m shared", "//", "//cache:repository"}); got != mistake {
		t.Errorf("options that gofmt has moved above their directive: got %s", got)
	}
	for _, line := range []string{
		"// ByID returns a user.", "// shared by all shops", "//nolint:revive", "// TODO(ann): page it",
		"// Deprecated", "// ----",
		"// if it is missing, nil", "// - at most ten", "// https://example.com/?a=b", "// ByID(0) is never found",
	} {
		for _, directive := range []string{"get", "require id > 0"} {
			if got := outcome([]string{"// cache:" + directive, line}); got != "["+directive+"]" {
				t.Errorf("%q after %s: got %s", line, directive, got)
			}
		}
	}
}

func TestSplitting(t *testing.T) {
	list, err := Text{1, `A(x, y), B{1, 2} ,",", ','`}.List()
	if got := fmt.Sprintf("%q", list); err != nil || got != `["A(x, y)" "B{1, 2}" "\",\"" "','"]` {
		t.Errorf("List: %s, %v", got, err)
	}
	const text = "ttl = 1h30m shared\ttenant=F, G  jitter=2.5% fold=(func(s string) string { return s }) name=a-b.c"
	options, err := Text{1, text}.Options()
	const want = "[{ttl 1h30m false} {shared  true} {tenant F, G false} {jitter 2.5% false} " +
		"{fold (func(s string) string { return s }) false} {name a-b.c false}]"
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
			mistake, ok := errors.AsType[*Error](err)
			if err != nil && (!ok || mistake.Pos < start || int(mistake.Pos) > start+len(comment)) {
				t.Fatalf("the error %v is outside the comment", err)
			}
		}
		d, err := Parse(start, comment, OnAnInterface)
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
