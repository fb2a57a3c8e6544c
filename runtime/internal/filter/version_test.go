package filter

import (
	"strings"
	"testing"
)

func TestAVersionIsReadBackFromItsLabel(t *testing.T) {
	for _, k := range []kind{bitmapKind, nativeKind} {
		v, err := newVersion(k, 10_000_000, 0.001, 42)
		if err != nil {
			t.Fatal(err)
		}
		v.label = v.String() + " token"
		if got := parseVersion(v.label); got == nil || *got != *v {
			t.Errorf("got %+v, want %+v", got, v)
		}
	}
}

func TestADamagedLabelIsNoVersion(t *testing.T) {
	const good = "1 id bitmap 100 0.001 1 1472 10 42 7"
	if parseVersion(good) == nil {
		t.Fatalf("%q was refused", good)
	}
	for part, damaged := range map[string]string{
		good: "", "1 id": "2 id", "bitmap": "cuckoo", " 100 ": " 0 ", " 1 1472": " 0 1472", "0.001 1": "0.001 9999",
		"1472": "1473", " 1472": " 0", " 1472 ": " 8388608 ", " 10 ": " 0 ", " 10 42": " 65 42", " 42 7": "",
	} {
		if label := strings.Replace(good, part, damaged, 1); parseVersion(label) != nil {
			t.Errorf("%q was accepted", label)
		}
	}
}
