// Package testenv starts real servers on loopback for tests and benchmarks.
//
// A server stops when its test ends and, on Linux, when the test process dies.
// A test whose program is not installed is skipped, unless CACHEWRIGHT_NO_SKIP=1
// makes that a failure.
package testenv

import (
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"
)

// T is the part of [testing.TB] that this package uses. See also [Main].
type T interface {
	Helper()
	Name() string
	Cleanup(func())
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Main is a [T] for a program or a TestMain. A failure or a missing program
// stops the servers and exits with status 1. The zero value is ready.
type Main struct{ cleanups []func() }

// Close stops everything that was started with m.
func (m *Main) Close() {
	cleanups := m.cleanups
	m.cleanups = nil
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}

// Helper does nothing.
func (m *Main) Helper() {}

// Name returns "main".
func (m *Main) Name() string { return "main" }

// Cleanup registers f for Close.
func (m *Main) Cleanup(f func()) { m.cleanups = append(m.cleanups, f) }

// Fatalf closes m, logs the message and exits.
func (m *Main) Fatalf(format string, args ...any) {
	m.Close()
	log.Fatalf(format, args...)
}

// Skipf is Fatalf: a program has nothing to skip to.
func (m *Main) Skipf(format string, args ...any) { m.Fatalf(format, args...) }

// Program returns the path of the first of the named programs that is
// installed, and skips the test if none is.
func Program(t T, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	reportMissing(t, names[0], "skipped")
	t.Skipf("skipped: %s is not on PATH", names[0])
	return ""
}

// reportMissing appends to the file that `make test` prints at its end, since
// go test shows skips only with -v.
func reportMissing(t T, program, outcome string) {
	t.Helper()
	if os.Getenv("CACHEWRIGHT_NO_SKIP") == "1" {
		t.Fatalf("found no %s, and CACHEWRIGHT_NO_SKIP=1", program)
	}
	path := os.Getenv("CACHEWRIGHT_SKIP_LOG")
	if path == "" {
		return
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	check(t, err)
	_, err = fmt.Fprintf(file, "no %s: %s %s\n", program, outcome, t.Name())
	check(t, err)
	check(t, file.Close())
}

const loopback = "127.0.0.1"

// reservePort returns a port that stays the test's own while its server is down.
// It lies below the ephemeral range, so no outgoing connection takes it, and a UDP
// socket with the same number keeps other test processes off it.
func reservePort(t T) string {
	t.Helper()
	var err error
	for range 100 {
		port := strconv.Itoa(12000 + rand.IntN(20000))
		addr := net.JoinHostPort(loopback, port)
		var claim net.PacketConn
		claim, err = net.ListenPacket("udp", addr)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = claim.Close() })
		err = canBind(addr)
		if err == nil {
			return port
		}
	}
	t.Fatalf("no free port: %v", err)
	return ""
}

func tempDir(t T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "cachewright-")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// await polls until ready returns nil.
func await(t T, what string, ready func() error) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		err := ready()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waiting for %s: %v", what, err)
		}
		time.Sleep(pause)
	}
}

func check(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("testenv: %v", err)
	}
}

func canBind(addr string) error {
	// A child that another goroutine forks would hold this socket until its exec.
	forking.Lock()
	defer forking.Unlock()
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	return listener.Close()
}

// Sleep is time.Sleep with, on Linux, a precision of microseconds.
func Sleep(t T, d time.Duration) {
	if d > 0 {
		check(t, sleep(d))
	}
}

// Port returns a port on loopback that stays the test's own.
func Port(t T) string { return reservePort(t) }
