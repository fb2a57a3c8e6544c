package filter

import (
	"context"
	_ "embed"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

var (
	//go:embed blocks.lua
	blocksLua string
	//go:embed records.lua
	recordsLua string

	recordsScript = link.NewScript(blocksLua, recordsLua)
)

const (
	// keyLife is how long a filter stays in Redis once no instance uses it.
	keyLife = time.Hour
	// draftLife is how long the blocks of an unfinished build outlive the instances that would fill them.
	draftLife = lockLife + time.Second
)

// Commands are those that a filter's scripts call, besides the ones that every cache needs.
func Commands(p Placement) []string {
	if p == Native {
		return []string{"hincrby", "bf.exists"}
	}
	return []string{"hincrby", "getrange", "setrange", "getbit", "setbit", "bitop"}
}

// redisRecords keeps versions in Redis, in the slot of the namespace's log.
type redisRecords struct {
	*Config
	owner string
	fed   atomic.Pointer[fed]
}

func (s *redisRecords) step(name string) *link.Call {
	call := recordsScript.Call().Key(s.Key).Key(s.Key + ":lock").Key(s.Key + ":scratch")
	return call.Arg(link.Millis(keyLife), name)
}

func (s *redisRecords) blockStep(name string, v *version) *link.Call {
	return s.step(name).Arg(string(v.kind), v.id)
}

// run returns the reply, padded so that a short one cannot panic.
func (s *redisRecords) run(call *link.Call) (reply [4]string, err error) {
	err = s.Link.Run(link.Shared, link.BulkTimeout, call)
	copy(reply[:], call.Reply)
	return reply, err
}

// insist turns a step's refusal into errSuperseded.
func (s *redisRecords) insist(call *link.Call) error {
	reply, err := s.run(call)
	if err == nil && reply[0] != "1" {
		return errSuperseded
	}
	return err
}

func (s *redisRecords) read() (record, error) {
	reply, err := s.run(s.step("read"))
	if err != nil {
		return record{}, err
	}
	current, next := s.believe(reply[0], reply[1])
	tokens, err := s.Store.Tokens(s.Tags)
	if err != nil {
		return record{}, err
	}
	rec := record{tokens: tokens.All}
	if next != nil && next.tokens == tokens.All {
		rec.next = next
	}
	if current != nil && current.tokens == tokens.All {
		rec.current, rec.keys, rec.deleted = current, uint64(link.Int(reply[2])), uint64(link.Int(reply[3]))
		err = s.keep(current, keyLife)
		rec.intact = err == nil
	}
	return rec, ignoreSuperseded(err)
}

// keepBlocks makes the first so many blocks last at least so long.
func (s *redisRecords) keepBlocks(v *version, blocks uint64, life time.Duration) error {
	call := s.blockStep("keep", v).Arg(link.Millis(life), blocks)
	for block := range blocks {
		call.Key(v.blockKey(s.Key, block))
	}
	return s.insist(call)
}

func (s *redisRecords) keep(v *version, life time.Duration) error {
	return s.keepBlocks(v, v.blocks, life)
}

func (s *redisRecords) lock(urgent bool) (bool, error) {
	reply, err := s.run(s.step("lock").Arg(s.owner, link.Millis(lockLife), urgent))
	return reply[0] == "1", err
}

func (s *redisRecords) rest(d time.Duration) {
	_, _ = s.run(s.step("rest").Arg(s.owner, max(link.Millis(d), 1))) // on failure the lock lapses
}

func (s *redisRecords) announce(v *version) error {
	var kept clock.Atomic
	for block := range v.blocks {
		create := s.blockStep("create", v).Key(v.blockKey(s.Key, block))
		err := s.insist(create.Arg(v.bits/8, v.p, v.capacity/v.blocks+1, link.Millis(draftLife)))
		if err == nil && kept.Reserve(clock.Now(), draftLife/4) {
			err = s.keepBlocks(v, block+1, draftLife)
		}
		if err != nil {
			s.discard(v)
			return err
		}
	}
	reply, err := s.run(s.step("announce").Arg(v.String()))
	if abandoned := parseVersion(reply[1]); abandoned != nil && abandoned.id != v.id {
		s.discard(abandoned)
	}
	return err
}

func (s *redisRecords) pour(v *version, block uint64, data []byte) error {
	return s.insist(s.blockStep("pour", v).Key(v.blockKey(s.Key, block)).Arg(data))
}

// pourItems fills a native block, which takes the items themselves.
func (s *redisRecords) pourItems(v *version, block uint64, items []Item) error {
	for piece := range slices.Chunk(items, 1000) {
		var text []byte
		for _, item := range piece {
			text = append(append(text, v.address(item)...), ' ')
		}
		if err := s.pour(v, block, text); err != nil {
			return err
		}
	}
	return nil
}

func (s *redisRecords) promote(r *replica, keys uint64) error {
	// The bits are ORed in, since writes have been setting theirs.
	var bitmap []byte
	for i := range r.memory {
		bitmap = r.memory[i].appendBitmap(bitmap[:0])
		if err := s.pour(r.version, uint64(i), bitmap); err != nil {
			return err
		}
	}
	call := s.step("switch").Arg(r.label, keys)
	if err := s.insist(call); err != nil {
		return err
	}
	if old := parseVersion(call.Reply[len(call.Reply)-1]); old != nil {
		s.discard(old)
	}
	return s.keep(r.version, keyLife)
}

// discard frees a version's blocks early. Any that it misses expire.
func (s *redisRecords) discard(v *version) {
	for block := range v.blocks {
		if s.insist(s.blockStep("discard", v).Key(v.blockKey(s.Key, block))) != nil {
			return
		}
	}
}

func (s *redisRecords) download(ctx context.Context, r *replica) error {
	for i := range r.memory {
		values, err := s.Link.Get(link.BulkTimeout, []*string{new(r.blockKey(s.Key, uint64(i)))}, false)
		if err != nil {
			return err
		}
		bitmap, intact := strings.CutSuffix(values[0], r.id)
		if !intact || uint64(len(bitmap)) != r.bits/8 || ctx.Err() != nil {
			return errSuperseded
		}
		r.memory[i].mergeBitmap(bitmap)
	}
	return nil
}

// absent asks Redis about items, and sets those that it rejects.
func (s *redisRecords) absent(r *replica, items []Item, rejected []bool) error {
	for piece := range slices.Chunk(items, 256) {
		call := s.blockStep("test", r.version).Arg(r.label, len(piece))
		s.address(call, r.version, piece)
		if err := s.Link.Run(link.Shared, s.Link.Timeout(), call); err != nil {
			return err
		}
		if len(call.Reply) != len(piece) {
			return errSuperseded
		}
		for i, found := range call.Reply {
			rejected[i] = found == "0"
		}
		rejected = rejected[len(piece):]
	}
	return nil
}

func (s *redisRecords) address(call *link.Call, v *version, items []Item) {
	for _, item := range items {
		call.Key(v.blockKey(s.Key, v.blockOf(item))).Arg(v.address(item))
	}
}
