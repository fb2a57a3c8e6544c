package oracle

import (
	"slices"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/runtime/wrap"
)

const noRows = "[]"

type write struct {
	statement
	summary *summary.Summary
	changes []rows.Change
	slots   summary.Slots
	method  *wrap.Write
}

// An outcome is one run of a write.
type outcome struct {
	arguments []any
	returned  [][]any
	affected  int64
}

// summarize binds a statement's arguments as a wrapper does. A string names no integer, since it has several
// spellings, nor an integer a text, and only a time is never NULL.
func (t *trial) summarize(c *catalog.Catalog, s statement) *summary.Summary {
	isNumber := func(n int) bool {
		_, isText := t.world.domains[s.arguments[n-1]][0].(string)
		return !isText
	}
	return t.db.summarize(c, s, isNumber).Bind(func(v summary.Value, kind summary.Kind) (summary.Value, bool) {
		if v.Source != summary.Argument && v.Source != summary.Element || kind == summary.Inexact {
			return v, kind != summary.NotNull
		}
		switch t.world.domains[s.arguments[v.N-1]][0].(type) {
		case []int:
			return v, kind == summary.Integer && v.Source == summary.Element
		case int:
			return v, kind == summary.Integer
		case bool:
			return v, kind == summary.Boolean
		}
		return v, kind == summary.Text
	})
}

func (t *trial) describeWrite(s *catalog.Catalog, of statement) *write {
	always := func(summary.Column) bool { return true }
	w := &write{statement: of, summary: t.summarize(s, of)}
	w.changes, _, w.slots = w.summary.Changes(summary.Writer{SeesUnmatched: true, Wanted: always, Steady: always})
	return w
}

// describe holds every column that can be held, where a wrapper holds only those that its writes know.
func (r *read) describe(s *summary.Summary) ([]rows.Dependency, summary.Slots) {
	return s.Dependencies(summary.Reader{
		Key: r.key, NeedsRow: r.needsRow,
		Lists:  func(summary.Value) bool { return true },
		Wanted: func(*summary.Access, string) bool { return true },
	})
}

// judge compares what a write changed with what the runtime has dropped.
func (t *trial) judge(w *write, made outcome, before, after []string) {
	t.publish(w, made)
	t.countWrite(w, !slices.Equal(before, after))
	for n, r := range t.reads {
		drops := rows.Drops(w.changes, r.dependencies)
		fail := func(i int, problem string) {
			t.Fatalf("seed %d: %s\n\n%s\nwrite %s\nwith %v, returning %v\nread %s\nwith %v: %s became %s\n"+
				"changes %+v\ndependencies %+v", t.seed, problem, t.script, w.sql, made.arguments, made.returned,
				r.sql, r.calls[i], before[r.first+i], after[r.first+i], w.changes, r.dependencies)
		}
		dropped, needed := false, false
		for i := range r.calls {
			old, now := before[r.first+i], after[r.first+i]
			for j, wrapper := range t.wrappers {
				cached, isCached := t.get(wrapper, n, i)
				if isCached && cached != now {
					fail(i, "an entry of "+wrapper.name+" is stale")
				}
				if j == 0 {
					dropped, t.dropped = dropped || !isCached, t.dropped+count(!isCached)
				} else {
					t.elsewhere += count(isCached)
				}
			}
			needed, t.entries, t.changed = needed || old != now, t.entries+1, t.changed+count(old != now)
			if problem := t.judgeArrival(w, r, drops, old, now, after); problem != "" {
				fail(i, problem)
			}
		}
		t.countPair(dropped, needed, slices.Equal(before, after))
	}
	t.compareWithDump(w)
}

// judgeArrival checks what a filter and a via read rely on.
func (t *trial) judgeArrival(w *write, r *read, drops []rows.Drop, old, now string, after []string) (problem string) {
	if old == noRows && now != noRows && w.summary.WritesAny == "" && len(rows.Arrivals(slices.Clone(drops))) == 0 {
		return "a row appeared where none could"
	}
	if r.via != nil && old != noRows && slices.Contains(after[r.via.first:][:len(r.via.calls)], old) {
		if t.redirects++; old != now {
			return "the primary key's read gives the same row, but this one does not"
		}
	}
	return ""
}

// compareWithDump requires the same keys from both schemas.
// It leaves out new parents, since a dump is sure of the foreign keys that migrations leave in doubt.
func (t *trial) compareWithDump(w *write) {
	if t.dumped == nil {
		return
	}
	keys := func(changes []rows.Change, dependencies []rows.Dependency) (parts []int) {
		changes = slices.Clone(changes)
		for i := range changes {
			changes[i].New = false
		}
		for _, drop := range rows.Drops(changes, dependencies) {
			parts = append(parts, drop.Parts)
		}
		slices.Sort(parts)
		return slices.Compact(parts)
	}
	dumped := t.describeWrite(t.dumped, w.statement)
	for _, r := range t.reads {
		own, other := keys(w.changes, r.dependencies), keys(dumped.changes, r.dumped)
		if !slices.Equal(own, other) {
			t.Fatalf("seed %d: the dump names keys of %v parts, not %v\n\n%s\nwrite %s\nread %s",
				t.seed, other, own, t.script, w.sql, r.sql)
		}
	}
}

func (t *trial) countWrite(w *write, changedResult bool) {
	t.writes++
	t.returning += count(slices.ContainsFunc(w.slots, summary.Slot.Returned))
	if w.summary.WritesAny != "" {
		t.unreadWrites = append(t.unreadWrites, w.summary.WritesAny+": "+w.sql)
	} else if changedResult {
		t.understood = append(t.understood, w.sql)
	}
	t.changing += count(changedResult)
}

// countPair counts what one write dropped of one read.
func (t *trial) countPair(dropped, needed, unchanged bool) {
	t.pairs++
	t.drops += count(dropped)
	t.needless += count(dropped && !needed)
	t.idle += count(dropped && unchanged)
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
