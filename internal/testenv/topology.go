package testenv

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"

	"github.com/redis/go-redis/v9"
)

// RedisCluster is a Redis Cluster of three shards, each with a third of the slots.
type RedisCluster struct {
	Primaries []*Server
	Replicas  []*Server // Replicas[i] follows Primaries[i]; empty unless asked for
	t         T
}

const shards, slots = 3, 16384

// Cluster starts three primaries; args go to each. It needs Redis 7, and takes
// the two seconds for which a new node refuses writes.
func Cluster(t T, args ...string) *RedisCluster {
	t.Helper()
	return newCluster(t, shards, args)
}

// ClusterWithReplicas is [Cluster] with a replica of each primary.
func ClusterWithReplicas(t T, args ...string) *RedisCluster {
	t.Helper()
	return newCluster(t, 2*shards, args)
}

func newCluster(t T, size int, args []string) *RedisCluster {
	t.Helper()
	var nodes []*Server
	for i := range size {
		bus := reservePort(t)
		own := []string{"--cluster-enabled", "yes", "--cluster-port", bus, "--repl-ping-replica-period", "1"}
		node := Redis(t, append(own, args...)...)
		check(t, node.do("CLUSTER", "SET-CONFIG-EPOCH", i+1).Err())
		if i < shards {
			check(t, node.do("CLUSTER", "ADDSLOTSRANGE", i*slots/shards, (i+1)*slots/shards-1).Err())
		}
		for _, other := range nodes {
			check(t, other.do("CLUSTER", "MEET", loopback, node.port, bus).Err())
		}
		nodes = append(nodes, node)
	}
	c := &RedisCluster{t: t, Primaries: nodes[:shards:shards], Replicas: nodes[shards:]}
	for i, replica := range c.Replicas {
		id := c.Primaries[i].do("CLUSTER", "MYID").Val()
		replica.awaitReply("OK", "CLUSTER", "REPLICATE", id)
	}
	c.awaitHealth()
	return c
}

func (c *RedisCluster) awaitHealth() {
	c.t.Helper()
	for _, replica := range c.Replicas {
		replica.awaitReplication()
	}
	for _, node := range slices.Concat(c.Primaries, c.Replicas) {
		node.awaitReply("cluster_state:ok", "CLUSTER", "INFO")
	}
}

// Addrs returns the address of every node.
func (c *RedisCluster) Addrs() []string {
	var addrs []string
	for _, node := range slices.Concat(c.Primaries, c.Replicas) {
		addrs = append(addrs, node.Addr)
	}
	return addrs
}

// Client returns a new client with default options, closed when the test ends.
func (c *RedisCluster) Client() *redis.ClusterClient {
	return closeAtEnd(c.t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: c.Addrs()}))
}

// Failover kills a shard's primary and promotes its replica. It returns when every
// live node knows. The two swap places in c, and the old primary stays dead until Rejoin.
func (c *RedisCluster) Failover(shard int) {
	c.t.Helper()
	old, promoted := c.Primaries[shard], c.Replicas[shard]
	old.Kill()
	check(c.t, promoted.do("CLUSTER", "FAILOVER", "TAKEOVER").Err())
	c.Primaries[shard], c.Replicas[shard] = promoted, old
	owner := fmt.Sprintf("[%d %d [%s %s ", shard*slots/shards, (shard+1)*slots/shards-1, loopback, promoted.port)
	for _, node := range slices.Concat(c.Primaries, c.Replicas) {
		if node.process.running() {
			node.awaitReply(owner, "CLUSTER", "SLOTS")
		}
	}
}

// Rejoin brings back, as a replica, the node that Failover killed.
func (c *RedisCluster) Rejoin(shard int) {
	c.t.Helper()
	c.Replicas[shard].Restart()
	c.Replicas[shard].awaitReplication()
}

// RedisSentinel is one Sentinel that watches a primary and its replica.
type RedisSentinel struct {
	Addr             string // the Sentinel's
	MasterName       string
	Primary, Replica *Server
	sentinel         *Server
}

// Sentinel starts a primary, a replica and a Sentinel; args go to the first two.
func Sentinel(t T, args ...string) *RedisSentinel {
	t.Helper()
	s := &RedisSentinel{MasterName: masterName, Primary: Redis(t, args...), Replica: Redis(t, args...)}
	check(t, s.Replica.do("REPLICAOF", loopback, s.Primary.port).Err())
	s.Replica.awaitReplication()

	s.sentinel = SentinelOf(t, s.Primary.Addr)
	s.Addr = s.sentinel.Addr
	s.awaitReplica()
	return s
}

const masterName = "main"

// SentinelOf starts a Sentinel that watches an address under the name "main"; args are more configuration.
func SentinelOf(t T, primary string, args ...string) *Server {
	t.Helper()
	host, port, err := net.SplitHostPort(primary)
	check(t, err)
	s := newServer(t, redisProgram)
	config := filepath.Join(s.dir, "sentinel.conf")
	check(t, os.WriteFile(config, fmt.Appendf(nil, `
sentinel monitor %[1]s %[2]s %[3]s 1
sentinel down-after-milliseconds %[1]s 1000
sentinel failover-timeout %[1]s 3000
`, masterName, host, port), 0o600))
	s.args = slices.Concat([]string{config, "--sentinel"}, s.args, args)
	s.start()
	return s
}

func (s *RedisSentinel) awaitReplica() {
	s.sentinel.t.Helper()
	s.sentinel.awaitReply("master-link-status ok", "SENTINEL", "REPLICAS", s.MasterName)
}

// Client returns a new client with default options, closed when the test ends.
func (s *RedisSentinel) Client() *redis.Client {
	options := &redis.FailoverOptions{MasterName: s.MasterName, SentinelAddrs: []string{s.Addr}}
	return closeAtEnd(s.sentinel.t, redis.NewFailoverClient(options))
}

// Failover kills the primary and returns when the Sentinel has promoted the replica.
// The two swap places in s, and the old primary stays dead until Rejoin.
func (s *RedisSentinel) Failover() {
	s.sentinel.t.Helper()
	s.Primary.Kill()
	s.Primary, s.Replica = s.Replica, s.Primary
	s.sentinel.awaitReply(" port "+s.Primary.port+" ", "SENTINEL", "MASTER", s.MasterName)
}

// HandOver is a planned failover. The old primary goes on taking writes, until the Sentinel gets round to it.
func (s *RedisSentinel) HandOver() {
	s.sentinel.t.Helper()
	s.sentinel.awaitReply("OK", "SENTINEL", "FAILOVER", s.MasterName)
	s.Primary, s.Replica = s.Replica, s.Primary
	s.sentinel.awaitReply(" port "+s.Primary.port+" ", "SENTINEL", "MASTER", s.MasterName)
}

// Rejoin brings back, as a replica, the node that Failover killed.
func (s *RedisSentinel) Rejoin() {
	s.sentinel.t.Helper()
	s.Replica.Restart("--replicaof", loopback, s.Primary.port)
	s.Replica.awaitReplication()
	s.awaitReplica()
}
