package store

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime/internal/link"
)

// fixture is a store on a Redis of its own, behind a tap.
type fixture struct {
	*Store
	t     *testing.T
	tap   *testenv.Tap
	redis *redis.Client // around the tap
	fills atomic.Int64  // that the store has begun to write to a socket
}

var tags = Tags{{Key: "n:{n}:epoch", Field: PlainField}, {Key: "n:{n}:repo", Field: "shape"}}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	addr := testenv.AnyRedis(t)
	f := &fixture{t: t, tap: testenv.NewTap(t, addr), redis: testenv.Client(t, addr)}
	client := redis.NewClient(&redis.Options{Dialer: func(context.Context, string, string) (net.Conn, error) {
		conn, err := net.Dial("tcp", f.tap.Addr)
		return countingConn{conn, &f.fills}, err
	}})
	t.Cleanup(func() { _ = client.Close() })
	l, err := link.New(client, time.Minute, func() {})
	f.must(err)
	t.Cleanup(l.Close)
	f.must(l.Survey(time.Minute, "n"))
	f.Store = New(l, "n:{n}:large")
	return f
}

type countingConn struct {
	net.Conn
	fills *atomic.Int64
}

func (c countingConn) Write(p []byte) (int, error) {
	c.fills.Add(int64(strings.Count(string(p), "\r\nfill\r\n")))
	return c.Conn.Write(p)
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func slots(keys ...string) (all []*Slot) {
	for _, key := range keys {
		all = append(all, &Slot{Key: key, Tags: &tags})
	}
	return all
}

func (f *fixture) claimed(key string, terms Terms) *Slot {
	f.t.Helper()
	one := slots(key)
	f.must(f.Claim(f.t.Context(), one, terms))
	return one[0]
}

func fillOf(slot *Slot, body string) []*Step {
	return []*Step{{Key: slot.Key, Lease: slot.Lease, Action: Fill, Life: time.Hour, Value: bare + body}}
}

func (f *fixture) body(key string) string {
	f.t.Helper()
	one := slots(key)
	f.must(f.Fetch(f.t.Context(), one))
	return one[0].Body
}

// holdReplies lets Redis run the commands that have the word, and keeps their replies back until release is called.
func (f *fixture) holdReplies(word string) (ran <-chan struct{}, release func()) {
	held, release := context.WithCancel(f.t.Context())
	each := make(chan struct{}, 100)
	f.tap.Set(func(cmd testenv.Command, send func() error) error {
		err := send()
		if slices.Contains(cmd, word) && held.Err() == nil {
			each <- struct{}{}
			<-held.Done()
		}
		return err
	})
	return each, release
}

func TestOneCallerWinsALeaseAndFillsIt(t *testing.T) {
	f := newFixture(t)
	first, second := f.claimed("k", Terms{}), f.claimed("k", Terms{})
	equal(t, "who has won", fmt.Sprint(first.Won, second.Won), "true false")
	equal(t, "the lease that the second waits for", second.Lease, first.Lease)
	f.must(f.Finish(fillOf(first, "row")))
	third := f.claimed("k", Terms{})
	equal(t, "what a later claim finds", third.Lease+third.Body, "row")
}

func TestAFillNeedsItsLease(t *testing.T) {
	f := newFixture(t)
	slow := f.claimed("k", Terms{})
	f.must(f.redis.Del(t.Context(), "k").Err())
	next := f.claimed("k", Terms{})
	f.must(f.Finish(fillOf(slow, "old")))
	equal(t, "the body after the slow fill", f.body("k"), "")
	f.must(f.Finish(fillOf(next, "new")))
	equal(t, "the body", f.body("k"), "new")
}

func TestADroppedTagEndsALeaseAndChangesTheTokens(t *testing.T) {
	f := newFixture(t)
	before := f.claimed("k", Terms{})
	f.must(f.redis.Del(t.Context(), tags[1].Key).Err())
	after := f.claimed("k", Terms{})
	equal(t, "a new lease is won", after.Won && after.Lease != before.Lease, true)
	equal(t, "the tokens are the same", after.Tokens == before.Tokens, false)
}

func TestARefreshLeavesTheBodyInUse(t *testing.T) {
	f := newFixture(t)
	f.must(f.Finish(fillOf(f.claimed("k", Terms{}), "checksum and row")))
	due := slots("k")
	f.must(f.Fetch(t.Context(), due))
	f.must(f.Claim(t.Context(), due, Terms{}))
	equal(t, "the refresh has won", due[0].Won, true)
	equal(t, "the body under its lease", f.body("k"), "checksum and row")
	f.must(f.Finish([]*Step{{Key: "k", Lease: due[0].Lease, Action: Release}}))
	equal(t, "the value after its release", f.redis.Get(t.Context(), "k").Val(), bare+"checksum and row")
}

func TestABatchWinsOnlyTheKeysThatAreFree(t *testing.T) {
	f := newFixture(t)
	f.must(f.Finish(fillOf(f.claimed("filled", Terms{}), "row")))
	f.claimed("leased", Terms{})
	mark := fmt.Sprint("1", time.Now().Add(time.Hour).UnixMilli(), "||||")
	f.must(f.redis.Set(t.Context(), "marked", mark, time.Hour).Err())

	batch := slots("a", "b", "filled", "c", "leased", "d", "marked", "e", "f")
	f.must(f.Claim(t.Context(), batch, Terms{}))
	for _, slot := range batch {
		equal(t, slot.Key+" is won", slot.Won, slot.Key != "filled" && slot.Key != "leased")
		equal(t, slot.Key+" is marked", slot.Marked != 0, slot.Key == "marked")
		equal(t, slot.Key+" is free for another", f.claimed(slot.Key, Terms{}).Won, false)
		equal(t, slot.Key+" expires", f.redis.PTTL(t.Context(), slot.Key).Val() > 0, true)
	}
	equal(t, "the filled key's body", f.body("filled"), "row")
}

func TestALeaseEndsAtItsCallersDeadline(t *testing.T) {
	f := newFixture(t)
	f.claimed("waiting", Terms{Ends: time.Now().Add(time.Hour).UnixMilli()})
	equal(t, "won before the deadline", f.claimed("waiting", Terms{}).Won, false)
	gone := f.claimed("gone", Terms{Ends: 1})
	equal(t, "won after it", f.claimed("gone", Terms{}).Won, true)
	equal(t, "won by a third", f.claimed("gone", Terms{}).Won, false)
	f.must(f.Finish(fillOf(gone, "row")))
	equal(t, "the body that the first has filled in after all", f.body("gone"), "row")
}

func TestOnlyTheBackgroundWaitsForTheBackground(t *testing.T) {
	f, background := newFixture(t), Terms{Background: true}
	refresh := f.claimed("k", background)
	f.must(f.Finish([]*Step{{Key: "k", Lease: refresh.Lease, Action: Renew, Life: LeaseLife}}))
	equal(t, "a second refresh wins", f.claimed("k", background).Won, false)
	equal(t, "a caller wins", f.claimed("k", Terms{}).Won, true)
	equal(t, "a second caller wins", f.claimed("k", Terms{}).Won, false)
	equal(t, "a refresh wins from a caller", f.claimed("k", background).Won, false)
}

func TestACancelledClaimGivesUpWhatItHasWon(t *testing.T) {
	f := newFixture(t)
	f.claimed("loads the script", Terms{})
	var keys []string
	for i := range 3 * entriesPerScript {
		keys = append(keys, fmt.Sprint("k", i))
	}
	ctx, cancel := context.WithCancel(t.Context())
	ran, release := f.holdReplies("k0")
	go func() { <-ran; cancel(); release() }()
	equal(t, "the error", f.Claim(ctx, slots(keys...), Terms{}), context.Canceled)
	equal(t, "leases that are left", f.redis.Exists(t.Context(), keys...).Val(), 0)
}

func TestPostWaitsForTheSocketButNotForTheReply(t *testing.T) {
	f := newFixture(t)
	f.Post(fillOf(f.claimed("first", Terms{}), "row"))
	equal(t, "the body of a fill whose script was unknown", f.body("first"), "row")

	slot, before := f.claimed("k", Terms{}), f.fills.Load()
	ran, release := f.holdReplies("fill")
	defer release()
	f.Post(fillOf(slot, "row"))
	equal(t, "fills written when Post returns", f.fills.Load()-before, 1)
	<-ran
	equal(t, "the body", f.body("k"), "row")
}

func TestABodyOpensWithTheSaltThatSealedIt(t *testing.T) {
	const salt = 42
	header := Header{Kind: 'v', Expires: 1 << 42, Lead: 5, Grace: maxSpan, Loaded: 1<<42 - 7}
	value := append(make([]byte, Overhead), "payload"...)
	Seal(value, header, salt)
	_, _, body := splitEntry(string(value))
	opened, payload, sealedWith, ok := Open(body)
	equal(t, "what was opened", fmt.Sprint(opened, payload, sealedWith, ok), fmt.Sprint(header, "payload", salt, true))
	for i := range len(body) {
		changed := []byte(body)
		changed[i] ^= 0x80
		for _, damaged := range []string{body[:i], string(changed)} {
			_, _, sealedWith, ok := Open(damaged)
			equal(t, fmt.Sprint("a body damaged at ", i, " opens"), ok && sealedWith == salt, false)
		}
	}
}
