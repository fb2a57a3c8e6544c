package fleet

import (
	"slices"
	"testing"

	"github.com/cachewright/cachewright/runtime/internal/journal"
)

func TestAScriptTakesFewerKeysIfTheyEnterAFilter(t *testing.T) {
	drop, add := Item{Op: journal.Op{Action: journal.DropKey}}, Item{Op: journal.Op{Action: journal.FilterAdd}}
	for name, c := range map[string]struct {
		items []Item
		want  int
	}{
		"a few":         {[]Item{drop, add}, 2},
		"many":          {slices.Repeat([]Item{drop}, 5000), 1024},
		"with a filter": {slices.Repeat([]Item{drop, add}, 5000), 2 * 128},
	} {
		if n, _ := fitInScript(c.items); n != c.want {
			t.Errorf("%s: a script takes %d items, want %d", name, n, c.want)
		}
	}
}
