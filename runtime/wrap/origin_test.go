package wrap

import (
	"io"
	"strings"
	"testing"
	"time"
)

func TestSettingsTellOriginsApartByValue(t *testing.T) {
	type config struct {
		limit int
		since time.Time
	}
	type store struct {
		config *config
		region string
		extra  io.Reader
		unused int
	}
	spell := func(change func(*store)) string {
		s := store{config: &config{10, time.Unix(5, 0).In(time.FixedZone("", 60))}, region: "north"}
		change(&s)
		return Settings(&s, "config.limit", "config.since", "region", "extra")
	}
	usual := spell(func(*store) {})
	if got := spell(func(s *store) { s.unused = 1 }); got != usual {
		t.Errorf("equal settings give %s and %s", usual, got)
	}
	for name, change := range map[string]func(*store){
		"limit":  func(s *store) { s.config.limit++ },
		"since":  func(s *store) { s.config.since = s.config.since.Add(1) },
		"region": func(s *store) { s.region = "south" },
		"extra":  func(s *store) { s.extra = strings.NewReader("") },
		"config": func(s *store) { s.config = nil },
	} {
		if spell(change) == usual {
			t.Errorf("a change to %s goes unseen in %s", name, usual)
		}
	}
}

func TestCutCountsCharacters(t *testing.T) {
	for text, want := range map[string]string{"": "", "ab": "ab", "abc": "abc", "abc  ": "abc", "äöü ": "äöü"} {
		if got := Cut(text, 3); got != want {
			t.Errorf("%q is cut to %q", text, got)
		}
	}
}
