package store

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
)

// Where the parts of a body start. The checksum comes first.
const (
	checksumBytes = 8
	kindAt        = checksumBytes
	expiresAt     = kindAt + 1
	leadAt        = expiresAt + timeBytes
	graceAt       = leadAt + 4
	loadedAt      = graceAt + 4
	headerBytes   = loadedAt + timeBytes

	// Overhead is the length of a filled entry's value before its payload.
	Overhead = len(bare) + headerBytes

	timeBytes = 6
	maxSpan   = 1<<32 - 1 // 49 days

	// dated is set in the kind of a body that says when it was loaded. Formats 1 and 2 do not say,
	// and take a kind that they do not know for a miss.
	dated = 0x80
)

// Header describes a payload. Times are milliseconds on Redis's clock.
type Header struct {
	Kind    byte
	Expires int64
	Lead    int64 // refresh so long before expiry
	Grace   int64 // serve stale so long after it
	Loaded  int64 // zero if that is not known
}

// Seal makes an entry's value of a payload that has Overhead bytes free before it.
//
// The salt covers the key, the value's type and the tags' tokens. So one
// comparison refuses a dropped entry, another release's value, and garbage.
func Seal(value []byte, h Header, salt uint64) {
	body := value[copy(value, bare):]
	body[kindAt] = h.Kind | dated
	putTime(body[expiresAt:], h.Expires)
	binary.BigEndian.PutUint32(body[leadAt:], uint32(min(h.Lead, maxSpan)))
	binary.BigEndian.PutUint32(body[graceAt:], uint32(min(h.Grace, maxSpan)))
	putTime(body[loadedAt:], h.Loaded)
	binary.BigEndian.PutUint64(body, xxhash.Sum64(body[checksumBytes:])^salt)
}

// Open splits a body, and returns the salt that it must have been sealed with.
func Open(body string) (h Header, payload string, salt uint64, ok bool) {
	length := loadedAt
	if len(body) > kindAt && body[kindAt]&dated != 0 {
		length = headerBytes
	}
	if len(body) < length {
		return Header{}, "", 0, false
	}
	var head [headerBytes]byte
	copy(head[:], body[:length])
	h = Header{
		Kind:    head[kindAt] &^ dated,
		Expires: timeIn(head[expiresAt:]),
		Lead:    int64(binary.BigEndian.Uint32(head[leadAt:])),
		Grace:   int64(binary.BigEndian.Uint32(head[graceAt:])),
		Loaded:  timeIn(head[loadedAt:]),
	}
	return h, body[length:], binary.BigEndian.Uint64(head[:]) ^ xxhash.Sum64String(body[checksumBytes:]), true
}

func putTime(dst []byte, millis int64) {
	binary.BigEndian.PutUint16(dst, uint16(millis>>32))
	binary.BigEndian.PutUint32(dst[2:], uint32(millis))
}

func timeIn(src []byte) int64 {
	return int64(binary.BigEndian.Uint16(src))<<32 | int64(binary.BigEndian.Uint32(src[2:]))
}
