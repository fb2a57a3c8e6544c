package runtime_test

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
)

// switchboard does what a Sentinel client does: it dials the primary,
// and at a failover closes the connections of its own pool.
type switchboard struct {
	commandLog
	primary atomic.Pointer[string]
	pooled  sync.Map
}

func (s *switchboard) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, *s.primary.Load())
}

func (s *switchboard) DialHook(next redis.DialHook) redis.DialHook {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := next(ctx, network, addr)
		if err == nil {
			s.pooled.Store(conn, nil)
		}
		return conn, err
	}
}

func (s *switchboard) promote(addr string) {
	s.primary.Store(&addr)
	for conn := range s.pooled.Range {
		_ = conn.(net.Conn).Close()
	}
}

func TestAWriteThatWentToAFormerPrimaryIsMadeGood(t *testing.T) {
	t.Parallel()
	former, promoted := testenv.Redis(t), testenv.Redis(t)
	board, db := new(switchboard), newTable("old")
	board.promote(former.Addr)
	client := redis.NewClient(&redis.Options{Addr: former.Addr, Dialer: board.dial})
	t.Cleanup(func() { _ = client.Close() })
	client.AddHook(board)
	late := start(t, db, setup{Options: runtime.Options{Redis: client}})
	late.put(2, "opens a connection")

	// One instance has found the new primary and started its epoch. The other has yet to check.
	tp := &tap{testenv.NewTap(t, promoted.Addr)}
	check := tp.holdCommand(t, having("check"))
	board.promote(tp.Addr)
	<-check.reached
	p := &pair{redis: promoted.Client(), b: onNode(t, promoted.Addr)(db, setup{})}
	p.stored(p.b, "old")
	late.put(1, "new")
	check.open()
	eventually(t, "the new primary has lost the old row", func() bool { return p.b.name(t.Context(), 1) == "new" })
}
