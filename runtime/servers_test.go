package runtime_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/stats"
	"github.com/cachewright/cachewright/runtime/wrap"
)

// Redis is sold in forms that differ from one plain server.

// cachesAndStaysFresh has two instances share entries, a filter and writes, and returns the reader.
func cachesAndStaysFresh(t *testing.T, client func() redis.UniversalClient) *instance {
	db := newTable("0", "b")
	join := func() *instance {
		return start(t, db, setup{bloom: &wrap.Filter{}, Options: runtime.Options{Redis: client()}}).ready()
	}
	a, b := join(), join()
	equal(t, "the rows", a.names(1, 2, 3)+b.names(1, 2, 3), "0 b0 b")
	equal(t, "loads", db.loads.Load(), 1)
	for _, name := range []string{"1", "2", "3"} {
		a.put(1, name)
		equal(t, "the rows", b.names(1, 2), name+" b")
		b.trusting(name)
	}
	return b
}

func TestOneEndpointThatEnforcesSlots(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t, "--cluster-enabled", "yes", "--cluster-port", testenv.Port(t), "--cluster-announce-ip",
		"127.0.0.1")
	admin := server.Client()
	must(t, admin.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
	eventually(t, "it serves", func() bool {
		return strings.Contains(admin.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
	})
	cachesAndStaysFresh(t, func() redis.UniversalClient { return server.Client() })
}

func TestNewRefusesOneNodeOfACluster(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "redis-server")
	for _, node := range sharedCluster().Primaries {
		_, err := runtime.New(runtime.Options{Redis: testenv.Client(t, node.Addr), Namespace: "test",
			RedisTimeout: patience})
		refused(t, err, "use redis.NewClusterClient")
	}
}

func TestNoReadIsOneThatAProxyWouldSendToAReplica(t *testing.T) {
	t.Parallel()
	addr, sent := testenv.AnyRedis(t), new(commandLog)
	cachesAndStaysFresh(t, func() redis.UniversalClient {
		client := testenv.Client(t, addr)
		client.AddHook(sent)
		return client
	})
	equal(t, "it read in transactions", sent.has("mget"), true)
	for _, trip := range sent.all() {
		equal(t, "a bare read in "+fmt.Sprint(trip), trip[0] != "multi" && slices.Contains(trip, "mget"), false)
	}
}

func TestAClockWithMillisecondSteps(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	client, commands := tapped(t, server.Addr)
	admin := server.Client()
	in := start(t, newTable(), setup{Options: runtime.Options{Redis: client}})
	// The script runs with its clock stopped on a step, and finds trust that was recorded as ending just then.
	const step = "1000000000000000"
	var wait int64
	source := make(chan string, 1)
	commands.Set(func(cmd command, send func() error) error {
		if cmd.Name() == "eval" && having("warn")(cmd) {
			source <- cmd[1]
		}
		if cmd.Name() == "evalsha" && having("append")(cmd) {
			cmd[1] = <-source
			args := []any{"eval", strings.Replace(cmd[1], "call('TIME')", "{1000000000, 0}", 1)}
			for _, word := range cmd[2:] {
				args = append(args, word)
			}
			must(t, admin.HSet(t.Context(), headKey, "holder", "other", "first", step, "second", step).Err())
			wait = admin.Do(t.Context(), args...).Val().([]any)[0].(int64)
		}
		return send()
	})
	in.put(1, "new")
	equal(t, "the wait, in microseconds", wait, 1000)
}

func user(t *testing.T, server *testenv.Server, rule ...string) func() redis.UniversalClient {
	must(t, server.Client().ACLSetUser(t.Context(), "app",
		append([]string{"reset", "on", ">password"}, rule...)...).Err())
	return func() redis.UniversalClient {
		client := redis.NewClient(&redis.Options{Addr: server.Addr, Username: "app", Password: "password"})
		t.Cleanup(func() { _ = client.Close() })
		return client
	}
}

// documentedACL returns the rule that the manual gives, for the tests' namespace.
func documentedACL(t *testing.T, without ...string) []string {
	page, err := os.ReadFile("../docs/redis.md")
	must(t, err)
	_, rule, _ := bytes.Cut(page, []byte("ACL SETUSER"))
	rule, _, _ = bytes.Cut(rule, []byte("```"))
	commands := regexp.MustCompile(`\+[a-z|]+`).FindAllString(string(rule), -1)
	return append(slices.DeleteFunc(commands, func(command string) bool {
		return slices.Contains(without, command)
	}), "~test:*")
}

func TestTheDocumentedACL(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	reader := cachesAndStaysFresh(t, user(t, server, documentedACL(t)...))
	// On a busy machine it may have been late, and must earn its lease again.
	eventually(t, "the reader holds a lease", func() bool {
		reader.expect(1, "3")
		return reader.cache.Stats().Trust == stats.TrustLease
	})
	for _, denial := range server.Client().ACLLog(t.Context(), 100).Val() {
		// Those are go-redis's greeting.
		equal(t, denial.Object+" was denied to the cache", strings.HasPrefix(denial.Object, "client"), true)
	}
}

func TestTheSmallestACL(t *testing.T) {
	t.Parallel()
	rule := documentedACL(t, "+info", "+multi", "+exec", "+script|load", "+xread", "+zadd", "+zrem")
	reader := cachesAndStaysFresh(t, user(t, testenv.Redis(t), rule...))
	equal(t, "the reader's trust", reader.cache.Stats().Trust, stats.TrustShort)
}

func TestNewRefusesAnACLThatIsTooSmall(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	for want, rule := range map[string][]string{
		"+xrange":                         documentedACL(t, "+xrange"),
		"+del +mget":                      documentedACL(t, "+del", "+mget"),
		"'evalsha'":                       documentedACL(t, "+evalsha"),
		"on the keys test:*":              {"+@all", "~other:*"},
		"let this user run scripts on th": documentedACL(t, "+time"),
	} {
		_, err := runtime.New(runtime.Options{Redis: user(t, server, rule...)(), Namespace: "test",
			RedisTimeout: patience})
		refused(t, err, want)
	}
	repo, spec := wrap.NewRepository("Names", "", nil), byText("Get", nil)
	spec.Policy.Filter, spec.Scan = &wrap.Filter{}, func(context.Context, func(string) bool) error { return nil }
	wrap.NewRead(repo, spec)
	refused(t, repo.Open(newCache(t, runtime.Options{Redis: user(t, server, documentedACL(t, "+setbit")...)()})),
		"+setbit")
}

func TestNewRefusesAHookThatMovesKeys(t *testing.T) {
	t.Parallel()
	client := testenv.Client(t, testenv.AnyRedis(t))
	client.AddHook(&commandLog{rewrite: func(word string) string {
		return strings.Replace(word, "test:", "prefixed:", 1)
	}})
	_, err := runtime.New(runtime.Options{Redis: client, Namespace: "test", RedisTimeout: patience})
	refused(t, err, "put its prefix in Namespace")
}

func TestARestartFromAnOldSnapshotIsNoticed(t *testing.T) {
	for name, args := range map[string][]string{
		"by its run ID": nil,
		"without INFO":  {"--user", "default", "on", "nopass", "~*", "+@all", "-info"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var log lockedText
			server, db := testenv.Redis(t, args...), newTable("old")
			join := onNode(t, server.Addr)
			a := join(db, setup{Options: runtime.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}})
			equal(t, "the rows", a.names(1, 2)+join(db, setup{}).names(1), "oldold")
			equal(t, "loads before the restart", db.loads.Load(), 1)
			server.Save()
			a.put(1, "new")
			must(t, a.cache.Close())
			server.RestartFromSnapshot()
			join(db, setup{}).expect(1, "new")
			equal(t, "it warned", strings.Contains(log.String(), "run_id"), args != nil)
		})
	}
}
