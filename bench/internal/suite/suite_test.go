package suite

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
)

// Run fails on a wrong result, a wrong path, a stale read, or a probe that cachewright does not pass.
func TestRowsRunAndProbesPass(t *testing.T) {
	testenv.Program(t, "redis-server")
	selected := regexp.MustCompile(`^service/200 reads, 1ms|^holders/frozen|^probes|^bytes/entity|` +
		`^speed/(Local|Redis|Batch|Cold|Write|Codec)|^wide/(via|list of 10,|absence)|^generator/1 package`)
	var out strings.Builder
	if err := Run(Config{Run: *selected, Rounds: 1, Time: time.Millisecond}, &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	// The probes must be able to fail: sturdyc, which has no invalidation, fails these.
	for _, want := range []string{
		`\| 200 reads, 1ms away \| cachewright \|.*\| 0 of [1-9]`,
		`\| A slow load overwrites a write \| no \|.*\*\*yes\*\*`,
		`\| Stale reads on B just after a write on A \| 0 of 20 \|.*\*\*20 of 20\*\*`,
		`\| Loads when 4 instances miss one key \| 1 \|`,
		`\| The first caller's cancellation fails the others \| no \|`,
		`fields \| both \|.*\*\*neither\*\*`,
		`\| Redis stopped \| [^|]* for the fifth \|`,
	} {
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("no line matches %s in\n%s", want, &out)
		}
	}
}

// Run fails on a stale read, a failed write, or a read whose loads are not counted.
func TestMixRuns(t *testing.T) {
	testenv.Program(t, "redis-server")
	// These skip the test where there is none.
	testenv.Postgres(t)
	testenv.MariaDB(t)
	var out strings.Builder
	if err := Run(Config{Run: *regexp.MustCompile(`^mix/`), Rounds: 1, Time: 10 * time.Millisecond}, &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	want := `Total\*\*, with [1-9]\d* writes \| 1500 \|.*x \| 1.3x \|`
	if !regexp.MustCompile(want).MatchString(out.String()) {
		t.Errorf("no line matches %s in\n%s", want, &out)
	}
}

func TestRowOnAnotherPathFails(t *testing.T) {
	testenv.Program(t, "redis-server")
	for name, test := range map[string]struct {
		path  path
		place place
	}{
		"Redis hits": {redisHits, localHit},
		"local hits": {localHits, place{local: noLocal}},
		"misses":     {misses, localHit},
	} {
		config := Config{Run: *regexp.MustCompile(""), Rounds: 1, Time: 20 * time.Millisecond}
		s := newSuite(config, new(strings.Builder))
		s.row(name, func(st *stage) {
			st.race(race{ids: 1, path: test.path}, ours(st, test.place.products(), readOne))
		})
		if err := s.finish(); err == nil || !strings.Contains(err.Error(), "not "+name) {
			t.Errorf("a row of %s on another path gave %v", name, err)
		}
	}
}
