package testenv

import (
	"net"
	"os"
	"os/exec"
)

// MariaDB starts an empty MariaDB that checks no passwords, and returns its address. It has no database yet.
func MariaDB(t T) string {
	t.Helper()
	program, dir, port := Program(t, "mariadbd", "/usr/sbin/mariadbd"), tempDir(t), reservePort(t)
	// Without the grant tables it needs no system database, which would take seconds to install.
	server := exec.Command(program, "--no-defaults", "--datadir", dir,
		"--socket", dir+"/socket", "--bind-address", loopback, "--port", port,
		"--skip-grant-tables", "--innodb-flush-log-at-trx-commit=0", "--innodb-log-file-size=8M")
	server.Dir = dir
	check(t, dropRoot(server)) // MariaDB refuses to run as root
	return serve(t, server, port)
}

// MongoDB starts an empty mongod, and returns its URI.
func MongoDB(t T) string {
	t.Helper()
	program, dir, port := Program(t, "mongod"), tempDir(t), reservePort(t)
	server := exec.Command(program, "--dbpath", dir, "--bind_ip", loopback, "--port", port, "--nounixsocket")
	return "mongodb://" + serve(t, server, port)
}

// serve starts a server, and returns its address once it listens on the port.
func serve(t T, server *exec.Cmd, port string) string {
	t.Helper()
	addr := net.JoinHostPort(loopback, port)
	start(t, server, os.Kill, func() error { return dial(addr) })
	return addr
}
