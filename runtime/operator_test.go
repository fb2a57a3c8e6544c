package runtime_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/operator"
	"github.com/cachewright/cachewright/runtime/wrap"
)

const (
	modesKey  = "test:{test}:modes"
	rosterKey = "test:{test}:roster"
)

// terminal runs an operator's commands on the namespace "test".
type terminal struct {
	t      *testing.T
	client *redis.Client
}

func (term terminal) open() *operator.Namespace {
	n, err := operator.Open(term.client, "test")
	must(term.t, err)
	term.t.Cleanup(n.Close)
	return n
}

func (term terminal) mode(name, mode string) {
	term.t.Helper()
	_, _, err := term.open().SetMode(name, mode)
	must(term.t, err)
}

func (term terminal) status() operator.Status {
	term.t.Helper()
	status, err := term.open().Status()
	must(term.t, err)
	return status
}

func (term terminal) has(key string) bool {
	return term.client.Exists(term.t.Context(), key).Val() == 1
}

// modes spells the modes of ByID and Count, with a "!" after an operator's.
func (in *instance) modes() string {
	var modes []string
	for _, name := range []string{"ByID", "Count"} {
		m := in.stats(name)
		if m.Overridden {
			m.Mode += "!"
		}
		modes = append(modes, m.Mode)
	}
	return strings.Join(modes, " ")
}

func (in *instance) awaitModes(want string) {
	in.t.Helper()
	eventually(in.t, "the modes are "+want, func() bool { return in.modes() == want })
}

func TestAnOperatorsModeOverridesTheProgramsUntilReset(t *testing.T) {
	t.Parallel()
	addr, db := testenv.AnyRedis(t), newTable("old")
	join, term := onNode(t, addr), terminal{t, testenv.Client(t, addr)}
	a := join(db, setup{Options: runtime.Options{Modes: map[string]runtime.Mode{"Rows.Count": runtime.Verify}}})
	a.expect(1, "old")
	db.set(1, "fixed")

	term.mode("Rows", "writes-only")
	a.awaitModes("writes-only! writes-only!")
	a.expect(1, "fixed")
	equal(t, "the modes of an instance that has just started", join(db, setup{}).modes(), "writes-only! writes-only!")
	must(t, a.cache.SetMode("Rows.ByID", runtime.Verify))
	equal(t, "the modes after SetMode", a.modes(), "writes-only! writes-only!")

	term.mode("Rows.ByID", "reset")
	a.awaitModes("verify writes-only!")
	equal(t, "the overrides", len(term.status().Overrides), 2)
	term.mode("*", "reset")
	a.awaitModes("verify verify")
	equal(t, "the overrides after a reset of all", len(term.status().Overrides), 0)
}

func TestModesSurviveAFlushAndAMissedResetStaysReset(t *testing.T) {
	t.Parallel()
	server, db := testenv.Redis(t), newTable()
	proxy, term := testenv.NewProxy(t, server.Addr), terminal{t, server.Client()}
	away := start(t, db, setup{Options: runtime.Options{Redis: proxy.Client()}})
	term.mode("Rows", "writes-only")
	away.awaitModes("writes-only! writes-only!")

	proxy.Refuse()
	other := testenv.NewProxy(t, server.Addr)
	present := start(t, db, setup{Options: runtime.Options{Redis: other.Client()}})
	must(t, term.client.Del(t.Context(), rosterKey).Err()) // or the command would wait for the instance that is away
	term.mode("Rows.ByID", "reset")
	present.awaitModes("on writes-only!")

	// The instance that has missed the reset is the first to restore the modes.
	other.Refuse()
	must(t, term.client.FlushAll(t.Context()).Err())
	proxy.Heal()
	eventually(t, "the modes are restored", func() bool { return term.has(modesKey) })
	other.Heal()
	away.awaitModes("on writes-only!")
	equal(t, "the modes of the instance that saw the reset", present.modes(), "on writes-only!")
	equal(t, "those of a new one", onNode(t, server.Addr)(db, setup{}).modes(), "on writes-only!")
}

func TestTheKillSwitchWorksInABadHour(t *testing.T) {
	for name, spoil := range map[string]func(t *testing.T, admin, users *redis.Client){
		"Redis is out of memory": func(t *testing.T, admin, _ *redis.Client) {
			must(t, admin.FlushAll(t.Context()).Err())
			must(t, admin.ConfigSet(t.Context(), "maxmemory", "1").Err())
			refused(t, admin.Set(t.Context(), "other", "", 0).Err(), "OOM")
		},
		"Redis has evicted the catalog and the roster": func(t *testing.T, admin, _ *redis.Client) {
			catalogs := func() []string { return admin.Keys(t.Context(), "*:catalog:*").Val() }
			eventually(t, "there is a catalog", func() bool { return len(catalogs()) > 0 })
			must(t, admin.Del(t.Context(), append(catalogs(), rosterKey)...).Err())
		},
		"the keys hold something else": func(t *testing.T, admin, _ *redis.Client) {
			must(t, admin.MSet(t.Context(), modesKey, "{not what was written", rosterKey, "a string").Err())
			eventually(t, "the roster is back", func() bool {
				return admin.Type(t.Context(), rosterKey).Val() == "stream"
			})
		},
		"the program has used up its pool": func(t *testing.T, _, users *redis.Client) {
			only := users.Conn()
			t.Cleanup(func() { _ = only.Close() })
			must(t, only.Ping(t.Context()).Err())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testenv.Redis(t)
			users := redis.NewClient(&redis.Options{Addr: server.Addr, PoolSize: 1})
			t.Cleanup(func() { _ = users.Close() })
			in := start(t, newTable(), setup{Options: runtime.Options{Redis: users, RedisTimeout: time.Second}})
			spoil(t, server.Client(), users)
			terminal{t, server.Client()}.mode("Rows.ByID", "writes-only")
			in.awaitModes("writes-only! on")
		})
	}
}

func TestAnOperatorInvalidatesAsAWriteWould(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"Rows.ByID": "new gone 1", "Rows.ByName": "new gone 1", "Rows.Count": "old old 2",
		"Rows": "new gone 2", "*": "new gone 2",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			addr, db := testenv.AnyRedis(t), newTable("old")
			in := onNode(t, addr)(db, setup{})
			see := func() string {
				count, err := wrap.Get[int64](t.Context(), in.count, struct{}{})
				must(t, err)
				byName := "gone"
				if r, err := wrap.Get[*row](t.Context(), in.byName, "old"); err == nil {
					byName = r.Name
				}
				return fmt.Sprint(in.name(t.Context(), 1), " ", byName, " ", count)
			}
			for range 3 {
				equal(t, "before", see(), "old old 1")
			}
			db.set(1, "new")
			db.set(2, "another")
			must(t, terminal{t, testenv.Client(t, addr)}.open().Invalidate(name))
			equal(t, "after", see(), want)
		})
	}
}

func TestAnOperatorsInvalidationReachesFiltersAndOtherRepositories(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"Rows", "Rows.ByID"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			addr, db := testenv.AnyRedis(t), newTable("old")
			join := onNode(t, addr)
			tables := func(p *wrap.Policy) { p.Depends = []wrap.Dependency{{Table: tableNamed("rows")}} }
			onRows := func(p *wrap.Policy) { p.Depends = on("Rows") }
			readers := []*instance{
				join(db, setup{bloom: &wrap.Filter{}, policy: tables}).ready(),
				join(db, setup{shape: "the next release"}),
				join(db, setup{option: runtime.WithName("On"), policy: onRows}),
				join(db, setup{option: runtime.WithName("Table"), policy: tables}),
			}
			term := terminal{t, testenv.Client(t, addr)}
			term.status()
			for _, in := range readers {
				equal(t, "before", in.names(1, 2), "old")
			}
			db.set(1, "new")
			db.set(2, "inserted")
			must(t, term.open().Invalidate(name))
			for i, in := range readers {
				equal(t, fmt.Sprint("reader ", i), in.names(1, 2), "new inserted")
			}
		})
	}
}

func TestStatusListsTheLivingAndStoresOneCatalog(t *testing.T) {
	t.Parallel()
	server, db := testenv.Redis(t), newTable("one")
	join, term := onNode(t, server.Addr), terminal{t, server.Client()}
	var all []*instance
	for range 3 {
		all = append(all, join(db, setup{bloom: &wrap.Filter{}}).ready())
	}
	eventually(t, "a write has waited for a holder", func() bool {
		all[1].expect(1, "one")
		all[0].put(2, "two")
		return len(all[0].cache.Stats().Delays) > 0
	})
	var status operator.Status
	eventually(t, "all have reported", func() bool {
		status = term.status()
		reported := len(status.Delays) == 1 && len(status.Repositories) == 1
		return reported && status.Repositories[0].Reads[0].Filter["ready"] == 3
	})
	equal(t, "the holder", status.Delays[0].Instance, status.Instances[0].Name)
	equal(t, "the last read", fmt.Sprint(*status.Repositories[0].Reads[2]), "{Count map[on:3] 0 map[]}")
	equal(t, "catalogs", len(term.client.Keys(t.Context(), "*:catalog:*").Val()), 1)
	must(t, all[2].cache.Close())
	equal(t, "instances after one has closed", len(term.status().Instances), 2)
}

func TestAnUnknownNameListsTheValidOnes(t *testing.T) {
	t.Parallel()
	addr := testenv.AnyRedis(t)
	onNode(t, addr)(newTable(), setup{})
	term := terminal{t, testenv.Client(t, addr)}
	const valid = "\t*\n\tRows\n\tRows.ByID\n\tRows.ByName\n\tRows.Count"
	invalidated := async(t, func() error { return term.open().Invalidate("Rows.Save") })
	_, _, err := term.open().SetMode("rows", "verify")
	refused(t, err, valid)
	refused(t, invalidated(), valid)
	_, _, err = term.open().SetMode("Rows", "off")
	refused(t, err, `"writes-only" "verify"] or "reset"`)
	equal(t, "a mode was stored", term.has(modesKey), false)
}

func TestAnIdleInstanceSendsNothingBesideItsChecks(t *testing.T) {
	t.Parallel()
	addr := testenv.AnyRedis(t)
	client, commands := tapped(t, addr)
	start(t, newTable(), setup{Options: runtime.Options{Redis: client}})
	terminal{t, testenv.Client(t, addr)}.status()
	// A check that a busy machine delays is made up for, so look for two in a row.
	var inARow, most atomic.Int64
	commands.Set(func(cmd command, send func() error) error {
		if having("check")(cmd) && having(rosterKey)(cmd) {
			most.Store(max(most.Load(), inARow.Add(1)))
		} else if having(rosterKey)(cmd) {
			inARow.Store(0)
		}
		return send()
	})
	eventually(t, "checks carry the exchange", func() bool { return most.Load() >= 2 })
}

func TestTheKillSwitchWorksWithAShardDown(t *testing.T) {
	t.Parallel()
	cluster, namespace := testenv.Cluster(t), rand.Text()
	options := runtime.Options{Redis: cluster.Client(), Namespace: namespace, RedisTimeout: time.Second}
	in := start(t, newTable(), setup{Options: options})
	home, err := cluster.Client().MasterForKey(context.Background(), "{"+namespace+"}")
	must(t, err)
	for _, node := range cluster.Primaries {
		if node.Addr != home.Options().Addr {
			node.Kill()
			break
		}
	}
	eventually(t, "the breaker opens", func() bool { return in.cache.Stats().Breaker == "open" })
	n, err := operator.Open(cluster.Client(), namespace)
	must(t, err)
	defer n.Close()
	_, _, err = n.SetMode("Rows", "writes-only")
	must(t, err)
	in.awaitModes("writes-only! writes-only!")
}

func TestModesOnOtherServers(t *testing.T) {
	for name, serve := range map[string]func(testenv.T) string{
		"miniredis": testenv.Miniredis,
		"Kvrocks":   func(t testenv.T) string { return testenv.Kvrocks(t).Addr },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			addr := serve(t)
			in := onNode(t, addr)(newTable(), setup{})
			terminal{t, testenv.Client(t, addr)}.mode("Rows.Count", "verify")
			in.awaitModes("on verify!")
		})
	}
}
