package fleettest

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
	"unsafe"
)

// ledger is the checker's whole state. It has a fixed size and no pointers, so
// that processes can share it in a mapped file. Its atomics, not clocks, order
// a read after a write.
type ledger struct {
	slots [slots + shelves]slotRecord
	rows  memory // unless it is in PostgreSQL

	// outage is the latest time that an instance, or everyone, could not reach Redis.
	outage struct{ instance, from, until atomic.Int64 }

	// rolledBack is set from when Redis goes back to older data until every instance has noticed.
	rolledBack atomic.Bool

	calls, writes, shed                     atomic.Int64
	failures, stale, absent                 atomic.Int64 // the three kinds of violation
	excused                                 atomic.Int64 // stale answers that the table of bounds allows
	early                                   atomic.Int64 // absences of a row whose arrival was under way
	longestRead, longestWrite, longestStale atomic.Int64

	complaints atomic.Int64
	firstFew   [8][512]byte

	lastWritten atomic.Int64 // a slot
}

type slotRecord struct {
	taken    atomic.Bool  // by a writer
	begun    atomic.Int64 // the newest version that may have been committed
	returned atomic.Int64 // the newest version whose write has returned
	receipts [1024]receipt
}

// receipt describes a recent write, in Unix nanoseconds.
type receipt struct {
	returned, instance atomic.Int64
	// due is zero, unless the invalidation was queued: then it is when the replay had taken effect.
	due atomic.Int64
	// arrived is when this very write had taken effect, even if a later one returned first. Only Stock sets it.
	// There a write by ID need not reach the entries that lack its row, so they may lack it until then.
	arrived atomic.Int64
}

const (
	notYet = math.MaxInt64
	clock  = "15:04:05.000"
)

func now() int64 { return time.Now().UnixNano() }

func openLedger(t testing.TB, path string) *ledger {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	must(t, err)
	defer file.Close()
	const size = int(unsafe.Sizeof(ledger{}))
	must(t, file.Truncate(int64(size)))
	memory, err := syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	must(t, err)
	t.Cleanup(func() { must(t, syscall.Munmap(memory)) })
	return (*ledger)(unsafe.Pointer(&memory[0]))
}

func (s *slotRecord) receipt(version int64) *receipt {
	return &s.receipts[version%int64(len(s.receipts))]
}

// acknowledge records that the write of a version has returned. It covers the
// version before too, if that write is still under way. It returns the due times that it set.
func (s *slotRecord) acknowledge(instance int, version, due int64) (covered []*atomic.Int64) {
	for old := s.returned.Load(); old < version; old = s.returned.Load() {
		r := s.receipt(old + 1)
		r.returned.Store(now())
		r.instance.Store(int64(instance))
		r.due.Store(due)
		s.returned.CompareAndSwap(old, old+1)
		covered = append(covered, &r.due)
	}
	return covered
}

const (
	everyone = 0
	// silence is the least for which Redis must be unreachable before a write may return with its invalidation queued.
	// Writers wait about two seconds, counted from a reply that can be a little older than the outage.
	silence = 1500 * time.Millisecond
	// reconnected is how long an instance may take to find that Redis is back, and to replay its queue.
	reconnected = 2 * time.Second
)

// unreachable records an outage, from now until its result is called.
func (l *ledger) unreachable(instance int) (end func()) {
	l.outage.from.Store(now())
	l.outage.instance.Store(int64(instance))
	l.outage.until.Store(notYet)
	return l.reachable
}

func (l *ledger) reachable() { l.outage.until.CompareAndSwap(notYet, now()) }

// mayHaveQueued reports whether a write that has just returned had the right to give up on Redis.
// What the cache itself says of Redis is no evidence.
func (l *ledger) mayHaveQueued(instance int, began int64) bool {
	until, cutOff, from := l.outage.until.Load(), int(l.outage.instance.Load()), l.outage.from.Load()
	return (cutOff == everyone || cutOff == instance) && min(now(), until)-from >= int64(silence) && began < until
}

// excuseEnds returns when a replay that ends now takes effect, or had to if its outage is long over.
func (l *ledger) excuseEnds() int64 {
	return min(now()-int64(reconnected), l.outage.until.Load()) + int64(reconnected+window)
}

// start is what the ledger said just before a read began.
type start struct {
	returned   int64 // of one slot
	at         int64
	rolledBack bool
}

func (l *ledger) start(slot int) start {
	return start{l.slots[slot].returned.Load(), now(), l.rolledBack.Load()}
}

// judge accepts an answer that was right at some moment of the read.
func (l *ledger) judge(instance int, began start, a answer) {
	s := &l.slots[a.slot]
	oldest := max(firstVersion(a.slot), began.returned-int64(len(s.receipts))/2)
	version := s.begun.Load()
	for version >= oldest && !a.rightAt(version) {
		version--
	}
	if version >= began.returned {
		return
	}
	verdict := "that was never right, or very long ago"
	if version >= oldest {
		missed := s.receipt(version + 1)
		age := began.at - missed.returned.Load()
		raise(&l.longestStale, age)
		if began.at < missed.due.Load() || began.rolledBack || l.rolledBack.Load() {
			l.excused.Add(1)
			return
		}
		if a.got == nil && began.at < missed.arrived.Load() {
			l.early.Add(1)
			return
		}
		verdict = fmt.Sprintf("version %d had returned %v earlier on instance %d", version+1, time.Duration(age),
			missed.instance.Load())
		if missed.due.Load() != 0 {
			verdict += ", whose replay was over"
		}
	}
	kind := &l.stale
	if a.got == nil {
		kind = &l.absent
	}
	l.complain(kind, "instance %d: %s gave %+v for slot %d at version %d: %s", instance, a.query, a.got, a.slot,
		began.returned, verdict)
}

func (l *ledger) complain(kind *atomic.Int64, format string, args ...any) {
	kind.Add(1)
	if n := l.complaints.Add(1); n <= int64(len(l.firstFew)) {
		copy(l.firstFew[n-1][:], time.Now().Format(clock)+" "+fmt.Sprintf(format, args...))
	}
}

// verify fails the test if there was a violation. The workload must have stopped.
func (l *ledger) verify(t testing.TB) {
	t.Helper()
	t.Log(l)
	for _, text := range l.firstFew[:min(l.complaints.Load(), int64(len(l.firstFew)))] {
		t.Errorf("%s", bytes.TrimRight(text[:], "\x00"))
	}
}

func (l *ledger) String() string {
	return fmt.Sprintf("%d operations (%d writes): %d stale, %d wrongly absent, %d failed, %d shed; "+
		"%d stale within the bounds of a fault",
		l.calls.Load(), l.writes.Load(), l.stale.Load(), l.absent.Load(), l.failures.Load(), l.shed.Load(),
		l.excused.Load())
}

// timed raises a peak to the time between its call and the call of its result.
func timed(peak *atomic.Int64) (end func()) {
	began := time.Now()
	return func() { raise(peak, int64(time.Since(began))) }
}

func raise(peak *atomic.Int64, to int64) {
	for old := peak.Load(); to > old && !peak.CompareAndSwap(old, to); old = peak.Load() {
	}
}
