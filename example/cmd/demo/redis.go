package main

import (
	"os/exec"
	"sync"

	"github.com/cachewright/cachewright/example/internal/embedded"
	"github.com/cachewright/cachewright/internal/testenv"
)

// A server is a kind of Redis that the demo can start on loopback, and kill.
type server struct {
	name, note string
	start      func() (addr string, kill func(), err error)
}

var miniredis = server{"miniredis", "in this process, and far slower than Redis at scripts", embedded.Redis}

// bestServer is a real Redis where one is installed.
func bestServer() server {
	if _, err := exec.LookPath("redis-server"); err != nil {
		return miniredis
	}
	return server{"redis-server", "found on PATH, and started on loopback", func() (string, func(), error) {
		env := new(testenv.Main)
		return testenv.Redis(env).Addr, sync.OnceFunc(env.Close), nil
	}}
}
