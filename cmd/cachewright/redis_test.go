package main

import (
	"encoding/json"
	"log/slog"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/internal/testenv/check"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/operator"
	"github.com/cachewright/cachewright/runtime/stats"
	"github.com/cachewright/cachewright/runtime/wrap"
)

const password = "hunter/@#&two"

// redisOutput runs the command, and returns all that it printed.
func redisOutput(t *testing.T, wantExit int, args ...string) string {
	t.Helper()
	var out strings.Builder
	exit := run(append([]string{"redis"}, args...), &out, &out)
	if exit != wantExit || strings.Contains(out.String(), "hunter") {
		t.Fatalf("%q: exit %d, want %d and no password:\n%s", args, exit, wantExit, &out)
	}
	return out.String()
}

func wantIn(t *testing.T, output, want string) {
	t.Helper()
	if !strings.Contains(output, want) {
		t.Errorf("no %q in\n%s", want, output)
	}
}

// operatorUser returns the arguments that give a server a user with the manual's ACL, which has no SCAN or KEYS.
func operatorUser(t *testing.T, more ...string) []string {
	page, err := os.ReadFile("../../docs/redis.md")
	check.OK(t, err)
	rule := regexp.MustCompile("(?s)ACL SETUSER.*?```").Find(page)
	commands := regexp.MustCompile(`\+[a-z|]+`).FindAllString(string(rule), -1)
	return slices.Concat([]string{"--user", "operator", "on", ">" + password, "~shop:*"}, commands, more)
}

func urlOf(scheme, addr string) string {
	return (&url.URL{Scheme: scheme, User: url.UserPassword("operator", password), Host: addr}).String()
}

func TestRedisCommandsOnEachKindOfServer(t *testing.T) {
	t.Parallel()
	for name, serve := range map[string]func(*testing.T) (program redis.UniversalClient, flags []string){
		"one node": func(t *testing.T) (redis.UniversalClient, []string) {
			s := testenv.Redis(t, operatorUser(t)...)
			return s.Client(), []string{"-url", urlOf("redis", s.Addr)}
		},
		"one node with TLS": func(t *testing.T) (redis.UniversalClient, []string) {
			file, _ := selfSigned(t, "127.0.0.1")
			s, addr := withTLS(t, file, file, operatorUser(t)...)
			untrusting := redisOutput(t, exitFailed, "-url", urlOf("rediss", addr), "-namespace", "shop", "status")
			wantIn(t, untrusting, "unknown authority")
			return s.Client(), []string{"-url", urlOf("rediss", addr), "-cacert", file, "-cert", file}
		},
		"Sentinel": func(t *testing.T) (redis.UniversalClient, []string) {
			s := testenv.Sentinel(t, operatorUser(t)...)
			query := url.Values{"master_name": {s.MasterName}, "username": {"operator"}, "password": {password}}
			return s.Client(), []string{"-url", "redis://" + s.Addr + "?" + query.Encode()}
		},
		"Cluster": func(t *testing.T) (redis.UniversalClient, []string) {
			c := testenv.Cluster(t, operatorUser(t, "+cluster|slots")...)
			return c.Client(), []string{"-url", urlOf("redis", c.Addrs()[1])}
		},
		"Cluster with TLS": func(t *testing.T) (redis.UniversalClient, []string) {
			file, config := selfSigned(t, "127.0.0.1")
			addr := tlsCluster(t, file)
			flags := []string{"-url", urlOf("rediss", addr), "-cacert", file, "-cert", file, "-key", file}
			return clusterClient(t, addr, config), flags
		},
		"Cluster with one certificate, for the URL's host": func(t *testing.T) (redis.UniversalClient, []string) {
			file, config := selfSigned(t, "localhost")
			config.ServerName = "localhost"
			addr := tlsCluster(t, file)
			flags := []string{"-url", urlOf("rediss", byName(addr)), "-cacert", file, "-cert", file}
			return clusterClient(t, addr, config), flags
		},
		"Cluster with a certificate for each host":                  clusterWithOwnCertificates,
		"Sentinel with a certificate for each host, and a password": sentinelWithOwnCertificates,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program, flags := serve(t)
			startInstance(t, program)
			command := func(words ...string) string {
				return redisOutput(t, 0, slices.Concat(flags, []string{"-namespace", "shop"}, words)...)
			}

			wantIn(t, command("mode", "Products", "verify"), "Products: verify on 1 of 1 instance\n")
			var status operator.Status
			check.OK(t, json.Unmarshal([]byte(command("status", "-json")), &status))
			if len(status.Instances) != 1 || len(status.Overrides) != 1 || status.Repositories[0].Name != "Products" {
				t.Errorf("the status is %+v", status)
			}
			wantIn(t, command("invalidate", "Products"), "Products: invalidated")
			if n := program.Exists(t.Context(), "shop:{shop}:repo:Products").Val(); n != 1 {
				t.Error("the repository's tag has no mark")
			}
		})
	}
}

func TestRedisTakesItsURLFromTheEnvironment(t *testing.T) {
	t.Setenv(urlVariable, urlOf("redis", testenv.Redis(t, operatorUser(t)...).Addr)+"\n")
	t.Setenv(namespaceVariable, "shop")
	wantIn(t, redisOutput(t, 0, "-help"), "$"+urlVariable)
	wantIn(t, redisOutput(t, exitFailed, "mode", "*", "writes-only"), `no instance is alive in the namespace "shop"`)
}

// startInstance starts a program with a repository named Products.
func startInstance(t *testing.T, client redis.UniversalClient) {
	cache, err := runtime.New(runtime.Options{
		Redis: client, Namespace: "shop", RedisTimeout: time.Minute, Logger: slog.New(slog.DiscardHandler),
	})
	check.OK(t, err)
	t.Cleanup(func() { _ = cache.Close() })
	check.OK(t, wrap.NewRepository("Products", "1", nil).Open(cache))
}

func TestRedisFailsIfItReachesNoInstance(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		"status":               "shop: 0 live instances",
		"status -json":         `"Instances": []`,
		"mode * verify":        "The mode is stored for instances that start there later",
		"mode Products verify": "the only valid name is '*'",
		"invalidate *":         "What this Redis held for the namespace is dropped",
		"invalidate Products":  "the only valid name is '*'",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			addr := testenv.Redis(t).Addr
			program := redis.NewClient(&redis.Options{Addr: addr, DB: 3})
			t.Cleanup(func() { _ = program.Close() })
			startInstance(t, program)
			words := append(strings.Fields(command), "-namespace", "shop", "-url")
			said := redisOutput(t, exitFailed, append(words, "redis://"+addr)...)
			wantIn(t, said, want)
			wantIn(t, said, `no instance is alive in the namespace "shop"`)
			wantIn(t, said, "database number")
			if strings.Contains(said, "every instance") {
				t.Errorf("it claims success:\n%s", said)
			}
			redisOutput(t, 0, append(words, "redis://"+addr+"/3")...)
		})
	}
}

func TestAModeThatNoInstanceConfirmsIsAFailure(t *testing.T) {
	t.Parallel()
	addr := testenv.Redis(t).Addr
	proxy := testenv.NewProxy(t, addr)
	startInstance(t, proxy.Client())
	flags := []string{"-url", "redis://" + addr, "-namespace", "shop"}
	redisOutput(t, 0, append(flags, "status")...)
	proxy.Refuse()
	t.Cleanup(proxy.Heal)
	said := redisOutput(t, exitFailed, append(flags, "mode", "*", "verify")...)
	wantIn(t, said, "verify on 0 of 1 instance")
	wantIn(t, said, "no instance has confirmed")
}

func TestRedisExplainsMistakesWithoutThePassword(t *testing.T) {
	t.Setenv(urlVariable, "")
	t.Setenv(namespaceVariable, "")
	addr := testenv.Redis(t, operatorUser(t)...).Addr
	good := urlOf("redis", addr)
	for _, c := range []struct {
		want string
		args []string
	}{
		{"give a command", nil},
		{"give -url", []string{"status"}},
		{"give -namespace", []string{"-url", good, "status"}},
		{"is not a command", []string{good, "status"}},
		{"is not a command", []string{"redis://:hunter\"\\@" + addr}},
		{"not defined", []string{"-urlredis://:hunter=2@" + addr}},
		{"invalid boolean", []string{"-json=" + good}},
		{"mode takes 2 arguments, not 1", []string{"mode", "verify"}},
	} {
		wantIn(t, redisOutput(t, exitUsage, c.args...), c.want)
	}

	// This server quotes a command that it does not know.
	echoing := testenv.Redis(t, "--rename-command", "HELLO", "", "--rename-command", "AUTH", "").Addr
	for location, want := range map[string]string{
		"redis://operator:" + password + "@" + addr:            "percent-encode",
		"redis://operator:hunter%zz@" + addr:                   "percent-encode",
		"redis://" + addr + "/hunter@" + addr:                  "percent-encode",
		"redis://" + addr + "?master_name=m&password=a&hunter": "percent-encode",
		"operator:hunter@" + addr:                              "percent-encode",
		"redis://operator:hunter2@" + addr:                     "WRONGPASS",
		urlOf("redis", echoing):                                "'***'",
		urlOf("redis", "127.0.0.1:"+testenv.Port(t)):           "refused",
	} {
		wantIn(t, redisOutput(t, exitFailed, "-url", location, "-namespace", "shop", "status"), want)
	}
	wantIn(t, redisOutput(t, exitFailed, "-url", good, "-namespace", "other", "status"), "NOPERM")
	withoutTLS := redisOutput(t, exitFailed, "-url", good, "-namespace", "shop", "-cacert", "ca.pem", "status")
	wantIn(t, withoutTLS, "rediss://")
}

func TestStatusAsText(t *testing.T) {
	var out strings.Builder
	check.OK(t, printStatus(&out, operator.Status{
		Namespace: "shop",
		Instances: []operator.Instance{{
			Name: "web\x1b:7", Program: "api@v2.0.0", Uptime: time.Hour, Silence: time.Second,
			Breaker: "closed", Trust: "lease",
		}},
		Repositories: []*operator.Repository{{
			Name: "Products", Shapes: operator.Tally{"k3": 1},
			Reads: []*operator.Read{
				{Name: "ByID", Modes: operator.Tally{"verify": 1}, Overridden: 1, Filter: operator.Tally{"ready": 1}},
			},
		}},
		Overrides: []operator.Override{{Name: "Products", Mode: "verify", Since: time.Unix(0, 0).UTC()}},
		Delays:    []stats.Delay{{Instance: "job:9", Writes: 4, Sum: time.Second}},
	}))
	const want = `shop: 1 live instance

INSTANCE  PROGRAM     CACHEWRIGHT  UP      HEARD   BREAKER  TRUST
web?:7    api@v2.0.0  -            1h0m0s  1s ago  closed   lease

REPOSITORY  READS  SHAPE (INSTANCES)
Products    1      k3 (1)

READ           MODE (INSTANCES)        FILTER (INSTANCES)
Products.ByID  verify (1), overridden  ready (1)

OVERRIDE  MODE    SINCE
Products  verify  1970-01-01T00:00:00Z

WRITES WAITED FOR  WRITES  MEAN   IN ALL
job:9              4       250ms  1s
`
	if out.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &out, want)
	}
}
