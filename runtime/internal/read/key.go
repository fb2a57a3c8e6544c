package read

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/store"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// maxKeyBytes is the length past which a key is replaced by its SHA-256.
const maxKeyBytes = 200

// KeyBuffer is where a call builds its key, so that a hit allocates none.
type KeyBuffer struct {
	wire.Key
	tenant  int    // how many of the bytes are the tenant's
	problem error  // why there is no key
	sampled bool   // the call is to be verified
	stripe  uint32 // the pool keeps a buffer on one core, so this spreads counters
}

var (
	stripes    atomic.Uint32
	keyBuffers = sync.Pool{New: func() any { return &KeyBuffer{stripe: stripes.Add(1)} }}

	errNoTenant = errors.New("the context has no tenant")
	errPanicked = errors.New("building the key panicked, as on a nil pointer")
)

// StartKey returns a buffer that holds the context's tenant, if the read has one.
func (m *Method) StartKey(ctx context.Context) *KeyBuffer {
	k := keyBuffers.Get().(*KeyBuffer)
	if m.Tenant != nil {
		if !m.Tenant.Append(ctx, &k.Key) {
			k.problem = errNoTenant
		}
		k.tenant = len(k.Bytes())
	}
	return k
}

// Append puts the tenant in an empty key, and reports whether there is a usable one.
func (t *Tenant) Append(ctx context.Context, k *wire.Key) (known bool) {
	defer func() {
		if !known {
			_ = recover() // a function that asserts the type of a missing value panics: that is no tenant
			k.Truncate(0)
		}
	}()
	return t.Key(ctx, k) && !k.Failed()
}

// TenantHash is what a fact knows of a tenant. It is not zero.
func TenantHash(key []byte) uint64 { return xxhash.Sum64(key) | 1 }

// Recover must be deferred by whatever appends the parts. The origin decides what a nil on the way to one means.
func (k *KeyBuffer) Recover() {
	if recover() != nil {
		k.problem = errPanicked
	}
}

// rebuild replaces the parts after the tenant, and reports whether the arguments make any.
func (k *KeyBuffer) rebuild(parts func(*wire.Key, any), args any) (ok bool) {
	k.Truncate(k.tenant)
	if k.problem == errPanicked {
		k.problem = nil
	}
	defer k.Recover()
	parts(&k.Key, args)
	return !k.Failed()
}

func (k *KeyBuffer) usable() bool { return k.problem == nil && !k.Failed() }

func (k *KeyBuffer) parts() []byte { return k.Bytes()[k.tenant:] }

func (k *KeyBuffer) free() {
	if cap(k.Bytes()) <= 4<<10 {
		k.Truncate(0)
		k.tenant, k.problem, k.sampled = 0, nil, false
		keyBuffers.Put(k)
	}
}

// shorten returns the key as the local tier has it. No encoded key starts with "#".
func shorten(key []byte) []byte {
	if len(key) <= maxKeyBytes {
		return key
	}
	sum := sha256.Sum256(key)
	return hex.AppendEncode([]byte("#"), sum[:])
}

// identity names an entry in this process.
type identity struct {
	args   any
	text   string // its key, shortened
	hash   uint64
	item   filter.Item
	deps   local.Deps
	tenant uint64 // the hash of its tenant, if facts drop it
}

// describe makes k stand for the key in the buffer.
func (m *Method) describe(k *key, buffer *KeyBuffer) {
	short := shorten(buffer.Bytes())
	k.Key, k.Tags, k.hash, k.deps = m.nameOf(short), &m.deps.tags, m.hashOf(short), m.deps.stamps
	k.text = k.Key[len(m.prefix):]
	if m.Text {
		k.text = string(short)
	}
	if m.Bloom() != nil {
		k.item = buffer.item()
	}
	if m.Tenant != nil && m.labeller != nil {
		k.tenant = TenantHash(buffer.Bytes()[:buffer.tenant])
	}
	for _, parts := range m.prefixes {
		t := m.prefixTag(firstParts(buffer.Bytes(), parts))
		k.deps = append(k.deps, m.env.Tier.Tag(t.Hash))
		life := max(m.TTL, m.Null) + m.Stale + m.env.LoadTimeout // it outlasts any entry that is loaded now
		k.OwnTags = append(k.OwnTags, store.Tag{Key: t.Key, Field: store.PlainField, Life: life})
	}
}

// hashOf names the entry of a shortened key in the local tier and in the log.
func (m *Method) hashOf(short []byte) uint64 { return xxhash.Sum64(short) ^ m.seed }

// nameOf returns the name in Redis of a shortened key's entry.
func (m *Method) nameOf(short []byte) string {
	if m.Text {
		return hashedName(m.prefix, short)
	}
	return m.prefix + string(short)
}

func hashedName(prefix string, key []byte) string {
	sum := sha256.Sum256(key)
	return prefix + string(base64.RawURLEncoding.AppendEncode(append(make([]byte, 0, 24), ":#"...), sum[:16]))
}

// firstParts cuts a key after so many parts.
func firstParts(key []byte, parts int) []byte {
	end := 0
	for range parts {
		next := bytes.IndexByte(key[min(end+1, len(key)):], ':')
		if next < 0 {
			return key
		}
		end += 1 + next
	}
	return key[:end]
}

// prefixTag returns the tag of the entries whose keys start so. The reads of one
// class share their tenants' tags, so all prefixes are hashed, whatever a read's keys hold.
func (m *Method) prefixTag(prefix []byte) fleet.Tag {
	if len(prefix) == 0 {
		return m.class
	}
	return fleet.TagAt(hashedName(m.class.Key, prefix))
}

// WatchPrefix makes entries depend on the tag of their first parts, not counting the tenant.
func (m *Method) WatchPrefix(parts int) {
	if m.Tenant != nil {
		parts += m.Tenant.Parts
	}
	if parts > 0 && !slices.Contains(m.prefixes, parts) {
		m.prefixes = append(m.prefixes, parts)
		slices.Sort(m.prefixes)
	}
}

// Nameable returns how many of so many first parts of a key, not counting the tenant, an item can name.
func (m *Method) Nameable(parts int) (n int, extent fleet.Extent) {
	if parts == m.KeyParts && parts > 0 {
		return parts, fleet.OneKey
	}
	skipped := 0
	if m.Tenant != nil {
		skipped = m.Tenant.Parts
	}
	for ; parts > 0; parts-- {
		if slices.Contains(m.prefixes, skipped+parts) {
			return parts, fleet.Prefix
		}
	}
	return 0, fleet.Whole
}

// Spell appends a column's value as the part of the key that the column is.
func (m *Method) Spell(k *wire.Key, column rows.Known, value rows.Value) {
	switch spell := m.typed.Parts[column.Part]; {
	case spell != nil:
		spell(k, value)
	case column.Kind == rows.UUID:
		k.Raw([]byte(value))
	default:
		k.Text(string(value)) // a number or a bool is spelt as its text is
	}
}

// Drop returns the item that drops one entry, the entries that start with a prefix, or with neither the whole read.
func (m *Method) Drop(extent fleet.Extent, key []byte) (it fleet.Item) {
	if extent == fleet.OneKey {
		short := shorten(key)
		it = fleet.Item{Op: journal.Op{Action: journal.DropKey, Subject: m.hashOf(short)}, Key: m.nameOf(short)}
	} else {
		it = m.prefixTag(key).Drop()
	}
	it.Extent = extent
	if !m.redis.used {
		it.Key = ""
	}
	return it
}

// Named returns the items that drop the entry of the arguments and add its key to the
// filter. Without a tenant in the context, they drop the read for every tenant.
func (m *Method) Named(ctx context.Context, args any) (items []fleet.Item, ok bool) {
	k := m.StartKey(ctx)
	defer k.free()
	drop := m.Drop(fleet.Whole, nil)
	hasTenant := k.problem == nil
	if !k.rebuild(m.typed.Key, args) {
		return nil, false
	}
	if hasTenant {
		drop = m.Drop(fleet.OneKey, k.Bytes())
	}
	items = append(m.repo.DropTables(m.Tables()), drop)
	if m.Bloom() != nil {
		items = append(items, m.Feed(journal.FilterAdd, k.parts()))
	}
	return items, true
}

// item returns what stands for the key in a filter, which all tenants share.
func (k *KeyBuffer) item() filter.Item { return filter.ItemOf(k.parts()) }
