package filter_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/internal/testenv/check"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/stats"
)

// withAndWithoutRedis runs a test with the address of a server, and with none.
func withAndWithoutRedis(t *testing.T, test func(t *testing.T, addr string)) {
	t.Parallel()
	t.Run("Redis", func(t *testing.T) { test(t, testenv.AnyRedis(t)) })
	t.Run("alone", func(t *testing.T) { test(t, "") })
}

func (h *host) awaitAnnouncement() {
	h.t.Helper()
	eventually(h.t, "a version is announced", func() bool { return h.filter.Snapshot().State == stats.FilterBuilding })
}

// held is a scan that says when it has begun, and lists no key once it is let go.
func held(begun chan<- struct{}, letGo <-chan struct{}) scanFunc {
	return func(ctx context.Context, _ func(filter.Item) bool) error {
		begun <- struct{}{}
		select {
		case <-letGo:
		case <-ctx.Done():
		}
		return nil
	}
}

func unwanted(t *testing.T) scanFunc {
	return func(context.Context, func(filter.Item) bool) error {
		t.Error("the wrong instance scanned, or scanned too early")
		return nil
	}
}

func TestAFewScansRunAtOnceAndAllFiltersSettleTogether(t *testing.T) {
	withAndWithoutRedis(t, func(t *testing.T, addr string) {
		const filters = 4 * filter.ScansAtOnce
		in, begun, letGo := join(t, addr), make(chan struct{}, filters), make(chan struct{})
		var running atomic.Int32
		var hosts []*host
		for i := range filters {
			scan := func(ctx context.Context, yield func(filter.Item) bool) error {
				defer running.Add(-1)
				if n := running.Add(1); n > filter.ScansAtOnce {
					t.Errorf("%d scans ran at once", n)
				}
				yield(item(i))
				return held(begun, letGo)(ctx, yield)
			}
			hosts = append(hosts, in.guard(fmt.Sprint(i), filter.Config{}, scan))
		}
		eventually(t, "the first scans run", func() bool { return len(begun) >= filter.ScansAtOnce })
		for _, h := range hosts {
			h.awaitAnnouncement()
		}
		for ended := 1; ended <= filters; ended++ {
			letGo <- struct{}{}
			want := min(ended+filter.ScansAtOnce, filters)
			eventually(t, "the next scan runs", func() bool { return len(begun) >= want })
		}
		for i, h := range hosts {
			h.expect(i)
		}
	})
}

func TestAnInstanceWithRoomFillsWhatABusyOneHasAnnounced(t *testing.T) {
	t.Parallel()
	for name, placement := range map[string]filter.Placement{"replicated": filter.Replicated, "bitmap": filter.Bitmap} {
		t.Run(name, func(t *testing.T) {
			addr, config := testenv.AnyRedis(t), filter.Config{Placement: placement}
			busy := join(t, addr)
			busy.occupy()
			first := busy.guard("rows", config, unwanted(t))
			first.awaitAnnouncement()
			// The scan misses this key, and the write precedes the other instance's log.
			first.write(7)

			second := join(t, addr).guard("rows", config, rows(2))
			second.expect(0, 1, 7)
			first.expect(0, 1, 7)
			if strings.Contains(second.log(), "building the filter") {
				t.Errorf("the second instance announced a version of its own:\n%s", second.log())
			}
		})
	}
}

func TestAnInstanceWaitsOutSettleForAVersionThatItFindsAnnounced(t *testing.T) {
	t.Parallel()
	addr := testenv.AnyRedis(t)
	busy := join(t, addr)
	free := busy.occupy()
	first := busy.guard("rows", filter.Config{}, rows(1))
	first.awaitAnnouncement()
	patient := join(t, addr).guard("rows", filter.Config{Settle: time.Hour}, unwanted(t))
	patient.awaitAnnouncement()
	free()
	patient.expect(0)
}

func TestAKeyThatIsWrittenWhileAScanWaitsForRoomIsKept(t *testing.T) {
	withAndWithoutRedis(t, func(t *testing.T, addr string) {
		in := join(t, addr)
		free := in.occupy()
		h := in.guard("rows", filter.Config{}, rows(1))
		h.awaitAnnouncement()
		h.write(7)
		free()
		h.expect(0, 7)
	})
}

func TestAVersionThatIsSuspendedDuringItsScanIsNeverUsed(t *testing.T) {
	withAndWithoutRedis(t, func(t *testing.T, addr string) {
		begun, letGo := make(chan struct{}), make(chan struct{})
		var scans atomic.Int32
		scan := func(ctx context.Context, yield func(filter.Item) bool) error {
			if scans.Add(1) == 1 {
				return held(begun, letGo)(ctx, yield)
			}
			return rows(1)(ctx, yield)
		}
		h := join(t, addr).guard("rows", filter.Config{}, scan)
		<-begun
		h.Suspend()
		close(letGo)
		h.expect(0)
	})
}

func TestAnAnnouncedVersionThatRedisLosesIsReplaced(t *testing.T) {
	t.Parallel()
	addr := testenv.AnyRedis(t)
	in, admin := join(t, addr), testenv.Client(t, addr)
	free := in.occupy()
	h := in.guard("rows", filter.Config{}, rows(1))
	h.awaitAnnouncement()
	check.OK(t, admin.Del(t.Context(), admin.Keys(t.Context(), recordKey("rows")+":*:0").Val()...).Err())
	eventually(t, "there is another version", func() bool { return strings.Count(h.log(), "building the filter") > 1 })
	free()
	h.expect(0)
}

func TestAVersionThatIsTooSmallIsLeftToItsAnnouncer(t *testing.T) {
	t.Parallel()
	addr := testenv.AnyRedis(t)
	busy := join(t, addr)
	free := busy.occupy()
	small := busy.guard("rows", filter.Config{N: 100}, rows(1))
	small.awaitAnnouncement()
	large := join(t, addr).guard("rows", filter.Config{N: 1000}, rows(1))
	large.awaitAnnouncement()
	free()
	for _, h := range []*host{small, large} {
		eventually(t, "the larger version serves", func() bool {
			h.filter.Changed()
			return h.filter.Snapshot().Capacity == 1000
		})
		eventually(t, "each has built once", func() bool { return h.filter.Snapshot().Builds == 1 })
	}
}

func TestAFailedScanIsReportedAndTriedAgain(t *testing.T) {
	t.Parallel()
	for cause, fail := range map[string]func() error{
		"the table is gone": func() error { return errors.New("the table is gone") },
		"runtime.Goexit":    func() error { runtime.Goexit(); return nil },
	} {
		t.Run(cause, func(t *testing.T) {
			withAndWithoutRedis(t, func(t *testing.T, addr string) {
				var mended atomic.Bool
				scan := func(ctx context.Context, yield func(filter.Item) bool) error {
					if !mended.Load() {
						return fail()
					}
					return rows(1)(ctx, yield)
				}
				h := join(t, addr).guard("rows", filter.Config{}, scan)
				if err := h.filter.Ready(t.Context()); err == nil || !strings.Contains(err.Error(), cause) {
					t.Errorf("Ready gave %v", err)
				}
				eventually(t, "the cause is logged", func() bool { return strings.Contains(h.log(), cause) })
				mended.Store(true)
				h.expect(0)
			})
		})
	}
}

func TestAnotherInstanceBuildsAfterAScanEndsItsGoroutine(t *testing.T) {
	t.Parallel()
	addr := testenv.AnyRedis(t)
	broken := join(t, addr).guard("rows", filter.Config{}, func(context.Context, func(filter.Item) bool) error {
		runtime.Goexit()
		return nil
	})
	eventually(t, "the scan has failed", func() bool { return strings.Contains(broken.log(), "could not be built") })
	join(t, addr).guard("rows", filter.Config{}, rows(1)).expect(0)
	broken.filter.Changed()
	broken.expect(0)
}

func TestCloseGivesUpTheLockEvenIfTheScanIgnoresIt(t *testing.T) {
	t.Parallel()
	addr, begun, letGo := testenv.AnyRedis(t), make(chan struct{}), make(chan struct{})
	tap := testenv.NewTap(t, addr)
	in := join(t, tap.Addr)
	defer close(letGo)
	in.guard("rows", filter.Config{}, func(_ context.Context, yield func(filter.Item) bool) error {
		return held(begun, letGo)(context.Background(), yield)
	})
	<-begun
	var released atomic.Bool
	tap.Set(func(cmd testenv.Command, send func() error) error {
		if slices.Contains(cmd, "rest") {
			defer released.Store(true)
		}
		return send()
	})
	if err := in.Close(0); err == nil {
		t.Error("Close did not report the scan")
	}
	eventually(t, "the lock is given up", released.Load)
	join(t, addr).guard("rows", filter.Config{}, rows(1)).expect(0)
}
