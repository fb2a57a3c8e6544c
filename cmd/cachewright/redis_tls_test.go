package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/internal/testenv/check"
)

func tempFile(t *testing.T, parts ...[]byte) string {
	file := filepath.Join(t.TempDir(), "file.pem")
	check.OK(t, os.WriteFile(file, slices.Concat(parts...), 0o600))
	return file
}

// settings returns those of a client that trusts the certificates in a file, and shows the first.
func settings(t *testing.T, authority, certificate string) *tls.Config {
	config := new(tls.Config)
	check.OK(t, (&server{authority: authority, certificate: certificate}).useTLS(config))
	return config
}

// selfSigned returns a file with a certificate for one host and its key, and a client's settings that use it.
func selfSigned(t *testing.T, host string) (file string, config *tls.Config) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check.OK(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = host
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	check.OK(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	check.OK(t, err)
	file = tempFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
	return file, settings(t, file, file)
}

// twoHosts returns a certificate for each of loopback's two names, and a file of authorities with both.
func twoHosts(t *testing.T) (named, numbered, both string) {
	named, _ = selfSigned(t, "localhost")
	numbered, _ = selfSigned(t, "127.0.0.1")
	first, err := os.ReadFile(named)
	check.OK(t, err)
	second, err := os.ReadFile(numbered)
	check.OK(t, err)
	return named, numbered, tempFile(t, first, second)
}

func byName(addr string) string { return strings.Replace(addr, "127.0.0.1", "localhost", 1) }

func tlsArgs(port, file, authority string) []string {
	return []string{
		"--tls-port", port, "--tls-cert-file", file, "--tls-key-file", file, "--tls-ca-cert-file", authority,
	}
}

// withTLS starts a server that also has a TLS port, where it asks for a client's certificate from the authority.
func withTLS(t *testing.T, file, authority string, args ...string) (s *testenv.Server, addr string) {
	port := testenv.Port(t)
	return testenv.Redis(t, slices.Concat(args, tlsArgs(port, file, authority))...), net.JoinHostPort("127.0.0.1", port)
}

func tlsNode(t *testing.T, file, authority string) (s *testenv.Server, addr, bus string) {
	bus = testenv.Port(t)
	s, addr = withTLS(t, file, authority, append(operatorUser(t, "+cluster|slots"),
		"--cluster-enabled", "yes", "--cluster-port", bus,
		"--tls-cluster", "yes", "--cluster-announce-ip", "127.0.0.1")...)
	return s, addr, bus
}

func eventually(t *testing.T, ready func() error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ready() != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			check.OK(t, ready())
		}
	}
}

func ownAllSlots(t *testing.T, s *testenv.Server) {
	admin := s.Client()
	check.OK(t, admin.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
	eventually(t, func() error { return admin.Del(t.Context(), "any").Err() })
}

// tlsCluster starts a cluster of one node.
func tlsCluster(t *testing.T, file string) (addr string) {
	s, addr, _ := tlsNode(t, file, file)
	ownAllSlots(t, s)
	return addr
}

func clusterClient(t *testing.T, addr string, config *tls.Config) *redis.ClusterClient {
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{addr}, TLSConfig: config})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// clusterWithOwnCertificates has the URL name a node without slots, whose certificate differs from the owner's.
func clusterWithOwnCertificates(t *testing.T) (redis.UniversalClient, []string) {
	named, numbered, both := twoHosts(t)
	seed, seedAddr, _ := tlsNode(t, named, both)
	owner, ownerAddr, bus := tlsNode(t, numbered, both)
	ownAllSlots(t, owner)
	admin := seed.Client()
	_, port, _ := net.SplitHostPort(ownerAddr)
	check.OK(t, admin.Do(t.Context(), "CLUSTER", "MEET", "127.0.0.1", port, bus).Err())
	eventually(t, func() error {
		if err := admin.Get(t.Context(), "any").Err(); !redis.HasErrorPrefix(err, "MOVED") {
			return err
		}
		return nil
	})
	return clusterClient(t, ownerAddr, settings(t, both, named)),
		[]string{"-url", urlOf("rediss", byName(seedAddr)), "-cacert", both, "-cert", named}
}

func sentinelWithOwnCertificates(t *testing.T) (redis.UniversalClient, []string) {
	named, numbered, both := twoHosts(t)
	primary, primaryAddr := withTLS(t, numbered, both, operatorUser(t)...)
	port := testenv.Port(t)
	testenv.SentinelOf(t, primaryAddr, append(tlsArgs(port, named, both),
		"--tls-replication", "yes", "--user", "watcher", "on", ">hunter3", "+@all", "&*")...)
	query := url.Values{"master_name": {"main"}, "username": {"operator"}, "password": {password}}
	location := "rediss://watcher:hunter3@localhost:" + port + "?" + query.Encode()
	return primary.Client(), []string{"-url", location, "-cacert", both, "-cert", named}
}
