package link

import (
	"bytes"
	"context"
	"net"
	"sync"
	"syscall"
)

// go-redis does not say when a command has left. So a call that wants to know ends with one more
// argument, a ticket, which scripts ignore. The link's own connections look for it in what they write.
var (
	ticketPrefix = []byte("!" + process)
	tickets      sync.Map // from a ticket to its func()
)

// OnWritten has written called once a socket of the link's own pool has taken the call, so that it no longer
// depends on this process. That may never happen, even if the call succeeds. The function must not block.
func (c *Call) OnWritten(written func()) *Call {
	c.written = written
	return c
}

func issueTicket(written func()) (ticket string) {
	ticket = "!" + Nonce()
	tickets.Store(ticket, written)
	return ticket
}

type dialer = func(ctx context.Context, network, addr string) (net.Conn, error)

// watching returns a dialer whose connections look for tickets.
func watching(dial dialer) dialer {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		// go-redis asks for the socket to see whether the server has closed an idle connection.
		if socket, ok := conn.(syscall.Conn); ok {
			return watchedSocket{watchedConn{conn}, socket}, nil
		}
		return watchedConn{conn}, nil
	}
}

type watchedConn struct{ net.Conn }

type watchedSocket struct {
	watchedConn
	socket syscall.Conn
}

func (c watchedSocket) SyscallConn() (syscall.RawConn, error) { return c.socket.SyscallConn() }

func (c watchedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	for rest := p[:n]; ; {
		start := bytes.Index(rest, ticketPrefix)
		if start < 0 {
			return n, err
		}
		ticket, after, whole := bytes.Cut(rest[start:], []byte("\r\n"))
		if !whole {
			return n, err
		}
		if written, ok := tickets.LoadAndDelete(string(ticket)); ok {
			written.(func())()
		}
		rest = after
	}
}
