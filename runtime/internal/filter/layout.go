package filter

import (
	"slices"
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
	filler(s *redisRecords, r *replica) filler
}

// filler takes the items of a scan, some of one block at a time.
type filler interface {
	fill(block uint64, items []Item) error
	finish() error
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

func (bitmapLayout) filler(s *redisRecords, r *replica) filler {
	return bitmapFiller{memoryFiller{r}, s}
}

// memoryFiller sets bits in this process.
type memoryFiller struct{ *replica }

func (f memoryFiller) fill(block uint64, items []Item) error {
	f.memory[block].addAll(items)
	return nil
}

func (memoryFiller) finish() error { return nil }

// bitmapFiller then ORs them into Redis, where writes have been setting theirs.
type bitmapFiller struct {
	memoryFiller
	records *redisRecords
}

func (f bitmapFiller) finish() error {
	var bitmap []byte
	for i := range f.memory {
		bitmap = f.memory[i].appendBitmap(bitmap[:0])
		if err := f.records.pour(f.version, uint64(i), bitmap); err != nil {
			return err
		}
	}
	return nil
}

type nativeLayout struct{}

func (nativeLayout) address(_ *version, item Item) []byte {
	return strconv.AppendUint(nil, uint64(item), 36)
}

func (nativeLayout) filler(s *redisRecords, r *replica) filler { return nativeFiller{s, r.version} }

// nativeFiller sends the items themselves.
type nativeFiller struct {
	records *redisRecords
	version *version
}

func (f nativeFiller) fill(block uint64, items []Item) error {
	for piece := range slices.Chunk(items, 1000) {
		var text []byte
		for _, item := range piece {
			text = append(append(text, nativeLayout{}.address(f.version, item)...), ' ')
		}
		if err := f.records.pour(f.version, block, text); err != nil {
			return err
		}
	}
	return nil
}

func (nativeFiller) finish() error { return nil }

// sorter gathers a scan's items by block. A block fits the processor's cache, and a large filter does not.
type sorter struct {
	filler
	*version
	pending [][]Item
}

func newSorter(f filler, v *version) *sorter { return &sorter{f, v, make([][]Item, v.blocks)} }

func (s *sorter) add(item Item) error {
	block := s.blockOf(item)
	if s.pending[block] == nil {
		s.pending[block] = make([]Item, 0, 1+s.bits/512) // an eighth of the block's size
	}
	items := append(s.pending[block], item)
	if s.pending[block] = items; len(items) < cap(items) {
		return nil
	}
	s.pending[block] = items[:0]
	return s.fill(block, items)
}

func (s *sorter) flush() error {
	for block, items := range s.pending {
		if len(items) > 0 {
			if err := s.fill(uint64(block), items); err != nil {
				return err
			}
		}
	}
	return s.finish()
}
