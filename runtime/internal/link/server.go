package link

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
)

func (l *link) Survey(timeout time.Duration, namespace string) error {
	// These fall in slots all over the range.
	keys := make([]*string, 16)
	for i := range keys {
		keys[i] = new(namespace + ":{" + strconv.Itoa(i) + "}")
	}
	if l.cluster != nil {
		l.reading.Store(fromPrimaries)
	}
	if err := l.checkHooks(timeout, *keys[0]); err != nil || !l.plain {
		return err
	}
	_, err := l.getByScript(timeout, keys, len(keys))
	if redis.HasErrorPrefix(err, "CROSSSLOT") || isRedirection(err) {
		if _, err = l.getByScript(timeout, keys, 1); isRedirection(err) {
			return Unfitf("this client talks to one node of a cluster: use redis.NewClusterClient: %w", err)
		}
		return err
	}
	if err != nil {
		return err
	}
	l.sharded.Store(false)
	if _, err = l.mget(timeout, keys[:1], inTransaction); err == nil {
		l.reading.Store(inTransaction)
	} else if _, refused := errors.AsType[redis.Error](err); refused {
		return nil
	}
	return err
}

var echoScript = NewScript("return KEYS")

// checkHooks refuses a hook that renames keys, since the link's own connections do not pass through it.
func (l *link) checkHooks(timeout time.Duration, key string) error {
	call := echoScript.Call().Key(key)
	err := l.Run(Shared, timeout, call)
	if err == nil && l.CanBlock() && !slices.Equal(call.Reply, []string{key}) {
		return Unfitf("a hook of this client renames keys: pass a client without it, and put its prefix in Namespace")
	}
	if isRedirection(err) {
		return nil
	}
	return err
}

func isRedirection(err error) bool { return redis.HasErrorPrefix(err, "MOVED") }

// IsRefusal reports whether the server has denied a command, or does not know it.
func IsRefusal(err error) bool {
	_, replied := errors.AsType[redis.Error](err)
	return replied && refuses(err.Error())
}

// refuses knows the wordings of Redis 6 to 8, inside scripts and out.
func refuses(reply string) bool {
	reply = strings.ToLower(reply)
	return slices.ContainsFunc([]string{"noperm", "acl failure", "script can't", "unknown command", "unknown redis command"},
		func(words string) bool { return strings.Contains(reply, words) })
}

// Redis counts a command's arguments before it asks whether the user may call it. K stands for a key.
var trials = map[string]string{
	"del": "K", "mget": "K", "set": "K 0", "pttl": "K", "pexpire": "K 1", "hmget": "K 0", "hset": "K 0 0",
	"xadd": "K 0-1 0 0", "xrange": "K - +", "xtrim": "K MAXLEN 0",
	"zadd": "K 0 0", "zscore": "K 0", "zrem": "K 0", "zcard": "K", "zrangebyscore": "K 0 0",
	"getrange": "K 0 0", "setrange": "K 0 0", "getbit": "K 0", "setbit": "K 0 0", "bitop": "OR K K", "hincrby": "K 0 0",
	"bf.exists": "K 0",
}

var trialScript = NewScript(`
local errors = {}
for i, trial in ipairs(ARGV) do
  local words = {}
  for word in string.gmatch(trial, '%S+') do words[#words + 1] = word == 'K' and KEYS[1] or word end
  local reply = pcall_(unpack(words))
  errors[i] = type(reply) == 'table' and reply.err or ''
  pcall_('DEL', KEYS[1])
end
return errors`)

func (l *link) Lacks(timeout time.Duration, scratch string, commands ...string) (lacking []string, err error) {
	call := trialScript.Call().Key(scratch)
	for _, command := range commands {
		call.Arg(command + " " + trials[command])
	}
	err = l.Run(Shared, timeout, call)
	for i, reply := range call.Reply[:min(len(call.Reply), len(commands))] {
		if refuses(reply) {
			lacking = append(lacking, commands[i])
		}
	}
	return lacking, err
}

func (l *link) RunIDs(timeout time.Duration) (string, error) {
	if l.cluster == nil {
		return "", nil
	}
	// An idle client does not learn of a new primary by itself. This returns at once.
	defer l.cluster.ReloadState(l.base)
	ids, err := l.askPrimaries(timeout, func(ctx context.Context, node redis.UniversalClient) (string, error) {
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
func keepsake(word string) string { return "return '" + word + "'" }

func (l *link) Teach(timeout time.Duration, key, word string) error {
	_, err := l.askPrimaries(timeout, func(ctx context.Context, node redis.UniversalClient) (string, error) {
		// Kvrocks keeps a script for all its threads only if it is loaded. An ACL may allow only running it.
		_ = node.ScriptLoad(ctx, keepsake(word))
		return node.Eval(ctx, keepsake(word), l.route(key)).Text()
	})
	return err
}

func (l *link) Knows(timeout time.Duration, key, word string) (bool, error) {
	hash := redis.NewScript(keepsake(word)).Hash()
	replies, err := l.askPrimaries(timeout, func(ctx context.Context, node redis.UniversalClient) (string, error) {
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

// askPrimaries returns the answer of each primary of a cluster, or of the one endpoint.
func (l *link) askPrimaries(timeout time.Duration, ask func(context.Context, redis.UniversalClient) (string, error)) ([]string, error) {
	var mu sync.Mutex
	var answers []string
	err := l.within(Shared, timeout, func(ctx context.Context, client redis.UniversalClient) (err error) {
		nodes := []redis.UniversalClient{client}
		if l.cluster != nil {
			nodes, err = primaries(ctx, l.cluster)
		}
		var asks errgroup.Group
		for _, node := range nodes {
			asks.Go(func() error {
				answer, err := ask(ctx, node)
				mu.Lock()
				defer mu.Unlock()
				answers = append(answers, answer)
				return err
			})
		}
		return errors.Join(err, asks.Wait())
	})
	if err != nil {
		return nil, err
	}
	return answers, nil
}

// primaries returns the nodes that keys are sent to. ForEachMaster would include
// one that died in a failover, which Redis lists without slots for ever.
func primaries(ctx context.Context, cluster clusterClient) ([]redis.UniversalClient, error) {
	// So many keys reach, all but certainly, every node with a 300th of the slots.
	const sample = 4096
	nodes := map[redis.UniversalClient]struct{}{}
	for i := range sample {
		node, err := cluster.MasterForKey(ctx, strconv.Itoa(i))
		if err != nil {
			return nil, err
		}
		nodes[node] = struct{}{}
	}
	return slices.Collect(maps.Keys(nodes)), nil
}
