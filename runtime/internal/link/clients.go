package link

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// ownPoolSize covers the invalidations, syncs and blocking reads that can be under way, and their retries.
	ownPoolSize = 48
	// socketTimeout leaves the bounding of calls to their contexts.
	socketTimeout = time.Minute
)

// clusterClient is a *redis.ClusterClient, or a type that embeds one.
type clusterClient interface {
	Options() *redis.ClusterOptions
	MasterForKey(ctx context.Context, key string) (*redis.Client, error)
	ReloadState(ctx context.Context)
}

// clients holds the client of each lane.
type clients struct {
	shared   redis.UniversalClient
	reserved redis.UniversalClient // nil where the user's hooks cannot be borrowed
	cluster  clusterClient         // nil for one endpoint
	plain    bool                  // shared is a *redis.Client that obeys deadlines

	ownPool
}

func newClients(client redis.UniversalClient, timeout time.Duration) (*clients, error) {
	if v := reflect.ValueOf(client); v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, fmt.Errorf("the client is a nil %T: for a cache without Redis, leave the field unset", client)
	}
	c := &clients{shared: client}
	switch user := client.(type) {
	case *redis.Client:
		// A clone shares the pool and the hooks, but has options and further hooks of its own.
		shared, reserved := user.WithTimeout(max(timeout, socketTimeout)), user.WithTimeout(socketTimeout)
		shared.Options().ContextTimeoutEnabled = true
		reserved.AddHook(diversion{c})
		c.shared, c.reserved, c.plain = shared, reserved, true
		c.dial = func() redis.UniversalClient { return ownClient(*user.Options()) }
	case clusterClient:
		if o := user.Options(); o.ReadOnly || o.RouteByLatency || o.RouteRandomly {
			return nil, errors.New("this client reads from replicas, which may not have the latest write: " +
				"pass one without ReadOnly, RouteByLatency and RouteRandomly")
		}
		c.cluster = user
		c.dial = func() redis.UniversalClient { return ownClusterClient(*user.Options()) }
	case interface{ Options() *redis.RingOptions }:
		return nil, errors.New("a redis.Ring brings a shard back with old data: " +
			"use one node, Sentinel or Redis Cluster")
	case *redis.MultiDBClient:
		return nil, errors.New("a redis.MultiDBClient lets instances use different databases, " +
			"where they miss each other's writes: use one node, Sentinel or Redis Cluster")
	}
	c.life, c.end = context.WithCancel(context.Background())
	c.Redial()
	return c, nil
}

// ownClient reaches the server as the user's client does, with a pool of its own. Its callers retry.
func ownClient(o redis.Options) redis.UniversalClient {
	o.Protocol, o.PushNotificationProcessor, o.ClientSideCache, o.ClientSideCacheConfig = 2, nil, nil, nil
	o.PoolSize, o.MinIdleConns, o.MaxIdleConns, o.MaxActiveConns, o.PoolFIFO = ownPoolSize, 0, 0, 0, false
	o.ContextTimeoutEnabled, o.Limiter = true, nil
	o.ReadTimeout, o.WriteTimeout, o.PoolTimeout = socketTimeout, socketTimeout, socketTimeout
	o.MaxRetries, o.DialerRetries, o.DisableIdentity, o.PipelinePoolSize = -1, 1, true, -1
	o.Dialer = watching(o.Dialer)
	return redis.NewClient(&o)
}

func ownClusterClient(o redis.ClusterOptions) redis.UniversalClient {
	o.Protocol, o.PushNotificationProcessor, o.ClientSideCacheConfig = 2, nil, nil
	o.PoolSize, o.MinIdleConns, o.MaxIdleConns, o.MaxActiveConns, o.PoolFIFO = ownPoolSize, 0, 0, 0, false
	o.ContextTimeoutEnabled = true
	o.ReadTimeout, o.WriteTimeout, o.PoolTimeout = socketTimeout, socketTimeout, socketTimeout
	o.MaxRetries, o.DialerRetries, o.DisableIdentity, o.PipelinePoolSize = -1, 1, true, -1
	if o.Dialer == nil {
		o.Dialer = redis.NewDialer(&redis.Options{DialTimeout: o.DialTimeout, TLSConfig: o.TLSConfig})
	}
	o.Dialer = watching(o.Dialer)
	return redis.NewClusterClient(&o)
}

// client returns the lane's client, and whether its sockets obey a context's deadline.
func (c *clients) client(lane Lane) (_ redis.UniversalClient, punctual bool) {
	own := c.own.Load()
	switch {
	case lane == Shared || own == nil:
		return c.shared, c.plain
	case lane == Reserved && c.reserved != nil:
		return c.reserved, true
	}
	return *own, true
}

func (c *clients) CanBlock() bool { return c.own.Load() != nil }

func (c *clients) Exhausted() bool {
	client, ok := c.shared.(*redis.Client)
	if !ok {
		return false
	}
	pool := client.PoolStats()
	return int(pool.TotalConns-pool.IdleConns) >= client.Options().PoolSize
}

// diversion is the last hook of a clone: commands pass the user's hooks, and then take the link's own pool.
type diversion struct{ *clients }

func (diversion) DialHook(next redis.DialHook) redis.DialHook { return next }

func (d diversion) ProcessHook(redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error { return d.divert(ctx, []redis.Cmder{cmd}) }
}

func (d diversion) ProcessPipelineHook(redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return d.divert
}

func (d diversion) divert(ctx context.Context, cmds []redis.Cmder) error {
	own := d.own.Load()
	if own == nil {
		return redis.ErrClosed
	}
	return send(ctx, *own, cmds...)
}
