package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"

	"github.com/redis/go-redis/v9"
)

// This file says why Redis could not be used, in terms of the URL and the flags.

const clusterDatabase = "a cluster has only database 0: remove the number from the URL"

// knownReplies has the cause for words in a server's error, which are in lower case. The first match counts.
var knownReplies = []struct{ words, cause string }{
	{"wrongpass", "Redis refused the user or the password"},
	{"noauth", "Redis wants a password: give one in the URL, where -help says"},
	{"without any password configured", "this Redis has no password: remove it from the URL"},
	{"db index is out of range", "Redis has no database with the URL's number"},
	{"select is not allowed in cluster mode", clusterDatabase},
	{"noperm", "the user's ACL must allow this namespace's keys, and the commands that the manual lists"},
	{"unknown command 'sentinel'", "the URL has a master_name, but its host is no Sentinel"},
	{"unknown command 'evalsha'", "this server runs no scripts. If it is a Sentinel, add ?master_name=NAME to the URL"},
	{"readonly", "this server is a replica: give the URL of its primary"},
}

// explain puts the cause before an error, if it is one of reaching Redis.
func (d *dialer) explain(err error) error {
	latest := d.latest.Load()
	if failed, ok := errors.AsType[dialError](err); ok {
		return failed
	}
	if latest == nil {
		return err
	}
	if latest.err != nil && isTimeout(err) {
		return latest.err
	}
	if cause := d.cause(latest.addr, err); cause != "" {
		return fmt.Errorf("%s: %s", cause, printable(err.Error()))
	}
	return err
}

func (d *dialer) cause(addr string, err error) string {
	text := strings.ToLower(err.Error())
	_, replied := errors.AsType[redis.Error](err)
	switch {
	case errors.Is(err, redis.Nil):
		return "the Sentinels watch no primary with the URL's master_name"
	case replied:
		for _, known := range knownReplies {
			if strings.Contains(text, known.words) {
				return known.cause
			}
		}
	// With TLS 1.3, a server refuses the client after the handshake seems to have worked.
	case strings.Contains(text, "remote error: tls") || hungUp(err) && d.tls != nil:
		return addr + " ended the TLS session: if it wants a client's certificate, check -cert and -key"
	case d.tls == nil && (hungUp(err) || isGarbled(text)) && speaksTLS(addr):
		return addr + " speaks TLS: start the URL with rediss://"
	case hungUp(err):
		return addr + " hung up without an answer: it is not Redis, or it has just gone down"
	case isGarbled(text):
		return addr + " is not Redis, since it answers in another protocol"
	case isTimeout(err):
		return addr + " takes connections but does not answer: Redis is hung, or this is not Redis"
	}
	return ""
}

func whyUnreachable(addr string, err error) string {
	switch _, noName := errors.AsType[*net.DNSError](err); {
	case noName:
		return "cannot find the host of " + addr + " in DNS"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "nothing listens at " + addr + ": Redis is down, or the host or the port is wrong"
	case isTimeout(err):
		return addr + " does not answer: the host is down, or a firewall is in the way"
	}
	return "cannot connect to " + addr
}

func whyNoTLS(addr string, err error) string {
	_, unknown := errors.AsType[x509.UnknownAuthorityError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, plain := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case unknown:
		return "the certificate of " + addr + " is not from a trusted authority: name that in -cacert"
	case untrusted:
		return "the certificate of " + addr + " is not valid"
	// A plain Redis may wait for the rest of what it takes for a command.
	case plain || hungUp(err) || isTimeout(err):
		return addr + " does not answer in TLS: if this Redis has none, start the URL with redis://"
	}
	return addr + " refused the TLS handshake: if it wants a client's certificate, check -cert and -key"
}

// speaksTLS reports whether a server gets as far as showing a certificate.
func speaksTLS(addr string) bool {
	var shown bool
	host, _, _ := net.SplitHostPort(addr)
	_, _ = connect(context.Background(), "tcp", addr, &tls.Config{
		ServerName: host, InsecureSkipVerify: true, // the handshake never completes
		VerifyConnection: func(tls.ConnectionState) error {
			shown = true
			return errors.New("seen enough")
		},
	})
	return shown
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

func isTimeout(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return ok && failure.Timeout()
}

// isGarbled knows go-redis's words for a reply that is not in Redis's protocol.
func isGarbled(text string) bool {
	return strings.Contains(text, "redis: can't parse") || strings.Contains(text, "redis: invalid reply")
}
