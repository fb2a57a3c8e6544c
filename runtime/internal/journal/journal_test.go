package journal

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/stats"
)

type recorder struct {
	applied   []uint64
	notes     []Note
	forgotten int
	sweeps    []local.Sweep
	onApply   func()
}

func (r *recorder) Forget()             { r.forgotten++ }
func (r *recorder) Sweep(s local.Sweep) { r.sweeps = append(r.sweeps, s) }

func (r *recorder) Apply(ops []Op, notes []Note) bool {
	r.notes = append(r.notes, notes...)
	for _, op := range ops {
		if r.applied = append(r.applied, op.Subject); r.onApply != nil {
			r.onApply()
		}
		if op.Action != DropKey {
			return false
		}
	}
	return true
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
	m.Journal = New(l, Config{Window: MaxWindow, MaxLag: time.Hour, State: m.recorder, Misdirected: func() {}})
	m.AllowLeases()
	m.check()
	m.forgotten = 0
	return m
}

func (m member) check() {
	_, err := m.Check(link.Shared, time.Minute)
	must(m.t, err)
}

func (m member) startFollowing(l *lease) {
	var running sync.WaitGroup
	running.Go(func() { m.follow(l) })
	m.t.Cleanup(func() { l.stop(); m.link.Close(); running.Wait() })
}

// hold takes a lease that nothing renews or follows.
func (m member) hold() *lease {
	l := m.newLease(m.t.Context())
	must(m.t, m.grant(l))
	return l
}

var appendScript = link.NewScript(DeleteFirst, "local droppedToken = false", AppendLua)

func (m member) append(ops []byte) Receipt { return m.send(Message{Ops: string(ops), Final: true}) }
func (m member) warn(ops []byte)           { m.send(Message{Ops: string(ops)}) }

func (m member) send(message Message) Receipt {
	call := appendScript.Call().Key("scratch")
	appending := m.AppendTo(call, message)
	must(m.t, m.link.Run(link.Reserved, time.Minute, call))
	receipt, err := appending.Done()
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
	l := reader.hold()
	equal(t, "trusting after the first grant", reader.Trusts(clock.Now()), false)
	must(t, reader.grant(l))
	equal(t, "trusting after the second", reader.Trusts(clock.Now()), true)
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
	l := reader.hold()
	heard := func() string {
		must(t, reader.grant(l))
		return fmt.Sprint(reader.applied)
	}
	writer.warn(drop(1))
	equal(t, "applied by its writer", fmt.Sprint(writer.applied), "[1]")
	equal(t, "after a warning", heard(), "[]")
	writer.append(drop(1))
	equal(t, "after its write", heard(), "[1]")
	writer.warn(drop(2))
	writer.append(drop(3))
	equal(t, "after another write", heard(), "[1 2 3]")
	writer.warn(drop(4))
	reader.check()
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
	l := reader.hold()
	equal(t, "on record after the grant that brought the message", reader.onRecord(l.name), 0)
	must(t, reader.grant(l))
	equal(t, "on record after the next", reader.onRecord(l.name), 1)
}

func TestAHolderAcknowledgesAfterApplying(t *testing.T) {
	writer, reader := pair(t)
	l := reader.hold()
	name, recorded := l.name, make(chan int64, 1)
	reader.onApply = func() { recorded <- reader.onRecord(name) }
	reader.startFollowing(l)
	by, acknowledged := writer.awaitHolders(writer.append(drop(1)))
	equal(t, "on record while it applies", <-recorded, 0)
	equal(t, "the write is acknowledged", acknowledged, true)
	equal(t, "by", by, name)
}

func TestAnAcknowledgementOnlyRaisesARecordOfItsEpoch(t *testing.T) {
	writer, reader := pair(t)
	l := reader.hold()
	writer.append(drop(1))
	writer.append(drop(2))
	reader.acknowledge(l.name, "an earlier epoch", 2)
	equal(t, "after one of another epoch", reader.onRecord(l.name), 0)
	reader.acknowledge(l.name, reader.epoch, 2)
	reader.acknowledge(l.name, reader.epoch, 1)
	equal(t, "after a late one", reader.onRecord(l.name), 2)
	reader.acknowledge("stranger", reader.epoch, 2)
	equal(t, "a stranger's", reader.onRecord("stranger"), -1)
}

func TestAWriterIgnoresAcknowledgementsOfAnotherEpoch(t *testing.T) {
	writer, reader := pair(t)
	reader.hold()
	receipt := writer.append(drop(1))
	must(t, writer.redis.XAdd(t.Context(),
		&redis.XAddArgs{Stream: "acks", ID: "0-9", Values: []string{"e", "earlier"}}).Err())
	_, acknowledged := writer.awaitHolders(receipt)
	equal(t, "acknowledged", acknowledged, false)
}

func TestAReleaseFollowsTheEndOfTrustAndCannotCancelALaterGrant(t *testing.T) {
	t.Parallel()
	tap := testenv.NewTap(t, testenv.AnyRedis(t))
	m := join(t, tap.Addr)
	old := m.hold()
	var later *lease
	tap.Set(func(cmd testenv.Command, send func() error) error {
		if slices.Contains(cmd, "release") {
			tap.Set(nil)
			equal(t, "trusting as the release leaves", m.Trusts(clock.Now()), false)
			later = m.hold()
		}
		return send()
	})
	m.Release()
	equal(t, "the old name's record", m.onRecord(old.name), -1)
	equal(t, "the later grant's", m.onRecord(later.name), 0)
}

func TestAGrantThatAReleaseOvertakesGivesNoTrust(t *testing.T) {
	t.Parallel()
	tap := testenv.NewTap(t, testenv.AnyRedis(t))
	m := join(t, tap.Addr)
	l := m.hold()
	tap.Set(func(cmd testenv.Command, send func() error) error {
		err := send()
		if slices.Contains(cmd, "hold") {
			m.Release()
		}
		return err
	})
	equal(t, "the grant's error", m.grant(l), errLeaseEnded)
	equal(t, "trusting", m.Trusts(clock.Now()), false)
}

func TestARenewalThatArrivesAfterItsReleaseDoesNotBringTheHolderBack(t *testing.T) {
	t.Parallel()
	tap := testenv.NewTap(t, testenv.AnyRedis(t))
	m := join(t, tap.Addr)
	l := m.hold()
	tap.Set(func(cmd testenv.Command, send func() error) error {
		if slices.Contains(cmd, "hold") {
			m.Release()
		}
		return send()
	})
	equal(t, "the renewal's error", m.grant(l), errLeaseEnded)
	equal(t, "its record", m.onRecord(l.name), -1)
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

func TestAHolderThatIsLateTwiceGivesUpItsLease(t *testing.T) {
	writer, reader := pair(t)
	must(t, reader.Trust(t.Context(), clock.Now()))
	f := &follower{Journal: reader.Journal, held: reader.hold()}
	for _, want := range []stats.Trust{stats.TrustLease, stats.TrustShort} {
		writer.append(drop(1))
		reader.mostAhead.Add(int64(time.Hour)) // the message seems to have taken that long
		must(t, f.round())
		kind, _ := reader.Standing()
		equal(t, "its trust", kind, want)
	}
	equal(t, "the next write waits for an acknowledgement", writer.append(drop(2)).AcknowledgedBy, 0)
	equal(t, "how long it must read for the next lease", reader.demand.needed, 2*leastDemand)
}

func TestAHolderWhoseGrantsAreSlowGivesUpItsLease(t *testing.T) {
	t.Parallel()
	tap := testenv.NewTap(t, testenv.AnyRedis(t))
	m := join(t, tap.Addr)
	m.Window = 10 * shortestWindow
	must(t, m.Trust(t.Context(), clock.Now()))
	l := m.hold()
	tap.Set(func(_ testenv.Command, send func() error) error { time.Sleep(m.Window); return send() })
	m.renew(l, func() bool { return true })
	equal(t, "it was late", m.demand.penalized, true)
	equal(t, "its record", m.onRecord(l.name), -1)
}

func TestAHolderThatOnlyAcknowledgesGivesUpItsLease(t *testing.T) {
	writer, reader := pair(t)
	reader.startFollowing(reader.hold())
	for i := range uint64(2 * maxUnreadAcks) {
		writer.awaitHolders(writer.append(drop(i)))
	}
	equal(t, "holders on record", writer.redis.ZCount(t.Context(), "holders", "0", "+inf").Val(), 0)
}

func TestAHarmlessMessageWakesOnlyHoldersThatCacheOtherThings(t *testing.T) {
	writer, alike := pair(t)
	other := join(t, writer.redis.Options().Addr)
	writer.SetInterests(1)
	alike.SetInterests(1)
	other.SetInterests(2)
	writer.Await(writer.append(drop(1)), func(string) {}) // outlasts the trust that a new namespace assumes
	harmless := func(subject uint64) Receipt {
		return writer.send(Message{Ops: string(drop(subject)), Final: true, HarmlessTo: 1})
	}

	l := alike.hold()
	equal(t, "the receipt", harmless(2), Receipt{})
	must(t, alike.grant(l))
	equal(t, "a holder like the writer has applied", fmt.Sprint(alike.applied), "[1]")
	must(t, other.CatchUp(t.Context(), clock.Now()))
	equal(t, "another instance has applied", fmt.Sprint(other.applied), "[1 2]")

	other.hold()
	equal(t, "the writer waits once that holds a lease", harmless(3).AcknowledgedBy > 0, true)
}

func TestALeaseEndsWhenAWrapperOpens(t *testing.T) {
	m, _ := pair(t)
	l := m.hold()
	m.SetInterests(1)
	equal(t, "trusting", m.Trusts(clock.Now()), false)
	equal(t, "its record", m.onRecord(l.name), -1)
}
