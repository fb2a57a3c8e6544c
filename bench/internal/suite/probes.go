package suite

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cachewright/cachewright/bench/internal/catalog"
	"github.com/cachewright/cachewright/bench/internal/peers"
	"github.com/cachewright/cachewright/internal/testenv"
)

// patience is how long a probe lets a contender's goroutines work where nothing shows their progress.
// Too little would flatter a peer; it cannot fail a correct one.
const patience = 100 * time.Millisecond

func probes(s *suite) {
	columns := []string{"Probe"}
	for _, kind := range everyone {
		columns = append(columns, string(kind))
	}
	s.table("probes", "Correctness, with each contender's local tier on. A failure is in bold.", columns...)

	// One for each millisecond of the rounds.
	writes := max(int(s.Time*time.Duration(s.Rounds)/time.Millisecond), 20)
	for _, p := range []struct {
		name string
		run  func(*probe) (finding string, right bool)
	}{
		{"A slow load overwrites a write", slowLoad},
		{"Stale reads on B just after a write on A", func(p *probe) (string, bool) { return staleReads(p, writes) }},
		{"Loads when 4 instances miss one key", stampede},
		{"The first caller's cancellation fails the others", cancellation},
		{"Hits keep unexported and `json:\"-\"` fields", hiddenFields},
		{"Redis stopped", redisStopped},
	} {
		s.row(p.name, func(st *stage) {
			cells := []string{p.name}
			for _, kind := range everyone {
				finding, right := p.run(&probe{stage: st, kind: kind, server: testenv.Redis(st)})
				require(right || kind != us, "%s: %s", us, finding)
				if !right {
					finding = "**" + finding + "**"
				}
				cells = append(cells, finding)
			}
			st.print(cells...)
		})
	}
}

// probe is one contender's fleet, over an origin whose rows all have one version.
type probe struct {
	*stage
	catalog.Memory
	kind    peers.Kind
	server  *testenv.Server
	version atomic.Int64
	// If they are set, the first load closes loading, and each holds the row that it has read until resumed closes.
	loading, resumed chan struct{}
}

func (p *probe) instance() catalog.Products { return p.products(p.kind, p.server.Addr, withLocal, p) }

func (p *probe) ByID(ctx context.Context, id int64) (*catalog.Product, error) {
	row := catalog.NewProduct(id)
	row.Version = p.version.Load()
	if first := p.Loads.Add(1) == 1; p.resumed != nil {
		if first {
			close(p.loading)
		}
		<-p.resumed
	}
	return row, ctx.Err()
}

func (p *probe) Save(_ context.Context, row *catalog.Product) error {
	p.version.Store(row.Version)
	return nil
}

// pausedRead starts a read, and returns once its load has read the row. Then resume lets all loads finish.
func (p *probe) pausedRead(ctx context.Context, repo catalog.Products) (resume func() error) {
	p.loading, p.resumed = make(chan struct{}), make(chan struct{})
	done := make(chan error, 1)
	go func() { done <- readErr(ctx, repo) }()
	select {
	case <-p.loading:
	case err := <-done:
		require(false, "%s: a first read ended without a load: %v", p.kind, err)
	}
	return func() error {
		close(p.resumed)
		return <-done
	}
}

func readErr(ctx context.Context, repo catalog.Products) error {
	row, err := repo.ByID(ctx, firstID)
	if err != nil || !isProduct(row, firstID, false) {
		return wrong(firstID, err)
	}
	return nil
}

func save(repo catalog.Products, version int64) {
	check(repo.Save(ctx, &catalog.Product{ID: firstID, Version: version}))
}

func versionAt(repo catalog.Products) int64 { return must(repo.ByID(ctx, firstID)).Version }

func never(happened bool) (string, bool) {
	if happened {
		return "yes", false
	}
	return "no", true
}

func slowLoad(p *probe) (string, bool) {
	a := p.instance()
	resume := p.pausedRead(ctx, a)
	save(a, 1)
	_ = resume() // only what it leaves in the cache matters
	time.Sleep(patience)
	return never(versionAt(a) != 1 || versionAt(p.instance()) != 1)
}

func staleReads(p *probe, writes int) (string, bool) {
	a, b := p.instance(), p.instance()
	stale := 0
	for version := range int64(writes) {
		// The first read may fill Redis and the second the local tier.
		versionAt(b)
		versionAt(b)
		if save(a, version+1); versionAt(b) != version+1 {
			stale++
		}
	}
	return fmt.Sprintf("%d of %d", stale, writes), stale == 0
}

func stampede(p *probe) (string, bool) {
	first, others := p.instance(), []catalog.Products{p.instance(), p.instance(), p.instance()}
	resume := p.pausedRead(ctx, first)
	var readers errgroup.Group
	for _, repo := range others {
		readers.Go(func() error { return readErr(ctx, repo) })
	}
	time.Sleep(patience)
	check(resume())
	check(readers.Wait())
	return fmt.Sprint(p.Loads.Load()), p.Loads.Load() == 1
}

func cancellation(p *probe) (string, bool) {
	a := p.instance()
	first, cancel := context.WithCancel(ctx)
	resume := p.pausedRead(first, a)
	var others errgroup.Group
	for range 8 {
		others.Go(func() error { return readErr(ctx, a) })
	}
	time.Sleep(patience)
	cancel()
	_ = resume() // it was cancelled
	return never(others.Wait() != nil)
}

func hiddenFields(p *probe) (string, bool) {
	instance := func() func(context.Context, int64) (*catalog.Account, error) {
		if p.kind == us {
			return must(catalog.NewCachedShapes(&p.Memory, p.cache(p.server.Addr))).Account
		}
		source := peers.Source[catalog.Account]{Key: productKey, Load: p.Account, Binary: catalog.BinaryAccount}
		return openPeer(p.stage, p.kind, p.server.Addr, withLocal, source).Get
	}
	kept := func(a *catalog.Account) string {
		switch tagged, unexported := a.Hash != "", a.Secret() != ""; {
		case tagged && unexported:
			return "both"
		case tagged:
			return "`json:\"-\"` only"
		case unexported:
			return "unexported only"
		}
		return "neither"
	}
	a, b := instance(), instance()
	must(a(ctx, firstID))
	time.Sleep(patience)
	here, there := kept(must(a(ctx, firstID))), kept(must(b(ctx, firstID)))
	require(p.Loads.Load() == 1, "%s: the second and third reads were not hits", p.kind)
	if here != there {
		return fmt.Sprintf("%s locally, %s from Redis", here, there), false
	}
	return here, here == "both"
}

func redisStopped(p *probe) (string, bool) {
	a := p.instance()
	versionAt(a)
	p.server.Kill()
	var took series
	for id := range int64(5) {
		// rueidis retries until its context ends.
		limited, cancel := context.WithTimeout(ctx, 3*time.Second)
		began := time.Now()
		row, err := a.ByID(limited, id)
		cancel()
		if err != nil || row.ID != id {
			return "errors", false
		}
		took = append(took, float64(time.Since(began)))
	}
	return fmt.Sprintf("%s for the first read, %s for the fifth", duration(took[0]), duration(took[4])), true
}
