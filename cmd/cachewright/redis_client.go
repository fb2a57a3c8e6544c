package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// server says how to reach Redis.
type server struct {
	url                         string
	authority, certificate, key string // files
}

// The parsers' own errors quote parts of the URL, and of a broken URL nobody can say which part is the password.
var errURL = errors.New("the URL is not valid: see -help for its forms, and percent-encode any of / ? # @ & % + in a password")

// go-redis logs each failure that it also returns.
var silenceRedis = sync.OnceFunc(logging.Disable)

// client returns a client for the kind of Redis that the URL leads to.
func (s server) client() (redis.UniversalClient, error) {
	silenceRedis()
	// An "@" past the host shows that a password has ended the host early, and would be dialled.
	u, err := url.Parse(s.url)
	if err != nil || u.Scheme != "unix" && u.Hostname() == "" || strings.Contains(u.Path, "@") || strings.Contains(s.url, "#") {
		return nil, errURL
	}
	query, err := url.ParseQuery(u.RawQuery)
	switch {
	case err != nil:
		return nil, errURL
	case query.Has("master_name"):
		return open(s, redis.ParseFailoverURL, func(o *redis.FailoverOptions) *tls.Config { return o.TLSConfig }, func(o *redis.FailoverOptions) *redis.Client {
			o.RouteByLatency, o.RouteRandomly, o.ReplicaOnly = false, false, false
			return redis.NewFailoverClient(o)
		})
	case query.Has("addr"):
		return s.cluster()
	}

	node, err := open(s, redis.ParseURL, func(o *redis.Options) *tls.Config { return o.TLSConfig }, redis.NewClient)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	err = node.ClusterSlots(ctx).Err()
	if _, refused := errors.AsType[redis.Error](err); refused && !redis.IsAuthError(err) || err == nil && u.Scheme == "unix" {
		return node, nil
	}
	if _ = node.Close(); err != nil {
		return nil, err
	}
	return s.cluster()
}

func (s server) cluster() (redis.UniversalClient, error) {
	return open(s, redis.ParseClusterURL, func(o *redis.ClusterOptions) *tls.Config { return o.TLSConfig }, func(o *redis.ClusterOptions) *redis.ClusterClient {
		o.RouteByLatency, o.RouteRandomly, o.ReadOnly = false, false, false
		return redis.NewClusterClient(o)
	})
}

// open makes a client from the URL and the files.
func open[O any, C redis.UniversalClient](s server, parse func(string) (O, error), tlsOf func(O) *tls.Config, client func(O) C) (redis.UniversalClient, error) {
	options, err := parse(s.url)
	if err != nil {
		return nil, errURL
	}
	if err := s.addFiles(tlsOf(options)); err != nil {
		return nil, err
	}
	return client(options), nil
}

func (s server) addFiles(config *tls.Config) error {
	if config == nil && s.authority+s.certificate+s.key != "" {
		return errors.New("-cacert, -cert and -key need a URL that starts with rediss://")
	}
	if s.authority != "" {
		pem, err := os.ReadFile(s.authority)
		if err != nil {
			return fmt.Errorf("-cacert: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("-cacert: %s holds no PEM certificate", s.authority)
		}
	}
	if s.certificate+s.key != "" {
		pair, err := tls.LoadX509KeyPair(s.certificate, cmp.Or(s.key, s.certificate))
		if err != nil {
			return fmt.Errorf("-cert: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return nil
}

var passwordPatterns = []*regexp.Regexp{regexp.MustCompile(`//[^:]*:(.+)@`), regexp.MustCompile(`//([^:]+)@`), regexp.MustCompile(`password=([^&]+)`)}

// withoutPasswords hides the passwords of any URLs among the words, which a server's reply may also quote.
func withoutPasswords(w io.Writer, words []string) io.Writer {
	var secrets []string
	for _, word := range words {
		for _, pattern := range passwordPatterns {
			for _, match := range pattern.FindAllStringSubmatch(word, -1) {
				inPath, _ := url.PathUnescape(match[1])
				inQuery, _ := url.QueryUnescape(match[1])
				quoted := fmt.Sprintf("%q", match[1])
				secrets = append(secrets, match[1], inPath, inQuery, quoted[1:len(quoted)-1])
			}
		}
		// The flag package quotes an unknown flag only as far as its "=".
		if before, _, _ := strings.Cut(word, "="); strings.Contains(before, "://") {
			secrets = append(secrets, before[strings.Index(before, "://"):])
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if secret != "" {
			pairs = append(pairs, secret, "***")
		}
	}
	return redacting{w, strings.NewReplacer(pairs...)}
}

// redacting needs each message in one call to Write.
type redacting struct {
	to     io.Writer
	hidden *strings.Replacer
}

func (r redacting) Write(p []byte) (int, error) {
	_, err := r.hidden.WriteString(r.to, string(p))
	return len(p), err
}
