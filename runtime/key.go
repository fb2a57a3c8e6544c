package runtime

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// maxKeyBytes is the length past which a key is replaced by its SHA-256.
const maxKeyBytes = 200

// keyBuffer is where a call builds its key, so that a hit allocates none.
type keyBuffer struct {
	wire.Key
	tenant int    // how many of the bytes are the tenant's
	stripe uint32 // the pool keeps a buffer on one core, so this spreads counters
}

var (
	stripes    atomic.Uint32
	keyBuffers = sync.Pool{New: func() any { return &keyBuffer{stripe: stripes.Add(1)} }}
)

func newKeyBuffer() *keyBuffer { return keyBuffers.Get().(*keyBuffer) }

func (k *keyBuffer) free() {
	if cap(k.Bytes()) <= 4<<10 {
		k.Truncate(0)
		k.tenant = 0
		keyBuffers.Put(k)
	}
}

// startWith puts the tenant in an empty buffer, and reports whether there is a usable one.
func (k *keyBuffer) startWith(ctx context.Context, t *Tenant) bool {
	// A function that asserts the type of a missing value panics: that is no tenant.
	known := false
	_ = guard(func() error {
		known = t.Key(ctx, &k.Key) && !k.Failed()
		return nil
	})
	if !known {
		k.Truncate(0)
	}
	k.tenant = len(k.Bytes())
	return known
}

// item returns what stands for the key in a filter, which all tenants share.
func (k *keyBuffer) item() filter.Item { return filter.ItemOf(k.Bytes()[k.tenant:]) }

// shorten returns the key as entries and tags are named by it. No encoded key starts with "#".
func shorten(key []byte) []byte {
	if len(key) <= maxKeyBytes {
		return key
	}
	sum := sha256.Sum256(key)
	return hex.AppendEncode([]byte("#"), sum[:])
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

// hashOf names the entry of a shortened key in the local tier and in the log.
func (r *read) hashOf(key []byte) uint64 { return xxhash.Sum64(key) ^ r.seed }

// prefixTag returns the tag of the entries whose keys start so.
func (r *read) prefixTag(prefix []byte) tag {
	if len(prefix) == 0 {
		return r.class
	}
	key := r.class.key + string(shorten(prefix))
	return tag{key, xxhash.Sum64String(key)}
}

// watchPrefix makes entries depend on the tag of their first parts, not counting the tenant.
func (r *read) watchPrefix(parts int) {
	if r.Tenant != nil {
		parts += r.Tenant.Parts
	}
	if parts > 0 && !slices.Contains(r.prefixes, parts) {
		r.prefixes = append(r.prefixes, parts)
		slices.Sort(r.prefixes)
	}
}
