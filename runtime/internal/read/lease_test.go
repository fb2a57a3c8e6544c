package read

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/store"
)

func TestLeasesAreRenewedUntilTheLoadsTimeout(t *testing.T) {
	in := start(t)
	_, keys := in.claimed(t.Context(), "ann")
	held, renewals := holdLeases(in.env, keys), in.count(string(store.Renew))
	held.renew()
	equal(t, "it was renewed", renewals.Load() > 0, true)
	held.end(false)
	equal(t, "the entry after the lease's end", in.inRedis(keys[0]), "")

	_, keys = in.claimed(t.Context(), "bob")
	in.env.LoadTimeout = 0
	held, lingerings := holdLeases(in.env, keys), in.count(string(store.Linger))
	defer held.end(false)
	held.renew()
	equal(t, "past the timeout it only lingers", lingerings.Load() > 0, true)
}

func TestWhatALeaderMakesOfAnothersLease(t *testing.T) {
	in := start(t)
	for name, c := range map[string]struct {
		awaited string
		marked  clock.Time
		turns   uint8
	}{
		"the first that it meets":     {"", clock.Never, 1},
		"the one that it waits for":   {"theirs", clock.Never, 0},
		"the one after a failed load": {"earlier", 0, 1},
		"the one after a write":       {"earlier", clock.Never, maxTurns},
	} {
		call, keys := in.begin(t.Context(), "ann")
		k := keys[0]
		k.Lease, k.awaited, k.Marked, k.since = "theirs", c.awaited, c.marked, call.began
		(&leader{call: call}).review(k)
		equal(t, "turns after "+name, k.turns, c.turns)
	}
}

// In the tests below an instance stops for good, as a frozen process does. Its peer must not wait for it.

func (in *instance) loadsAtOnce(name string) {
	in.t.Helper()
	in.store(name)
	equal(in.t, "the peer's loads", in.loads.Load(), 1)
	equal(in.t, "its waits for a lease", in.Meter.LeaseWaits.Load(), 0)
}

func TestNobodyWaitsForACallerThatLeftItsClaim(t *testing.T) {
	in := start(t)
	in.store("loads the script")
	// Its deadline has passed by the time that Redis runs the claim.
	ctx, cancel := context.WithCancel(t.Context())
	c, keys := in.begin(overdueContext{ctx}, "ann")
	name := keys[0].Key
	in.tap.Set(func(cmd testenv.Command, send func() error) error {
		err := send()
		if slices.Contains(cmd, name) {
			cancel()
			<-t.Context().Done()
		}
		return err
	})
	_, err := in.redis.claim(c, keys, c.began)
	equal(t, "the error", err, context.Canceled)
	equal(t, "Redis has the lease", in.server.Exists(t.Context(), name).Val(), 1)
	in.peer().loadsAtOnce("ann")
}

type overdueContext struct{ context.Context }

func (overdueContext) Deadline() (time.Time, bool) { return time.Now().Add(-time.Second), true }

func TestNobodyWaitsForTheRefreshOfAnEntryThatHasEnded(t *testing.T) {
	in := start(t)
	k, refreshing := in.store("ann"), make(chan struct{})
	in.onLoad = func(ctx context.Context) error {
		close(refreshing)
		<-ctx.Done()
		return ctx.Err()
	}
	in.env.Tier.Remove(k.hash)
	must(t, in.server.Del(t.Context(), k.Key).Err())

	c, _ := in.begin(t.Context())
	c.began, k.route = k.entry.Refresh, localHit
	in.env.refresher.refresh(c, []*key{k})
	<-refreshing
	equal(t, "Redis has the lease", in.inRedis(k) != "", true)
	in.peer().loadsAtOnce("ann")
}
