// Package embedded runs a database and a Redis inside the process, so that the
// examples need nothing but Go.
package embedded

import (
	"crypto/rand"
	"database/sql"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	_ "modernc.org/sqlite" // the driver
)

// SQLite opens an empty database in memory, which lasts until it is closed.
func SQLite() (*sql.DB, error) {
	// The memdb file system lets the pool's connections share it.
	return sql.Open("sqlite", "file:/"+rand.Text()+"?vfs=memdb&_pragma=busy_timeout(5000)")
}

// Redis starts a miniredis on loopback. It is safe to call stop more than once.
func Redis() (addr string, stop func(), err error) {
	server, err := miniredis.Run()
	if err != nil {
		return "", nil, err
	}
	done := make(chan struct{})
	go func() {
		// Keys in miniredis expire only as it is told that time has passed.
		ticks, last := time.Tick(20*time.Millisecond), time.Now()
		for {
			select {
			case <-done:
				return
			case now := <-ticks:
				server.FastForward(now.Sub(last))
				last = now
			}
		}
	}()
	return server.Addr(), sync.OnceFunc(func() {
		close(done)
		server.Close()
	}), nil
}
