package fleettest

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
)

// TestCheckerCatchesMutants takes a safeguard out of the scripts on their way to Redis.
func TestCheckerCatchesMutants(t *testing.T) {
	t.Parallel()
	for name, m := range map[string]*mutation{
		"no wait for other instances": {old: "math.max(0, math.min(ends - earliest, longest))", new: "0"},
		"no compare-and-set":          {old: "lease == mine", new: "true"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "", testenv.Redis(t).Addr)
			f := s.fleet(t, 3, m)
			l, stop := f[0].ledger, f.work(t, workload{Seed: *seed, Workers: 4, WriteShare: 0.02})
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
