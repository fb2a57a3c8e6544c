// Bench measures cachewright beside its peers on real servers, and prints Markdown tables.
// It runs in this directory, and needs redis-server and, for the workload, PostgreSQL.
//
//	go run .                                    # everything
//	go run . -run ^speed                        # the headline table
//	go run . -run 'speed/Redis hit' -cpuprofile cpu.prof
//
// It exits with 1 if a result is wrong or a call takes another path than its row names.
// A missed target is only printed.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/cachewright/cachewright/bench/internal/suite"
)

func main() {
	var config suite.Config
	flag.TextVar(&config.Run, "run", regexp.MustCompile(""), "run the rows whose section/name matches this `regexp`; the sections are speed, probes, wide, methods, workload, filters, heap, bytes and generator")
	flag.IntVar(&config.Rounds, "rounds", 5, "interleaved rounds for each row")
	flag.DurationVar(&config.Time, "time", 200*time.Millisecond, "each contender's turn in a round; half of this in wide, and three times in workload")
	flag.StringVar(&config.CPUProfile, "cpuprofile", "", "write a profile of cachewright's turns to this `file`")
	flag.Parse()
	if flag.NArg() > 0 || config.Rounds < 1 || config.Time <= 0 {
		fmt.Fprintln(os.Stderr, "bench: -rounds and -time must be positive, and there are no arguments")
		os.Exit(2)
	}
	if err := suite.Run(config, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}
