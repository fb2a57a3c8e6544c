package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

// LeaseLife is how long a lease lasts unless it is renewed.
const LeaseLife = 2 * time.Second

// A script handles at most so many entries, to leave the server to others in between.
const entriesPerScript = 256

var (
	claimScript   = link.NewScript(tagsLua, entriesLua, claimLua)
	errShortReply = errors.New("a script's reply is too short")
)

// claim is one call of the script, for slots that have the same tags and terms.
type claim struct {
	*link.Call
	tags  []Tag
	slots []*Slot
}

// The script's reply has the server's time and the joined tokens, and then the value of each key.
// It leaves out the last entries if the others are large.
const claimHead = 2

var leaseMillis any = link.Millis(LeaseLife)

// Terms keep a lease from holding others up once its caller has gone, since the process may exit or be frozen then.
type Terms struct {
	// Ends is the deadline of a caller that may leave before its claim is answered, on Redis's clock. It may be zero.
	Ends int64
	// Background says that no caller waits for the load. Only others like it wait for its lease.
	Background bool
}

// newClaim reads the tags, or takes their tokens as given if tags is empty.
func newClaim(tokens string, tags []Tag, slots []*Slot) claim {
	var terms Terms
	if len(slots) > 0 {
		terms = slots[0].terms
	}
	call := claimScript.CallFor(len(tags)+len(slots), 6+2*len(tags)+len(slots))
	call.Arg(link.Nonce(), leaseMillis, terms.Ends, terms.Background, tokens, len(tags))
	for i := range tags {
		call.KeyAt(&tags[i].Key).Arg(&tags[i].Field, link.Millis(tags[i].Life))
	}
	for _, slot := range slots {
		call.Key(slot.Key).Arg(slot.Body[:min(len(slot.Body), checksumBytes)])
	}
	return claim{call, tags, slots}
}

func (s *Store) run(claims ...claim) error {
	calls := make([]*link.Call, len(claims))
	for i, c := range claims {
		calls[i] = c.Call
	}
	if err := s.link.Run(link.Shared, s.link.Timeout(), calls...); err != nil {
		return err
	}
	for _, c := range claims {
		if read := len(c.Reply) - claimHead - len(c.tags); read < min(len(c.slots), 1) || read > len(c.slots) {
			return errShortReply
		}
	}
	return nil
}

// markEnds converts a mark in the reply. It is zero if there is none, or it has ended.
func (c claim) markEnds(mark string) clock.Time {
	if mark == "" {
		return 0
	}
	left := min(link.Int(mark)-link.Int(c.Reply[0]), 1e9)
	if left <= 0 {
		return 0
	}
	return clock.Now().Add(time.Duration(left) * time.Millisecond)
}

// readTags records in the slots what the reply says of their tags.
func (c claim) readTags(slots []*Slot) (tokens Tokens) {
	var marked clock.Time
	for i, tag := range c.tags {
		value := c.Reply[claimHead+i]
		tokens.add(i, tokenOf(value, tag.Field))
		marked = max(marked, c.markEnds(markOf(value, tag.Field)))
	}
	for _, slot := range slots {
		slot.Tokens, slot.Marked = tokens, max(slot.Marked, marked)
	}
	return tokens
}

// readEntries records in the claim's slots what the reply says of their entries, and returns those that it left out.
func (c claim) readEntries() (rest []*Slot) {
	values := c.Reply[claimHead+len(c.tags):]
	for i, value := range values {
		slot := c.slots[i]
		if value == "=" && i > 0 {
			slot.Won, slot.Lease = true, c.slots[i-1].Lease
			continue
		}
		value, slot.Won = strings.CutPrefix(value, "+")
		mark, lease, body := splitEntry(value)
		slot.Lease, slot.Marked = lease, max(slot.Marked, c.markEnds(mark))
		if body != "" {
			slot.Body, slot.Lease = body, ""
		}
	}
	return c.slots[len(values):]
}

// Claim takes the lease of each slot, unless another holds it (Lease is set but
// not Won) or the entry has a body that the slot has not seen (Lease is empty).
//
// If it returns the context's error, it sees to the leases that it has won, and the slots must not be used again.
func (s *Store) Claim(ctx context.Context, slots []*Slot, terms Terms) (err error) {
	for _, slot := range slots {
		slot.terms = terms
	}
	for piece := range slices.Chunk(slots, entriesPerScript) {
		if err != nil || ctx.Err() != nil {
			break
		}
		if terms.Ends == 0 {
			// A caller that left would not know its leases, and others would wait for them to lapse.
			err = s.claims.Do(context.Background(), piece, len(piece))
			continue
		}
		trip := s.claims.Start(piece, len(piece))
		err = trip.Wait(ctx)
		if ctx.Err() != nil {
			go func() {
				<-trip.Done()
				s.release(slots)
			}()
			return ctx.Err()
		}
	}
	if ctx.Err() != nil {
		s.release(slots)
		return ctx.Err()
	}
	return err
}

func (s *Store) release(slots []*Slot) {
	var steps []*Step
	for _, slot := range slots {
		if slot.Won {
			steps = append(steps, &Step{Key: slot.Key, Lease: slot.Lease, Action: Release})
		}
	}
	_ = s.Finish(steps) // or else they lapse
}

func (s *Store) claim(slots []*Slot) error {
	var groups [][]*Slot
	var claims []claim
	for len(slots) > 0 {
		first, n := slots[0], 1
		for n < len(slots) && sameTags(slots, n) && slots[n].terms == first.terms {
			n++
		}
		group := slots[:n]
		groups, slots = append(groups, group), slots[n:]
		if s.link.Sharded() {
			group = nil
		}
		claims = append(claims, newClaim("", append(slices.Clip(*first.Tags), first.OwnTags...), group))
	}
	if err := s.run(claims...); err != nil {
		return err
	}
	// On a cluster the tags come first, and then each entry on its own shard.
	var each []claim
	var rest []*Slot
	for i, c := range claims {
		c.readTags(groups[i])
		rest = append(rest, c.readEntries()...)
		for j := len(c.slots); j < len(groups[i]); j++ {
			each = append(each, newClaim(c.Reply[1], nil, groups[i][j:j+1]))
		}
	}
	if err := s.run(each...); err != nil {
		return err
	}
	for _, c := range each {
		c.readEntries()
	}
	if len(rest) > 0 {
		return s.claim(rest)
	}
	return nil
}

// Tokens reads tags, making those that are missing.
func (s *Store) Tokens(tags Tags) (Tokens, error) {
	c := newClaim("", tags, nil)
	if err := s.run(c); err != nil {
		return Tokens{}, err
	}
	return c.readTags(nil), nil
}
