package store

import (
	_ "embed"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/link"
)

//go:embed drop.lua
var dropLua string

// DropLua starts a script by marking entries and tags; DropTo supplies its arguments.
var DropLua = tagsLua + dropLua

var dropScript = link.NewScript(DropLua, "return {}")

// Drop names a tag to drop, but for the fields in Spared.
type Drop struct{ Key, Spared string }

// Between separates the fields in Spared. No field has it, and earlier formats take the list for a field of another's.
const Between = "X"

// DropTo adds the arguments of DropLua to a call that has none yet. The first
// key is overwritten, so scratch names one that nobody uses.
func DropTo(call *link.Call, scratch string, settle time.Duration, entries []string, tags []Drop) *link.Call {
	call.Key(scratch).Arg(link.Millis(settle), len(entries))
	for i := range entries {
		call.KeyAt(&entries[i])
	}
	call.Arg(len(tags))
	for i := range tags {
		call.KeyAt(&tags[i].Key).Arg(&tags[i].Spared)
	}
	return call
}

// DropEach marks entries that may live on different shards.
func (s *Store) DropEach(timeout, settle time.Duration, entries []string) error {
	calls := make([]*link.Call, len(entries))
	for i, key := range entries {
		calls[i] = DropTo(dropScript.Call(), key, settle, entries[i:i+1], nil)
	}
	return s.link.Run(link.Reserved, timeout, calls...)
}
