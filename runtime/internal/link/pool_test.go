package link

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/redis/go-redis/v9"
)

func TestCallersShareAReconnectionThatBeginsAfterThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dials atomic.Int32
		p := &ownPool{life: t.Context(), dial: func() redis.UniversalClient {
			dials.Add(1)
			return ownClient(redis.Options{Dialer: func(context.Context, string, string) (net.Conn, error) {
				return nil, errors.New("refused")
			}})
		}}
		p.Reconnect(t.Context())
		var callers sync.WaitGroup
		for range 100 {
			callers.Go(func() { p.Reconnect(t.Context()) })
		}
		callers.Wait()
		if dials.Load() != 2 || p.own.Load() != nil {
			t.Errorf("it dialled %d times, and has the pool %v", dials.Load(), p.own.Load())
		}
	})
}
