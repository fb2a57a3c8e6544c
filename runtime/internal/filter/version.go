package filter

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"time"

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

// A block, with its trailer and Redis's header, fits an allocation of 1 MiB.
const maxBlockBits = (1<<20 - 64) * 8

// version describes one build. It is split into blocks, each a Bloom filter in a
// key of its own, so that no command moves more than a megabyte.
type version struct {
	id       string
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
func parseVersion(text string) *version {
	v := new(version)
	_, err := fmt.Sscanf(text, versionFormat, &v.id, &v.kind, &v.capacity, &v.p, &v.blocks, &v.bits, &v.hashes, &v.tokens, &v.born)
	if err != nil || layouts[v.kind] == nil || v.capacity == 0 || v.hashes-1 >= 64 ||
		v.blocks-1 > sizing.MaxBits/maxBlockBits || v.bits-1 >= maxBlockBits || v.bits%64 != 0 {
		return nil
	}
	return v
}

func (v *version) blockOf(item Item) uint64 {
	block, _ := bits.Mul64(uint64(item), v.blocks)
	return block
}

func (v *version) blockKey(record string, block uint64) string {
	return record + ":" + v.id + ":" + strconv.FormatUint(block, 10)
}

// overfull leaves slack, or a table that hovers at n would be rebuilt without end.
func (v *version) overfull(keys uint64) bool { return keys > v.capacity+v.capacity/10 }

func (v *version) falsePositives(keys uint64) float64 {
	k := float64(v.hashes)
	return math.Pow(-math.Expm1(-k*float64(keys)/float64(v.blocks*v.bits)), k)
}
