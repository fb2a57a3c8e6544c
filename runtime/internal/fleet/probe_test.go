package fleet

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/link"
)

var errRefused = errors.New("refused")

func connects(context.Context)  {}
func hangs(ctx context.Context) { <-ctx.Done() }

func refused(link.Lane, time.Duration) (int, error) { return 0, errRefused }

func TestAWriterOutlastsEveryOtherInstancesCheck(t *testing.T) {
	const redisTimeout = 180 * time.Millisecond
	for name, reconnect := range map[string]func(context.Context){"refused": connects, "hung": hangs} {
		synctest.Test(t, func(t *testing.T) {
			lasts := func(silence time.Duration) time.Duration {
				began := time.Now()
				if _, err := probe(t.Context(), reconnect, patience{silence: silence}, refused); err == nil {
					t.Error("it succeeded")
				}
				return time.Since(began)
			}
			writer, check := lasts(writersPatience), redisTimeout+lasts(checksPatience)
			if writer <= checkEvery+check || redisTimeout+writer > 2*time.Second {
				t.Errorf("%s: a writer gives up after %v, and a check after %v", name, writer, check)
			}
		})
	}
}

func TestNewConnectionsAreTriedWhileEarlierOnesHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var connections atomic.Int32
		reconnect := func(ctx context.Context) {
			if connections.Add(1) < 4 {
				hangs(ctx)
			}
		}
		got, err := probe(t.Context(), reconnect, patience{silence: writersPatience},
			func(link.Lane, time.Duration) (int32, error) {
				if n := connections.Load(); n >= 4 {
					return n, nil
				}
				return 0, errRefused
			})
		if got != 4 || err != nil {
			t.Errorf("got %d, %v", got, err)
		}
	})
}

// starve leaves the process one core, and eight goroutines that want all of it.
func starve(t *testing.T) {
	var done atomic.Bool
	cores := runtime.GOMAXPROCS(1)
	t.Cleanup(func() { done.Store(true); runtime.GOMAXPROCS(cores) })
	for range 8 {
		go func() {
			for !done.Load() {
			}
		}()
	}
}

// answersAfter needs so many turns on the processor.
func answersAfter(turns int) attempt[int] {
	return func(link.Lane, time.Duration) (int, error) {
		for range turns {
			runtime.Gosched()
		}
		return 0, nil
	}
}

func TestAStarvedWriteInAKnownOutageStillHearsItsProbe(t *testing.T) {
	starve(t)
	brief := patience{silence: 180 * time.Millisecond, once: true}
	if _, err := probe(t.Context(), connects, brief, answersAfter(10)); err != nil {
		t.Errorf("a write was queued although Redis had answered: %v", err)
	}
}

func TestTimeSpentWaitingForTheCPUIsNotSilence(t *testing.T) {
	starve(t)
	if _, err := probe(t.Context(), connects, patience{silence: checksPatience}, answersAfter(16)); err != nil {
		t.Errorf("it gave up: %v", err)
	}
}

func TestAFailureThatIsFinalIsNotTriedAgain(t *testing.T) {
	for failure, p := range map[error]patience{
		link.Unfitf("unfit"): {silence: time.Hour},
		errRefused:           {silence: time.Hour, once: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			_, err := probe(t.Context(), connects, p, func(link.Lane, time.Duration) (int, error) { return 0, failure })
			if waited := time.Since(began); err != failure || waited > turn {
				t.Errorf("got %v after %v", err, waited)
			}
		})
	}
}
