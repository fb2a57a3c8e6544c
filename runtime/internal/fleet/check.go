package fleet

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/runtime/internal/link"
)

// The commands that scripts call: always, and for leases.
var (
	neededCommands = []string{"del", "mget", "set", "pttl", "pexpire", "hmget", "hset", "xadd", "xrange", "xtrim"}
	holderCommands = []string{"zadd", "zscore", "zrem", "zcard", "zrangebyscore"}
)

// survey is what is found out once about the server.
type survey struct {
	surveyed     atomic.Bool
	unidentified sync.Once
}

// check asks whether Redis answers, and is the server that it was. It starts on the
// user's pool, which is the first to follow a failover, and which reads depend on.
func (f *Fleet) check(ctx context.Context) error {
	lane := link.Shared
	if f.Link.Exhausted() {
		lane = link.Reserved
	}
	identified, err := f.checkOn(lane, f.Link.Timeout())
	if err != nil && !isUnfit(err) {
		p := patience{silence: checksPatience}
		if f.Down() {
			p.silence = writersPatience // a new connection to a distant server takes a while
		}
		identified, err = probe(ctx, f.Link.Reconnect, p, f.checkOn)
	}
	if err != nil {
		return err
	}
	f.Link.MendPools()
	if !identified {
		f.unidentified.Do(func() {
			f.Logger.Warn("cachewright: Redis gives no run_id through INFO, " +
				"so a restart from a snapshot or a failover is noticed only if it forgets its scripts")
		})
	}
	return nil
}

func (f *Fleet) checkOn(lane link.Lane, timeout time.Duration) (identified bool, err error) {
	if f.surveyed.Load() {
		return f.Journal.Check(lane, timeout)
	}
	// A server that wants a password hangs up on a long command, and may not get to say why.
	err = f.Link.Ping(timeout)
	if link.IsRejection(err) {
		return false, link.Unfitf("Redis and this client do not accept each other: "+
			"check its password, database and TLS: %w", err)
	}
	if !link.IsSilence(err) {
		identified, err = f.Journal.Check(lane, timeout)
	}
	if link.IsSilence(err) {
		return false, err
	}
	return identified, f.surveyServer(timeout, err)
}

// surveyServer refuses a server that cannot keep the promises, given its answer to the first check.
func (f *Fleet) surveyServer(timeout time.Duration, checked error) error {
	if redis.IsReadOnlyError(checked) {
		return link.Unfitf("this client talks to a replica, which may not have the latest write: "+
			"point it at the primary, without ReplicaOnly: %w", checked)
	}
	lacking, err := f.Link.Lacks(timeout, f.scratch, neededCommands...)
	if len(lacking) > 0 {
		return lacks(lacking)
	}
	err = cmp.Or(f.Link.Survey(timeout, f.Namespace), err, checked)
	if link.IsRefusal(err) {
		return link.Unfitf("Redis must let this user run scripts on the keys %s:*: %w", f.Namespace, err)
	}
	if err != nil {
		return err
	}
	lacking, err = f.Link.Lacks(timeout, f.scratch, holderCommands...)
	if err != nil {
		return err
	}
	if len(lacking) == 0 {
		f.Journal.AllowLeases()
	}
	f.surveyed.Store(true)
	return nil
}

func lacks(commands []string) error {
	return link.Unfitf("the server lacks these commands, or this user's ACL does: +%s", strings.Join(commands, " +"))
}

// Require fails if Redis is in use and scripts may not call the commands.
func (f *Fleet) Require(commands []string) error {
	if f.Usable() {
		if lacking, _ := f.Link.Lacks(f.Link.Timeout(), f.scratch, commands...); len(lacking) > 0 {
			return lacks(lacking)
		}
	}
	return nil
}
