package journal

import (
	"fmt"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
)

// noted returns a message of one op, which a fact covers.
func noted(subject uint64, final bool) Message {
	m := NewMessage([]Op{{Action: DropKey, Subject: subject}}, []Note{noteOn(subject)})
	m.Final = final
	return m
}

func noteOn(subject uint64) Note {
	return Note{Covered: "\x01", Write: "write", Fact: fmt.Sprint("fact ", subject)}
}

// warnAsFormat2 and appendAsFormat2 do to Redis what the last release does, which knows nothing of notes.
func (m member) warnAsFormat2(ops []byte) {
	deferred := m.redis.HGet(m.t.Context(), "head", "deferred").Val()
	must(m.t, m.redis.HSet(m.t.Context(), "head", "deferred", deferred+string(ops)).Err())
}

func (m member) appendAsFormat2(ops []byte) {
	ctx := m.t.Context()
	head := m.redis.HGetAll(ctx, "head").Val()
	must(m.t, m.redis.XAdd(ctx, &redis.XAddArgs{
		Stream: "log", ID: fmt.Sprint("0-", m.redis.HIncrBy(ctx, "head", "last", 1).Val()),
		Values: []string{"m", head["deferred"] + string(ops), "e", head["epoch"], "due", ""},
	}).Err())
	must(m.t, m.redis.HSet(ctx, "head", "deferred", "").Err())
}

// An op that arrives without a note is obeyed by every read.
func TestNotesArriveOnlyWithTheOpsThatTheyAreAbout(t *testing.T) {
	const warning, final = false, true
	for name, test := range map[string]struct {
		send           func(member)
		applied, noted []uint64
	}{
		"one message": {func(w member) { w.send(noted(1, final)) }, []uint64{1}, []uint64{1}},
		"a warning and its write": {
			func(w member) { w.send(noted(1, warning)); w.send(noted(1, final)) }, []uint64{1}, []uint64{1},
		},
		"a warning and another write": {
			func(w member) { w.send(noted(1, warning)); w.send(noted(2, final)) }, []uint64{1, 2}, []uint64{1, 2},
		},
		"an old entry": {func(w member) { w.appendAsFormat2(drop(1)) }, []uint64{1}, nil},
		"an old entry among new ones": {
			func(w member) { w.send(noted(1, final)); w.appendAsFormat2(drop(2)); w.send(noted(3, final)) },
			[]uint64{1, 2, 3}, []uint64{1, 3},
		},
		"a new warning in an old entry": {
			func(w member) { w.send(noted(1, warning)); w.appendAsFormat2(drop(2)); w.send(noted(3, final)) },
			[]uint64{1, 2, 3}, []uint64{3},
		},
		"an old warning in a new entry": {
			func(w member) { w.warnAsFormat2(drop(1)); w.send(noted(2, final)) }, []uint64{1, 2}, nil,
		},
		"an old warning with the ops of a new write": {
			func(w member) { w.warnAsFormat2(drop(1)); w.send(noted(1, final)) }, []uint64{1, 1}, nil,
		},
		"an old warning after a new one": {
			func(w member) { w.send(noted(1, warning)); w.warnAsFormat2(drop(2)); w.check() }, []uint64{1, 2}, nil,
		},
		"an old warning with the ops of a new one that has left": {
			func(w member) { w.send(noted(1, warning)); w.check(); w.warnAsFormat2(drop(1)); w.check() },
			[]uint64{1, 1}, []uint64{1},
		},
	} {
		for _, follows := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " follows=", follows), func(t *testing.T) {
				writer, reader := pair(t)
				l := reader.hold()
				test.send(writer)
				if follows {
					heard := make(chan struct{}, len(test.applied))
					reader.onApply = func() { heard <- struct{}{} }
					reader.startFollowing(l)
					for range test.applied {
						<-heard
					}
				} else {
					must(t, reader.grant(l))
				}
				var want []Note
				for _, subject := range test.noted {
					want = append(want, noteOn(subject))
				}
				equal(t, "applied", fmt.Sprint(reader.applied), fmt.Sprint(test.applied))
				equal(t, "the notes", fmt.Sprintf("%q", reader.notes), fmt.Sprintf("%q", want))
				equal(t, "forgotten", reader.forgotten, 0)
			})
		}
	}
}

func TestNotesTravelBesideTheMessageThatTheLastReleaseReads(t *testing.T) {
	writer, _ := pair(t)
	writer.send(noted(1, true))
	entries, err := writer.redis.XRange(t.Context(), "log", "-", "+").Result()
	must(t, err)
	equal[any](t, "m", entries[0].Values["m"], string(drop(1)))
	equal[any](t, "f", entries[0].Values["f"], noted(1, true).Notes)
}

func TestNotesThatDoNotFitAreLeftOut(t *testing.T) {
	notes := []Note{{Covered: "\x01\x00", Write: "a"}, {Write: "a", Fact: "alone"}, {Covered: "\x00"}}
	m := NewMessage([]Op{{DropKey, 1, 0}, {DropKey, 2, 0}, {DropKey, 3, 0}}, notes)
	equal(t, "those that fit are read", slices.Equal(readNotes(m.Notes, m.Ops), notes), true)

	unfit := []Message{
		{Ops: m.Ops[:2*OpBytes], Notes: m.Notes},
		{Ops: m.Ops + string(drop(4)), Notes: m.Notes},
		{Ops: m.Ops[OpBytes:] + m.Ops[:OpBytes], Notes: m.Notes},
		{Ops: m.Ops, Notes: m.Notes + "x"},
		{Ops: m.Ops, Notes: m.Notes[:8] + "\xff\xff\xff\xff\xff\xff" + m.Notes[9:]},
	}
	for end := range len(m.Notes) {
		unfit = append(unfit, Message{Ops: m.Ops, Notes: m.Notes[:end]})
	}
	for _, message := range unfit {
		var r recorder
		apply(&r, message.Ops, message.Notes)
		if len(r.notes) != 0 || len(r.applied) != len(message.Ops)/OpBytes || r.forgotten != 0 {
			t.Errorf("%q beside %q: got %+v", message.Notes, message.Ops, r)
		}
	}
}
