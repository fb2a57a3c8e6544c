package filter

import (
	"strconv"

	"github.com/bits-and-blooms/bloom/v3"
)

// Placement says where a filter's bits live.
type Placement uint8

// The placements.
const (
	Replicated Placement = iota // a bitmap in Redis, and a copy in each process
	Bitmap                      // the bitmap alone
	Native                      // the server's BF commands
)

// kind names a layout in Redis.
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

// layout is how Redis holds a block. blocks.lua has the server's half of each.
type layout interface {
	// address returns what a script needs to set or test an item.
	address(v *version, item Item) []byte
	// filler returns what a build passes its items to.
	filler(s *redisShelf, r *replica) filler
}

type filler interface {
	add(Item) error
	flush() error
}

var layouts = map[kind]layout{bitmapKind: bitmapLayout{}, nativeKind: nativeLayout{}}

type bitmapLayout struct{}

func (bitmapLayout) address(v *version, item Item) []byte {
	data, offsets := item.bytes(), make([]byte, 0, 8*v.hashes)
	for _, location := range bloom.Locations(data[:], uint(v.hashes)) {
		offsets = append(strconv.AppendUint(offsets, location%v.bits, 10), ' ')
	}
	return offsets
}

func (bitmapLayout) filler(s *redisShelf, r *replica) filler { return bitmapFiller{memoryFiller{r}, s} }

// memoryFiller sets bits in this process.
type memoryFiller struct{ *replica }

func (f memoryFiller) add(item Item) error {
	f.replica.add(item)
	return nil
}

func (memoryFiller) flush() error { return nil }

// bitmapFiller then ORs them into Redis, where writes have been setting theirs.
type bitmapFiller struct {
	memoryFiller
	shelf *redisShelf
}

func (f bitmapFiller) flush() error {
	var bitmap []byte
	for i := range f.memory {
		bitmap = f.memory[i].appendBitmap(bitmap[:0])
		if err := f.shelf.pour(f.version, uint64(i), string(bitmap)); err != nil {
			return err
		}
	}
	return nil
}

type nativeLayout struct{}

func (nativeLayout) address(_ *version, item Item) []byte {
	return strconv.AppendUint(nil, uint64(item), 36)
}

func (nativeLayout) filler(s *redisShelf, r *replica) filler {
	return &nativeFiller{s, r.version, make([][]byte, r.blocks)}
}

// nativeFiller sends each block its items, about a thousand at a time.
type nativeFiller struct {
	shelf   *redisShelf
	version *version
	pending [][]byte
}

func (f *nativeFiller) add(item Item) error {
	block := f.version.blockOf(item)
	f.pending[block] = append(append(f.pending[block], nativeLayout{}.address(f.version, item)...), ' ')
	if len(f.pending[block]) < 14_000 {
		return nil
	}
	return f.send(block)
}

func (f *nativeFiller) send(block uint64) error {
	items := string(f.pending[block])
	f.pending[block] = f.pending[block][:0]
	return f.shelf.pour(f.version, block, items)
}

func (f *nativeFiller) flush() error {
	for block := range f.version.blocks {
		if err := f.send(block); err != nil {
			return err
		}
	}
	return nil
}
