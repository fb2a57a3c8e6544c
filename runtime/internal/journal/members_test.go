package journal

import (
	"strings"
	"testing"
)

func TestAnEnrolmentThatArrivesAfterItsLeavingDoesNotBringTheMemberBack(t *testing.T) {
	m, _ := pair(t)
	gone := NewUrgentMember(1)
	withScan := func(step func(Member) error, member Member) {
		must(t, m.redis.HSet(t.Context(), "head", "scanAt", 0).Err())
		must(t, step(member))
	}
	record := func() string { return m.redis.HGet(t.Context(), "members", gone.name).Val() }

	withScan(m.Leave, gone)
	withScan(m.Enrol, m.Self())
	must(t, m.Enrol(gone))
	equal(t, "it has still left", strings.HasPrefix(record(), "left"), true)

	must(t, m.redis.HSet(t.Context(), "members", gone.name, "left1").Err())
	withScan(m.Enrol, m.Self())
	equal(t, "its record once that has run out", record(), "")
	equal(t, "how often the namespace was dropped", m.forgotten, 0)
	equal(t, "sweeps", len(m.sweeps), 0)
}
