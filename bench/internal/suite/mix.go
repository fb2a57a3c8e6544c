package suite

import (
	"fmt"
	"time"

	"github.com/cachewright/cachewright/bench/internal/mix"
	"github.com/cachewright/cachewright/bench/internal/tracker/gorm"
	"github.com/cachewright/cachewright/bench/internal/tracker/mysql"
	"github.com/cachewright/cachewright/bench/internal/tracker/postgres"
	"github.com/cachewright/cachewright/internal/testenv"
)

const mixGap = time.Millisecond

func mixes(s *suite) {
	s.turn = 150 * s.Time
	about := fmt.Sprintf("A service's calls on two cold instances, one call at a time, with %d%% writes "+
		"and keys picked by a Zipf law of exponent %v. No method has a directive. "+
		"Every read is compared with the database, and a stale one fails the row. "+
		"Loads are the reads that reached the database through a wrapper, and the hit rate is the share that is left. "+
		"The ideal is one load when an instance first reads a key, and one when the answer differs from its last. "+
		"Instances share loads through Redis, so a read can be below it. "+
		"An entry loaded just after a write is loaded again after Settle, so the rate matters: "+
		"there is one run, paced at a read every %v to take %v. Took says how long it really did.",
		mix.WritePercent, mix.Skew, mixGap, s.turn)
	s.table("mix", about,
		"Service", "Read", "Reads", "Hit rate", "Loads", "Ideal loads", "Loads over the ideal", "Target", "Took")
	s.row("tracker, pgx", func(st *stage) { runMix(st, must(postgres.Open(ctx, testenv.Postgres(st)))) })
	s.row("tracker, MySQL", func(st *stage) { runMix(st, must(mysql.Open(ctx, testenv.MariaDB(st)))) })
	s.row("tracker, gorm", func(st *stage) { runMix(st, must(gorm.Open(ctx, testenv.Postgres(st)))) })
}

func runMix[S any](st *stage, service mix.Service[S]) {
	st.Cleanup(service.Close)
	addr := testenv.Redis(st).Addr
	plan := mix.Plan{Reads: int(st.turn / mixGap), Gap: mixGap, Seed: 1}
	result := must(mix.Run(ctx, service, plan, st.cache(addr), st.cache(addr)))
	for i, tally := range result.Tallies {
		st.printTally(only(i == 0, st.name), tally, "", "")
	}
	total := result.Total()
	total.Name = fmt.Sprintf("**Total**, with %d writes", result.Writes)
	st.printTally("", total, "1.3x", duration(float64(result.Took)))
}

func (st *stage) printTally(service string, t mix.Tally, target, took string) {
	reads, loads := float64(t.Reads), float64(t.Loads)
	st.print(service, t.Name, fmt.Sprint(t.Reads), only(t.Reads > 0, percent(1-loads/reads)), fmt.Sprint(t.Loads),
		fmt.Sprint(t.Ideal), only(t.Reads > 0, digits(loads/float64(t.Ideal))+"x"), target, took)
}
