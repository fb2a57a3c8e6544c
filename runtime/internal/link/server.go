package link

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
)

// clusterClient is a *redis.ClusterClient, or a type that embeds one.
type clusterClient interface {
	Options() *redis.ClusterOptions
	MasterForKey(ctx context.Context, key string) (*redis.Client, error)
	ReloadState(ctx context.Context)
}

func (l *link) RunIDs() (string, error) {
	cluster, ok := l.client.(clusterClient)
	if !ok {
		return "", nil
	}
	// An idle client does not learn of a new primary by itself. This returns at once.
	defer cluster.ReloadState(l.base)
	var ids []string
	err := l.within(l.timeout, func(ctx context.Context) error {
		nodes, err := primaries(ctx, cluster)
		ids = make([]string, len(nodes))
		var asks errgroup.Group
		for i, node := range nodes {
			asks.Go(func() error {
				info := node.InfoMap(ctx, "server")
				if ids[i] = info.Item("Server", "run_id"); isRefusal(info.Err()) {
					return nil
				}
				return info.Err()
			})
		}
		return errors.Join(err, asks.Wait())
	})
	if err != nil {
		return "", err
	}
	slices.Sort(ids)
	return strings.Join(ids, ""), nil
}

// primaries returns the nodes that keys are sent to. ForEachMaster would include
// one that died in a failover, which Redis lists without slots for ever.
func primaries(ctx context.Context, cluster clusterClient) ([]*redis.Client, error) {
	// So many keys reach, all but certainly, every node with a 300th of the slots.
	const sample = 4096
	nodes := map[*redis.Client]struct{}{}
	for i := range sample {
		node, err := cluster.MasterForKey(ctx, strconv.Itoa(i))
		if err != nil {
			return nil, err
		}
		nodes[node] = struct{}{}
	}
	return slices.Collect(maps.Keys(nodes)), nil
}

func (l *link) Refuses(command ...any) error {
	var refusal atomic.Pointer[error]
	_ = l.within(l.timeout, func(ctx context.Context) error {
		err := l.client.Do(ctx, command...).Err()
		if isRefusal(err) {
			refusal.Store(&err)
			return nil
		}
		return err
	})
	if err := refusal.Load(); err != nil {
		return *err
	}
	return nil
}

func isRefusal(err error) bool {
	return redis.IsPermissionError(err) || redis.HasErrorPrefix(err, "unknown command")
}
