package oracle

import (
	"regexp"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/gorm/oracle/drive"
	"github.com/cachewright/cachewright/generator/internal/orm/ormtest"
)

var staleMethods = regexp.MustCompile(`^(\w+)\(.* is stale after (\w+)\(`)

// judge reports the first fault of each method, or pair of methods.
func (s *store) judge(t *testing.T, on *server, report drive.Report, total *tally) {
	isBlamed := map[string]bool{}
	for _, stale := range report.Stale {
		match := staleMethods.FindStringSubmatch(stale)
		if !isBlamed[match[1]+match[2]] {
			t.Errorf("%s\n%s\n%s", stale, s.methods[match[1]], s.methods[match[2]])
		}
		isBlamed[match[1]+match[2]] = true
	}
	for _, call := range report.Calls {
		if s.code[call.Method].Opaque() != nil || isBlamed[call.Method] {
			continue
		}
		total.statements += len(call.Sent)
		if err := s.covers(call, on); err != nil {
			t.Errorf("%v\narguments %v\n%s", err, call.Args[1:], s.methods[call.Method])
			isBlamed[call.Method] = true
		}
	}
	total.calls.Writes += report.Writes
	total.calls.Entries += report.Entries
	total.calls.Kept += report.Kept
	total.calls.Changed += report.Changed
}

// A tally shows that the test has not passed by understanding nothing, or by changing nothing.
type tally struct {
	methods, derived, keyed, statements int
	calls                               drive.Report
}

func (total *tally) addMethods(t *testing.T, s *store) {
	for name, m := range s.code {
		total.methods++
		if opaque := m.Opaque(); opaque != nil {
			t.Logf("%s of store %d %s", name, s.seed, opaque.What)
			continue
		}
		total.derived++
		if ormtest.HasKeys(m, s.dialect) {
			total.keyed++
		}
	}
}

func (total *tally) check(t *testing.T) {
	calls := total.calls
	t.Logf("%d methods: %d derived, %d with keys; %d statements compared", total.methods, total.derived, total.keyed,
		total.statements)
	t.Logf("%d writes succeeded; of %d entries they changed %d and left %d", calls.Writes, calls.Entries,
		calls.Changed, calls.Kept)
	for _, share := range []struct {
		what                 string
		part, whole, percent int
	}{
		{"methods are derived", total.derived, total.methods, 90},
		{"methods have keys", total.keyed, total.methods, 50},
		{"entries survive a write", calls.Kept, calls.Entries, 50},
		{"entries change", calls.Changed, calls.Entries, 2},
	} {
		if share.part*100 < share.whole*share.percent {
			t.Errorf("fewer than %d%% of %s", share.percent, share.what)
		}
	}
}
