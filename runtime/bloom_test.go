package runtime_test

import (
	"context"
	"errors"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/stats"
	"github.com/cachewright/cachewright/runtime/wrap"
)

// everyPlacement runs a test wherever a filter can live.
func everyPlacement(t *testing.T, test func(*testing.T, fleet)) {
	everywhere(t, test)
	placed := func(t *testing.T, addr string, placement runtime.FilterPlacement) {
		test(t, func(db *table, s setup) *instance {
			s.FilterPlacement = placement
			return onNode(t, addr)(db, s)
		})
	}
	t.Run("bitmap", func(t *testing.T) { placed(t, testenv.AnyRedis(t), runtime.FilterBitmap) })
	t.Run("native", func(t *testing.T) { placed(t, testenv.Kvrocks(t).Addr, runtime.FilterNative) })
}

func tableOf(rows int64) *table {
	db := newTable()
	for id := range rows {
		db.set(id, "x")
	}
	return db
}

func span(from, count int64) (ids []int64) {
	for id := range count {
		ids = append(ids, from+id)
	}
	return ids
}

// passes returns how many of 1,000 absent keys reach the origin.
func (in *instance) passes(from int64) uint64 {
	before := in.stats("ByIDs").Rejections
	equal(in.t, "absent rows", in.names(span(from, 1000)...), "")
	return 1000 - (in.stats("ByIDs").Rejections - before)
}

func (in *instance) filtering() {
	in.t.Helper()
	from := int64(1e9)
	eventually(in.t, "the filter rejects", func() bool { from += 1000; return in.passes(from) < 20 })
}

func TestAFilterIsBuiltOnceAndFed(t *testing.T) {
	everyPlacement(t, func(t *testing.T, join fleet) {
		db, s := tableOf(500), setup{bloom: &wrap.Filter{N: 1000}}
		a, b := join(db, s), join(db, s)
		a.ready()
		equal(t, "few absent keys pass", b.ready().passes(1e6) < 20, true)
		a.put(2e6, "new")
		b.expect(2e6, "new")

		restarted := join(db, s).ready()
		restarted.expect(2e6, "new")
		equal(t, "rows", strings.Count(restarted.names(span(0, 500)...), "x"), 500)
		equal(t, "scans", db.scans.Load(), 1)
		equal(t, "keys", restarted.filter().Keys, 501)
	})
}

func TestAnEmptyTableHasAFilter(t *testing.T) {
	everyPlacement(t, func(t *testing.T, join fleet) {
		in := join(newTable(), setup{bloom: &wrap.Filter{}}).ready()
		equal(t, "absent keys that pass", in.passes(0), 0)
		in.put(1, "a")
		in.expect(1, "a")
	})
}

func TestAnUnbuiltFilterRejectsNothing(t *testing.T) {
	everyPlacement(t, func(t *testing.T, join fleet) {
		db := newTable("a")
		scan := db.onScan.pause(t)
		in := join(db, setup{bloom: &wrap.Filter{}})
		<-scan.reached
		equal(t, "the state", in.filter().State, stats.FilterBuilding)
		equal(t, "absent keys that pass", in.passes(10), 1000)
		in.put(2, "during the scan")
		scan.open()
		in.ready().expect(2, "during the scan")
	})
}

func TestARebuildLeavesNoGap(t *testing.T) {
	everyPlacement(t, func(t *testing.T, join fleet) {
		db, s := newTable("a"), setup{bloom: &wrap.Filter{}}
		a, b := join(db, s).ready(), join(db, s).ready()
		db.set(2, "around the wrapper")
		scan := db.onScan.pause(t)
		rebuilt := async(t, func() error { return a.cache.RebuildFilters(t.Context()) })
		<-scan.reached
		equal(t, "the state", a.filter().State, stats.FilterRebuilding)
		equal(t, "absent keys that pass", a.passes(10)+b.passes(10), 0)
		b.put(3, "during the scan")
		scan.open()
		must(t, rebuilt())
		equal(t, "the rows", a.names(1, 2, 3), "a around the wrapper during the scan")
		eventually(t, "B has the new version", func() bool { return b.name(t.Context(), 2) != "" })
		b.expect(3, "during the scan")
	})
}

func TestAFilterGrowsWithItsTable(t *testing.T) {
	everyPlacement(t, func(t *testing.T, join fleet) {
		db := tableOf(320)
		in := join(db, setup{bloom: &wrap.Filter{N: 100}}).ready()
		equal(t, "the capacity", in.filter().Capacity, 640)
		must(t, in.save.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
			for _, id := range span(320, 480) {
				db.set(id, "x")
			}
			return nil
		}, naming(span(320, 480)...)))
		// It doubles the keys that it has counted, and may do so during the write, from the 705th on.
		eventually(t, "the filter has grown", func() bool { return in.filter().Capacity > 1400 })
		equal(t, "rows", strings.Count(in.names(span(0, 800)...), "x"), 800)
	})
}

func TestAFilterIsRebuiltAfterManyDeletes(t *testing.T) {
	everyPlacement(t, func(t *testing.T, join fleet) {
		db := tableOf(400)
		in := join(db, setup{bloom: &wrap.Filter{N: 1000}}).ready()
		must(t, in.remove.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
			for _, id := range span(0, 200) {
				db.set(id, "")
			}
			return nil
		}, naming(span(0, 200)...)))
		eventually(t, "the filter has been rebuilt", func() bool { return in.filter().Keys == 200 })
	})
}

func TestAFilterIsRebuiltOnSchedule(t *testing.T) {
	everyPlacement(t, func(t *testing.T, join fleet) {
		often := runtime.Options{FilterRebuild: 100 * time.Millisecond}
		in := join(newTable(), setup{bloom: &wrap.Filter{}, Options: often})
		eventually(t, "a second build", func() bool { return in.filter().Builds >= 2 })
	})
}

func TestAWriteOfUnnamedKeysSuspendsTheFilter(t *testing.T) {
	everyPlacement(t, func(t *testing.T, join fleet) {
		db, s := newTable(), setup{bloom: &wrap.Filter{}}
		a, b := join(db, s).ready(), join(db, s).ready()
		insert := func(context.Context) error { db.set(7, "imported"); return nil }
		must(t, a.upsert.Do(t.Context(), wrap.Scope{}, insert,
			func(k *wrap.Keys) error { k.Done(); return nil }))
		b.expect(7, "imported")
		b.filtering()
		a.filtering()
		a.expect(7, "imported")
	})
}

func TestAnAuditCatchesARowFromElsewhere(t *testing.T) {
	everyPlacement(t, func(t *testing.T, join fleet) {
		db, s := newTable(), setup{bloom: &wrap.Filter{}, Options: runtime.Options{AuditRate: 50}}
		a, b := join(db, s).ready(), join(db, s).ready()
		db.set(1, "migrated")
		db.set(2, "migrated")
		a.expect(1, "migrated")
		must(t, a.cache.SetAuditRate("Rows.ByID", 0))
		must(t, b.cache.SetAuditRate("", 0))
		a.expect(2, "migrated")
		eventually(t, "the fleet knows", func() bool {
			return b.name(t.Context(), 2) != "" && a.filter().AuditRows == 1
		})
		b.filtering()
		equal(t, "the rows", b.names(1, 2), "migrated migrated")
	})
}

func TestAnAuditThatAWriteAccountsForIsNoEvent(t *testing.T) {
	everyPlacement(t, func(t *testing.T, join fleet) {
		audited := runtime.Options{AuditRates: map[string]float64{"Rows": runtime.AuditAll}, Settle: time.Second}
		db, s := newTable(), setup{bloom: &wrap.Filter{}, Options: audited}
		a, b := join(db, s).ready(), join(db, s).ready()
		must(t, a.create.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
			db.set(1, "committed")
			b.expect(1, "committed")
			equal(t, "the state", b.filter().State, stats.FilterDoubted)
			return nil
		}, naming(1)))
		eventually(t, "the write accounts for the row", func() bool { return b.filter().State == stats.FilterReady })
		equal(t, "rows found by audits", b.filter().AuditRows, 0)
		equal(t, "scans", db.scans.Load(), 1)
	})
}

func TestTheAuditRateSwitchesWhileRunning(t *testing.T) {
	in := start(t, newTable(), setup{bloom: &wrap.Filter{}}).ready()
	must(t, in.cache.SetAuditRate("Rows.Count", runtime.AuditAll))
	equal(t, "audits after another read's change", in.passes(0), 0)
	must(t, in.cache.SetAuditRate("Rows.ByID", runtime.AuditAll))
	equal(t, "audits in shadow mode", in.passes(0), 1000)
	must(t, in.cache.SetAuditRate("Rows", runtime.AuditNone))
	equal(t, "audits after the repository's change", in.passes(0), 0)
	refused(t, in.cache.SetAuditRate("Other", 1), "no repository or read")
}

func TestAFloodOfAbsentKeys(t *testing.T) {
	t.Parallel()
	server, db := testenv.Redis(t), tableOf(100_000)
	s := setup{bloom: &wrap.Filter{N: 100_000, P: 0.001}, Options: runtime.Options{AuditRate: 50}}
	in := onNode(t, server.Addr)(db, s).ready()
	for _, id := range span(1e6, 100_000) {
		in.expect(id, "")
	}
	passed := db.loads.Load() - int64(in.filter().Audits)
	// One command counts them, since the namespace's own keys come and go.
	keys := int64(len(slices.DeleteFunc(server.Client().Keys(t.Context(), "*").Val(), func(key string) bool {
		return strings.HasPrefix(key, "test:{test}:")
	})))
	t.Logf("%d loads, %d audits, %d new keys", passed, in.filter().Audits, keys)
	equal(t, "about 100 loads", passed > 50 && passed < 150, true)
	equal(t, "as few new keys", keys <= passed, true)
}

func TestAFilterOfSeveralBlocks(t *testing.T) {
	t.Parallel()
	db, s := tableOf(2000), setup{bloom: &wrap.Filter{N: 2_000_000}}
	join := onNode(t, testenv.Redis(t).Addr)
	a := join(db, s).ready()
	for _, id := range span(2000, 20) {
		a.put(id, "x")
	}
	b := join(db, s).ready()
	equal(t, "bytes", b.filter().Bytes/1000, 3594)
	equal(t, "rows", strings.Count(b.names(span(0, 2020)...), "x"), 2020)
	equal(t, "absent keys that pass", b.passes(1e6), 0)
}

func TestReadyReportsAFailedScan(t *testing.T) {
	t.Parallel()
	for name, scan := range map[string]func(context.Context) error{
		errBroke.Error(): func(context.Context) error { return errBroke },
		"panic: boom":    func(context.Context) error { panic("boom") },
		"runtime.Goexit": func(context.Context) error { goruntime.Goexit(); return nil },
	} {
		db := newTable("a")
		db.onScan.set(scan)
		in := start(t, db, setup{bloom: &wrap.Filter{}})
		err := in.cache.Ready(t.Context())
		named := strings.Contains(err.Error(), "Rows.ByID") && strings.Contains(err.Error(), name)
		equal(t, "the error "+err.Error()+" names the cause", named, true)
		in.expect(1, "a")
		db.onScan.Store(nil)
		eventually(t, "a later scan has worked", func() bool {
			return !errors.Is(in.cache.Ready(t.Context()), errBroke) && in.filter().Builds == 1
		})
	}
}

func TestFilterNativeNeedsItsCommands(t *testing.T) {
	client := testenv.Client(t, testenv.AnyRedis(t))
	_, err := runtime.New(runtime.Options{Redis: client, Namespace: "test", FilterPlacement: runtime.FilterNative})
	equal(t, "refused", err != nil && strings.Contains(err.Error(), "BF commands"), true)
}

func TestReadyDoesNotWaitForTheEndOfAnotherRelease(t *testing.T) {
	t.Parallel()
	db, join := newTable("a"), onNode(t, testenv.AnyRedis(t))
	db.onScan.set(func(ctx context.Context) error { <-ctx.Done(); return nil })
	former, next := join(db, setup{shape: "former"}), join(db, setup{bloom: &wrap.Filter{}})
	ready := make(chan error, 1)
	go func() { ready <- next.cache.Ready(t.Context()) }()
	eventually(t, "Ready has returned", func() bool { former.put(2, "b"); return len(ready) > 0 })
	must(t, <-ready)
	next.expect(2, "b")
}
