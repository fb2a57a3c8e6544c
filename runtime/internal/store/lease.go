package store

import (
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
	claimScript  = link.NewScript(tagsLua, entriesLua, claimLua)
	finishScript = link.NewScript(entriesLua, finishLua)

	errShortReply = errors.New("a script's reply is too short")
)

// claim is one call of the script, for slots that have the same tags.
type claim struct {
	*link.Call
	slots []*Slot
}

// newClaim reads the tags, or takes their tokens as given if tags is empty.
func newClaim(tokens string, tags []Tag, slots []*Slot) claim {
	call := claimScript.Call().Arg(link.Nonce(), link.Millis(LeaseLife), tokens, len(tags))
	for _, tag := range tags {
		call.Key(tag.Key).Arg(tag.Field, link.Millis(tag.Life))
	}
	call.Arg(len(slots))
	for _, slot := range slots {
		call.Key(slot.Key).Arg(slot.Body[:min(len(slot.Body), checksumBytes)])
	}
	return claim{call, slots}
}

func (c claim) tokens() (t Tokens) {
	position := 0
	for token := range strings.SplitSeq(strings.TrimSuffix(c.Reply[1], ","), ",") {
		t.add(position, token)
		position++
	}
	return t
}

// run makes the claims and records their answers in the slots.
func (s *Store) run(claims []claim) error {
	calls := make([]*link.Call, len(claims))
	for i, c := range claims {
		calls[i] = c.Call
	}
	if err := s.link.Run(s.link.Timeout(), calls...); err != nil {
		return err
	}
	now := clock.Now()
	for _, c := range claims {
		if len(c.Reply) != 3+3*len(c.slots) {
			return errShortReply
		}
		tokens := c.tokens()
		for i, slot := range c.slots {
			lease, marked, body := c.Reply[3+3*i], c.Reply[4+3*i], c.Reply[5+3*i]
			slot.Tokens, slot.Lease, slot.Won = tokens, lease, lease == c.Reply[0]
			if body != "" {
				slot.Body, slot.Lease = body, ""
			}
			slot.mark(now, c.Reply[2])
			slot.mark(now, marked)
		}
	}
	return nil
}

func (slot *Slot) mark(now clock.Time, millis string) {
	if left := link.Int(millis); left > 0 {
		slot.Marked = max(slot.Marked, now.Add(time.Duration(left)*time.Millisecond))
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
		claims = append(claims, newClaim("", slices.Concat(*first.Tags, first.OwnTags), group))
	}
	if err := s.run(claims); err != nil || !s.link.Sharded() {
		return err
	}

	// On a cluster the tags come first, and then each entry on its own shard.
	var each []claim
	now := clock.Now()
	for i, group := range groups {
		for j, slot := range group {
			slot.mark(now, claims[i].Reply[2])
			each = append(each, newClaim(claims[i].Reply[1], nil, group[j:j+1]))
		}
	}
	return s.run(each)
}

// Tokens reads tags, making those that are missing.
func (s *Store) Tokens(tags Tags) (Tokens, error) {
	c := newClaim("", tags, nil)
	if err := s.run([]claim{c}); err != nil {
		return Tokens{}, err
	}
	return c.tokens(), nil
}

// Action is what a holder does with its lease.
type Action string

// The actions.
const (
	Fill    Action = "fill"    // store Body; an empty one leaves no entry
	Release Action = "release" // leave the entry as it was
	Renew   Action = "renew"
)

// Step is one action on one lease.
type Step struct {
	Key, Lease string
	Action     Action
	Life       time.Duration
	Body       string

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
			bytes += len(steps[n].Body)
		}
		var calls []*link.Call
		for piece := range slices.Chunk(steps[:n], perCall) {
			call := finishScript.Call()
			for _, step := range piece {
				call.Key(step.Key).Arg(step.Lease, string(step.Action), link.Millis(step.Life), step.Body)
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
