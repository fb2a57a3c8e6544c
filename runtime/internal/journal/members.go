package journal

import (
	"fmt"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

// A member that falls silent may have written without telling anyone. MaxLag is spent in three parts: a third
// passes before it counts as silent, a sixth while every instance hears of that, and a half in the sweep.

// Member is a name that Redis expects to hear from.
type Member struct {
	name  string
	lapse time.Duration
}

// Self returns the member that each check speaks for.
func (j *Journal) Self() Member { return Member{j.name, j.MaxLag / 3} }

// NewMember returns another one like it. A name that has left is not used again.
func (j *Journal) NewMember() Member { return Member{link.Nonce(), j.MaxLag / 3} }

// NewUrgentMember returns one whose silence for so long drops the whole namespace at once.
func NewUrgentMember(lapse time.Duration) Member { return Member{"!" + link.Nonce(), lapse} }

// Enrol tells Redis that the member is alive.
func (j *Journal) Enrol(m Member) error {
	x := j.start(j.newCall(enrolScript), "enrol", "")
	j.addMember(x.Call, m)
	_, err := x.run(link.Quiet, j.link.Timeout(), nil)
	return err
}

// Leave tells Redis that the member has nothing more to say.
func (j *Journal) Leave(m Member) error { return j.Enrol(Member{name: m.name}) }

func (j *Journal) addMember(call *link.Call, m Member) {
	call.KeyAt(&j.keys.members).Arg(m.name, link.Millis(m.lapse), link.Millis(j.MaxLag))
}

// learnSweep takes the record that members.lua keeps. It needs j.mu.
func (j *Journal) learnSweep(record string) {
	if record == j.sweep || j.MaxLag == 0 {
		return
	}
	j.sweep = record
	var done, first, last int64
	if _, err := fmt.Sscan(record, &done, &first, &last); err != nil {
		return // a new epoch has no record, and needs none
	}
	// A sweep may start early, but one that ended early would spare entries.
	late := func(millis int64) clock.Time { return j.FromRedis(millis).Add(j.roundTrip()) }
	period := j.MaxLag / 2
	j.State.Sweep(local.Sweep{
		Done: min(late(done), clock.Now()), From: j.FromRedis(first), Until: late(last).Add(period), Period: period,
	})
}
