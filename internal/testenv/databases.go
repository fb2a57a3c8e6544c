package testenv

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
)

var mysqlProgram = os.Getenv("CACHEWRIGHT_MYSQL")

// MariaDB starts an empty MariaDB that checks no passwords, and returns its address. It has no database yet.
// If CACHEWRIGHT_MYSQL names the mysqld of MySQL 8, it starts that instead. The user is root on both.
func MariaDB(t T) string {
	t.Helper()
	if mysqlProgram != "" {
		return startMySQL(t)
	}
	program, dir, port := Program(t, "mariadbd", "/usr/sbin/mariadbd"), tempDir(t), reservePort(t)
	// Without the grant tables it needs no system database, which would take seconds to install.
	server := exec.Command(program, "--no-defaults", "--datadir", dir,
		"--socket", dir+"/socket", "--bind-address", loopback, "--port", port,
		"--skip-grant-tables", "--innodb-flush-log-at-trx-commit=0", "--innodb-log-file-size=8M")
	server.Dir = dir
	check(t, dropRoot(server)) // MariaDB refuses to run as root
	return serve(t, server, port)
}

func startMySQL(t T) string {
	t.Helper()
	program, dir, port := Program(t, mysqlProgram), tempDir(t), reservePort(t)
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, append([]string{
			"--no-defaults", "--datadir", dir + "/data", "--skip-log-bin", "--performance-schema=0",
			"--innodb-flush-log-at-trx-commit=0", "--innodb-flush-method=nosync",
		}, args...)...)
		cmd.Dir = dir
		check(t, dropRoot(cmd))
		return cmd
	}
	// Without the grant tables MySQL would not listen, so it gets a root with no password.
	create := command("--initialize-insecure")
	if output, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", create, err, output)
	}
	return serve(t, command("--socket", dir+"/socket", "--bind-address", loopback, "--port", port, "--mysqlx=0"), port)
}

// DumpMySQL returns a database's schema, as the dump program of the server from [MariaDB] prints it.
func DumpMySQL(t T, addr, database string) string {
	t.Helper()
	program := "mariadb-dump"
	if mysqlProgram != "" {
		program = filepath.Join(filepath.Dir(mysqlProgram), "mysqldump")
	}
	host, port, err := net.SplitHostPort(addr)
	check(t, err)
	return Run(t, "", Program(t, program), "--no-defaults", "--protocol=tcp", "--host", host, "--port", port,
		"--user=root", "--no-data", "--skip-lock-tables", database)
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
