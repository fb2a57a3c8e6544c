package fleettest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	goruntime "runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cachewright/cachewright/runtime"
)

const jobVariable = "FLEETTEST_JOB"

// heldKey is the square whose load never ends.
const heldKey = -7

// job tells a child process which fleet to join.
type job struct {
	ID       int
	Site     site
	Workload workload
}

// An order is a line of a child's input. The child prints "done" when it has carried it out.
type order string

const (
	work         order = "work"          // start the workload
	starve       order = "starve"        // leave the instance next to no processor, for so many milliseconds
	floodFilters order = "flood"         // flood the filters until they reject keys, and go on
	writeSlot    order = "write"         // take a slot to its next version
	renameShelf  order = "rename"        // take a shelf's name to its next version
	readSlot     order = "read"          // read a slot in every way, until all answers come from memory
	holdLease    order = "hold-lease"    // begin a load of heldKey that lasts until the input ends
	writeLast    order = "write-last"    // make lastWrites in a transaction
	commitLast   order = "commit-unseen" // commit it, and never invalidate
)

// child is an instance in a process of its own.
type child struct {
	t      testing.TB
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Scanner
}

func (s site) child(t testing.TB, load workload) *child { return s.childOf(t, os.Args[0], load) }

// childOf starts a child from any build of these tests.
func (s site) childOf(t testing.TB, program string, load workload) *child {
	encoded, err := json.Marshal(job{ID: int(instances.Add(1)), Site: s, Workload: load})
	must(t, err)
	c := &child{t: t, cmd: exec.Command(program, "-test.run=^TestChild$")}
	c.cmd.Env, c.cmd.Stderr = append(os.Environ(), jobVariable+"="+string(encoded)), os.Stderr
	c.input, err = c.cmd.StdinPipe()
	must(t, err)
	output, err := c.cmd.StdoutPipe()
	must(t, err)
	c.output = bufio.NewScanner(output)
	must(t, c.cmd.Start())
	t.Cleanup(c.kill)
	return c
}

func (c *child) do(o order) { c.doWith(o, 0) }

func (c *child) doWith(o order, argument int) {
	c.t.Helper()
	_, err := fmt.Fprintln(c.input, o, argument)
	must(c.t, err)
	c.expect("done")
}

// expect waits until the child prints a line.
func (c *child) expect(line string) {
	c.t.Helper()
	var others strings.Builder
	for c.output.Scan() {
		if c.output.Text() == line {
			return
		}
		fmt.Fprintln(&others, c.output.Text())
	}
	c.kill() // the status is then its own, if it had ended
	c.t.Fatalf("a child process ended with %v, and without saying %q:\n%s", c.cmd.ProcessState, line, &others)
}

// finish lets the child end, and requires that it passed.
func (c *child) finish() {
	c.t.Helper()
	must(c.t, c.input.Close())
	c.expect("PASS")
	must(c.t, c.cmd.Wait())
}

// kill sends SIGKILL, unless the child has ended.
func (c *child) kill() {
	_ = c.cmd.Process.Kill()
	_ = c.cmd.Wait()
}

// freeze stops the child for a while.
func (c *child) freeze(d time.Duration) {
	must(c.t, c.cmd.Process.Signal(syscall.SIGSTOP))
	time.Sleep(d)
	must(c.t, c.cmd.Process.Signal(syscall.SIGCONT))
}

func (c *child) starve(d time.Duration) { c.doWith(starve, int(d.Milliseconds())) }

// TestChild is the main function of a child process. Its input also ends if the parent dies.
func TestChild(t *testing.T) {
	encoded := os.Getenv(jobVariable)
	if encoded == "" {
		t.Skip("only other tests run this, in a child process")
	}
	var j job
	must(t, json.Unmarshal([]byte(encoded), &j))
	instances.Store(int64(j.ID - 1))
	in := j.Site.join(t)
	var tx transaction
	for input := bufio.NewScanner(os.Stdin); input.Scan(); fmt.Println("done") {
		var o order
		var argument int
		_, err := fmt.Sscan(input.Text(), &o, &argument)
		must(t, err)
		switch o {
		case work:
			fleet{in}.work(t, j.Workload)
		case starve:
			hogProcessor(time.Duration(argument) * time.Millisecond)
		case floodFilters:
			fleet{in}.awaitFilters(t)
			in.exhaustAudits(t)
		case writeSlot:
			must(t, in.worker(t.Context(), 0).writeSlot(argument))
		case renameShelf:
			must(t, in.stock.rename(in.worker(t.Context(), 0), argument))
		case readSlot:
			await(t, "answers from memory", func() bool {
				before := in.total(redisHits) + in.total(misses)
				must(t, in.worker(t.Context(), 0).readSlot(argument))
				return in.total(redisHits)+in.total(misses) == before
			})
		case holdLease:
			must(t, readSquare(afterQuery(t.Context(), func() {
				fmt.Println("done")
				input.Scan()
			}), in.squares, heldKey))
		case writeLast:
			ctx, end := runtime.Transaction(t.Context())
			defer end()
			tx, err = in.table.begin(ctx)
			must(t, err)
			for _, item := range lastWrites() {
				must(t, put(context.WithValue(ctx, txKey{}, tx), in.items, item, false))
			}
		case commitLast:
			must(t, tx.Commit(t.Context()))
		}
	}
}

// hogProcessor makes each goroutine wait for about a third of a second whenever it is ready to run.
func hogProcessor(d time.Duration) {
	defer goruntime.GOMAXPROCS(goruntime.GOMAXPROCS(1))
	end := time.Now().Add(d)
	together(slices.Repeat([]func(){func() {
		for time.Now().Before(end) {
			continue
		}
	}}, 16)...)()
}
