package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/stats"
)

type recorder struct {
	applied   []uint64
	forgotten int
	onApply   func()
}

func (r *recorder) Forget() { r.forgotten++ }

func (r *recorder) Apply(op Op) bool {
	if r.applied = append(r.applied, op.Subject); r.onApply != nil {
		r.onApply()
	}
	return op.Action == DropKey
}

// member is one instance's journal.
type member struct {
	*Journal
	*recorder
	t     *testing.T
	redis *redis.Client
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func join(t *testing.T, addr string) member {
	m := member{recorder: new(recorder), t: t, redis: testenv.Client(t, addr)}
	l, err := link.New(m.redis, time.Minute, func() {})
	must(t, err)
	t.Cleanup(l.Close)
	m.Journal = New(l, Keys{"head", "log", "epoch", "holders", "acks", "scratch"}, MaxWindow, m.recorder)
	m.AllowAcknowledgements()
	_, err = m.Check(time.Minute)
	must(t, err)
	m.forgotten = 0
	return m
}

func (m member) follow() {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { m.Follow(ctx) })
	m.t.Cleanup(func() { stop(); m.link.Close(); running.Wait() })
}

func (m member) hold() { must(m.t, m.Trust(m.t.Context(), clock.Now())) }

func (m member) append(message []byte) Receipt { return m.send(message, true) }

func (m member) send(message []byte, waits bool) Receipt {
	call := syncScript.Call().Key("scratch")
	appending := m.AppendTo(call, string(message), waits)
	must(m.t, m.link.Run(link.Reserved, time.Minute, call))
	receipt, err := appending.Done(call.Reply)
	must(m.t, err)
	return receipt
}

func drop(subject uint64) []byte { return Op{Action: DropKey, Subject: subject}.Append(nil) }

// onRecord returns what Redis says that a holder has acknowledged, or -1 if it does not list it.
func (m member) onRecord(name string) int64 {
	score, err := m.redis.ZScore(m.t.Context(), "holders", "a"+name).Result()
	if err == redis.Nil {
		return -1
	}
	must(m.t, err)
	return int64(score)
}

func (m member) acknowledge(name, epoch string, seen int64) {
	must(m.t, m.link.Run(link.Quiet, time.Minute, m.acknowledgement(name, epoch, seen)))
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func pair(t *testing.T) (writer, reader member) {
	t.Parallel()
	addr := testenv.AnyRedis(t)
	return join(t, addr), join(t, addr)
}

func TestAListThatIsLostDuringAWaitDoesNotEndIt(t *testing.T) {
	writer, deaf := pair(t)
	other := join(t, writer.redis.Options().Addr)
	writer.Await(writer.append(drop(1)), func(string) {}) // outlasts the trust that a new namespace assumes
	deaf.hold()
	receipt := writer.append(drop(2))

	must(t, writer.redis.Del(t.Context(), "holders").Err())
	must(t, other.CatchUp(t.Context(), clock.Now()))
	other.hold()
	other.Release()
	writer.Await(receipt, func(string) {})
	equal(t, "the holder on the lost list still trusts", deaf.Trusts(clock.Now()), false)
}

func TestTrustFollowsTheLastOfABacklog(t *testing.T) {
	writer, reader := pair(t)
	const backlog = 600 // more than one reply holds
	for i := range uint64(backlog) {
		writer.append(drop(i))
	}
	reader.onApply = func() { equal(t, "the end of trust while the log is applied", reader.trustEnds.Load(), 0) }
	equal(t, "the first request's error", reader.Trust(t.Context(), clock.Now()), ErrBehind)
	reader.hold()
	equal(t, "in order", slices.IsSorted(reader.applied), true)
	equal(t, "applied", len(reader.applied), backlog)
	equal(t, "forgotten", reader.forgotten, 0)
}

func TestAWriterBehindTheLogStillAppliesItsOwnMessage(t *testing.T) {
	other, writer := pair(t)
	for i := range uint64(600) {
		other.append(drop(i))
	}
	writer.append(drop(1000))
	equal(t, "its own is applied", slices.Contains(writer.applied, 1000), true)
}

func TestAnAppendAppliesWhatPrecedesIt(t *testing.T) {
	a, b := pair(t)
	a.append(drop(1))
	b.append(drop(2))
	equal(t, "applied both", slices.Equal(b.applied, []uint64{1, 2}), true)
}

func TestAWarningWakesNoHolderButIsNotLost(t *testing.T) {
	writer, reader := pair(t)
	reader.hold()
	heard := func() string {
		must(t, reader.ask())
		return fmt.Sprint(reader.applied)
	}
	writer.send(drop(1), false)
	equal(t, "applied by its writer", fmt.Sprint(writer.applied), "[1]")
	equal(t, "after a warning", heard(), "[]")
	writer.append(drop(1))
	equal(t, "after its write", heard(), "[1]")
	writer.send(drop(2), false)
	writer.append(drop(3))
	equal(t, "after another write", heard(), "[1 2 3]")
	writer.send(drop(4), false)
	_, err := reader.Check(time.Minute)
	must(t, err)
	equal(t, "after its writer has died", heard(), "[1 2 3 4]")
}

func TestAMessageThatCannotBeReadForgetsEverything(t *testing.T) {
	j, _ := pair(t)
	j.append(Op{Action: '?'}.Append(nil))
	j.append([]byte("short"))
	equal(t, "forgotten", j.forgotten, 2)
}

func TestAGrantRecordsOnlyWhatWasAppliedWhenItWasAsked(t *testing.T) {
	writer, reader := pair(t)
	writer.append(drop(1))
	reader.hold()
	equal(t, "on record after the grant that brought the message", reader.onRecord(reader.name), 0)
	must(t, reader.ask())
	equal(t, "on record after the next", reader.onRecord(reader.name), 1)
}

func TestAHolderAcknowledgesAfterApplying(t *testing.T) {
	writer, reader := pair(t)
	reader.hold()
	name, recorded := reader.name, make(chan int64, 1)
	reader.onApply = func() { recorded <- reader.onRecord(name) }
	reader.follow()
	by, acknowledged := writer.awaitHolders(writer.append(drop(1)))
	equal(t, "on record while it applies", <-recorded, 0)
	equal(t, "the write is acknowledged", acknowledged, true)
	equal(t, "by", by, name)
}

func TestAnAcknowledgementOnlyRaisesARecordOfItsEpoch(t *testing.T) {
	writer, reader := pair(t)
	reader.hold()
	writer.append(drop(1))
	writer.append(drop(2))
	reader.acknowledge(reader.name, "an earlier epoch", 2)
	equal(t, "after one of another epoch", reader.onRecord(reader.name), 0)
	reader.acknowledge(reader.name, reader.epoch, 2)
	reader.acknowledge(reader.name, reader.epoch, 1)
	equal(t, "after a late one", reader.onRecord(reader.name), 2)
	reader.acknowledge("stranger", reader.epoch, 2)
	equal(t, "a stranger's", reader.onRecord("stranger"), -1)
}

func TestAWriterIgnoresAcknowledgementsOfAnotherEpoch(t *testing.T) {
	writer, reader := pair(t)
	reader.hold()
	receipt := writer.append(drop(1))
	must(t, writer.redis.XAdd(t.Context(), &redis.XAddArgs{Stream: "acks", ID: "0-9", Values: []string{"e", "earlier"}}).Err())
	_, acknowledged := writer.awaitHolders(receipt)
	equal(t, "acknowledged", acknowledged, false)
}

func TestAReleaseFollowsTheEndOfTrustAndCannotCancelALaterGrant(t *testing.T) {
	t.Parallel()
	tap := testenv.NewTap(t, testenv.AnyRedis(t))
	m := join(t, tap.Addr)
	m.hold()
	old := m.name
	tap.Set(func(cmd testenv.Command, send func() error) error {
		if slices.Contains(cmd, "release") {
			tap.Set(nil)
			equal(t, "trusting as the release leaves", m.Trusts(clock.Now()), false)
			equal(t, "the later grant's error", m.ask(), nil)
		}
		return send()
	})
	m.Release()
	equal(t, "the old name's record", m.onRecord(old), -1)
	equal(t, "the later grant's", m.onRecord(m.name), 0)
}

func TestAGrantThatAReleaseOvertakesGivesNoTrust(t *testing.T) {
	t.Parallel()
	tap := testenv.NewTap(t, testenv.AnyRedis(t))
	m := join(t, tap.Addr)
	m.hold()
	tap.Set(func(cmd testenv.Command, send func() error) error {
		err := send()
		if slices.Contains(cmd, "hold") {
			m.Release()
		}
		return err
	})
	must(t, m.ask())
	equal(t, "trusting", m.Trusts(clock.Now()), false)
}

func TestAReleaseEndsTheWait(t *testing.T) {
	writer, reader := pair(t)
	reader.hold()
	receipt := writer.append(drop(1))
	reader.Release()
	_, acknowledged := writer.awaitHolders(receipt)
	equal(t, "the wait ended early", acknowledged, true)
}

func TestAHolderThatNeverAcknowledgesIsNamed(t *testing.T) {
	writer, reader := pair(t)
	reader.hold()
	blamed := make(chan string, 1)
	writer.Await(writer.append(drop(1)), func(instance string) { blamed <- instance })
	equal(t, "trusting after the wait", reader.Trusts(clock.Now()), false)
	equal(t, "blamed", <-blamed, Instance())
}

func TestALateHolderTakesShortTrust(t *testing.T) {
	writer, reader := pair(t)
	reader.hold()
	f := &follower{Journal: reader.Journal}
	for _, want := range []stats.Trust{stats.TrustLease, stats.TrustShort} {
		writer.append(drop(1))
		reader.mostAhead.Add(int64(time.Hour)) // the message seems to have taken that long
		must(t, f.round(t.Context()))
		kind, _ := reader.Standing()
		equal(t, "its trust", kind, want)
	}
	receipt := writer.append(drop(2))
	equal(t, "the next write waits for an acknowledgement", receipt.AcknowledgedBy, 0)

	// With no holder left, it still sees that it is late.
	must(t, f.round(t.Context()))
	must(t, writer.redis.HSet(t.Context(), "head", "first", 0).Err())
	writer.append(drop(3))
	before := reader.shortUntil
	reader.mostAhead.Add(int64(time.Hour))
	must(t, f.round(t.Context()))
	equal(t, "its probation is longer", reader.shortUntil > before, true)
}

func TestAHolderWhoseGrantsAreSlowTakesShortTrust(t *testing.T) {
	t.Parallel()
	tap := testenv.NewTap(t, testenv.AnyRedis(t))
	m := join(t, tap.Addr)
	m.window = 10 * shortTrust
	m.hold()
	tap.Set(func(_ testenv.Command, send func() error) error { time.Sleep(m.window); return send() })
	must(t, errors.Join(m.ask(), m.ask()))
	equal(t, "its next lease", m.lease(), shortTrust)
}

func TestAHolderThatOnlyAcknowledgesGivesUpItsLease(t *testing.T) {
	writer, reader := pair(t)
	reader.hold()
	reader.follow()
	for i := range uint64(2 * maxUnreadAcks) {
		writer.awaitHolders(writer.append(drop(i)))
	}
	equal(t, "holders on record", writer.redis.ZCount(t.Context(), "holders", "0", "+inf").Val(), 0)
}
