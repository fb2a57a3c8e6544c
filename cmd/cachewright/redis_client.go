package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// server says how to reach Redis.
type server struct {
	url                         string
	authority, certificate, key string // files

	dialer dialer
}

// go-redis logs each failure that it also returns.
var silenceRedis = sync.OnceFunc(logging.Disable)

// badURL quotes nothing, unlike the parsers. Of a broken URL, nobody can say which part is the password.
func badURL(cause string) error {
	return fmt.Errorf("the URL is not valid: %s. See -help for its forms, "+
		"and percent-encode any of / ? # @ & %% + in a password", cause)
}

var (
	errOption    = badURL("its query has an unknown option, or a bad value")
	databasePath = regexp.MustCompile(`^/?\d*/?$`)
)

func parseURL(text string) (*url.URL, error) {
	scheme, _, _ := strings.Cut(text, "://")
	u, err := url.Parse(text)
	switch {
	case !slices.Contains([]string{"redis", "rediss", "unix"}, strings.ToLower(scheme)):
		return nil, badURL("it must start with redis://, rediss:// or unix://")
	// An "@" past the host shows that a password has ended the host early, and would be dialled.
	case err != nil || strings.Contains(u.Path, "@") || strings.Contains(text, "#"):
		return nil, badURL("its user, password, host or port cannot be read")
	case u.Scheme != "unix" && u.Hostname() == "":
		return nil, badURL("it has no host")
	case u.Scheme != "unix" && !databasePath.MatchString(u.Path):
		return nil, badURL("what follows the host must be a database number")
	}
	if _, err := url.ParseQuery(u.RawQuery); err != nil {
		return nil, errOption
	}
	return u, nil
}

// client returns a client for the kind of Redis that the URL leads to.
func (s *server) client() (redis.UniversalClient, error) {
	silenceRedis()
	u, err := parseURL(s.url)
	switch {
	case err != nil:
		return nil, err
	case u.Query().Has("master_name"):
		return s.sentinel()
	case u.Query().Has("addr"):
		return s.cluster(u)
	}

	node, err := s.node()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*connectTimeout)
	defer cancel()
	err = node.ClusterSlots(ctx).Err()
	_, replied := errors.AsType[redis.Error](err)
	if noCluster := replied && !redis.IsAuthError(err); noCluster || err == nil && u.Scheme == "unix" {
		return node, nil
	}
	_ = node.Close()
	if err != nil {
		return nil, err
	}
	return s.cluster(u)
}

// Each client dials once, since retries would use up the time in which the cause can be reported.

func (s *server) node() (redis.UniversalClient, error) {
	o, err := redis.ParseURL(s.url)
	if err != nil {
		return nil, errOption
	}
	if err := s.useTLS(o.TLSConfig); err != nil {
		return nil, err
	}
	o.Dialer, o.DialerRetries, o.MaxRetries = s.dialer.dial, 1, -1
	return redis.NewClient(o), nil
}

func (s *server) sentinel() (redis.UniversalClient, error) {
	o, err := redis.ParseFailoverURL(s.url)
	if err != nil {
		return nil, errOption
	}
	if err := s.useTLS(o.TLSConfig); err != nil {
		return nil, err
	}
	o.Dialer, o.DialerRetries, o.MaxRetries = s.dialer.dial, 1, -1
	o.RouteByLatency, o.RouteRandomly, o.ReplicaOnly = false, false, false
	return redis.NewFailoverClient(o), nil
}

func (s *server) cluster(u *url.URL) (redis.UniversalClient, error) {
	if strings.Trim(u.Path, "/0") != "" {
		return nil, errors.New(clusterDatabase)
	}
	o, err := redis.ParseClusterURL(s.url)
	if err != nil {
		return nil, errOption
	}
	if err := s.useTLS(o.TLSConfig); err != nil {
		return nil, err
	}
	o.Dialer, o.DialerRetries = s.dialer.dial, 1
	o.RouteByLatency, o.RouteRandomly, o.ReadOnly = false, false, false
	return redis.NewClusterClient(o), nil
}

// useTLS adds the files to the URL's settings, which are nil without TLS, and gives those to the dialer.
func (s *server) useTLS(config *tls.Config) error {
	if config == nil && s.authority+s.certificate+s.key != "" {
		return errors.New("-cacert, -cert and -key need a URL that starts with rediss://")
	}
	if s.authority != "" {
		pem, err := os.ReadFile(s.authority)
		if err != nil {
			return fmt.Errorf("-cacert: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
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
	s.dialer.tls = config
	return nil
}
