package fleettest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
)

// fault breaks Redis, calls hold while it is broken, and mends it.
type fault struct {
	name, effect string // as in the docs
	on           topology
	wipes        bool // it takes keys out of Redis
	cause        func(r *rig, hold func())
}

// Those of one node come first.
var faults = []fault{
	{
		name:   "hung",
		effect: "Calls under way time out once. Then reads go to the origin, and invalidations are queued.",
		cause: func(r *rig, hold func()) {
			defer r.ledger.unreachable(everyone)()
			r.server.Pause()
			defer r.server.Resume()
			hold()
		},
	},
	{
		name:   "slow",
		effect: "It answers every 100 ms. Calls wait for it; an instance whose calls time out treats it as hung.",
		cause: func(r *rig, hold func()) {
			admin := r.server.Client()
			defer admin.Close()
			defer r.again(0, func(ctx context.Context) error { return admin.Do(ctx, "DEBUG", "SLEEP", 0.1).Err() })()
			hold()
		},
	},
	{
		name:   "slow for one instance",
		effect: "Round trips take 100 ms more. That instance is slow, or treats Redis as hung.",
		cause: func(r *rig, hold func()) {
			r.proxy.Delay(100 * time.Millisecond)
			defer r.proxy.Heal()
			hold()
		},
	},
	{
		name:   "cut off from one instance",
		effect: "That instance reads the origin. The others miss its writes until it replays them.",
		cause: func(r *rig, hold func()) {
			defer r.ledger.unreachable(r.fleet[0].id)()
			r.proxy.Hang()
			defer r.proxy.Heal()
			defer r.proxy.Cut()
			hold()
		},
	},
	{
		name:   "out of memory",
		effect: "Invalidations still get through. What cannot be stored is loaded again.",
		cause: func(r *rig, hold func()) {
			defer r.configure(r.server, "maxmemory", "1")()
			hold()
		},
	},
	{
		name: "evicting", wipes: true,
		effect: "Under `allkeys-lru`, a lost entry or tag is a miss, and a lost log or filter is made anew.",
		cause:  evict,
	},
	{
		name: "garbage in its values", wipes: true,
		effect: "A damaged value, or one of the wrong type, counts as missing and is replaced.",
		cause: func(r *rig, hold func()) {
			admin, random := r.server.Client(), rand.New(rand.NewPCG(*seed, 0))
			defer admin.Close()
			defer r.again(5*time.Millisecond, func(ctx context.Context) error { return corrupt(ctx, admin, random) })()
			hold()
		},
	},
	{
		name: "flushed", wipes: true,
		effect: "Every 200 ms here. Each instance forgets its local tier, and filters are rebuilt.",
		cause: func(r *rig, hold func()) {
			admin := r.server.Client()
			defer admin.Close()
			defer r.again(200*time.Millisecond, func(ctx context.Context) error { return admin.FlushAll(ctx).Err() })()
			hold()
		},
	},
	{
		name: "killed", wipes: true,
		effect: "As when hung. It comes back empty, as after a flush.",
		cause: func(r *rig, hold func()) {
			defer r.ledger.unreachable(everyone)()
			r.server.Kill()
			hold()
			r.server.Restart()
		},
	},
	{
		name: "restarted from an old snapshot", wipes: true,
		effect: "The restart is noticed, and the namespace is dropped whole.",
		cause: func(r *rig, hold func()) {
			r.server.Save()
			hold()
			r.rollBack()
			r.server.RestartFromSnapshot()
		},
	},
	{
		name: "down at start", wipes: true,
		effect: "`New` succeeds, and reads go to the origin until Redis answers.",
		cause: func(r *rig, hold func()) {
			r.shutDown()
			defer r.ledger.unreachable(everyone)()
			r.server.Kill()
			r.join()
			r.work()
			hold()
			r.server.Restart()
		},
	},
	{
		name: "Sentinel failover", on: sentinel,
		effect: "An outage until the promotion. The replica had lost writes, so the namespace is dropped whole.",
		cause: func(r *rig, hold func()) {
			r.fallBehind(r.sentinel.Replica, hold)
			r.sentinel.Failover()
		},
	},
	{
		name: "planned Sentinel failover", on: sentinel,
		effect: "Both servers take writes until the clients have moved. The namespace is then dropped whole.",
		cause: func(r *rig, hold func()) {
			hold()
			r.rollBack()
			r.sentinel.HandOver()
		},
	},
	{
		name: "one shard hung", on: cluster,
		effect: "The whole cluster is treated as hung.",
		cause: func(r *rig, hold func()) {
			shard := r.cluster.Primaries[r.shardAfterLog(1)]
			defer r.ledger.unreachable(everyone)()
			shard.Pause()
			defer shard.Resume()
			hold()
		},
	},
	{
		name: "failover of the log's shard", on: cluster,
		effect: "As with Sentinel.",
		cause:  func(r *rig, hold func()) { r.failShard(r.shardAfterLog(0), hold) },
	},
	{
		name: "failover of another shard", on: cluster,
		effect: "As with Sentinel.",
		cause:  func(r *rig, hold func()) { r.failShard(r.shardAfterLog(1), hold) },
	},
}

func TestFaults(t *testing.T) {
	t.Parallel()
	each := newSubtests(t, 8)
	defer each.wait()
	for _, f := range faults {
		each.run(f.name, func(t *testing.T) {
			r := newRig(t, f.on, paced(25*time.Millisecond, 0.06))
			defer r.ledger.verify(t)
			defer func() { r.stop() }()
			r.run(time.Second, 20)
			f.cause(r, func() {
				r.run(time.Second, 20)
				r.stampede()
				r.run(time.Second, 20)
			})
			r.recover()
			r.fleet.awaitFilters(t)
			r.run(time.Second, 20)
			r.shutDown()
		})
	}
}

// again repeats a step that must not fail.
func (r *rig) again(pause time.Duration, step func(context.Context) error) (stop func()) {
	return repeat(pause, func() {
		if err := step(context.Background()); err != nil {
			r.Errorf("causing the fault: %v", err)
		}
	})
}

func (r *rig) configure(server *testenv.Server, name, value string) (undo func()) {
	admin := server.Client()
	old, err := admin.ConfigGet(r.Context(), name).Result()
	must(r, err)
	must(r, admin.ConfigSet(r.Context(), name, value).Err())
	return func() {
		must(r, admin.ConfigSet(r.Context(), name, old[name]).Err())
		must(r, admin.Close())
	}
}

// info returns a number from INFO.
func info(t testing.TB, client *redis.Client, section, name string) float64 {
	t.Helper()
	n, err := strconv.ParseFloat(client.InfoMap(t.Context(), section).Item(section, name), 64)
	must(t, err)
	return n
}

// evict has a neighbour's keys push the cache's out. Sampling one key at a time makes LRU take busy keys too.
func evict(r *rig, hold func()) {
	admin := r.server.Client()
	defer admin.Close()
	evicted := info(r, admin, "Stats", "evicted_keys")
	defer r.configure(r.server, "maxmemory-policy", "allkeys-lru")()
	defer r.configure(r.server, "maxmemory-samples", "1")()
	defer r.configure(r.server, "maxmemory", fmt.Sprint(int(info(r, admin, "Memory", "used_memory"))))()
	defer r.again(10*time.Millisecond, func(ctx context.Context) error {
		err := admin.Set(ctx, fmt.Sprint("neighbour:", rand.Int64()), strings.Repeat("x", 8<<10), time.Second).Err()
		if redis.IsOOMError(err) {
			return nil
		}
		return err
	})()
	hold()
	await(r, "evictions", func() bool { return info(r, admin, "Stats", "evicted_keys") > evicted })
}

// corruptions each damage KEYS[1], given random bytes and a random number.
var corruptions = []string{
	`redis.call('SET', KEYS[1], ARGV[1])`,
	`redis.call('SET', KEYS[1], '')`,
	`redis.call('DEL', KEYS[1]) redis.call('RPUSH', KEYS[1], ARGV[1])`,
	`redis.call('DEL', KEYS[1]) redis.call('HSET', KEYS[1], 'field', ARGV[1])`,
	`redis.call('DEL', KEYS[1]) redis.call('XADD', KEYS[1], '*', 'field', ARGV[1])`,
	// These keep the type: a string is cut short or overwritten in part, and a hash loses one field's value.
	`local value = redis.pcall('GET', KEYS[1])
	if type(value) == 'string' then redis.call('SET', KEYS[1], string.sub(value, 1, ARGV[2] % (#value + 1))) end`,
	`local length = redis.pcall('STRLEN', KEYS[1])
	if type(length) == 'number' then
		redis.call('SETRANGE', KEYS[1], math.max(0, length - 1 - ARGV[2] % 16), ARGV[1])
	end`,
	`local fields = redis.pcall('HKEYS', KEYS[1])
	if #fields > 0 then redis.call('HSET', KEYS[1], fields[1 + ARGV[2] % #fields], ARGV[1]) end`,
}

// corrupt damages a random key: one time in ten, one of the log, the tags or the filters.
func corrupt(ctx context.Context, admin *redis.Client, random *rand.Rand) error {
	pattern := "fleet:[^{]*"
	if random.IntN(10) == 0 {
		pattern = "fleet:{*"
	}
	keys, err := admin.Keys(ctx, pattern).Result()
	if len(keys) == 0 {
		return err
	}
	noise := make([]byte, 1+random.IntN(64))
	for i := range noise {
		noise[i] = byte(random.Uint32())
	}
	script := corruptions[random.IntN(len(corruptions))] + " return 1"
	return admin.Eval(ctx, script, []string{keys[random.IntN(len(keys))]}, noise, random.Int32()).Err()
}

// fallBehind stops a replica from following for a while, so that promoting it loses writes.
func (r *rig) fallBehind(replica *testenv.Server, hold func()) {
	hold()
	r.configure(replica, "masterauth", "refused")
	must(r, replica.Client().ClientKillByFilter(r.Context(), "TYPE", "master").Err())
	r.run(500*time.Millisecond, 20)
	r.rollBack()
	r.ledger.unreachable(everyone)
}

// shardAfterLog returns the shard at an offset from the one that holds the namespace's log.
func (r *rig) shardAfterLog(offset int) int {
	slot, err := r.cluster.Client().ClusterKeySlot(r.Context(), r.site.Namespace).Result()
	must(r, err)
	shards := len(r.cluster.Primaries)
	return (int(slot)*shards/16384 + offset) % shards
}

func (r *rig) failShard(shard int, hold func()) {
	r.fallBehind(r.cluster.Replicas[shard], hold)
	r.cluster.Failover(shard)
}
