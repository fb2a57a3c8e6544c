package fleettest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/runtime"
)

const jobVariable = "FLEETTEST_JOB"

type role int

const (
	works       role = iota // runs the workload until its input ends
	holdsLease              // loads heldKey for ever
	diesWriting             // commits lastWrites when told to, and never invalidates
)

// job tells a child process what to do.
type job struct {
	Role     role
	ID       int
	Site     site
	Workload workload
}

// child is an instance in a process of its own.
type child struct {
	t      testing.TB
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Scanner
}

func startChild(t testing.TB, j job) *child {
	j.ID = int(instances.Add(1))
	encoded, err := json.Marshal(j)
	must(t, err)
	c := &child{t: t, cmd: exec.Command(os.Args[0], "-test.run=^TestChild$")}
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
	c.t.Fatalf("a child process ended without saying %q:\n%s", line, &others)
}

func (c *child) proceed() {
	_, err := fmt.Fprintln(c.input)
	must(c.t, err)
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

// TestChild is the main function of a child process.
func TestChild(t *testing.T) {
	encoded := os.Getenv(jobVariable)
	if encoded == "" {
		t.Skip("only other tests run this, in a child process")
	}
	var j job
	must(t, json.Unmarshal([]byte(encoded), &j))
	instances.Store(int64(j.ID - 1))
	in, input := j.Site.join(t), bufio.NewScanner(os.Stdin)
	// The input also ends if the parent dies, so no child outlives it.
	sayAndWait := func(line string) {
		fmt.Println(line)
		input.Scan()
	}

	switch j.Role {
	case works:
		fleet{in}.awaitFilters(t)
		fleet{in}.work(t, openLedger(t, j.Site.Ledger), j.Workload)
		sayAndWait("working")
	case holdsLease:
		must(t, readSquare(afterQuery(t.Context(), func() { sayAndWait("loading") }), in.squares, heldKey))
	case diesWriting:
		ctx, end := runtime.Transaction(t.Context())
		defer end()
		tx, err := in.table.db.Begin(ctx)
		must(t, err)
		for _, item := range lastWrites() {
			must(t, put(context.WithValue(ctx, txKey{}, tx), in.items, item, false))
		}
		sayAndWait("written")
		must(t, tx.Commit(ctx))
		sayAndWait("committed")
	}
}
