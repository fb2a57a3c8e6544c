package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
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
	if exit := run(append([]string{"redis"}, args...), &out, &out); exit != wantExit || strings.Contains(out.String(), "hunter") {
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

// selfSigned returns a file with a certificate for loopback and its key, and a client's settings that use it.
func selfSigned(t *testing.T) (file string, config *tls.Config) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check.OK(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = "loopback"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	check.OK(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	check.OK(t, err)
	text := slices.Concat(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
	file, config = filepath.Join(t.TempDir(), "loopback.pem"), new(tls.Config)
	check.OK(t, os.WriteFile(file, text, 0o600))
	check.OK(t, server{authority: file, certificate: file}.addFiles(config))
	return file, config
}

// withTLS starts a server that also has a TLS port, where it asks for the client's certificate.
func withTLS(t *testing.T, file string, args ...string) (s *testenv.Server, addr string) {
	port := testenv.Port(t)
	s = testenv.Redis(t, append(args, "--tls-port", port, "--tls-cert-file", file, "--tls-key-file", file, "--tls-ca-cert-file", file)...)
	return s, net.JoinHostPort("127.0.0.1", port)
}

func TestRedisCommandsOnEachKindOfServer(t *testing.T) {
	t.Parallel()
	for name, serve := range map[string]func(*testing.T) (program redis.UniversalClient, flags []string){
		"one node": func(t *testing.T) (redis.UniversalClient, []string) {
			s := testenv.Redis(t, operatorUser(t)...)
			return s.Client(), []string{"-url", urlOf("redis", s.Addr)}
		},
		"one node with TLS": func(t *testing.T) (redis.UniversalClient, []string) {
			file, _ := selfSigned(t)
			s, addr := withTLS(t, file, operatorUser(t)...)
			wantIn(t, redisOutput(t, exitFailed, "-url", urlOf("rediss", addr), "-namespace", "shop", "status"), "unknown authority")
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
			file, config := selfSigned(t)
			s, addr := withTLS(t, file, append(operatorUser(t, "+cluster|slots"),
				"--cluster-enabled", "yes", "--cluster-port", testenv.Port(t), "--tls-cluster", "yes", "--cluster-announce-ip", "127.0.0.1")...)
			admin := s.Client()
			check.OK(t, admin.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
			for deadline := time.Now().Add(time.Minute); admin.Del(t.Context(), "any").Err() != nil && time.Now().Before(deadline); {
				time.Sleep(50 * time.Millisecond)
			}
			program := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{addr}, TLSConfig: config})
			t.Cleanup(func() { _ = program.Close() })
			return program, []string{"-url", urlOf("rediss", addr), "-cacert", file, "-cert", file, "-key", file}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program, flags := serve(t)
			cache, err := runtime.New(runtime.Options{Redis: program, Namespace: "shop", RedisTimeout: time.Minute, Logger: slog.New(slog.DiscardHandler)})
			check.OK(t, err)
			defer cache.Close()
			check.OK(t, wrap.NewRepository("Products", "1", nil).Open(cache))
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
	wantIn(t, redisOutput(t, 0, "mode", "*", "writes-only"), `for instances that start later; none is alive in the namespace "shop"`)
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
	wantIn(t, redisOutput(t, exitFailed, "-url", good, "-namespace", "shop", "-cacert", "ca.pem", "status"), "rediss://")
}

func TestStatusAsText(t *testing.T) {
	var out strings.Builder
	check.OK(t, printStatus(&out, operator.Status{
		Namespace: "shop",
		Instances: []operator.Instance{{Name: "web\x1b:7", Program: "api@v2.0.0", Uptime: time.Hour, Silence: time.Second, Breaker: "closed", Trust: "lease"}},
		Repositories: []*operator.Repository{{Name: "Products", Shapes: operator.Tally{"k3": 1}, Reads: []*operator.Read{
			{Name: "ByID", Modes: operator.Tally{"verify": 1}, Overridden: 1, Filter: operator.Tally{"ready": 1}},
		}}},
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
