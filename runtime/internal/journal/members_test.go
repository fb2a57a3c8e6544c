package journal

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime/internal/clock"
)

func TestAnEnrolmentThatArrivesAfterItsLeavingDoesNotBringTheMemberBack(t *testing.T) {
	m, _ := pair(t)
	gone := NewUrgentMember(1)
	withScan := func(step func(Member) error, member Member) {
		must(t, m.redis.HSet(t.Context(), "head", "scanAt", 0).Err())
		must(t, step(member))
	}
	record := func() string { return m.redis.HGet(t.Context(), "members", gone.name).Val() }

	withScan(m.Leave, gone)
	withScan(m.Enrol, m.Self())
	must(t, m.Enrol(gone))
	equal(t, "it has still left", strings.HasPrefix(record(), "left"), true)

	must(t, m.redis.HSet(t.Context(), "members", gone.name, "left1").Err())
	withScan(m.Enrol, m.Self())
	equal(t, "its record once that has run out", record(), "")
	equal(t, "how often the namespace was dropped", m.forgotten, 0)
	equal(t, "sweeps", len(m.sweeps), 0)
}

// Otherwise an entry that was loaded just before a silent member's write could have had its last turn.
func TestASlowExchangeDoesNotEndASweepEarly(t *testing.T) {
	t.Parallel()
	addr := testenv.Redis(t).Addr
	tap, direct := testenv.NewTap(t, addr), testenv.Client(t, addr)
	m := join(t, tap.Addr)
	// nextTick waits for Redis's clock to reach another millisecond, and returns that.
	nextTick := func() int64 {
		for began := direct.Time(t.Context()).Val().UnixMilli(); ; {
			if now := direct.Time(t.Context()).Val().UnixMilli(); now != began || t.Context().Err() != nil {
				return now
			}
		}
	}
	must(t, m.Enrol(m.Self())) // loads the script
	var loaded clock.Atomic
	tap.Set(func(_ testenv.Command, send func() error) error {
		nextTick()
		nextTick()
		loaded.Store(clock.Now())
		at := nextTick()
		direct.HSet(t.Context(), "head", "sweep", fmt.Sprint(at, at, at))
		return send()
	})
	must(t, m.Enrol(m.Self()))

	sweep := m.sweeps[0]
	equal(t, "the last turns follow the load", sweep.Until.Add(-sweep.Period) > loaded.Load(), true)
	equal(t, "the sweep that is done covers the load", sweep.Done > loaded.Load(), true)
}
