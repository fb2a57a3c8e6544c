package wire

import (
	"strings"
	"testing"
	"time"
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

func TestMirrors(t *testing.T) {
	type (
		day   time.Time
		level int8
		stop  struct {
			on day
			by map[level]any
		}
		trip struct{ stops []*stop }
	)
	sample := &trip{stops: []*stop{{on: day{}, by: nil}}}
	unchanged := func(mirror any) error {
		return Unchanged([]Layout{{Type: sample, Text: "{stops =_}", Mirrors: []any{mirror}}})
	}
	type mirror[On, By any] = []*struct {
		on On
		by By
	}
	if err := unchanged((*mirror[time.Time, map[int8]any])(nil)); err != nil {
		t.Error(err)
	}
	for _, was := range []any{
		(*mirror[line, map[int8]any])(nil),
		(*mirror[[3]int64, map[int8]any])(nil),
		(*mirror[time.Time, map[uint8]any])(nil),
		(*mirror[time.Time, map[int8]error])(nil),
		(*mirror[time.Time, *int])(nil),
		(*[]*struct{ on time.Time })(nil),
		(*[]*order)(nil),
	} {
		if err := unchanged(was); err == nil || !strings.HasPrefix(err.Error(), "wire.trip has changed") {
			t.Errorf("%T: got %v", was, err)
		}
	}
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
