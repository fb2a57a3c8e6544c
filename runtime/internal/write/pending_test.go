package write

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/fleet"
)

// onMatch runs whenever the fleet applies a fact.
type onMatch func()

func (f onMatch) Match(_, _ string) (name *string, understood, ok bool) {
	f()
	return nil, true, true
}

func (onMatch) Matters(string) bool { return true }

func fleetWithoutRedis(t *testing.T) *fleet.Fleet {
	f := fleet.New(fleet.Config{LocalBytes: 1 << 20, Settle: time.Minute})
	t.Cleanup(func() {
		if err := f.Close(time.Minute); err != nil {
			t.Error(err)
		}
	})
	return f
}

var oneFact = []fleet.Item{{Write: "write", Fact: "fact"}}

func TestARepeatThatStartsAfterTheEndDropsNothing(t *testing.T) {
	f, drops := fleetWithoutRedis(t), 0
	f.Matcher = onMatch(func() { drops++ })
	open := newPending(f, oneFact)
	open.finish()
	open.again() // its timer had fired, and it was waiting for a processor
	if drops != 1 {
		t.Errorf("%d drops, want only the end's", drops)
	}
}

func TestWithoutRedisAWriteEndsAfterItsLastRepeat(t *testing.T) {
	f := fleetWithoutRedis(t)
	synctest.Test(t, func(t *testing.T) {
		repeating, resume := make(chan struct{}), make(chan struct{})
		f.Matcher = onMatch(func() { close(repeating); <-resume })
		open := newPending(f, oneFact)
		<-repeating
		var ended atomic.Bool
		go func() { open.stop(); ended.Store(true) }()
		synctest.Wait()
		if ended.Load() || f.OpenWrites.Load() != 1 {
			t.Error("the write has ended, and its repeat has yet to drop")
		}
		close(resume)
		synctest.Wait()
		if !ended.Load() || f.OpenWrites.Load() != 0 {
			t.Error("the write has not ended after its repeat")
		}
	})
}
