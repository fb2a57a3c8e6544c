package store

import (
	"errors"
	"slices"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

// LeaseLife is how long a lease lasts unless it is renewed.
const LeaseLife = 2 * time.Second

// A script handles at most so many entries, to leave the server to others in between.
const entriesPerScript = 256

var (
	claimScript  = link.NewScript(tagsLua, entriesLua, claimLua)
	finishScript = link.NewScript(entriesLua, finishLua)

	errShortReply = errors.New("a script's reply is too short")
)

// claim is one call of the script, for slots that have the same tags.
type claim struct {
	*link.Call
	tags  []Tag
	slots []*Slot
}

// The script's reply has the caller's lease, the server's time and the joined tokens, and then the value of each key.
const claimHead = 3

var leaseMillis any = link.Millis(LeaseLife)

// newClaim reads the tags, or takes their tokens as given if tags is empty.
func newClaim(tokens string, tags []Tag, slots []*Slot) claim {
	call := claimScript.CallFor(len(tags)+len(slots), 4+2*len(tags)+len(slots)).Arg(link.Nonce(), leaseMillis, tokens, len(tags))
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
	if err := s.link.Run(s.link.Timeout(), calls...); err != nil {
		return err
	}
	for _, c := range claims {
		if len(c.Reply) != claimHead+len(c.tags)+len(c.slots) {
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
	left := min(link.Int(mark)-link.Int(c.Reply[1]), 1e9)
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

// readEntries records in the claim's slots what the reply says of their entries.
func (c claim) readEntries() {
	for i, slot := range c.slots {
		mark, lease, body := splitEntry(c.Reply[claimHead+len(c.tags)+i])
		slot.Lease, slot.Won, slot.Marked = lease, lease == c.Reply[0], max(slot.Marked, c.markEnds(mark))
		if body != "" {
			slot.Body, slot.Lease = body, ""
		}
	}
}

// Claim takes the lease of each slot, unless another holds it (Lease is set but
// not Won) or the entry has a body that the slot has not seen (Lease is empty).
func (s *Store) Claim(slots []*Slot) error {
	for piece := range slices.Chunk(slots, entriesPerScript) {
		if err := s.claim(piece); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) claim(slots []*Slot) error {
	var groups [][]*Slot
	var claims []claim
	for len(slots) > 0 {
		first, n := slots[0], 1
		for n < len(slots) && sameTags(slots, n) {
			n++
		}
		group := slots[:n]
		if groups, slots = append(groups, group), slots[n:]; s.link.Sharded() {
			group = nil
		}
		claims = append(claims, newClaim("", append(slices.Clip(*first.Tags), first.OwnTags...), group))
	}
	if err := s.run(claims...); err != nil {
		return err
	}
	// On a cluster the tags come first, and then each entry on its own shard.
	var each []claim
	for i, c := range claims {
		c.readTags(groups[i])
		c.readEntries()
		for j := len(c.slots); j < len(groups[i]); j++ {
			each = append(each, newClaim(c.Reply[2], nil, groups[i][j:j+1]))
		}
	}
	if err := s.run(each...); err != nil {
		return err
	}
	for _, c := range each {
		c.readEntries()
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

// Action is what a holder does with its lease.
type Action string

// The actions.
const (
	Fill    Action = "fill"    // store Value; an empty one leaves no entry
	Release Action = "release" // leave the entry as it was
	Renew   Action = "renew"
)

// Step is one action on one lease.
type Step struct {
	Key, Lease string
	Action     Action
	Life       time.Duration
	Value      string // from Seal

	// Done is set if the lease was still ours.
	Done bool
}

// Finish takes the steps. It changes no entry whose lease has been lost.
func (s *Store) Finish(steps []Step) error {
	perCall := entriesPerScript
	if s.link.Sharded() {
		perCall = 1
	}
	for len(steps) > 0 {
		n, bytes := 0, 0
		for ; n < min(len(steps), entriesPerScript) && bytes < bytesPerTrip; n++ {
			bytes += len(steps[n].Value)
		}
		var calls []*link.Call
		for piece := range slices.Chunk(steps[:n], perCall) {
			call := finishScript.CallFor(len(piece), 4*len(piece))
			for i := range piece {
				step := &piece[i]
				call.KeyAt(&step.Key).Arg(&step.Lease, (*string)(&step.Action), link.Millis(step.Life), &step.Value)
			}
			calls = append(calls, call)
		}
		if err := s.link.Run(s.link.Timeout(), calls...); err != nil {
			return err
		}
		for i := range n {
			reply := calls[i/perCall].Reply
			steps[i].Done = i%perCall < len(reply) && reply[i%perCall] == "1"
		}
		steps = steps[n:]
	}
	return nil
}
