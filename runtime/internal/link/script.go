package link

import (
	"context"
	"crypto/rand"
	_ "embed"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

//go:embed prelude.lua
var prelude string

// Script is a Lua script that reads its keys and arguments in order, through
// key() and arg(), and returns a list of strings and integers.
type Script struct {
	source string
	sha    any
}

// NewScript joins the parts behind the prelude.
func NewScript(parts ...string) *Script {
	source := prelude + strings.Join(parts, "\n")
	return &Script{source, redis.NewScript(source).Hash()}
}

// Call is one run of a script.
type Call struct {
	script     *Script
	keys, args []any

	// Reply is set when Run succeeds.
	Reply []string
}

// Call starts a call with no keys and no arguments.
func (s *Script) Call() *Call { return s.CallFor(8, 16) }

// CallFor is Call with room for so many keys and arguments.
func (s *Script) CallFor(keys, args int) *Call {
	room := make([]any, keys+args)
	return &Call{script: s, keys: room[:0:keys], args: room[keys:keys]}
}

// Key adds a key.
func (c *Call) Key(key string) *Call {
	c.keys = append(c.keys, key)
	return c
}

// KeyAt adds a key without allocating. It must not change afterwards.
func (c *Call) KeyAt(key *string) *Call {
	c.keys = append(c.keys, key)
	return c
}

// Arg adds arguments: strings, pointers to strings that will not change, byte slices and integers.
func (c *Call) Arg(args ...any) *Call {
	c.args = append(c.args, args...)
	return c
}

func (c *Call) command(ctx context.Context, verb string, script any) *redis.StringSliceCmd {
	args := append(make([]any, 0, 3+len(c.keys)+len(c.args)), verb, script, len(c.keys))
	return redis.NewStringSliceCmd(ctx, append(append(args, c.keys...), c.args...)...)
}

func (l *link) Run(lane Lane, timeout time.Duration, calls ...*Call) error {
	if len(calls) == 0 {
		return nil
	}
	cmds := make([]*redis.StringSliceCmd, len(calls))
	for i, call := range calls {
		cmds[i] = call.command(l.base, "evalsha", call.script.sha)
	}
	err := l.within(lane, timeout, func(ctx context.Context, client redis.UniversalClient) error {
		failure := send(ctx, client, cmds...)
		if failure == nil {
			return nil
		}
		var again []*redis.StringSliceCmd
		for i, cmd := range cmds {
			if err := cmd.Err(); redis.HasErrorPrefix(err, "NOSCRIPT") {
				cmds[i] = calls[i].command(ctx, "eval", calls[i].script.source)
				again = append(again, cmds[i])
			} else if err != nil {
				return err
			}
		}
		if len(again) == 0 {
			return failure // the pipeline failed before any command did
		}
		return send(ctx, client, again...)
	})
	if err != nil {
		return err
	}
	for i, call := range calls {
		call.Reply = cmds[i].Val()
	}
	return nil
}

var (
	process = rand.Text()[:10]
	nonces  atomic.Uint64
)

// Nonce returns letters and digits that no other call, in any process, returns.
func Nonce() string { return process + strconv.FormatUint(nonces.Add(1), 36) }

// Int reads an integer from a reply.
func Int(reply string) int64 {
	n, _ := strconv.ParseInt(reply, 10, 64)
	return n
}

// Millis returns d in whole milliseconds, rounded up.
func Millis(d time.Duration) int64 { return int64((d + time.Millisecond - 1) / time.Millisecond) }
