package store

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/cachewright/cachewright/runtime/internal/link"
)

const (
	// With two trips under way, Redis works on one while this process works on the other.
	maxTrips     = 2
	slotsPerTrip = 1024
	bytesPerTrip = 4 << 20
)

// fetcher merges concurrent reads into one MGET. A read only joins a trip that
// has not left, so its answer is never older than the read.
type fetcher struct {
	link link.Link

	mu       sync.Mutex
	underWay int
	waiting  []*trip
}

type trip struct {
	slots []*Slot
	bytes int
	done  chan struct{}
	err   error
}

// Fetch sets each slot's Body and Tokens. Each is expected to hold about so many
// bytes. After the context's error the slots must not be used again.
func (f *fetcher) Fetch(ctx context.Context, slots []*Slot, bytes int) error {
	for piece := range slices.Chunk(slots, min(slotsPerTrip, 1+bytesPerTrip/(1+bytes))) {
		t := f.board(piece, bytes*len(piece))
		if t == nil {
			err := f.get(piece)
			if next := f.next(err); next != nil {
				go f.drain(next)
			}
			if err != nil {
				return err
			}
			continue
		}
		if err := t.wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *trip) wait(ctx context.Context) error {
	if ctx.Done() == nil {
		<-t.done
		return t.err
	}
	select {
	case <-t.done:
		return t.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// board returns the trip to wait for, or nil if the caller should make its own.
func (f *fetcher) board(slots []*Slot, bytes int) *trip {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.underWay < maxTrips {
		f.underWay++
		return nil
	}
	last := len(f.waiting) - 1
	if last < 0 || len(f.waiting[last].slots) >= slotsPerTrip || f.waiting[last].bytes >= bytesPerTrip {
		f.waiting = append(f.waiting, &trip{slots: make([]*Slot, 0, 64), done: make(chan struct{})})
		last++
	}
	t := f.waiting[last]
	t.slots, t.bytes = append(t.slots, slots...), t.bytes+bytes
	return t
}

// next returns the trip that follows one that has ended. A failure fails all that
// wait, so that nobody sits through two timeouts.
func (f *fetcher) next(err error) *trip {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil {
		for _, t := range f.waiting {
			t.err = err
			close(t.done)
		}
		f.waiting = nil
	}
	if len(f.waiting) == 0 {
		f.underWay--
		return nil
	}
	t := f.waiting[0]
	f.waiting = slices.Delete(f.waiting, 0, 1)
	return t
}

func (f *fetcher) drain(t *trip) {
	for ; t != nil; t = f.next(t.err) {
		t.err = f.get(t.slots)
		close(t.done)
		// The callers that have just been answered often ask again. Waiting for them fills the next trip.
		runtime.Gosched()
	}
}

// get reads the slots and their tags, asking only once for tags that neighbours share.
func (f *fetcher) get(slots []*Slot) error {
	type shared struct {
		tags   *Tags
		tokens Tokens
	}
	seen := make([]shared, 0, 8)
	find := func(tags *Tags) int { return slices.IndexFunc(seen, func(s shared) bool { return s.tags == tags }) }

	keys := make([]*string, 0, len(slots)+8)
	for i, slot := range slots {
		if find(slot.Tags) < 0 {
			seen = append(seen, shared{tags: slot.Tags})
			keys = appendKeys(keys, *slot.Tags)
		}
		if !sameTags(slots, i) {
			keys = appendKeys(keys, slot.OwnTags)
		}
		keys = append(keys, &slot.Key)
	}
	values, err := f.link.Get(f.link.Timeout(), keys)
	if err != nil {
		return err
	}

	read := func(tokens *Tokens, position int, tags []Tag) {
		for i, tag := range tags {
			tokens.add(position+i, tokenOf(values[i], tag.Field))
		}
		values = values[len(tags):]
	}
	seen = seen[:0]
	for i, slot := range slots {
		at := find(slot.Tags)
		if at < 0 {
			at, seen = len(seen), append(seen, shared{tags: slot.Tags})
			read(&seen[at].tokens, 0, *slot.Tags)
		}
		if sameTags(slots, i) {
			slot.Tokens = slots[i-1].Tokens
		} else {
			slot.Tokens = seen[at].tokens
			read(&slot.Tokens, len(*slot.Tags), slot.OwnTags)
		}
		_, _, slot.Body = splitEntry(values[0])
		values = values[1:]
	}
	return nil
}

// sameTags reports whether a slot has the tags of the one before it.
func sameTags(slots []*Slot, i int) bool {
	return i > 0 && slots[i].Tags == slots[i-1].Tags && slices.Equal(slots[i].OwnTags, slots[i-1].OwnTags)
}

func appendKeys(keys []*string, tags []Tag) []*string {
	for i := range tags {
		keys = append(keys, &tags[i].Key)
	}
	return keys
}
