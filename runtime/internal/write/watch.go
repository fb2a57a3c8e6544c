package write

import (
	"slices"

	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/runtime/internal/read"
)

var verbNames = [...]string{VerbWrite: "write", VerbUpdate: "update", VerbDelete: "delete"}

// show tells a watcher of an open write, and has the transactions around it tell of their ends.
func (w *Method) show(to read.Watcher, around surroundings) {
	claims := read.Claims{
		Repository: w.repo, Name: w.spec.Name, Verb: verbNames[w.spec.Verb],
		Changes: w.spec.Changes, Claimed: w.spec.Claimed, Keeps: w.spec.Keeps,
	}
	for _, effect := range w.plan().Effects(rows.Done) {
		if slices.ContainsFunc(effect.Drops, rows.Drop.IsWhole) {
			claims.Drops = append(claims.Drops, effect.Read)
		}
	}
	for _, t := range w.spec.Targets {
		claims.Names = append(claims.Names, t.Read)
	}
	to.Writing(claims)
	for _, t := range around.open {
		t.watch(to)
	}
}

func (t *transaction) watch(watcher read.Watcher) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.watchers, watcher) {
		t.watchers = append(t.watchers, watcher)
	}
}

func (t *transaction) tellWatchers() {
	t.mu.Lock()
	watchers := t.watchers
	t.watchers = nil
	t.mu.Unlock()
	for _, watcher := range watchers {
		watcher.Written(t.before)
	}
}
