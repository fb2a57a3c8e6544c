package runtime_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime/cachestatus"
	"github.com/cachewright/cachewright/runtime/internal/metrics"
	"github.com/cachewright/cachewright/runtime/stats"
	"github.com/cachewright/cachewright/runtime/wrap"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

const (
	listLength = 100
	// unheld is the first of the rows that no list holds.
	unheld = 1 << 20
)

var listCodec = &wire.Codec[[]*row]{
	Fingerprint: "rows",
	Encode: func(e *wire.Encoder, list []*row) {
		wire.PutInt(e, len(list))
		for _, r := range list {
			rowCodec.Encode(e, r)
		}
	},
	Decode: func(d *wire.Decoder) (list []*row) {
		for range intCodec.Decode(d) {
			list = append(list, rowCodec.Decode(d))
		}
		return list
	},
}

// lister is an instance with a read of lists, and a write that knows its rows but not their lists.
type lister struct {
	*instance
	list     *wrap.Read[int64]
	rename   *wrap.Write
	onValues hook
}

// listSetup is how one lister differs from the usual.
type listSetup struct {
	repository, shape, digest string
	length                    int64
}

func (in *instance) lister(s listSetup) *lister {
	l, length := &lister{instance: in}, cmp.Or(s.length, listLength)
	repo := wrap.NewRepository(cmp.Or(s.repository, "Lists"), s.shape, nil)
	repo.Define("items", wrap.Definition{Digest: s.digest})
	l.list = wrap.NewRead(repo, wrap.ReadSpec[int64]{
		Policy: wrap.Policy{Name: "List", TTL: time.Hour, KeyParts: 1, Depends: []wrap.Dependency{{
			Table: tableNamed("items"), Uses: wrap.Named("id", "list", "name"), Tests: wrap.Named("list"), Plain: true,
			Fixed: []wrap.Known{{Column: "list", Kind: wrap.Integer, Slot: 1, Part: 1}},
			Held:  []wrap.Known{{Column: "id", Kind: wrap.Integer, Slot: 2}},
		}}},
		Codec: wire.Erase(listCodec), Key: (*wire.Key).Int,
		Load: func(ctx context.Context, n int64) (any, error) { return in.db.find(ctx, span(n*length, length)...) },
		Values: func(v *wrap.Values, n int64, list any) {
			if !v.OfResult {
				_ = l.onValues.run(context.Background())
				v.Int(1, n)
				return
			}
			for _, r := range list.([]*row) {
				v.Int(2, r.ID)
			}
		},
	})
	l.rename = wrap.NewWrite(repo, wrap.WriteSpec{Name: "Rename", Verb: wrap.VerbUpdate, Changes: []wrap.Change{{
		Table: tableNamed("items"), Op: wrap.Update, Columns: wrap.Named("name"),
		Known: []wrap.Known{{Column: "id", Kind: wrap.Integer, Slot: 1, List: 1}},
	}}})
	must(in.t, repo.Open(in.cache))
	return l
}

// listers returns a writer and a reader, which are one if there is no Redis.
func listers(join fleet, db *table, s setup) (writer, reader *lister) {
	writer = join(db, s).lister(listSetup{})
	if other := join(db, s); other != writer.instance {
		return writer, other.lister(listSetup{})
	}
	return writer, writer
}

// write renames rows to "new". It stores only the first, since the rest are there for their number.
func (l *lister) write(ids ...int64) {
	set := func(context.Context) error { l.db.set(ids[0], "new"); return nil }
	err := l.rename.Run(context.Background(), wrap.Scope{}, set, func(v *wrap.Values) {
		for _, id := range ids {
			v.Int(1, id)
		}
	})
	if err != nil {
		l.t.Error(err)
	}
}

// head returns the name of a list's first row.
func (l *lister) head(n int64) string {
	list, err := wrap.Get[[]*row](context.Background(), l.list, n)
	if err != nil {
		return "error: " + err.Error()
	}
	return list[0].Name
}

// hits reports whether memory answers for a list.
func (l *lister) hits(n int64) bool {
	before := l.stats("List").LocalHits
	l.head(n)
	return l.stats("List").LocalHits > before
}

// hold leaves the lists in memory, and the instance up to date with the log.
func (l *lister) hold(lists ...int64) {
	l.t.Helper()
	for _, n := range lists {
		eventually(l.t, "memory has the list", func() bool { return l.hits(n) })
	}
}

func TestListsOutliveWritesToOtherRows(t *testing.T) {
	// That many writes fill both generations of an index's recent drops.
	const lists, writers, writes = 20, 50, 35_000
	test := func(t *testing.T, join fleet) {
		a, b := listers(join, tableOf(lists*listLength), settle(time.Hour))
		b.hold(span(0, lists)...)
		hits, bytes := b.stats("List").LocalHits, b.cache.Stats().LocalBytes
		var running sync.WaitGroup
		for writer := range int64(writers) {
			running.Go(func() {
				for _, id := range span(unheld+writer*writes, writes/writers) {
					a.write(id)
					equal(t, "a list", b.head(id%lists), "x")
				}
			})
		}
		running.Wait()
		if hits = b.stats("List").LocalHits - hits; hits < writes*95/100 {
			t.Errorf("%d of %d reads hit", hits, writes)
		}
		equal(t, "the bytes in memory", b.cache.Stats().LocalBytes, bytes)
		equal(t, "drops by rows", a.stats("Rename").RowDrops, writes)
		a.write(0)
		equal(t, "a list whose row is written", b.head(0), "new")
	}
	t.Run("alone", func(t *testing.T) {
		only := start(t, tableOf(lists*listLength), settle(time.Hour))
		test(t, func(*table, setup) *instance { return only })
	})
	t.Run("node", func(t *testing.T) { test(t, onNode(t, testenv.AnyRedis(t))) })
}

func TestALoadIsHeldToTheRowsThatItTurnsOutToHold(t *testing.T) {
	for name, test := range map[string]struct {
		written int64
		joiner  bool
		entered int
		want    string
	}{
		"its row":               {written: 0, want: "new"},
		"its row, and a joiner": {written: 0, joiner: true, want: "new"},
		"another":               {written: unheld, entered: 1, want: "x"},
		"another, and a joiner": {written: unheld, joiner: true, want: "x"},
	} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(t *testing.T, join fleet) {
				db := tableOf(2 * listLength)
				a, b := listers(join, db, settle(time.Hour))
				b.hold(1)
				loads, load := db.loads.Load(), db.onLoad.pause(t)
				slow := async(t, func() string { return b.head(0) })
				<-load.reached
				a.write(test.written)
				b.hold(1)

				next := func() string { return b.head(0) }
				if test.joiner {
					// A caller lists its key's values as it joins, under the lock that ends the flight.
					joining := b.onValues.pause(t)
					next = async(t, next)
					<-joining.reached
					joining.open()
				}
				load.open()
				equal(t, "the read that began before the write", slow(), "x")
				if !test.joiner {
					equal(t, "entries that entered memory", b.cache.Stats().LocalEntries-1, test.entered)
				}
				equal(t, "the read that began after it", next(), test.want)
				equal(t, "it has joined", b.stats("List").SharedLoads > 0, test.joiner)
				equal(t, "it has loaded again", db.loads.Load()-loads > 1, test.want == "new")
			})
		})
	}
}

func TestOnlyAMatchingFactShortensALifeInMemory(t *testing.T) {
	t.Parallel()
	const mark = time.Second
	addr, db := testenv.AnyRedis(t), tableOf(100*listLength)
	a, b := listers(onNode(t, addr), db, settle(mark))
	client, n := testenv.Client(t, addr), int64(0)
	b.hold(n)
	// The first round outlasts the time for which an instance that is new to the log believes every mark.
	for round := range 2 {
		inTime(t, mark/2, func() bool {
			n += 2
			a.write(n * listLength)
			b.hold(n-1, n)
			return true
		})
		db.set((n-1)*listLength, "unannounced")
		db.set(n*listLength, "unannounced")
		eventually(t, "the written list is loaded again", func() bool { return b.head(n) == "unannounced" })
		eventually(t, "the mark has ended the other list in Redis", func() bool {
			return client.Exists(t.Context(), fmt.Sprint("test:Lists:List:", n-1)).Val() == 0
		})
		if round > 0 {
			equal(t, "the other list in memory", b.head(n-1), "x")
		}
	}
}

func TestTagsStandWhereFactsWillNotDo(t *testing.T) {
	for name, test := range map[string]struct {
		writer  listSetup
		length  int64
		others  int64
		precise bool
	}{
		"the same release":                   {precise: true},
		"another release":                    {writer: listSetup{shape: "next"}, precise: true},
		"another repository":                 {writer: listSetup{repository: "Admin"}, precise: true},
		"the same release on another schema": {writer: listSetup{digest: "next"}},
		"another release on another schema":  {writer: listSetup{shape: "next", digest: "next"}},
		"another repository and schema":      {writer: listSetup{repository: "Admin", digest: "next"}},
		"a large fact":                       {others: 1000, precise: true},
		"a fact too large for a message":     {others: 20_000},
		"a long list":                        {length: 4000, precise: true},
		"a list with too many labels":        {length: 5000},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			join, db := onNode(t, testenv.AnyRedis(t)), tableOf(2*cmp.Or(test.length, listLength))
			a := join(db, settle(time.Hour)).lister(test.writer)
			b := join(db, settle(time.Hour)).lister(listSetup{length: test.length})
			a.write(unheld) // so that the writer has joined the log
			b.hold(0, 1)
			a.write(append([]int64{0}, span(unheld, test.others)...)...)
			equal(t, "the list with the written row", b.head(0), "new")
			equal(t, "the other list is kept", b.hits(1), test.precise)
			equal(t, "resets", b.cache.Stats().Resets, 0)
		})
	}
}

func TestTheTagsOfALogEntryWithoutNotesStand(t *testing.T) {
	t.Parallel()
	addr, ctx := testenv.AnyRedis(t), t.Context()
	a, b := listers(onNode(t, addr), tableOf(listLength), settle(time.Hour))
	b.hold(0)
	a.write(unheld)
	equal(t, "kept after a write with notes", b.hits(0), true)

	// This repeats that write as the last release logs one.
	client := testenv.Client(t, addr)
	last := client.XRevRangeN(ctx, logKey, "+", "-", 1).Val()[0].Values
	must(t, client.Eval(ctx, `return redis.call('XADD', KEYS[2], '0-' .. redis.call('HINCRBY', KEYS[1], 'last', 1),
		'm', ARGV[1], 'e', ARGV[2], 'due', '')`, []string{headKey, logKey}, last["m"], last["e"]).Err())
	a.write(unheld)
	equal(t, "kept after one without", b.hits(0), false)
	equal(t, "resets", b.cache.Stats().Resets, 0)
}

func TestLostEntriesNameTheirWrite(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		a, b := listers(join, tableOf(3*listLength), settle(time.Hour))
		b.hold(0, 1, 2)
		a.write(0, listLength)
		b.hold(0, 1, 2)
		b.trusting("x")
		a.put(1, "by key")
		b.trusting("by key")

		response, shown := httptest.NewRecorder(), new(stats.Snapshot)
		cachestatus.Handler(b.cache).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/?json", nil))
		must(t, json.Unmarshal(response.Body.Bytes(), shown))
		isLost := func(m metrics.Metric) bool { return m.Name == "cachewright.lost_entries" }
		var series []string
		for _, sample := range metrics.All[slices.IndexFunc(metrics.All, isLost)].Samples(shown) {
			series = append(series, fmt.Sprint(sample.Labels, sample.Value))
		}
		equal(t, "in the stats", fmt.Sprint(b.stats("List").Lost), "map[Lists.Rename:2]")
		equal(t, "the series of what the page gets", fmt.Sprint(series),
			"[[Lists List Lists.Rename] 2 [Rows ByID Rows.Save] 1]")
	})
}
