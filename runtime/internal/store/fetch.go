package store

import (
	"context"
	"slices"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

const (
	slotsPerTrip = 1024
	// A few entries fit in one reply, however large. Some may be asked for on old news of their size.
	fewEntries, someEntries = 2, 8
	// Only a script can stop reading at a number of bytes, but MGET is faster. So a key in Redis
	// says that the namespace holds large values, and a recent look at it is taken to hold still.
	largeValue  = 16 << 10
	sizeNewsAge = 100 * time.Millisecond
)

// Fetch sets each slot's Body and Tokens. After the context's error the slots must not be used again.
func (s *Store) Fetch(ctx context.Context, slots []*Slot) error {
	// An exchange on the caller's goroutine is faster, but cannot be left. Many entries may be large, and take long.
	_, near := s.NearDeadline(ctx)
	mayLeave := near || len(slots) > someEntries && ctx.Done() != nil
	for piece := range slices.Chunk(slots, slotsPerTrip) {
		var err error
		if mayLeave {
			err = s.fetches.Start(piece, len(piece)).Wait(ctx)
		} else {
			err = s.fetches.Do(ctx, piece, len(piece))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// values returns the value of each key, of which so many are entries, in as many exchanges as their sizes need.
func (s *Store) values(keys []*string, entries int) (values []string, err error) {
	large, asked := false, clock.Time(0)
	if entries > fewEntries {
		keys, asked = append(keys, &s.largeKey), clock.Now()
		unknown := asked.Sub(s.sizeNews.Load()) > sizeNewsAge
		large = s.holdsLarge.Load() || unknown && entries > someEntries && !s.link.Sharded()
	}
	values, err = s.link.Get(s.link.Timeout(), keys, large)
	for err == nil && len(values) < len(keys) {
		var more []string
		more, err = s.link.Get(s.link.Timeout(), keys[len(values):], large)
		values = append(values, more...)
	}
	if err == nil && asked != 0 {
		s.holdsLarge.Store(values[len(values)-1] != "")
		s.sizeNews.Store(asked)
	}
	return values, err
}

// fetch reads the slots and their tags, asking only once for tags that neighbours share.
func (s *Store) fetch(slots []*Slot) error {
	type shared struct {
		tags   *Tags
		tokens Tokens
	}
	seen := make([]shared, 0, 8)
	find := func(tags *Tags) int {
		return slices.IndexFunc(seen, func(other shared) bool { return other.tags == tags })
	}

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
	values, err := s.values(keys, len(slots))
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
