package fleettest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9/logging"
)

var (
	seed       = flag.Uint64("seed", 1, "the seed of the workload")
	operations = flag.Int64("operations", 0,
		"how many calls TestHistory checks at each share of writes, at full speed; zero for a quick run")
	workers = flag.Int("workers", 128, "the callers on each of three instances that make those calls")
	soak    = flag.Duration("soak", 0, "how long TestSoak runs")
)

func TestMain(m *testing.M) {
	logging.Disable() // go-redis would report each failed dial
	os.Exit(m.Run())
}

// patience only ends a test that is stuck.
const patience = 90 * time.Second

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// repeat calls step in the background, with a pause after each call. Stopping waits for it.
func repeat(pause time.Duration, step func()) (stop func()) {
	var stopped atomic.Bool
	var running sync.WaitGroup
	running.Go(func() {
		for !stopped.Load() {
			step()
			time.Sleep(pause)
		}
	})
	return func() {
		stopped.Store(true)
		running.Wait()
	}
}

// together returns a function that runs the others at once, and waits for them.
func together(funcs ...func()) func() {
	return func() {
		var all sync.WaitGroup
		for _, f := range funcs {
			all.Go(f)
		}
		all.Wait()
	}
}

// subtests runs several at a time whatever -parallel says, since they mostly wait for settle and timeouts.
type subtests struct {
	t       *testing.T
	places  chan struct{}
	running sync.WaitGroup
}

func newSubtests(t *testing.T, atOnce int) *subtests {
	return &subtests{t: t, places: make(chan struct{}, atOnce)}
}

func (s *subtests) run(name string, test func(*testing.T)) {
	s.places <- struct{}{}
	s.running.Go(func() {
		defer func() { <-s.places }()
		s.t.Run(name, test)
	})
}

func (s *subtests) wait() { s.running.Wait() }

func readSquare(ctx context.Context, squares Squares, n int64) error {
	got, err := squares.Of(ctx, n)
	if err == nil && got != n*n {
		return fmt.Errorf("Of(%d) gave %d", n, got)
	}
	return err
}
