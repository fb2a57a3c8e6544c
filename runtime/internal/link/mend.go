package link

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// mendingPatience is long, so that a slow server or a busy process does not cost the pool its live connections.
	mendingPatience = 2 * time.Second
	// leastConnections is enough for a pool, since reads and writes each share their round trips.
	leastConnections = 4
)

func (l *link) MendPools() {
	if !l.metSilence.Load() || l.mending.Swap(true) {
		return
	}
	l.metSilence.Store(false)
	go func() {
		defer l.mending.Store(false)
		ctx, cancel := context.WithTimeout(l.base, max(l.timeout, mendingPatience))
		defer cancel()
		var tries sync.WaitGroup
		try := func(node primary, idle uint32, talk conversation) {
			for range max(idle, leastConnections) {
				tries.Go(func() { _ = talk(ctx, node) }) // the pool drops a connection that fails
			}
		}
		nodes, _ := primaries(ctx, l.shared) // on failure the next silence leads here again
		if own := l.own.Load(); own != nil {
			ownNodes, _ := primaries(ctx, *own)
			nodes = append(nodes, ownNodes...)
		}
		for _, node := range nodes {
			pool := node.PoolStats()
			try(node, pool.IdleConns, ping)
			if pool.PipelineStats != nil {
				try(node, pool.PipelineStats.IdleConns, pingInPipeline)
			}
		}
		tries.Wait()
	}()
}

// pingInPipeline takes one of the connections that go-redis keeps apart for pipelines.
func pingInPipeline(ctx context.Context, client redis.UniversalClient) error {
	_, err := client.Pipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.Eval(ctx, pingLua, nil).Err() })
	return err
}
