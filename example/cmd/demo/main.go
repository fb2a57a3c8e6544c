// Demo replays four incidents against plain cache-aside and against the generated
// wrapper, and reports what reached the database.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/redis/go-redis/v9/logging"
	"golang.org/x/sync/errgroup"

	"github.com/cachewright/cachewright/example/catalog"
	"github.com/cachewright/cachewright/example/internal/embedded"
)

const setting = `Each incident hits two instances that share a Redis and a database, all in this process.
  database     SQLite with %d rows. A simulated %v is added to each query, at any load.
  Redis        miniredis, which is far slower than Redis, most of all at scripts.
  cache-aside  GET, else query and SET; ttl %v. Caches absences; queries when Redis fails.
  cachewright  The same ttl, and a full 0.1%% Bloom filter. Every other setting is the default.

`

func main() {
	svg := flag.String("svg", "demo.svg", "`path` of the chart to write")
	flag.Parse()
	logging.Disable() // go-redis logs each refused connection
	if err := run(*svg); err != nil {
		log.Fatal(err)
	}
}

func run(svgPath string) error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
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

	fmt.Printf(setting, rows, queryLatency, ttl)
	fmt.Println("Starting the instances and building their filters (one scan each, not counted below)")
	fleets, err := startFleets(ctx, store)
	if err != nil {
		return err
	}
	outcomes := make([]outcome, len(incidents))
	for i, in := range incidents {
		outcomes[i].incident = in
		for _, f := range fleets[i] {
			fmt.Printf("[%d/%d] %s: %s\n", i+1, len(incidents), in.title, f.name)
			outcomes[i].results = append(outcomes[i].results, f.replay(in))
		}
	}

	for _, o := range outcomes {
		fmt.Print("\n", o.table())
	}
	fmt.Println("\nWriting the chart to", svgPath)
	return os.WriteFile(svgPath, chart(outcomes), 0o644)
}

// startFleets starts a fleet for each contender of each incident: all at once,
// since a filter's build begins with a wait of five seconds.
func startFleets(ctx context.Context, store *catalog.Store) ([][]*fleet, error) {
	var starting errgroup.Group
	fleets := make([][]*fleet, len(incidents))
	for i, in := range incidents {
		fleets[i] = make([]*fleet, len(in.contenders))
		for j, c := range in.contenders {
			starting.Go(func() (err error) {
				fleets[i][j], err = startFleet(ctx, c, store)
				return err
			})
		}
	}
	return fleets, starting.Wait()
}
