package filter

import (
	"encoding/binary"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/bits-and-blooms/bloom/v3"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

// replica is this process's hold on one version.
type replica struct {
	*version
	since  clock.Time // from here on it has received every item in the log
	memory []block    // empty where the bits stay in Redis

	keys, deleted atomic.Uint64
}

type block struct {
	mu    stripedLock
	bloom *bloom.BloomFilter
}

// stripedLock lets readers on different cores take different locks. A writer takes them all.
type stripedLock [8]struct {
	sync.RWMutex
	_ [40]byte
}

func (l *stripedLock) reader(stripe uint32) *sync.RWMutex { return &l[stripe%uint32(len(l))].RWMutex }

func (l *stripedLock) Lock() {
	for i := range l {
		l[i].Lock()
	}
}

func (l *stripedLock) Unlock() {
	for i := range l {
		l[i].Unlock()
	}
}

func newReplica(v *version, withBits bool) *replica {
	r := &replica{version: v}
	if withBits {
		r.memory = make([]block, v.blocks)
		for i := range r.memory {
			r.memory[i].bloom = bloom.New(uint(v.bits), uint(v.hashes))
		}
	}
	return r
}

// add reports whether the item is new.
func (r *replica) add(item Item) bool {
	b, data := &r.memory[r.blockOf(item)], item.bytes()
	b.mu.Lock()
	defer b.mu.Unlock()
	return !b.bloom.TestAndAdd(data[:])
}

func (r *replica) has(item Item, stripe uint32) bool {
	b, data := &r.memory[r.blockOf(item)], item.bytes()
	b.mu.reader(stripe).RLock()
	defer b.mu.reader(stripe).RUnlock()
	return b.bloom.Test(data[:])
}

func (b *block) addAll(items []Item) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, item := range items {
		data := item.bytes()
		b.bloom.Add(data[:])
	}
}

// The library counts bits from a word's low end, and Redis from a byte's high end.

func (b *block) appendBitmap(bitmap []byte) []byte {
	b.mu.reader(0).RLock()
	defer b.mu.reader(0).RUnlock()
	for _, word := range b.bloom.BitSet().Words() {
		bitmap = binary.BigEndian.AppendUint64(bitmap, bits.Reverse64(word))
	}
	return bitmap
}

func (b *block) mergeBitmap(bitmap string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	words := b.bloom.BitSet().Words()
	for i := range words {
		words[i] |= bits.Reverse64(binary.BigEndian.Uint64([]byte(bitmap[8*i : 8*i+8])))
	}
}
