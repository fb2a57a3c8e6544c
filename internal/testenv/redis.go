package testenv

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

var redisProgram = cmp.Or(os.Getenv("CACHEWRIGHT_REDIS"), "redis-server")

// Server is a process that speaks the Redis protocol. Call its methods from one goroutine at a time.
type Server struct {
	Addr string

	t         T
	program   string
	args      []string
	dir, port string
	process   *process
	snapshot  []byte
}

// Redis starts an empty redis-server that saves nothing by itself, or the program
// that CACHEWRIGHT_REDIS names, such as valkey-server.
// args are more configuration, such as "--maxmemory", "8mb".
func Redis(t T, args ...string) *Server {
	t.Helper()
	s := newServer(t, redisProgram)
	s.args = slices.Concat(s.args, []string{"--save", "", "--repl-diskless-sync-delay", "0"}, args)
	s.start()
	return s
}

// Kvrocks starts an empty kvrocks, which has the BF.* commands. Its data survives Restart.
func Kvrocks(t T, args ...string) *Server {
	t.Helper()
	s := newServer(t, "kvrocks")
	s.args = slices.Concat(s.args, []string{"--workers", "2", "--log-dir", "stdout"}, args)
	s.start()
	return s
}

// AnyRedis returns the address of a new redis-server or, where none is on PATH,
// of a miniredis whose TTLs tick.
func AnyRedis(t T) string {
	t.Helper()
	if _, err := exec.LookPath(redisProgram); err == nil {
		return Redis(t).Addr
	}
	reportMissing(t, redisProgram, "used miniredis in")
	return Miniredis(t)
}

// Miniredis returns the address of a new miniredis whose TTLs tick.
func Miniredis(t T) string {
	t.Helper()
	program, err := buildMiniredis()
	check(t, err)
	port := reservePort(t)
	return serve(t, exec.Command(program, net.JoinHostPort(loopback, port)), port)
}

// buildMiniredis returns the path of internal/miniredis in the build cache.
var buildMiniredis = sync.OnceValues(func() (string, error) {
	root, err := rootDir()
	if err != nil {
		return "", err
	}
	return output(filepath.Join(root, "internal", "miniredis"), "go", "tool", "-n", "miniredis")
})

// Client returns a new go-redis client with default options, closed when the test ends.
func Client(t T, addr string) *redis.Client {
	return closeAtEnd(t, redis.NewClient(&redis.Options{Addr: addr}))
}

func closeAtEnd[C redis.UniversalClient](t T, client C) C {
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func newServer(t T, program string) *Server {
	t.Helper()
	s := &Server{t: t, program: Program(t, program), dir: tempDir(t), port: reservePort(t)}
	s.Addr = net.JoinHostPort(loopback, s.port)
	s.args = []string{"--bind", loopback, "--port", s.port, "--dir", s.dir}
	return s
}

func (s *Server) start(args ...string) {
	s.t.Helper()
	cmd := exec.Command(s.program, slices.Concat(s.args, args)...)
	cmd.Dir = s.dir
	s.process = start(s.t, cmd, os.Kill, func() error {
		// Dial first: go-redis logs each refusal and backs off.
		if err := dial(s.Addr); err != nil {
			return err
		}
		if err := s.do("PING").Err(); !redis.IsAuthError(err) {
			return err
		}
		return nil
	})
}

// do runs one command on a connection of its own, which no earlier fault has touched.
func (s *Server) do(args ...any) *redis.Cmd {
	client := redis.NewClient(&redis.Options{Addr: s.Addr, Protocol: 2, MaxRetries: -1, ReadTimeout: time.Minute})
	defer client.Close()
	return client.Do(context.Background(), args...)
}

// awaitReply repeats a command until its reply holds want.
func (s *Server) awaitReply(want string, args ...any) {
	s.t.Helper()
	await(s.t, fmt.Sprintf("%q in %v of %s", want, args, s.Addr), func() error {
		reply, err := s.do(args...).Result()
		if err == nil && !strings.Contains(fmt.Sprint(reply), want) {
			return fmt.Errorf("got %v", reply)
		}
		return err
	})
}

func (s *Server) awaitReplication() {
	s.t.Helper()
	s.awaitReply("master_link_status:up", "INFO", "replication")
}

// Client returns a new client of s with default options, closed when the test ends.
func (s *Server) Client() *redis.Client { return Client(s.t, s.Addr) }

// Kill ends the process with SIGKILL, if it runs. Its port stays reserved.
func (s *Server) Kill() { s.process.end(os.Kill) }

// Restart kills the server and starts it empty on the same port, with args added for this run.
func (s *Server) Restart(args ...string) {
	s.t.Helper()
	s.Kill()
	check(s.t, os.RemoveAll(s.dumpPath()))
	s.start(args...)
}

// Save takes a snapshot for RestartFromSnapshot.
func (s *Server) Save() {
	s.t.Helper()
	check(s.t, s.do("SAVE").Err())
	var err error
	s.snapshot, err = os.ReadFile(s.dumpPath())
	check(s.t, err)
}

// RestartFromSnapshot kills the server and starts it on the same port with the data of the last Save.
func (s *Server) RestartFromSnapshot() {
	s.t.Helper()
	if s.snapshot == nil {
		s.t.Fatalf("testenv: RestartFromSnapshot needs a Save first")
	}
	s.Kill()
	check(s.t, os.WriteFile(s.dumpPath(), s.snapshot, 0o600))
	s.start()
}

func (s *Server) dumpPath() string { return filepath.Join(s.dir, "dump.rdb") }

// Pause stops the process: connections stay open and nothing answers.
func (s *Server) Pause() {
	s.t.Helper()
	check(s.t, s.process.signal("STOP"))
}

// Resume undoes Pause. The server then runs what it was sent meanwhile.
func (s *Server) Resume() {
	s.t.Helper()
	check(s.t, s.process.signal("CONT"))
}
