package link

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// readMode is how values are read. A bare MGET will not do behind one endpoint,
// since a proxy may send it to a replica that lacks the latest write.
type readMode = uint32

const (
	byScript readMode = iota
	inTransaction
	fromPrimaries // a cluster client finds them by itself
)

// largePerTrip is how many values that may be large one pipeline asks for.
const largePerTrip = 8

var getScript = NewScript(`
local values = {}
for i, name in ipairs(KEYS) do
  values[i] = get(name)
  room = room - #values[i]
  if room < 0 then break end
end
return values`)

func (l *link) Get(timeout time.Duration, keys []*string, large bool) (values []string, err error) {
	perCommand, mode := len(keys), l.reading.Load()
	if l.Sharded() {
		perCommand = 1
		if large {
			keys = keys[:min(len(keys), largePerTrip)]
		}
	}
	if mode == byScript || large && mode == inTransaction {
		values, err = l.getByScript(timeout, keys, perCommand)
	} else {
		values, err = l.mget(timeout, keys, mode)
	}
	if err == nil && (len(values) == 0 || len(values) > len(keys)) {
		err = fmt.Errorf("redis returned %d values for %d keys", len(values), len(keys))
	}
	return values, err
}

func (l *link) getByScript(timeout time.Duration, keys []*string, perCall int) (values []string, err error) {
	calls := make([]*Call, len(keys)/perCall)
	for i, key := range keys {
		if i%perCall == 0 {
			calls[i/perCall] = getScript.CallFor(perCall, 0)
		}
		calls[i/perCall].Key(*key)
	}
	if err := l.Run(Shared, timeout, calls...); err != nil {
		return nil, err
	}
	for _, call := range calls {
		values = append(values, call.Reply...)
	}
	return values, nil
}

func (l *link) mget(timeout time.Duration, keys []*string, mode readMode) (values []string, err error) {
	if mode == inTransaction {
		args := append(make([]any, 0, 1+len(keys)), "mget")
		for _, key := range keys {
			args = append(args, key)
		}
		cmd := redis.NewStringSliceCmd(l.base, args...)
		err := l.within(Shared, timeout, func(ctx context.Context, client redis.UniversalClient) error {
			tx := client.TxPipeline()
			_ = tx.Process(ctx, cmd) // only queues
			_, err := tx.Exec(ctx)
			return err
		})
		return cmd.Val(), err
	}

	cmds := make([]*redis.StringSliceCmd, len(keys))
	for i, key := range keys {
		cmds[i] = redis.NewStringSliceCmd(l.base, "mget", *key) // a copy, since the command may outlive this call
	}
	err = l.within(Shared, timeout, func(ctx context.Context, client redis.UniversalClient) error {
		return send(ctx, client, cmds...)
	})
	if err != nil {
		return nil, err
	}
	for _, cmd := range cmds {
		values = append(values, cmd.Val()...)
	}
	return values, nil
}
