package link

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

const (
	// retiredLife lets the calls on a pool that has been replaced come to their end.
	retiredLife = 2 * time.Second
	// reconnectEvery keeps the writes in an outage from flooding a server that takes connections but fails commands.
	reconnectEvery = 25 * time.Millisecond
)

// ownPool is the link's own connections. They are replaced all at once, since trying dead ones in turn takes too long.
type ownPool struct {
	dial func() redis.UniversalClient // nil for a client of an unknown type
	life context.Context
	end  context.CancelFunc

	upcoming    singleflight.Group
	reconnected clock.Atomic

	mu  sync.Mutex                            // for changes of own
	own atomic.Pointer[redis.UniversalClient] // nil without dial, and after Close
}

func (p *ownPool) Redial() {
	if p.dial != nil {
		p.adopt(p.dial())
	}
}

// adopt makes a client the link's own. The old one is closed a little later, since a call that
// failed for that would replace the new one in its turn.
func (p *ownPool) adopt(client redis.UniversalClient) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		_ = client.Close()
		return
	}
	if old := p.own.Swap(&client); old != nil {
		grace, cancel := context.WithTimeout(p.life, retiredLife)
		context.AfterFunc(grace, func() {
			cancel()
			_ = (*old).Close()
		})
	}
}

// Callers share a new connection, but only one that is opened after they have asked.
func (p *ownPool) Reconnect(ctx context.Context) {
	if p.dial == nil || p.life.Err() != nil {
		return
	}
	done := p.upcoming.DoChan("", func() (any, error) {
		_ = clock.Sleep(ctx, p.reconnected.Load().Add(reconnectEvery).Sub(clock.Now()))
		p.reconnected.Store(clock.Now())
		p.upcoming.Forget("")
		p.reconnect(ctx)
		return nil, nil
	})
	select {
	case <-done:
	case <-ctx.Done():
	}
}

func (p *ownPool) reconnect(ctx context.Context) {
	client := p.dial()
	keep := context.AfterFunc(ctx, func() { _ = client.Close() }) // nothing else ends a wait for a socket
	err := ping(ctx, client)
	switch {
	case !keep():
	case err == nil:
		p.adopt(client)
	default:
		_ = client.Close()
	}
}

// A ping is a script because the least ACL allows nothing else.
const pingLua = "return 1"

func ping(ctx context.Context, client redis.UniversalClient) error {
	return client.Eval(ctx, pingLua, nil).Err()
}

func (p *ownPool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end()
	if old := p.own.Swap(nil); old != nil {
		_ = (*old).Close()
	}
}
