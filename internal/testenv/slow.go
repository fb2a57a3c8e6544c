package testenv

import (
	"net"
	"sync"
	"time"
)

// SlowToOpen delays a connection's first write, which is a client's greeting.
func SlowToOpen(conn net.Conn, delay time.Duration) net.Conn {
	return slowConn{conn, sync.OnceFunc(func() { time.Sleep(delay) })}
}

type slowConn struct {
	net.Conn
	open func()
}

func (c slowConn) Write(p []byte) (int, error) {
	c.open()
	return c.Conn.Write(p)
}
