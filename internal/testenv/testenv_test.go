package testenv

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

func wantValue(t *testing.T, client redis.UniversalClient, key, want string) {
	t.Helper()
	got, err := client.Get(t.Context(), key).Result()
	if got != want || err != nil && !errors.Is(err, redis.Nil) {
		t.Fatalf("GET %s = %q, %v; want %q", key, got, err, want)
	}
}

func awaitRefusal(t *testing.T, addr string) {
	t.Helper()
	await(t, "a refusal", func() error {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return nil
		}
		return errors.Join(errors.New("still listening"), conn.Close())
	})
}

// wantSilenceUntil checks that a PING is answered only after release.
func wantSilenceUntil(t *testing.T, addr string, release func()) {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	check(t, err)
	defer conn.Close()
	_, err = conn.Write([]byte("*1\r\n$4\r\nPING\r\n"))
	check(t, err)
	check(t, conn.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("read = %v, want a timeout", err)
	}
	release()
	check(t, conn.SetReadDeadline(time.Now().Add(time.Minute)))
	if line, err := bufio.NewReader(conn).ReadString('\n'); line != "+PONG\r\n" {
		t.Fatalf("read = %q, %v; want PONG", line, err)
	}
}

func TestRedisFaults(t *testing.T) {
	t.Parallel()
	server := Redis(t, "--maxmemory", "8mb")
	server.awaitReply("8388608", "CONFIG", "GET", "maxmemory")
	check(t, server.do("SET", "k", "old").Err())
	server.Save()
	check(t, server.do("SET", "k", "new").Err())
	server.RestartFromSnapshot()
	wantValue(t, server.Client(), "k", "old")
	server.Pause()
	wantSilenceUntil(t, server.Addr, server.Resume)
	server.Kill()
	awaitRefusal(t, server.Addr)
	server.Restart()
	wantValue(t, server.Client(), "k", "")
}

func TestMiniredisExpiresKeys(t *testing.T) {
	t.Parallel()
	client := Client(t, Miniredis(t))
	check(t, client.Set(t.Context(), "k", "v", 20*time.Millisecond).Err())
	await(t, "expiry", func() error {
		if err := client.Get(t.Context(), "k").Err(); !errors.Is(err, redis.Nil) {
			return fmt.Errorf("GET: %w", err)
		}
		return nil
	})
}

func TestClusterFailover(t *testing.T) {
	t.Parallel()
	cluster := ClusterWithReplicas(t)
	const key, shard = "b", 0
	check(t, cluster.Client().Set(t.Context(), key, "v", 0).Err())
	for range 2 {
		old := cluster.Primaries[shard]
		cluster.Replicas[shard].awaitReply("keys=1", "INFO", "keyspace")
		cluster.Failover(shard)
		awaitRefusal(t, old.Addr)
		cluster.Rejoin(shard)
		wantValue(t, cluster.Client(), key, "v")
	}
}

func TestSentinelFailover(t *testing.T) {
	t.Parallel()
	sentinel := Sentinel(t)
	client := sentinel.Client()
	check(t, client.Set(t.Context(), "k", "v", 0).Err())
	sentinel.Replica.awaitReply("keys=1", "INFO", "keyspace")
	sentinel.Failover()
	wantValue(t, client, "k", "v")
	check(t, client.Set(t.Context(), "k", "w", 0).Err())
	sentinel.Rejoin()
	sentinel.Replica.awaitReply("w", "GET", "k")
}

func TestKvrocksHasBloomCommands(t *testing.T) {
	t.Parallel()
	check(t, Kvrocks(t).Client().BFAdd(t.Context(), "filter", "k").Err())
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	var addr string
	t.Run("query", func(t *testing.T) {
		dsn := Postgres(t)
		output, err := exec.Command(Program(t, "psql"), "-XAtc", "show fsync", dsn).CombinedOutput()
		if string(output) != "off\n" {
			t.Fatalf("fsync = %q, %v", output, err)
		}
		parsed, err := url.Parse(dsn)
		check(t, err)
		addr = parsed.Host
	})
	if addr != "" {
		awaitRefusal(t, addr)
	}
}

func TestProxyFaults(t *testing.T) {
	t.Parallel()
	proxy := NewProxy(t, Miniredis(t))
	proxy.Hang()
	wantSilenceUntil(t, proxy.Addr, proxy.Heal)
	proxy.Delay(time.Hour)
	wantSilenceUntil(t, proxy.Addr, proxy.Heal)

	client := proxy.Client()
	conn := client.Conn()
	check(t, conn.Set(t.Context(), "k", "v", 0).Err())
	proxy.Cut()
	if conn.Ping(t.Context()).Err() == nil {
		t.Fatal("a connection survived Cut")
	}
	proxy.Refuse()
	awaitRefusal(t, proxy.Addr)
	proxy.Heal()
	wantValue(t, client, "k", "v")
}

func BenchmarkProxyDelay(b *testing.B) {
	proxy := NewProxy(b, Redis(b).Addr)
	client := proxy.Client()
	for _, delay := range []time.Duration{0, time.Millisecond} {
		b.Run(delay.String(), func(b *testing.B) {
			proxy.Delay(delay)
			for b.Loop() {
				check(b, client.Ping(b.Context()).Err())
			}
		})
	}
}

// TestChild is the process that the tests below start: it leaves a Redis behind.
func TestChild(t *testing.T) {
	if os.Getenv("TESTENV_CHILD") != "" {
		fmt.Print(Redis(t).Addr)
		os.Exit(3)
	}
}

func runChild(t *testing.T, env ...string) (string, error) {
	cmd := exec.Command(os.Args[0], "-test.run=^TestChild$")
	cmd.Env = append(append(os.Environ(), "TESTENV_CHILD=1", "TMPDIR="+t.TempDir()), env...)
	output, err := cmd.Output()
	return string(output), err
}

func TestServersDieWithTheProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux's parent-death signal")
	}
	Program(t, "redis-server")
	addr, _ := runChild(t)
	if !strings.HasPrefix(addr, loopback) {
		t.Fatalf("the child printed %q", addr)
	}
	awaitRefusal(t, addr)
}

func TestMissingProgram(t *testing.T) {
	skips := filepath.Join(t.TempDir(), "skips")
	_, err := runChild(t, "PATH=", "CACHEWRIGHT_NO_SKIP=", "CACHEWRIGHT_SKIP_LOG="+skips)
	check(t, err)
	if got, err := os.ReadFile(skips); string(got) != "no redis-server: skipped TestChild\n" {
		t.Errorf("skip log = %q, %v", got, err)
	}
	output, err := runChild(t, "PATH=", "CACHEWRIGHT_NO_SKIP=1")
	if err == nil || !strings.Contains(output, "found no redis-server") {
		t.Errorf("with no skip allowed: %v\n%s", err, output)
	}
}

func TestBuildDirIsNeverSharedAndComesBackEmpty(t *testing.T) {
	var first, second Main
	defer second.Close()
	taken := BuildDir(&first)
	if other := BuildDir(&second); other == taken {
		t.Fatalf("two users share %s", taken)
	}
	if err := os.WriteFile(taken+"/left", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	first.Close()
	again := BuildDir(&second)
	if left, err := os.ReadDir(again); again != taken || len(left) > 0 || err != nil {
		t.Errorf("after %s came %s, with %v, %v", taken, again, left, err)
	}
}
