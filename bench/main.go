// Bench measures cachewright beside its peers on real servers, and prints Markdown tables.
// It runs in this directory, and needs redis-server and, for the workload and the mix, PostgreSQL.
//
//	go run .                                    # everything
//	go run . -list                              # the rows' names
//	go run . -run ^service                      # one table
//	go run . -run 'speed/Redis hit' -cpuprofile cpu.prof
//
// It exits with 1 if a result is wrong or a call takes another path than its row names.
// Figures are printed beside their targets.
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
	flag.TextVar(&config.Run, "run", regexp.MustCompile(""), "run the rows whose section/name matches this `regexp`")
	flag.IntVar(&config.Rounds, "rounds", 5, "interleaved rounds for each row")
	flag.DurationVar(&config.Time, "time", 200*time.Millisecond,
		"each contender's turn in a round; each table says what multiple of this it takes")
	flag.StringVar(&config.CPUProfile, "cpuprofile", "", "write a profile of cachewright's turns to this `file`")
	flag.BoolVar(&config.Large, "large", false, "add a filter of 100 million keys and the generator's largest inputs")
	flag.BoolVar(&config.List, "list", false, "print the names of the rows, and run none")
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
