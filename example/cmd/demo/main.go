// Demo replays four incidents against plain cache-aside and against the generated
// wrapper, and reports what reached the database.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/debug"

	"github.com/redis/go-redis/v9/logging"
	"golang.org/x/sync/errgroup"

	"github.com/cachewright/cachewright/example/catalog"
	"github.com/cachewright/cachewright/example/internal/embedded"
)

const setting = `Each incident hits two instances that run in this process, and share a Redis and a database.
  database     SQLite with %d rows. A simulated %v is added to each query, at any load.
  Redis        %s, %s.
  cachewright  ttl=%v and a full 0.1%% Bloom filter, unless stated. All else is the default.
  cache-aside  GET, else query and SET, with the same TTL. It caches absences, and queries
               when Redis fails. It has no jitter, no locks and no memory of its own.
They all share the CPUs with the callers, so a busy machine distorts the figures.
These are incidents. For the speed of an ordinary day, beside other caches: make bench RUN=^service

`

func main() {
	svg := flag.String("svg", "demo.svg", "`path` of the chart to write")
	mini := flag.Bool("miniredis", false, "use miniredis even if redis-server is on PATH")
	flag.Parse()
	s := bestServer()
	if *mini {
		s = miniredis
	}
	logging.Disable()       // go-redis logs each refused connection
	debug.SetGCPercent(400) // miniredis builds a Lua machine for each script
	if err := run(context.Background(), s, *svg); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, s server, svgPath string) error {
	db, err := embedded.SQLite()
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(2)
	store, err := seed(ctx, db)
	if err != nil {
		return err
	}

	fmt.Printf(setting, rows, queryLatency, s.name, s.note, shortTTL)
	fmt.Println("Starting the instances and building their filters (one scan each, not counted below)")
	fleets, err := startFleets(ctx, store, s)
	if err != nil {
		return err
	}
	outcomes := make([]outcome, len(incidents))
	for i, in := range incidents {
		outcomes[i].incident = in
		for _, f := range fleets[i] {
			fmt.Printf("[%d/%d] %s: %s\n", i+1, len(incidents), in.title, f.name)
			r, err := f.replay(ctx, in)
			if err != nil {
				return err
			}
			outcomes[i].results = append(outcomes[i].results, r)
		}
	}

	for _, o := range outcomes {
		fmt.Print("\n", o.table())
	}
	fmt.Println("\nWriting the chart to", svgPath)
	return os.WriteFile(svgPath, chart(outcomes, s), 0o644)
}

// startFleets starts a fleet for each contender of each incident: all at once,
// since a filter's build begins with a wait of five seconds.
func startFleets(ctx context.Context, store *catalog.Store, s server) ([][]*fleet, error) {
	var starting errgroup.Group
	fleets := make([][]*fleet, len(incidents))
	for i, in := range incidents {
		fleets[i] = make([]*fleet, len(in.contenders))
		for j, c := range in.contenders {
			starting.Go(func() (err error) {
				fleets[i][j], err = startFleet(ctx, c, store, s)
				return err
			})
		}
	}
	return fleets, starting.Wait()
}
