package main

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/internal/testenv/check"
)

// No test may ask a name server. The hosts file still gives localhost.
func init() {
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("no name server")
	}}
}

// listening starts a server that is not Redis, and returns its address.
func listening(t *testing.T, serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.OK(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func TestRedisNamesWhyItCannotConnect(t *testing.T) {
	t.Parallel()
	plain := testenv.Redis(t, operatorUser(t)...).Addr
	guarded := testenv.Redis(t, "--requirepass", "hunter4").Addr
	file, _ := selfSigned(t, "127.0.0.1")
	_, secure := withTLS(t, file, file, operatorUser(t)...)
	node := testenv.Redis(t, "--cluster-enabled", "yes", "--cluster-port", testenv.Port(t)).Addr
	down := "127.0.0.1:" + testenv.Port(t)
	sentinel, widowed := testenv.SentinelOf(t, guarded).Addr, testenv.SentinelOf(t, down).Addr
	web := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(web.Close)
	silent := listening(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	curt := listening(t, func(net.Conn) {})

	// The cases mostly wait, so they all run at once.
	var cases sync.WaitGroup
	defer cases.Wait()
	for name, c := range map[string]struct {
		url, want string
		flags     []string
	}{
		"down":                   {url: urlOf("redis", down), want: "nothing listens at " + down},
		"down, with TLS":         {url: urlOf("rediss", down), want: "nothing listens at " + down},
		"a cluster is down":      {url: urlOf("redis", down) + "?addr=" + down, want: "nothing listens at " + down},
		"a Sentinel is down":     {url: "redis://" + down + "?master_name=main", want: "nothing listens at " + down},
		"a primary is down":      {url: "redis://" + widowed + "?master_name=main", want: "nothing listens at " + down},
		"DNS":                    {url: urlOf("redis", "cache.invalid:6379"), want: "cache.invalid:6379 in DNS"},
		"TLS to plain":           {url: urlOf("rediss", plain), want: "start the URL with redis://"},
		"TLS to a plain cluster": {url: urlOf("rediss", node) + "?addr=" + node, want: "start the URL with redis://"},
		"TLS to plain Sentinel":  {url: "rediss://" + sentinel + "?master_name=main", want: "URL with redis://"},
		"plain to TLS":           {url: urlOf("redis", secure), want: "start the URL with rediss://"},
		"an unknown authority":   {url: urlOf("rediss", secure), want: "-cacert"},
		"no client certificate":  {urlOf("rediss", secure), "check -cert", []string{"-cacert", file}},
		"another host's":         {urlOf("rediss", byName(secure)), "is not valid", []string{"-cacert", file}},
		"no password":            {url: "redis://" + guarded, want: "wants a password"},
		"a wrong password":       {url: "redis://:hunter5@" + guarded, want: "refused the user or the password"},
		"a primary's password":   {url: "redis://" + sentinel + "?master_name=main", want: "wants a password"},
		"no such database":       {url: "redis://" + plain + "/99", want: "no database with the URL's number"},
		"a database's name":      {url: "redis://" + plain + "/shop", want: "must be a database number"},
		"a cluster's database":   {url: "redis://" + node + "/3", want: "only database 0"},
		"a cluster's, with addr": {url: "redis://" + node + "/3?addr=" + node, want: "only database 0"},
		"no master_name":         {url: "redis://" + sentinel, want: "add ?master_name="},
		"a wrong master_name":    {url: "redis://" + sentinel + "?master_name=other", want: "watch no primary"},
		"no Sentinel":            {url: "redis://" + plain + "?master_name=main", want: "is no Sentinel"},
		"a web server":           {url: urlOf("redis", web.Listener.Addr().String()), want: "is not Redis"},
		"a silent server":        {url: urlOf("redis", silent), want: "does not answer"},
		"one that hangs up":      {url: urlOf("redis", curt), want: "is not Redis"},
		"another scheme":         {url: urlOf("https", plain), want: "must start with redis://"},
		"no host":                {url: "redis:///0", want: "it has no host"},
		"an unknown option":      {url: "redis://" + plain + "?hunter=1", want: "unknown option"},
	} {
		for _, command := range [][]string{{"status"}, {"mode", "*", "on"}, {"invalidate", "*"}} {
			cases.Go(func() {
				t.Run(name+"/"+command[0], func(t *testing.T) {
					args := append([]string{"-url", c.url, "-namespace", "shop"}, c.flags...)
					wantIn(t, redisOutput(t, exitFailed, append(args, command...)...), c.want)
				})
			})
		}
	}
}
