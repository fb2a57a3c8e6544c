package link

import (
	"crypto/tls"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

func (l *link) Ping(timeout time.Duration) error { return l.within(Shared, timeout, ping) }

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
		_, err = l.getByScript(timeout, keys, 1)
		if isRedirection(err) {
			return Unfitf("this client talks to one node of a cluster: use redis.NewClusterClient: %w", err)
		}
		return err
	}
	if err != nil {
		return err
	}
	l.sharded.Store(false)
	_, err = l.mget(timeout, keys[:1], inTransaction)
	if IsSilence(err) {
		return err
	}
	if err == nil {
		l.reading.Store(inTransaction)
	}
	return nil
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

// IsSilence reports whether a call has failed with no answer from the server.
func IsSilence(err error) bool {
	_, answered := errors.AsType[redis.Error](err)
	return err != nil && !answered
}

// IsRefusal reports whether the server has denied a command, or does not know it.
func IsRefusal(err error) bool {
	return err != nil && !IsSilence(err) && refuses(err.Error())
}

// IsRejection reports whether the server and the client disagree on who may connect, or to which database.
func IsRejection(err error) bool {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return true
	}
	// Sentinel's client keeps only the text of its errors.
	return err != nil && mentions(err.Error(), "wrongpass", "noauth", "unauthenticated", "invalid password",
		"without any password configured", "but no password is set", "running in protected mode",
		"db index is out of range", "select is not allowed")
}

// refuses knows the wordings of Redis 6 to 8, inside scripts and out.
func refuses(reply string) bool {
	return mentions(reply, "noperm", "acl failure", "script can't", "unknown command", "unknown redis command")
}

func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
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
