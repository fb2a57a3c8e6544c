package read

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/meter"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// NewTestEnv starts a cache on the Redis at addr.
var NewTestEnv func(t *testing.T, addr string) *Env

var errNoRow, errBroke = errors.New("no row"), errors.New("the origin broke")

// instance is one process's read of names. A name's row is the name in capitals, unless it is "absent".
type instance struct {
	*Method
	t      *testing.T
	addr   string
	tap    *testenv.Tap
	server *redis.Client // around the tap
	loads  atomic.Int64
	onLoad func(context.Context) error
}

func start(t *testing.T, changes ...func(*Policy, *Typed)) *instance {
	t.Parallel()
	return startAt(t, testenv.AnyRedis(t), changes)
}

// peer starts another instance on the same Redis.
func (in *instance) peer(changes ...func(*Policy, *Typed)) *instance {
	return startAt(in.t, in.addr, changes)
}

func startAt(t *testing.T, addr string, changes []func(*Policy, *Typed)) *instance {
	in := &instance{t: t, addr: addr, tap: testenv.NewTap(t, addr), server: testenv.Client(t, addr)}
	policy := Policy{Name: "Get", TTL: time.Hour, Null: time.Hour}
	typed := Typed{
		Key:    func(k *wire.Key, args any) { k.Text(*args.(*string)) },
		Load:   in.query,
		Absent: func(_, _ any, err error) bool { return err == errNoRow },
		Encode: func(dst []byte, row any, _ int) ([]byte, error) { return append(dst, row.(string)...), nil },
		Decode: func(payload string, _ bool) (any, int, error) { return payload, 0, nil },
		Detach: func(args any) (any, bool) { return new(*args.(*string)), true },
	}
	for _, change := range changes {
		change(&policy, &typed)
	}
	repo := &Repository{Name: "Names", Shape: 1, Limiter: limit.New(8, 0, 0, 0)}
	in.Method = repo.Add(policy, typed, new(meter.Method))
	must(t, repo.Attach(NewTestEnv(t, in.tap.Addr)))
	in.Configure(On, 0)
	return in
}

func onlyInRedis(p *Policy, _ *Typed) { p.Tier = TierRedis }

func (in *instance) query(ctx context.Context, args any) (any, error) {
	in.loads.Add(1)
	if in.onLoad != nil {
		if err := in.onLoad(ctx); err != nil {
			return nil, err
		}
	}
	if name := *args.(*string); name != "absent" {
		return strings.ToUpper(name), nil
	}
	return nil, errNoRow
}

// begin starts a call for some names, which has taken no step yet.
func (in *instance) begin(ctx context.Context, names ...string) (*call, []*key) {
	buffer := in.StartKey(ctx)
	defer buffer.free()
	var keys []*key
	for _, name := range names {
		k := &key{identity: identity{args: &name}}
		buffer.rebuild(in.typed.Key, k.args)
		in.describe(k, buffer)
		keys = append(keys, k)
	}
	return new(in.newCall(ctx, nil)), keys
}

// claimed starts a call that has won a name's lease.
func (in *instance) claimed(ctx context.Context, name string) (*call, []*key) {
	in.t.Helper()
	c, keys := in.begin(ctx, name)
	_, err := in.redis.claim(c, keys, clock.Now())
	must(in.t, err)
	equal(in.t, "the lease is won", keys[0].Won, true)
	return c, keys
}

// store has a name's row put in memory and in Redis.
func (in *instance) store(name string) *key {
	in.t.Helper()
	c, keys := in.begin(in.t.Context(), name)
	c.purpose = toWarm // it waits for Redis's reply
	must(in.t, c.answer(keys))
	return keys[0]
}

// inRedis returns the value of a key's entry, whatever it holds.
func (in *instance) inRedis(k *key) string { return in.server.Get(in.t.Context(), k.Key).Val() }

// count counts the commands that have the word, from now on.
func (in *instance) count(word string) *atomic.Int64 {
	n := new(atomic.Int64)
	in.tap.Set(func(cmd testenv.Command, send func() error) error {
		if slices.Contains(cmd, word) {
			n.Add(1)
		}
		return send()
	})
	return n
}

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
