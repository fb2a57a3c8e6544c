package store

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
)

const (
	checksumBytes = 8
	headerBytes   = checksumBytes + 1 + timeBytes + 4 + 4
	// Overhead is the length of a filled entry's value before its payload.
	Overhead = len(bare) + headerBytes

	timeBytes = 6
	maxSpan   = 1<<32 - 1 // 49 days
)

// Header describes a payload. Times are milliseconds on Redis's clock.
type Header struct {
	Kind    byte
	Expires int64
	Lead    int64 // refresh so long before expiry
	Grace   int64 // serve stale so long after it
}

// Seal makes an entry's value of a payload that has Overhead bytes free before it.
//
// The salt covers the key, the value's type and the tags' tokens. So one
// comparison refuses a dropped entry, another release's value, and garbage.
func Seal(value []byte, h Header, salt uint64) {
	body := value[copy(value, bare):]
	binary.BigEndian.PutUint64(body[7:], uint64(h.Expires))
	body[8] = h.Kind
	binary.BigEndian.PutUint32(body[15:], uint32(min(h.Lead, maxSpan)))
	binary.BigEndian.PutUint32(body[19:], uint32(min(h.Grace, maxSpan)))
	binary.BigEndian.PutUint64(body, xxhash.Sum64(body[checksumBytes:])^salt)
}

// Open splits a body, and returns the salt that it must have been sealed with.
func Open(body string) (h Header, payload string, salt uint64, ok bool) {
	if len(body) < headerBytes {
		return Header{}, "", 0, false
	}
	head := []byte(body[:headerBytes])
	h = Header{
		Kind:    head[8],
		Expires: int64(binary.BigEndian.Uint64(head[7:]) & (1<<(8*timeBytes) - 1)),
		Lead:    int64(binary.BigEndian.Uint32(head[15:])),
		Grace:   int64(binary.BigEndian.Uint32(head[19:])),
	}
	return h, body[headerBytes:], binary.BigEndian.Uint64(head) ^ xxhash.Sum64String(body[checksumBytes:]), true
}
