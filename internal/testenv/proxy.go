package testenv

import (
	"bytes"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// Proxy forwards TCP connections to a server, with faults. It is safe for concurrent use.
type Proxy struct {
	Addr string

	t      T
	target string
	wg     sync.WaitGroup

	forgettings atomic.Int64

	mu       sync.Mutex
	listener net.Listener    // nil while refusing
	links    context.Context // ends when the current connections are cut
	cut      context.CancelFunc
	healed   chan struct{} // not nil while hung
	delay    time.Duration
}

// NewProxy starts a healthy proxy in front of the address target.
func NewProxy(t T, target string) *Proxy {
	t.Helper()
	p := &Proxy{t: t, target: target, Addr: net.JoinHostPort(loopback, reservePort(t))}
	p.links, p.cut = context.WithCancel(context.Background())
	p.Heal()
	t.Cleanup(func() {
		p.Refuse()
		p.wg.Wait()
	})
	return p
}

// Client returns a new Redis client of p with default options, closed when the test ends.
func (p *Proxy) Client() *redis.Client { return Client(p.t, p.Addr) }

// Hang holds all bytes, both ways, on old and new connections. Heal delivers them,
// even those of a client that has given up; Cut loses them.
func (p *Proxy) Hang() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.healed == nil {
		p.healed = make(chan struct{})
	}
}

// Delay adds d to each round trip, by holding replies. Throughput is not limited.
func (p *Proxy) Delay(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.delay = d
}

// Cut closes the current connections. New ones are accepted.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
	p.links, p.cut = context.WithCancel(context.Background())
}

// Forget makes the current connections lose all bytes from now on, and tells neither side, as a firewall may.
func (p *Proxy) Forget() { p.forgettings.Add(1) }

// Refuse closes the current connections and stops listening, until Heal.
func (p *Proxy) Refuse() {
	p.mu.Lock()
	if p.listener != nil {
		_ = p.listener.Close()
		p.listener = nil
	}
	p.mu.Unlock()
	p.Cut()
}

// Heal ends Hang, Delay and Refuse.
func (p *Proxy) Heal() {
	p.t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.delay = 0
	if p.healed != nil {
		close(p.healed)
		p.healed = nil
	}
	if p.listener == nil {
		await(p.t, "the proxy's port", func() (err error) {
			p.listener, err = net.Listen("tcp", p.Addr)
			return err
		})
		listener := p.listener
		p.wg.Go(func() { p.accept(listener) })
	}
}

func (p *Proxy) accept(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		p.mu.Lock()
		links, refused := p.links, p.listener != listener
		p.mu.Unlock()
		if refused {
			_ = client.Close()
			return
		}
		p.wg.Go(func() { p.link(links, client) })
	}
}

// link serves one connection until either side ends it or it is cut.
func (p *Proxy) link(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", p.target)
	if err != nil {
		return
	}
	defer server.Close()
	ctx, end := context.WithCancel(ctx)
	p.wg.Go(func() { defer end(); p.forward(ctx, server, client, false) })
	p.wg.Go(func() { defer end(); p.forward(ctx, client, server, true) })
	<-ctx.Done()
}

type chunk struct {
	data    []byte
	arrived time.Time
}

// forward reads ahead of its writes, so that the delays of chunks in a row overlap.
func (p *Proxy) forward(ctx context.Context, to, from net.Conn, delayed bool) {
	chunks, forgettings := make(chan chunk, 1024), p.forgettings.Load()
	p.wg.Go(func() {
		defer close(chunks)
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			select {
			case chunks <- chunk{bytes.Clone(buffer[:n]), time.Now()}:
			case <-ctx.Done():
				return
			}
		}
	})
	for c := range chunks {
		if p.hold(ctx, c, delayed) != nil {
			return
		}
		if p.forgettings.Load() != forgettings {
			continue
		}
		if _, err := to.Write(c.data); err != nil {
			return
		}
	}
}

// hold returns nil when c may be delivered.
func (p *Proxy) hold(ctx context.Context, c chunk, delayed bool) error {
	for ctx.Err() == nil {
		p.mu.Lock()
		healed, left := p.healed, p.delay-time.Since(c.arrived)
		p.mu.Unlock()
		switch {
		case healed != nil:
			select {
			case <-healed:
			case <-ctx.Done():
			}
		case delayed && left > 0:
			// In slices, so that Heal and Cut end a long delay.
			if err := sleep(min(left, 20*time.Millisecond)); err != nil {
				return err
			}
		default:
			return ctx.Err()
		}
	}
	return ctx.Err()
}
