package filter

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"time"

	"github.com/bits-and-blooms/bloom/v3"

	"github.com/cachewright/cachewright/internal/sizing"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

// Item stands for a key in a filter and in the log, so neither reveals the key.
type Item uint64

// ItemOf returns the item of a key.
func ItemOf(key []byte) Item {
	sum := sha256.Sum256(key)
	return Item(binary.BigEndian.Uint64(sum[:]))
}

func (i Item) bytes() (b [8]byte) {
	binary.BigEndian.PutUint64(b[:], uint64(i))
	return b
}

// Placement says where a filter's bits live.
type Placement uint8

// The placements.
const (
	Replicated Placement = iota // a bitmap in Redis, and a copy in each process
	Bitmap                      // the bitmap alone
	Native                      // the server's BF commands
)

// kind names how Redis holds a block. blocks.lua has the server's half of each.
type kind string

const (
	bitmapKind kind = "bitmap"
	nativeKind kind = "native"
)

func (p Placement) kind() kind {
	if p == Native {
		return nativeKind
	}
	return bitmapKind
}

// A block, with its trailer and Redis's header, fits an allocation of 1 MiB.
const maxBlockBits = (1<<20 - 64) * 8

// version describes one build. It is split into blocks, each a Bloom filter in a
// key of its own, so that no command moves more than a megabyte.
type version struct {
	id       string
	label    string // as the record names it, once it is announced
	kind     kind
	capacity uint64
	p        float64
	blocks   uint64
	bits     uint64 // in each block
	hashes   uint64
	tokens   uint64 // of the filter's tags, before the build began
	born     int64  // Unix milliseconds
}

func newVersion(k kind, capacity uint64, p float64, tokens uint64) (*version, error) {
	total, hashes, err := sizing.Of(capacity, p)
	if err != nil {
		return nil, err
	}
	blocks := (total + maxBlockBits - 1) / maxBlockBits
	return &version{
		id: link.Nonce(), kind: k, capacity: capacity, p: p, tokens: tokens, born: time.Now().UnixMilli(),
		blocks: blocks, bits: (total + 64*blocks - 1) / (64 * blocks) * 64, hashes: uint64(hashes),
	}, nil
}

const versionFormat = "1 %s %s %d %g %d %d %d %d %d"

func (v *version) String() string {
	return fmt.Sprintf(versionFormat, v.id, v.kind, v.capacity, v.p, v.blocks, v.bits, v.hashes, v.tokens, v.born)
}

// parseVersion returns nil for anything that newVersion could not have made.
func parseVersion(label string) *version {
	v := &version{label: label}
	_, err := fmt.Sscanf(label, versionFormat,
		&v.id, &v.kind, &v.capacity, &v.p, &v.blocks, &v.bits, &v.hashes, &v.tokens, &v.born)
	known := v.kind == bitmapKind || v.kind == nativeKind
	sized := v.capacity > 0 && v.hashes-1 < 64 && v.blocks-1 <= sizing.MaxBits/maxBlockBits
	if err != nil || !known || !sized || v.bits-1 >= maxBlockBits || v.bits%64 != 0 {
		return nil
	}
	return v
}

// is compares two versions, which may be nil.
func (v *version) is(other *version) bool {
	return v == other || v != nil && other != nil && v.label == other.label
}

func (v *version) bytes() uint64 { return v.blocks * v.bits / 8 }

func (v *version) blockOf(item Item) uint64 {
	block, _ := bits.Mul64(uint64(item), v.blocks)
	return block
}

func (v *version) blockKey(record string, block uint64) string {
	return record + ":" + v.id + ":" + strconv.FormatUint(block, 10)
}

// address returns what a script needs to set or test an item.
func (v *version) address(item Item) []byte {
	if v.kind == nativeKind {
		return strconv.AppendUint(nil, uint64(item), 36)
	}
	data, offsets := item.bytes(), make([]byte, 0, 8*v.hashes)
	for _, location := range bloom.Locations(data[:], uint(v.hashes)) {
		offsets = append(strconv.AppendUint(offsets, location%v.bits, 10), ' ')
	}
	return offsets
}

// overfull leaves slack, or a table that hovers at n would be rebuilt without end.
func (v *version) overfull(keys uint64) bool { return keys > v.capacity+v.capacity/10 }

func (v *version) falsePositives(keys uint64) float64 {
	k := float64(v.hashes)
	return math.Pow(-math.Expm1(-k*float64(keys)/float64(v.blocks*v.bits)), k)
}
