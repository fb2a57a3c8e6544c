package journal

import (
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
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

func join(t *testing.T, addr string) (*Journal, *recorder) {
	l, err := link.New(testenv.Client(t, addr), time.Minute, func() {})
	if err != nil {
		t.Fatal(err)
	}
	state := new(recorder)
	j := New(l, Keys{"head", "log", "epoch", "scratch"}, MaxWindow, state)
	if err := j.Check(); err != nil {
		t.Fatal(err)
	}
	state.forgotten = 0
	return j, state
}

func (j *Journal) append(t *testing.T, message []byte) {
	call := syncScript.Call().Key("scratch")
	sent := j.AppendTo(call, message)
	if err := j.link.Run(time.Minute, call); err != nil {
		t.Fatal(err)
	}
	if _, err := j.Appended(call.Reply, sent); err != nil {
		t.Fatal(err)
	}
}

func TestTrustFollowsTheLastOfABacklog(t *testing.T) {
	addr := testenv.AnyRedis(t)
	writer, _ := join(t, addr)
	reader, state := join(t, addr)
	const backlog = 600 // more than one reply holds
	for i := range uint64(backlog) {
		writer.append(t, Op{Action: DropKey, Subject: i}.Append(nil))
	}
	state.onApply = func() {
		if reader.TrustEnds() != 0 {
			t.Fatal("trust was granted before the log was applied")
		}
	}
	if err := reader.Trust(clock.Now()); err != nil {
		t.Fatal(err)
	}
	for i, subject := range state.applied {
		if subject != uint64(i) {
			t.Fatalf("message %d came in place of %d", subject, i)
		}
	}
	if len(state.applied) != backlog || state.forgotten != 0 {
		t.Errorf("applied %d messages and forgot %d times", len(state.applied), state.forgotten)
	}
}

func TestAnAppendAppliesWhatPrecedesIt(t *testing.T) {
	addr := testenv.AnyRedis(t)
	a, _ := join(t, addr)
	b, state := join(t, addr)
	a.append(t, Op{Action: DropKey, Subject: 1}.Append(nil))
	b.append(t, Op{Action: DropKey, Subject: 2}.Append(nil))
	if len(state.applied) != 2 || state.applied[0] != 1 || state.applied[1] != 2 {
		t.Errorf("applied %v", state.applied)
	}
}

func TestAMessageThatCannotBeReadForgetsEverything(t *testing.T) {
	j, state := join(t, testenv.AnyRedis(t))
	j.append(t, Op{Action: '?'}.Append(nil))
	j.append(t, []byte("short"))
	if state.forgotten != 2 {
		t.Errorf("forgot %d times, want 2", state.forgotten)
	}
}
