// Package suite holds the benchmark's rows, and what measures and prints them.
package suite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	goruntime "runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/google/pprof/profile"
	"github.com/klauspost/cpuid/v2"
	"github.com/redis/go-redis/v9/logging"

	"github.com/cachewright/cachewright/internal/testenv"
)

// Config holds the command's flags.
type Config struct {
	Run        regexp.Regexp
	Rounds     int
	Time       time.Duration
	CPUProfile string
	Large      bool // add the rows that take a minute
	List       bool // name the rows in place of running them
}

// Run measures the selected rows. It carries on past a row that fails, and returns all failures.
func Run(config Config, out io.Writer) error {
	s := newSuite(config, out)
	began := time.Now()
	if !s.List {
		s.describeMachine()
	}
	for _, section := range sections {
		section(s)
	}
	if s.rows == 0 {
		return fmt.Errorf("no row matches -run %q", &config.Run)
	}
	if !s.List {
		fmt.Fprintf(out, "\nThis took %v.\n", time.Since(began).Round(time.Second))
	}
	return s.finish()
}

var sections = []func(*suite){
	service, largeFleet, holders, workload, mixes, speed, probes, wide, methods, filters, heap, redisBytes,
	generator, compile,
}

var ctx = context.Background()

type suite struct {
	Config
	out      io.Writer
	section  string
	heading  string        // printed before the section's first row
	turn     time.Duration // of a lane in this section
	rows     int
	failures []error
	profiles []*profile.Profile
}

func newSuite(config Config, out io.Writer) *suite {
	logging.Disable()
	return &suite{Config: config, out: out, turn: config.Time}
}

func (s *suite) finish() error { return errors.Join(append(s.failures, s.writeProfile())...) }

// table starts a section.
func (s *suite) table(section, about string, columns ...string) {
	s.section = section
	rule := strings.Repeat("|---", len(columns))
	s.heading = fmt.Sprintf("\n## %s\n\n%s\n\n%s%s|\n", section, about, markdown(columns), rule)
}

// row runs a row if it is selected. What the row starts is stopped after it.
func (s *suite) row(name string, run func(*stage)) {
	if !s.Run.MatchString(s.section + "/" + name) {
		return
	}
	s.rows++
	if s.List {
		fmt.Fprintln(s.out, s.section+"/"+name)
		return
	}
	fmt.Fprint(s.out, s.heading)
	s.heading = ""
	st := &stage{suite: s, Main: new(testenv.Main), name: name}
	defer st.Close()
	defer func() {
		switch failed := recover().(type) {
		case nil:
		case failure:
			s.failures = append(s.failures, fmt.Errorf("%s/%s: %w", s.section, name, failed.error))
			s.print(name, "**FAILED**")
		default:
			panic(failed)
		}
	}()
	run(st)
}

func (s *suite) print(cells ...string) { fmt.Fprint(s.out, markdown(cells)) }

func markdown(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// stage is one row's servers and caches.
type stage struct {
	*suite
	*testenv.Main
	name string
}

// failure ends a row, by a panic that [suite.row] recovers.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func require(ok bool, format string, args ...any) {
	if !ok {
		check(fmt.Errorf(format, args...))
	}
}

func (st *stage) tempDir() string {
	dir := must(os.MkdirTemp("", "cachewright-bench"))
	st.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

var reportedModules = regexp.MustCompile(`go-zero$|rueidis|sturdyc|go-redis/|pgx/`)

func (s *suite) describeMachine() {
	env := new(testenv.Main)
	defer env.Close()
	server := testenv.Redis(env).Client().InfoMap(ctx, "server")
	fmt.Fprintf(s.out, "# Benchmark\n\n- %s, %d cores, GOMAXPROCS %d, %s/%s\n",
		cpuid.CPU.BrandName, goruntime.NumCPU(), goruntime.GOMAXPROCS(0), goruntime.GOOS, goruntime.GOARCH)
	fmt.Fprintf(s.out, "- %s; Redis %s on loopback, sharing those cores\n",
		goruntime.Version(), server.Item("Server", "redis_version"))
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if reportedModules.MatchString(module.Path) {
				fmt.Fprintf(s.out, "- %s %s\n", module.Path, module.Version)
			}
		}
	}
	fmt.Fprintf(s.out, "- Medians of %d interleaved rounds; in brackets, the lowest and highest round\n", s.Rounds)
}
