package link

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
)

func (l *link) RunIDs(lane Lane, timeout time.Duration) (string, error) {
	if l.cluster == nil {
		return "", nil
	}
	// An idle client does not learn of a new primary by itself. This returns at once.
	defer l.cluster.ReloadState(l.base)
	ids, err := l.askPrimaries(lane, timeout, func(ctx context.Context, node primary) (string, error) {
		info := node.InfoMap(ctx, "server")
		if IsRefusal(info.Err()) {
			return "", nil
		}
		return info.Item("Server", "run_id"), info.Err()
	})
	if err != nil || slices.Contains(ids, "") {
		return "", err
	}
	slices.Sort(ids)
	return strings.Join(ids, ""), nil
}

// A server keeps its scripts in memory alone, so one that it still knows shows that it has not restarted.
func scriptOf(word string) string { return "return '" + word + "'" }

func (l *link) Teach(lane Lane, timeout time.Duration, key, word string) error {
	_, err := l.askPrimaries(lane, timeout, func(ctx context.Context, node primary) (string, error) {
		// Kvrocks keeps a script for all its threads only if it is loaded. An ACL may allow only running it.
		_ = node.ScriptLoad(ctx, scriptOf(word))
		return node.Eval(ctx, scriptOf(word), l.route(key)).Text()
	})
	return err
}

func (l *link) Knows(lane Lane, timeout time.Duration, key, word string) (bool, error) {
	hash := redis.NewScript(scriptOf(word)).Hash()
	replies, err := l.askPrimaries(lane, timeout, func(ctx context.Context, node primary) (string, error) {
		reply, err := node.EvalSha(ctx, hash, l.route(key)).Text()
		if redis.HasErrorPrefix(err, "NOSCRIPT") {
			return "", nil
		}
		return reply, err
	})
	return !slices.Contains(replies, ""), err
}

// route returns the keys that lead a script to key's shard. A cluster's nodes are asked directly, and need none.
func (l *link) route(key string) []string {
	if l.cluster != nil {
		return nil
	}
	return []string{key}
}

type (
	primary  = redis.UniversalClient
	question func(context.Context, primary) (string, error)
)

// askPrimaries returns the answer of each primary of a cluster, or of the one endpoint.
func (l *link) askPrimaries(lane Lane, timeout time.Duration, ask question) ([]string, error) {
	var answers atomic.Pointer[[]string] // a run that has timed out may still set it
	err := l.within(lane, timeout, func(ctx context.Context, client redis.UniversalClient) error {
		nodes, err := primaries(ctx, client)
		found := make([]string, len(nodes))
		var asks errgroup.Group
		for i, node := range nodes {
			asks.Go(func() (err error) {
				found[i], err = ask(ctx, node)
				return err
			})
		}
		answers.Store(&found)
		return errors.Join(err, asks.Wait())
	})
	if err != nil {
		return nil, err
	}
	return *answers.Load(), nil
}

// primaries returns the nodes that keys are sent to. ForEachMaster would include
// one that died in a failover, which Redis lists without slots for ever.
func primaries(ctx context.Context, client redis.UniversalClient) ([]primary, error) {
	cluster, ok := client.(clusterClient)
	if !ok {
		return []primary{client}, nil
	}
	// So many keys reach, all but certainly, every node with a 300th of the slots.
	const sample = 4096
	nodes := map[primary]struct{}{}
	for i := range sample {
		node, err := cluster.MasterForKey(ctx, strconv.Itoa(i))
		if err != nil {
			return nil, err
		}
		nodes[node] = struct{}{}
	}
	return slices.Collect(maps.Keys(nodes)), nil
}
