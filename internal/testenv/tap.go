package testenv

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// Tap is a proxy that lets a test watch, hold, repeat or fail each command to a Redis.
// Unlike a client's hook, it sees those on every connection.
type Tap struct {
	Addr string

	intercept atomic.Pointer[Interceptor]
}

// Command is a command's words. A transaction counts as the one command in it.
type Command []string

// Name returns the command's first word.
func (c Command) Name() string { return strings.ToLower(c[0]) }

// An Interceptor calls send to have Redis run the command. If it returns an error, the client gets that for a reply.
type Interceptor func(cmd Command, send func() error) error

// NewTap starts a tap in front of the address target.
func NewTap(t T, target string) *Tap {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		t.Fatalf("starting a tap: %v", err)
	}
	life, end := context.WithCancel(context.Background())
	t.Cleanup(func() { end(); _ = listener.Close() })
	tap := &Tap{Addr: listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go tap.serve(life, client, target)
		}
	}()
	return tap
}

// Set replaces the interceptor, for the commands that arrive from now on. With nil, all pass.
func (tap *Tap) Set(f Interceptor) { tap.intercept.Store(&f) }

func (tap *Tap) serve(life context.Context, client net.Conn, target string) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	defer context.AfterFunc(life, func() { _, _ = client.Close(), server.Close() })()

	requests, replies := bufio.NewReader(client), bufio.NewReader(server)
	for {
		var request, reply bytes.Buffer
		cmd, err := readValue(requests, &request)
		parts := 1
		if err == nil && cmd.Name() == "multi" {
			cmd, _ = readValue(requests, &request)
			_, err = readValue(requests, &request)
			parts = 3
		}
		if err != nil {
			return
		}
		send := func() error {
			reply.Reset()
			_, err := server.Write(request.Bytes())
			for i := 0; i < parts && err == nil; i++ {
				_, err = readValue(replies, &reply)
			}
			return err
		}
		greeting := slices.Contains([]string{"hello", "client"}, cmd.Name())
		if f := tap.intercept.Load(); f == nil || *f == nil || greeting {
			err = send()
		} else {
			err = (*f)(cmd, send)
		}
		if err != nil {
			reply.Reset()
			reply.WriteString(strings.Repeat(fmt.Sprintf("-ERR %q\r\n", err), parts))
		}
		if _, err := client.Write(reply.Bytes()); err != nil {
			return
		}
	}
}

// readValue copies one value of Redis's protocol to raw, and returns the strings in it.
func readValue(from *bufio.Reader, raw *bytes.Buffer) (words Command, err error) {
	line, err := from.ReadString('\n')
	if err != nil {
		return nil, err
	}
	raw.WriteString(line)
	n, _ := strconv.Atoi(strings.TrimSpace(line[1:]))
	switch kind := line[0]; {
	case (kind == '$' || kind == '=') && n >= 0:
		text := make([]byte, n+len("\r\n"))
		_, err = io.ReadFull(from, text)
		raw.Write(text)
		return Command{string(text[:n])}, err
	case kind == '%':
		n *= 2
	case kind != '*' && kind != '~':
		return nil, nil
	}
	for ; n > 0 && err == nil; n-- {
		var inner Command
		inner, err = readValue(from, raw)
		words = append(words, inner...)
	}
	return words, err
}
