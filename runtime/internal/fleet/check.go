package fleet

import (
	"cmp"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/runtime/internal/link"
)

// The commands that scripts call: always, and for acknowledged trust.
var (
	neededCommands = []string{"del", "mget", "set", "pttl", "pexpire", "hmget", "hset", "xadd", "xrange", "xtrim"}
	holderCommands = []string{"zadd", "zscore", "zrem", "zcard", "zrangebyscore"}
)

// survey is what is found out once about the server.
type survey struct {
	surveyed     atomic.Bool
	unidentified sync.Once
}

// check asks whether Redis answers, and is the server that it was. It marks Redis down
// if that takes long, and then gives up only if it is not to wait.
func (f *Fleet) check(wait bool) error {
	identified, err := persist(f.Link.Timeout(), func(timeout time.Duration) (identified bool, err error) {
		if identified, err = f.Journal.Check(timeout); !f.surveyed.Load() {
			err = f.surveyServer(timeout, err)
		}
		return identified, err
	}, func(silence time.Duration, last error) bool {
		if silence >= checksPatience {
			f.fall(down, last)
		}
		return f.Closed() || !wait && silence >= checksPatience
	})
	if err == nil && !identified {
		f.unidentified.Do(func() {
			f.Logger.Warn("cachewright: Redis gives no run_id through INFO, so a restart from a snapshot or a failover is noticed only if it forgets its scripts")
		})
	}
	return err
}

// surveyServer refuses a server that cannot keep the promises, with the cause of the first check's failure if it knows it.
func (f *Fleet) surveyServer(timeout time.Duration, checked error) error {
	if _, replied := errors.AsType[redis.Error](checked); checked != nil && !replied {
		return checked
	}
	if redis.IsReadOnlyError(checked) {
		return link.Unfitf("this client talks to a replica, which may not have the latest write: point it at the primary, without ReplicaOnly: %w", checked)
	}
	lacking, err := f.Link.Lacks(timeout, f.scratch, neededCommands...)
	if len(lacking) > 0 {
		return lacks(lacking)
	}
	if err = cmp.Or(f.Link.Survey(timeout, f.Namespace), err, checked); link.IsRefusal(err) {
		return link.Unfitf("Redis must let this user run scripts on the keys %s:*: %w", f.Namespace, err)
	} else if err != nil {
		return err
	}
	if lacking, err = f.Link.Lacks(timeout, f.scratch, holderCommands...); err != nil {
		return err
	} else if len(lacking) == 0 {
		f.Journal.AllowAcknowledgements()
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
