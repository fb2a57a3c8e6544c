package wire

import (
	"strings"
	"testing"
)

type order struct {
	ID    int64
	Lines map[string][]*line
	Done  func()
}

type line struct {
	Sum  [2]uint8
	Note any
}

func TestUnchanged(t *testing.T) {
	const text = "*{ID int64; Lines map[string][]*{Sum [2]uint8; Note interface}; Done _}"
	if err := Unchanged([]Layout{{Type: (**order)(nil), Text: text}}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ now, was, blamed string }{
		{"; Done _", "", "order"},
		{"; Done _", "; Done _; Old bool", "order"},
		{"ID int64", "ID int", "order"},
		{"ID int64", "Id int64", "order"},
		{"[]*{", "[]{", "order"},
		{"; Note interface", "", "line"},
		{"[2]", "[20]", "line"},
	} {
		err := Unchanged([]Layout{{Type: (**order)(nil), Text: strings.Replace(text, c.now, c.was, 1)}})
		if err == nil || !strings.HasPrefix(err.Error(), "wire."+c.blamed+" has changed") {
			t.Errorf("%q for %q: got %v", c.was, c.now, err)
		}
	}
}
