package runtime_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
)

var (
	servers       testenv.Main
	sharedCluster = sync.OnceValue(func() *testenv.RedisCluster { return testenv.Cluster(&servers) })
)

func TestMain(m *testing.M) {
	defer servers.Close()
	m.Run()
}

// patience only stops a broken test from hanging.
const patience = 30 * time.Second

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// inTime returns the result of a scenario that must end before an entry or a lease does.
// A run that a busy machine has made too slow for that proves nothing, so there is another.
func inTime[T any](t *testing.T, limit time.Duration, scenario func() T) (result T) {
	t.Helper()
	eventually(t, "a run ends in time", func() bool {
		began := time.Now()
		result = scenario()
		return time.Since(began) < limit
	})
	return result
}

// async starts work, and returns a function that waits for its result.
func async[T any](t *testing.T, work func() T) func() T {
	result := make(chan T, 1)
	go func() { result <- work() }()
	return func() T {
		t.Helper()
		select {
		case v := <-result:
			return v
		case <-time.After(patience):
			t.Fatal("a call never returned")
			panic("unreachable")
		}
	}
}

// tap lets a test watch, hold, repeat or fail one client's commands.
type tap struct{ *testenv.Tap }

type command = testenv.Command

func tapped(t *testing.T, addr string) (*redis.Client, *tap) {
	tp := &tap{testenv.NewTap(t, addr)}
	return testenv.Client(t, tp.Addr), tp
}

// holdReply holds the first reply to a matching command, after Redis has run it.
func (tp *tap) holdReply(t *testing.T, matches func(command) bool) *gate {
	g := newGate(t)
	tp.Set(func(cmd command, send func() error) error {
		err := send()
		if err == nil && matches(cmd) {
			return g.pass(context.Background())
		}
		return err
	})
	return g
}

// holdCommand holds the first matching command before it is sent.
func (tp *tap) holdCommand(t *testing.T, matches func(command) bool) *gate {
	g := newGate(t)
	tp.Set(func(cmd command, send func() error) error {
		if matches(cmd) {
			_ = g.pass(context.Background())
		}
		return send()
	})
	return g
}

// count counts the matching commands from now on.
func (tp *tap) count(matches func(command) bool) *atomic.Int64 {
	n := new(atomic.Int64)
	tp.Set(func(cmd command, send func() error) error {
		if matches(cmd) {
			n.Add(1)
		}
		return send()
	})
	return n
}

func (tp *tap) record(to io.Writer) {
	tp.Set(func(cmd command, send func() error) error {
		_, _ = fmt.Fprintf(to, "%s\n", cmd)
		return send()
	})
}

type lockedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lockedText) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// having matches a command that has the word among its arguments.
func having(word string) func(command) bool {
	return func(cmd command) bool { return slices.Contains(cmd, word) }
}

func named(name string) func(command) bool {
	return func(cmd command) bool { return cmd.Name() == name }
}

// commandLog is a user's hook, which notes the words of each round trip and may rewrite them.
type commandLog struct {
	rewrite func(string) string

	mu    sync.Mutex
	trips [][]string
}

func (l *commandLog) note(cmds ...redis.Cmder) {
	var words []string
	for _, cmd := range cmds {
		for i, arg := range cmd.Args() {
			if text, ok := arg.(*string); ok {
				arg = *text
			}
			if text, ok := arg.(string); ok && l.rewrite != nil {
				cmd.Args()[i] = l.rewrite(text)
			}
			words = append(words, fmt.Sprint(arg))
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trips = append(l.trips, words)
}

func (l *commandLog) all() [][]string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.trips)
}

func (l *commandLog) has(word string) bool { return slices.Contains(slices.Concat(l.all()...), word) }

func (l *commandLog) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error { l.note(cmd); return next(ctx, cmd) }
}

func (l *commandLog) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error { l.note(cmds...); return next(ctx, cmds) }
}

func (*commandLog) DialHook(next redis.DialHook) redis.DialHook { return next }

// invalidation matches the command of a write's first or second invalidation.
func invalidation(cmd command) bool { return having("warn")(cmd) || having("append")(cmd) }
