package link

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
)

func TestMendingOpensConnectionsThatACallHasNoTimeFor(t *testing.T) {
	const timeout, mostTries = 100 * time.Millisecond, 100
	for name, lane := range map[string]Lane{"shared": Shared, "reserved": Reserved, "quiet": Quiet} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			addr := testenv.AnyRedis(t)
			client := redis.NewClient(&redis.Options{Dialer: func(context.Context, string, string) (net.Conn, error) {
				conn, err := net.Dial("tcp", addr)
				if err != nil {
					return nil, err
				}
				return testenv.SlowToOpen(conn, timeout), nil
			}})
			t.Cleanup(func() { _ = client.Close() })
			l, err := New(client, timeout, func() {})
			if err != nil {
				t.Fatal(err)
			}
			defer l.Close()

			call := func() error { return l.Run(lane, timeout, echoScript.Call().Key("a")) }
			if err = call(); !IsSilence(err) {
				t.Fatalf("before mending, the call returned %v", err)
			}
			for range mostTries {
				l.MendPools()
				if err = call(); err == nil {
					return
				}
			}
			t.Errorf("the call still fails: %v", err)
		})
	}
}
