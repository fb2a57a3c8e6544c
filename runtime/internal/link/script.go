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
	written    func()

	// Reply is set when Run succeeds.
	Reply Reply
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

// command has room for a ticket.
func (c *Call) command(verb string, script any) []any {
	args := append(make([]any, 0, 4+len(c.keys)+len(c.args)), verb, script, len(c.keys))
	return append(append(args, c.keys...), c.args...)
}

func (l *link) Run(lane Lane, timeout time.Duration, calls ...*Call) error {
	if len(calls) == 0 {
		return nil
	}
	commands := make([][]any, len(calls))
	for i, call := range calls {
		commands[i] = call.command("evalsha", call.script.sha)
		// A server that lacks the script needs a second command, which only a live process sends.
		if call.written != nil && l.hasRun(call.script) {
			ticket := issueTicket(call.written)
			defer tickets.Delete(ticket)
			commands[i] = append(commands[i], ticket)
		}
	}
	cmds := make([]*redis.StringSliceCmd, len(calls))
	err := l.within(lane, timeout, func(ctx context.Context, client redis.UniversalClient) error {
		for i, words := range commands {
			cmds[i] = redis.NewStringSliceCmd(ctx, words...)
		}
		return sendScripts(ctx, client, calls, cmds)
	})
	if err != nil {
		return err
	}
	for i, call := range calls {
		call.Reply = cmds[i].Val()
		if call.written != nil && !l.hasRun(call.script) {
			l.scripts.Store(call.script, nil)
		}
	}
	return nil
}

func (l *link) hasRun(script *Script) bool {
	_, found := l.scripts.Load(script)
	return found
}

// sendScripts sends the calls' commands, and replaces those whose script the server lacks by ones with its source.
func sendScripts(ctx context.Context, client redis.UniversalClient, calls []*Call, cmds []*redis.StringSliceCmd) error {
	failure := send(ctx, client, cmds...)
	if failure == nil {
		return nil
	}
	var again []*redis.StringSliceCmd
	for i, cmd := range cmds {
		if err := cmd.Err(); redis.HasErrorPrefix(err, "NOSCRIPT") {
			cmds[i] = redis.NewStringSliceCmd(ctx, calls[i].command("eval", calls[i].script.source)...)
			again = append(again, cmds[i])
		} else if err != nil {
			return err
		}
	}
	if len(again) == 0 {
		return failure // the pipeline failed before any command did
	}
	return send(ctx, client, again...)
}

// Reply is what a script has returned. Its methods take the parts in order, as arg() does in the script.
type Reply []string

// Text takes the next part. Past the end it is empty.
func (r *Reply) Text() (part string) {
	if len(*r) > 0 {
		part, *r = (*r)[0], (*r)[1:]
	}
	return part
}

// Int takes the next part, which is an integer.
func (r *Reply) Int() int64 { return Int(r.Text()) }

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
