package oracle

import (
	"fmt"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/postgres"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

const noRows = "{}"

// judge compares what a write changed with what it is said to drop.
func (t *trial) judge(write statement, arguments []any, returned [][]any, before, after []string) {
	// As in a wrapper, a string names no integer: it has several spellings.
	fits := func(v summary.Value, kind summary.Kind) (summary.Value, bool) {
		return v, v.Source != summary.Argument || write.arguments[v.N-1] != "digits" || kind != summary.Integer
	}
	effect := postgres.Summarize(t.schema, write.sql).Bind(fits)
	var dumped *summary.Summary
	if t.dumped != nil {
		dumped = postgres.Summarize(t.dumped, write.sql).Bind(fits)
	}
	t.writes++
	t.opaque += count(effect.WritesAny != "")
	t.changing += count(!slices.Equal(before, after))
	for _, r := range t.reads {
		drop := summary.Decide(effect, r.summary, r.key)
		fail := func(i int, problem string) {
			t.Fatalf("seed %d: %s\n\n%s\nwrite %s\nwith %v, returning %v\nread %s\nwith %v: %s became %s\ndropped %v "+
				"of the key %v",
				t.seed, problem, t.script, write.sql, arguments, returned, r.sql, r.calls[i], before[r.first+i],
				after[r.first+i], drop.Keys, r.key)
		}
		if t.dumped != nil {
			other := summary.Decide(dumped, r.dumped, r.key)
			if other.Whole != drop.Whole || len(other.Keys) != len(drop.Keys) {
				fail(0, fmt.Sprintf("the dump gives another drop: whole is %v, and the keys are %v", other.Whole,
					other.Keys))
			}
		}
		needed := false
		for i, call := range r.calls {
			old, now := before[r.first+i], after[r.first+i]
			covers := func(d summary.Drop) bool {
				return d.Whole || slices.ContainsFunc(d.Keys,
					func(key []summary.Value) bool { return r.names(key, call, arguments, returned) })
			}
			dropped := covers(drop)
			needed = needed || old != now
			t.entries, t.dropped, t.changed = t.entries+1, t.dropped+count(dropped), t.changed+count(old != now)
			if old != now && !dropped {
				fail(i, "an entry is stale")
			}
			if old == noRows && now != noRows && !covers(summary.Decide(effect.Arrivals(r.summary), r.summary, r.key)) {
				fail(i, "a row appeared where none could")
			}
			if r.via != nil && old != noRows && slices.Contains(after[r.via.first:][:len(r.via.calls)], old) {
				if t.redirects++; old != now {
					fail(i, "the primary key's read gives the same row, but this one does not")
				}
			}
		}
		t.countPair(drop, needed, slices.Equal(before, after))
	}
}

// countPair counts what one write dropped of one read.
func (t *trial) countPair(drop summary.Drop, needed, unchanged bool) {
	t.pairs++
	t.drops += count(!drop.Nothing())
	t.keyed += count(len(drop.Keys) > 0)
	t.needless += count(!drop.Nothing() && !needed)
	t.idle += count(!drop.Nothing() && unchanged)
}

// names reports whether a key that a write names covers the entry for call. As in a wrapper, the
// parts that come from returned rows come from the same row, and OnlyRow sees just the first.
func (r *read) names(key []summary.Value, call, arguments []any, returned [][]any) bool {
	rows := returned
	if !slices.ContainsFunc(key, summary.Value.Returned) {
		rows = [][]any{nil}
	}
	return slices.ContainsFunc(rows, func(row []any) bool {
		for i, part := range key {
			same := func(value any) bool {
				text := fmt.Sprint(value)
				if part.Limit > 0 {
					text = text[:min(len(text), part.Limit)]
				}
				return text == fmt.Sprint(call[r.key[i].N-1])
			}
			switch part.Source {
			case summary.Argument:
				if !same(arguments[part.N-1]) {
					return false
				}
			case summary.Element:
				if !slices.ContainsFunc(arguments[part.N-1].([]int), func(element int) bool { return same(element) }) {
					return false
				}
			case summary.OnlyRow:
				if !same(returned[0][part.N]) {
					return false
				}
			case summary.SomeRow:
				if !same(row[part.N]) {
					return false
				}
			}
		}
		return true
	})
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
