package runtime_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/wrap"
)

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestNewRefuses(t *testing.T) {
	addr := testenv.AnyRedis(t)
	with := func(client redis.UniversalClient) runtime.Options {
		t.Cleanup(func() { _ = client.Close() })
		return runtime.Options{Redis: client, Namespace: "test"}
	}
	for want, options := range map[string]runtime.Options{
		"Namespace is required": {Redis: testenv.Client(t, addr)},
		`Namespace "{a}"`:       {Namespace: "{a}"},
		"LocalBytes must":       {LocalBytes: -1},
		"Limit.Rate must":       {Limit: runtime.Limit{Rate: math.NaN()}},
		"at most 1s":            {Window: time.Minute},
		"at least 100µs":        {Window: 5},
		"VerifyShare is 2":      {VerifyShare: 2},
		"Mode(7) is not":        {Modes: map[string]runtime.Mode{"Rows": 7}},
		"nil *redis.Client":     {Redis: (*redis.Client)(nil), Namespace: "test"},
		"redis.Ring":            with(redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"a": addr}})),
		"reads from replicas": with(redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{addr},
			RouteRandomly: true})),
	} {
		_, err := runtime.New(options)
		refused(t, err, want)
	}
}

func TestNewRefusesAReplica(t *testing.T) {
	t.Parallel()
	primary := testenv.Redis(t)
	host, port, _ := strings.Cut(primary.Addr, ":")
	_, err := runtime.New(runtime.Options{Redis: testenv.Redis(t, "--replicaof", host, port).Client(),
		Namespace: "test", RedisTimeout: patience})
	refused(t, err, "talks to a replica")
}

func TestOpenRefuses(t *testing.T) {
	cache := newCache(t, runtime.Options{Modes: map[string]runtime.Mode{"Typo.Get": runtime.Verify}})
	open := func(name string, options ...runtime.RepositoryOption) error {
		return wrap.NewRepository(name, "", options).Open(cache)
	}
	must(t, open("Store"))
	refused(t, open("Store"), "runtime.WithName")
	must(t, open("Store", runtime.WithName("Store.eu")))
	refused(t, open("Store", runtime.WithName("a:b")), `name "a:b"`)
	refused(t, open("Typo"), "no such get method")
	refused(t, wrap.NewRepository("Store", "", nil).Open(nil), "the cache is nil")
	must(t, cache.Close())
	refused(t, open("Late"), "closed")
}

func TestARefusalNamesTheRuleButNotTheValue(t *testing.T) {
	in := start(t, newTable(), setup{})
	cause := errors.New("secret is no address")
	err := in.repo.Refuse("ByName", "check(name)", cause)
	equal(t, "the message", err.Error(), "cachewright: invalid argument: Rows.ByName requires check(name)")
	equal(t, "errors.Is", errors.Is(err, runtime.ErrInvalidArgument) && errors.Is(err, cause), true)
	equal(t, "refusals", in.stats("ByName").Refusals, 1)
}
