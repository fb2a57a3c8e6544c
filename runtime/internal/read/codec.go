package read

import (
	"slices"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/diff"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/store"
)

// codec turns a read's rows into bodies for Redis, and bodies into entries for memory.
type codec struct {
	read        *Method
	kind        local.Kind // of an entry that is not an absence
	fingerprint uint64
}

// content is what an entry holds, before it is decoded.
type content struct {
	kind    local.Kind
	life    local.Life
	payload string
}

// encode appends the payload of the key's row.
func (c *codec) encode(dst []byte, k *key) ([]byte, error) {
	if c.read.via != nil {
		return c.read.via.encode(dst, k)
	}
	return c.read.typed.Encode(dst, k.row, c.read.env.MaxValueBytes)
}

// decode makes the key's entry. Its value is owned if one caller gets it, and nobody else.
func (c *codec) decode(k *key, from content, owned bool) (err error) {
	e := &local.Entry{Key: k.text, Deps: k.deps, Since: k.since, Index: &c.read.index}
	e.Kind, e.Life, e.Payload = from.kind, from.life, from.payload
	var heap int
	switch from.kind {
	case local.Row:
		e.Value, heap, err = c.read.typed.Decode(from.payload, owned)
	case local.Pointer:
		e.Value, heap, err = c.read.via.decode(from.payload)
		e.Deps = slices.Clip(e.Deps[:1+store.BaseTags]) // it is checked against its row at every use
	}
	if err != nil {
		return err
	}
	if c.read.labeller != nil && c.read.memory.tier != nil && from.kind != local.Pointer {
		e.SetLabels(c.read.labeller.labels(k, e))
	}
	if len(c.read.prefixes) > 0 {
		heap += 8 * cap(k.deps)
	}
	e.Weigh(len(c.read.prefix) + len(k.text) + store.Overhead + len(from.payload) + heap)
	k.entry = e
	return nil
}

// salt binds a body to its key, its type, and the tokens of its tags.
func (c *codec) salt(k *key, kind local.Kind) (salt uint64, known bool) {
	tokens := k.Tokens.All
	if kind == local.Pointer {
		tokens = k.Tokens.Base
	}
	return tokens ^ k.hash ^ c.fingerprint, tokens != 0
}

// seal completes a value for Redis, whose payload follows [store.Overhead] free bytes.
func (c *codec) seal(value []byte, k *key, kind local.Kind, life local.Life) {
	journal := c.read.env.Journal
	salt, _ := c.salt(k, kind)
	store.Seal(value, store.Header{
		Kind:    byte(kind),
		Loaded:  journal.ToRedis(life.Loaded),
		Expires: max(journal.ToRedis(life.Expires), 0),
		Lead:    life.Expires.Sub(life.Refresh).Milliseconds(),
		Grace:   life.Ends.Sub(life.Expires).Milliseconds(),
	}, salt)
}

// open reads the body in the key's slot, unless it is unsound, another release's, or dropped by a tag.
func (c *codec) open(k *key) (_ content, ok bool) {
	header, payload, sealedWith, ok := store.Open(k.Body)
	kind := local.Kind(header.Kind)
	salt, known := c.salt(k, kind)
	expected := kind == c.kind || kind == local.Absence && c.read.storesAbsences()
	if !ok || !known || sealedWith != salt || !expected {
		return content{}, false
	}
	journal := c.read.env.Journal
	expires := journal.FromRedis(header.Expires)
	return content{kind, local.Life{
		Loaded:  journal.FromRedis(header.Loaded),
		Refresh: expires.Add(-time.Duration(header.Lead) * time.Millisecond),
		Expires: expires,
		Ends:    expires.Add(min(time.Duration(header.Grace)*time.Millisecond, c.read.Stale)),
	}, payload}, true
}

// difference returns the first field in which the origin's answer for a key differs from an entry, or "".
func (c *codec) difference(k *key, e *local.Entry) (field string) {
	switch absent := e.Kind == local.Absence; {
	case absent != k.absent():
		return wholeResult
	case absent:
		return ""
	}
	payload, err := c.encode(nil, k)
	if err != nil {
		return wholeResult
	}
	if string(payload) == e.Payload {
		return ""
	}
	// The caller may own the entry's value, so decode both afresh.
	was, _, _ := c.read.typed.Decode(e.Payload, false)
	is, _, _ := c.read.typed.Decode(string(payload), false)
	return wholeResult + diff.Path(was, is)
}
