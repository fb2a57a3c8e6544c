package templates

import (
	"strings"
	"testing"
)

func TestFormatKeepsOnlyOldOutputThatIsTheSameCode(t *testing.T) {
	raw := "package p\n // F is long.\nfunc F (a int) (func () (int)) {\n" +
		"return func () (int) { return g(a)(" + strings.Repeat("a+", 60) + "1) }\n}\nvar s = \"a b\"\n"
	formatted, err := Format([]byte(raw), nil)
	if err != nil {
		t.Fatal(err)
	}
	want := string(formatted)
	respaced := strings.ReplaceAll(want, "\t", "    ")
	for old, want := range map[string]string{
		respaced:                                          respaced,
		strings.Replace(want, "a b", "a  b", 1):           want,
		strings.Replace(want, "long", "old", 1):           want,
		strings.Replace(want, "+ 1", "+ 2", 1):            want,
		strings.Replace(want, "g(a)", "g(a", 1):           want,
		strings.Replace(want, "return f", "return\nf", 1): want,
		want + "// more\n":                                want,
		want[:len(want)/2]:                                want,
	} {
		if got, err := Format([]byte(raw), []byte(old)); err != nil || string(got) != want {
			t.Errorf("over\n%s\ngot\n%s\n%v", old, got, err)
		}
	}
}
