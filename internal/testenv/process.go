package testenv

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
)

var forking sync.Mutex

type process struct {
	cmd    *exec.Cmd
	output bytes.Buffer // read it only once exited is closed
	exited chan struct{}
}

// start runs cmd until the test ends, and returns when ready returns nil.
// stop is the signal that ends it at once.
func start(t T, cmd *exec.Cmd, stop os.Signal, ready func() error) *process {
	t.Helper()
	p := &process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	dieWithParent(cmd, stop)
	forking.Lock()
	err := cmd.Start()
	forking.Unlock()
	check(t, err)
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() { p.end(stop) })
	await(t, cmd.Path, func() error {
		if !p.running() {
			t.Fatalf("%s: %s\n%s", cmd, cmd.ProcessState, &p.output)
		}
		return ready()
	})
	return p
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) end(stop os.Signal) {
	if p.cmd.Process.Signal(stop) != nil {
		_ = p.cmd.Process.Kill()
	}
	<-p.exited
}

// signal goes through the shell because SIGSTOP and SIGCONT do not compile everywhere.
func (p *process) signal(name string) error {
	return exec.Command("sh", "-c", `kill -s "$0" "$1"`, name, strconv.Itoa(p.cmd.Process.Pid)).Run()
}

// output runs a program to its end in dir, and returns what it printed, trimmed.
func output(dir string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	printed, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return string(bytes.TrimSpace(printed)), nil
}

// Run runs a program that must succeed in dir, and returns what it printed, trimmed.
func Run(t T, dir string, args ...string) string {
	t.Helper()
	printed, err := output(dir, args...)
	check(t, err)
	return printed
}

func dial(addr string) error {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return err
	}
	return conn.Close()
}
