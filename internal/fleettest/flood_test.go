package fleettest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime/stats"
)

// floodedPair is an instance A that creates rows, and a flooded one B that looks for them.
type floodedPair struct {
	*testing.T
	site    site
	a, b    *instance
	created int
}

func newFloodedPair(t *testing.T) *floodedPair {
	s := newSite(t, "", testenv.Redis(t).Addr)
	p := &floodedPair{T: t, site: s, a: s.join(t), b: s.join(t)}
	fleet{p.a, p.b}.awaitFilters(t)
	p.b.exhaustAudits(p)
	return p
}

func newRow(n int) Item { return itemAt(slots+n, 0) }

// create makes more rows on A, half with IDs from the database, and reads each on B at once.
func (p *floodedPair) create(rows int) {
	var next atomic.Int64
	next.Store(int64(p.created))
	p.created += rows
	together(slices.Repeat([]func(){func() {
		for n := int(next.Add(1) - 1); n < p.created && !p.Failed(); n = int(next.Add(1) - 1) {
			if err := put(p.Context(), p.a.items, newRow(n), n%2 == 0); err != nil {
				p.Errorf("creating row %d: %v", n, err)
			}
			if got, err := p.b.items.ByID(p.Context(), newRow(n).ID); err != nil || *got != newRow(n) {
				p.Errorf("B answered %+v, %v for the new row %d; A has had %d errors from Redis", got, err, n,
					p.a.cache.Stats().RedisErrors)
			}
		}
	}}, 4)...)()
}

// checkFilters looks for every row on instances that have not cached any, and so ask their filters:
// A's own, and the one that a newcomer downloads.
func (p *floodedPair) checkFilters() {
	ids := make([]int64, p.created)
	for n := range ids {
		ids[n] = newRow(n).ID
	}
	readers := fleet{p.a, p.site.join(p)}
	readers.awaitFilters(p)
	for i, in := range readers {
		in.exhaustAudits(p)
		if rows, err := in.items.ByIDs(p.Context(), ids); err != nil || len(rows) != len(ids) {
			p.Errorf("%s found %d of %d rows: %v", []string{"A", "a newcomer"}[i], len(rows), len(ids), err)
		}
	}
	for _, in := range append(readers, p.b) {
		for _, filter := range in.cache.Stats().Filters {
			if filter.AuditRows > 0 {
				p.Errorf("audits found %d rows that the filter lacked", filter.AuditRows)
			}
		}
	}
}

// comeAndGo adds an instance that reads until it holds a lease, and then closes it.
func (p *floodedPair) comeAndGo() {
	in := p.site.join(p)
	await(p, "a lease", func() bool {
		must(p, readSquare(p.Context(), in.squares, 1))
		return in.cache.Stats().Trust == stats.TrustLease
	})
	must(p, in.cache.Close())
}

func TestNewRowsAreFoundDuringAFlood(t *testing.T) {
	t.Parallel()
	each := newSubtests(t, 8)
	defer each.wait()
	scenario := func(name string, steps func(*floodedPair)) {
		each.run(name, func(t *testing.T) {
			p := newFloodedPair(t)
			steps(p)
			p.checkFilters()
		})
	}

	scenario("steady", func(p *floodedPair) { p.create(1000) })

	scenario("rebuild", func(p *floodedPair) {
		var scanned atomic.Bool
		created, rebuilt := make(chan struct{}), make(chan error, 1)
		resume := sync.OnceFunc(func() { close(created) })
		defer resume()
		p.a.table.afterScan.Store(new(func() {
			scanned.Store(true)
			<-created
		}))
		go func() { rebuilt <- p.a.cache.RebuildFilters(p.Context()) }()
		p.create(300)
		await(p, "the scan", scanned.Load)
		p.create(400) // the scan has missed these
		resume()
		p.create(300) // and these race with the switch
		must(p, <-rebuilt)
	})

	scenario("without any key", func(p *floodedPair) {
		p.create(10)
		must(p, p.site.client(p).FlushAll(p.Context()).Err())
		p.create(1000)
	})

	scenario("without the key of a released lease", func(p *floodedPair) {
		var keys []string
		client := p.site.client(p)
		await(p, "a lease to be released", func() bool {
			p.comeAndGo()
			keys = client.Keys(p.Context(), releasedPrefix+"*").Val()
			return len(keys) > 0
		})
		must(p, client.Del(p.Context(), keys...).Err())
		p.create(1000)
	})

	var kinds []string
	t.Run("list the keys", func(t *testing.T) { kinds = slices.Sorted(maps.Keys(keysInUse(newFloodedPair(t)))) })
	for _, kind := range kinds {
		scenario(fmt.Sprint("without ", kind), func(p *floodedPair) {
			var key string
			await(p, "the key to exist", func() bool {
				key = keysInUse(p)[kind]
				return key != ""
			})
			must(p, p.site.client(p).Del(p.Context(), key).Err())
			p.create(1000)
		})
	}
}

// releasedPrefix begins a key that exists only for a while after a lease has ended. The rest is random.
const releasedPrefix = "fleet:{fleet}:released:"

// blockVersion is the random part of the name of a filter's block.
var blockVersion = regexp.MustCompile(`:\w+:0$`)

// keysInUse returns the log's, the holders', the tags' and the ID filter's keys, and one entry's,
// by names that are not random.
func keysInUse(p *floodedPair) map[string]string {
	p.create(1)
	client := p.site.client(p)
	keys, err := client.Keys(p.Context(), "fleet:{fleet}:*").Result()
	must(p, err)
	byKind := map[string]string{"an entry": fmt.Sprint("fleet:Items:ByID:", newRow(0).ID)}
	for _, key := range keys {
		// Marks, locks and released leases lapse by themselves, and B reads no row by code.
		life := client.PTTL(p.Context(), key).Val()
		lasts := (life == -1 || life > settle) && !strings.HasPrefix(key, releasedPrefix)
		if lasts && !strings.Contains(key, "ByCode") {
			byKind[blockVersion.ReplaceAllString(key, ":block")] = key
		}
	}
	return byKind
}
