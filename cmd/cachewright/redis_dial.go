package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"
)

// connectTimeout ends before the deadline of a command, whose own error would name no cause.
const connectTimeout = 3 * time.Second

// dialer connects to each host of a Redis, and remembers how the latest attempt went.
type dialer struct {
	tls    *tls.Config // nil without TLS
	latest atomic.Pointer[attempt]
}

type attempt struct {
	addr string
	err  error
}

// dialError names why there is no connection.
type dialError struct{ error }

func (e dialError) Unwrap() error { return e.error }

func (d *dialer) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := connect(ctx, network, addr, d.tls)
	// One certificate may serve all hosts under the URL's name. If it does not, each host has its own.
	if _, otherName := errors.AsType[x509.HostnameError](err); otherName {
		own := d.tls.Clone()
		own.ServerName, _, _ = net.SplitHostPort(addr)
		conn, err = connect(ctx, network, addr, own)
	}
	if !errors.Is(ctx.Err(), context.Canceled) {
		d.latest.Store(&attempt{addr, err})
	}
	return conn, err
}

func connect(ctx context.Context, network, addr string, config *tls.Config) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, dialError{fmt.Errorf("%s: %w", whyUnreachable(addr, err), err)}
	}
	if config == nil {
		return conn, nil
	}
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, dialError{fmt.Errorf("%s: %w", whyNoTLS(addr, err), err)}
	}
	return secure, nil
}
