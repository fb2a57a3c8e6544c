package testenv

import (
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// Postgres starts an empty PostgreSQL that never syncs to disk, and returns its URL.
// args are more configuration, such as "-c", "shared_buffers=256MB".
func Postgres(t T, args ...string) string {
	t.Helper()
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	slices.Reverse(debian)
	initdb, err := filepath.EvalSymlinks(Program(t, append([]string{"initdb"}, debian...)...))
	check(t, err)

	dir, port := tempDir(t), reservePort(t)
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(filepath.Dir(initdb), name), args...)
		cmd.Dir = dir
		check(t, dropRoot(cmd)) // PostgreSQL refuses to run as root
		return cmd
	}
	create := command("initdb", "-D", dir, "-U", "postgres", "--auth=trust", "--no-sync", "--no-locale", "-E", "UTF8")
	if output, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", create, err, output)
	}
	server := command("postgres", append([]string{
		"-D", dir, "-h", loopback, "-p", port, "-k", "", "-N", "400",
		"-c", "fsync=off", "-c", "synchronous_commit=off", "-c", "full_page_writes=off",
	}, args...)...)
	// SIGQUIT, unlike SIGKILL, lets it end its children and free its shared memory.
	start(t, server, syscall.SIGQUIT, func() error {
		return command("pg_isready", "-h", loopback, "-p", port, "-U", "postgres").Run()
	})
	return "postgres://postgres@" + loopback + ":" + port + "/postgres?sslmode=disable"
}
