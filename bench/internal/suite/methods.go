package suite

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/google/pprof/profile"

	"github.com/cachewright/cachewright/bench/internal/catalog"
)

// manySource is a program around catalog.Products and 196 more methods.
const manySource = `package main

import (
	"context"

	"%[1]s/bench/internal/catalog"
	"%[1]s/bench/internal/suite"
	"%[1]s/runtime"
)

type Row = catalog.Product

//cache:repository
//cache:notfound catalog.ErrNotFound
//cache:context none
type Many interface {
	catalog.Products
%[2]s}

//cache:repository tier=redis
//cache:notfound catalog.ErrNotFound
//cache:context none
type RedisMany interface{ Many }

// uncalled supplies the methods that Memory lacks.
type uncalled struct{ Many }

type origin struct {
	*catalog.Memory
	uncalled
}

func main() {
	suite.ManyMethods(
		func(m *catalog.Memory, c *runtime.Cache) (catalog.Products, error) {
			return NewCachedMany(origin{Memory: m}, c)
		},
		func(m *catalog.Memory, c *runtime.Cache) (catalog.Products, error) {
			return NewCachedRedisMany(origin{Memory: m}, c)
		})
}
`

// methods generates a wrapper too long to commit, and has it measured by a program that links it.
func methods(s *suite) {
	s.raceTable("methods", s.Time,
		"An interface of 200 methods against one of 4. The write drops 98 other reads whole.")
	s.row("200 methods", func(st *stage) {
		dir := st.scratch(map[string]string{"main.go": fmt.Sprintf(manySource, rootModule, methodPairs(196))})
		must(command(dir, st.build(rootModule+"/cmd/cachewright")))
		config := Config{Rounds: st.Rounds, Time: st.Time}
		if st.CPUProfile != "" {
			config.CPUProfile = filepath.Join(dir, "cpu.prof")
		}
		rows, err := command(dir, "go", "run", ".", string(must(json.Marshal(&config))))
		fmt.Fprint(st.out, rows)
		check(err)
		if config.CPUProfile != "" {
			st.profiles = append(st.profiles, must(profile.ParseData(must(os.ReadFile(config.CPUProfile)))))
		}
	})
}

// ManyMethods is the main function of that program. Its argument is a [Config] as JSON.
func ManyMethods(plain, redisOnly wrapper[catalog.Products]) {
	var config Config
	if err := json.Unmarshal([]byte(os.Args[1]), &config); err != nil {
		log.Fatal(err)
	}
	s := newSuite(config, os.Stdout)
	compare := func(p place, work func(catalog.Products) operation) {
		s.row("200 methods, "+p.name, func(st *stage) {
			wrap := plain
			if p.local == noLocal {
				wrap = redisOnly
			}
			few := ours(st, p.products(), work)
			few.name += ", 4 methods"
			st.race(p.race(race{}), ours(st, wrap, work), few)
		})
	}
	for _, p := range places {
		compare(p, readOne)
	}
	compare(place{name: "write", path: loneWrites, local: withLocal}, writeOne)
	if err := s.finish(); err != nil {
		log.Fatal(err)
	}
}
