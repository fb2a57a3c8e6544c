package link

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

const (
	// sentinelAddr is the address that go-redis gives every client of Sentinel.
	sentinelAddr = "FailoverClient"
	lookEvery    = 100 * time.Millisecond
	// Sentinel names a promoted replica within about a second, and seldom later.
	usualFailover   = 1500 * time.Millisecond
	longestFailover = 5 * time.Second
)

// In a planned failover both servers take writes. Sentinel gives the new address to whoever dials, and
// tells the other clients only a second later. But the old primary shows at once that it has lost a replica.
func (l *link) WatchSentinel(ctx context.Context, move func(toPrimary func(), imminent bool)) {
	user, ok := l.shared.(*redis.Client)
	if !ok || user.Options().Addr != sentinelAddr {
		return
	}
	var replicas int64
	var imminent bool
	var lost clock.Time // when a replica last went
	for clock.Sleep(ctx, lookEvery) == nil {
		now, err := l.countReplicas()
		if IsRefusal(err) && !imminent {
			return
		}
		if err == nil {
			if now < replicas {
				lost = clock.Now()
			}
			replicas = now
		}
		since := clock.Now().Sub(lost)
		if since < longestFailover || imminent {
			imminent = since < usualFailover
			move(func() { l.askSentinel(ctx, user.Options()) }, imminent)
		}
	}
}

func (l *link) countReplicas() (int64, error) {
	ctx, cancel := l.deadline(l.timeout)
	defer cancel()
	client, _ := l.client(Quiet)
	info := client.InfoMap(ctx, "replication")
	return Int(info.Item("Replication", "connected_slaves")), info.Err()
}

// askSentinel dials. If that leads to a new primary, go-redis moves the user's pool there.
func (l *link) askSentinel(ctx context.Context, o *redis.Options) {
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	if conn, err := o.Dialer(ctx, "tcp", o.Addr); err == nil {
		_ = conn.Close()
	}
}
