package fleettest

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
)

// TestHistory runs two instances here and two in other processes.
func TestHistory(t *testing.T) {
	postgres := testenv.Postgres(t)
	check := func(t *testing.T, addrs ...string) {
		s, l := newSite(t, postgres, addrs...)
		load := workload{Seed: *seed, Workers: 8, WriteShare: *writeShare}
		children := []*child{startChild(t, job{Site: s, Workload: load}), startChild(t, job{Site: s, Workload: load})}
		f := s.fleet(t, 2)
		f.awaitFilters(t)
		stop, began := f.work(t, l, load), time.Now()
		for _, c := range children {
			c.expect("working")
		}
		var reported int64
		for goal := l.calls.Load() + *operations; l.calls.Load() < goal && l.complaints.Load() == 0; {
			step := min(goal, l.calls.Load()+10_000)
			await(t, "the workload to advance", func() bool { return l.calls.Load() >= step })
			if calls := l.calls.Load(); calls >= reported+1_000_000 {
				reported = calls
				t.Log(l)
			}
		}
		// A history that the cache took no part in would prove nothing.
		await(t, "answers from each tier and the filter", func() bool {
			return f.total(localHits) > 0 && f.total(redisHits) > 0 && f.total(rejections) > 0
		})
		stop()
		for _, c := range children {
			c.finish()
		}
		l.verify(t)
		t.Logf("seed %d, %v; in this process %d local hits, %d Redis hits, %d rejections, %d misses", *seed,
			time.Since(began).Round(time.Second), f.total(localHits), f.total(redisHits), f.total(rejections), f.total(misses))
	}
	each := newSubtests(t, 2)
	defer each.wait()
	each.run("one node", func(t *testing.T) { check(t, testenv.Redis(t).Addr) })
	each.run("cluster", func(t *testing.T) { check(t, testenv.Cluster(t).Addrs()...) })
}

// TestCheckerCatchesMutants takes a safeguard out of the scripts on their way to Redis.
func TestCheckerCatchesMutants(t *testing.T) {
	postgres := testenv.Postgres(t)
	for name, m := range map[string]*mutation{
		// On a busy machine the default window can end before a sync returns, which hides this mutant.
		"no wait for other instances": {old: "math.max(0, math.min(others, longest))", new: "0", window: 100 * time.Millisecond},
		"no compare-and-set":          {old: "lease == mine", new: "true"},
	} {
		t.Run(name, func(t *testing.T) {
			s, l := newSite(t, postgres, testenv.Redis(t).Addr)
			s.Window = m.window
			stop := s.fleet(t, 3, m).work(t, l, workload{Seed: *seed, Workers: 4, WriteShare: 0.02})
			await(t, "a script that holds "+m.old, m.applied.Load)
			await(t, "a stale read", func() bool { return l.stale.Load() > 0 })
			stop()
			t.Log(l)
		})
	}
}

// mutation is a go-redis hook that edits scripts. Redis never learns the
// original's digest, so the runtime sends the source each time.
type mutation struct {
	old, new string
	window   time.Duration
	applied  atomic.Bool
}

func (m *mutation) edit(cmd redis.Cmder) {
	if args := cmd.Args(); cmd.Name() == "eval" && strings.Contains(args[1].(string), m.old) {
		args[1] = strings.ReplaceAll(args[1].(string), m.old, m.new)
		m.applied.Store(true)
	}
}

func (m *mutation) DialHook(next redis.DialHook) redis.DialHook { return next }

func (m *mutation) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		m.edit(cmd)
		return next(ctx, cmd)
	}
}

func (m *mutation) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		for _, cmd := range cmds {
			m.edit(cmd)
		}
		return next(ctx, cmds)
	}
}
