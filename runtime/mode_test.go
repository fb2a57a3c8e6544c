package runtime_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/wrap"
)

func TestModesSwitchWhileRunning(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("cached")
		modes := map[string]runtime.Mode{"Rows.ByID": runtime.On}
		in := join(db, setup{Options: runtime.Options{Mode: runtime.WritesOnly, Modes: modes}})
		equal(t, "the modes", in.stats("ByID").Mode+" "+in.stats("Count").Mode, "on writes-only")
		in.expect(1, "cached")
		db.set(1, "origin")
		must(t, in.cache.SetMode("Rows", runtime.WritesOnly))
		equal(t, "the rows", in.name(t.Context(), 1)+in.names(1), "originorigin")
		must(t, in.cache.SetMode("Rows.ByID", runtime.On))
		in.expect(1, "cached")

		must(t, in.cache.SetMode("", runtime.WritesOnly))
		in.put(1, "written")
		must(t, in.cache.SetMode("", runtime.On))
		in.expect(1, "written")
		equal(t, "an unknown name fails", in.cache.SetMode("Rows.ByI", runtime.On) != nil, true)
	})
}

func verifying(o runtime.Options) (setup, chan runtime.Mismatch) {
	reports := make(chan runtime.Mismatch, 100)
	o.OnMismatch, o.Settle = func(m runtime.Mismatch) { reports <- m }, 200*time.Millisecond
	return setup{Options: o}, reports
}

func TestVerifyNamesTheFieldButNoValue(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		var log lockedText
		db := newTable("secret")
		s, reports := verifying(runtime.Options{Mode: runtime.Verify, Logger: slog.New(slog.NewTextHandler(&log, nil))})
		in := join(db, s)
		equal(t, "the rows", in.names(1, 2)+in.names(1, 2), "secretsecret")
		db.set(1, "secret too")
		in.expect(1, "secret too")
		equal(t, "the report", <-reports, runtime.Mismatch{Repository: "Rows", Method: "ByID", Field: "result.Name"})
		db.set(2, "b")
		equal(t, "the rows", in.names(2), "b")
		equal(t, "the report", <-reports, runtime.Mismatch{Repository: "Rows", Method: "ByIDs", Field: "result"})
		equal(t, "the log names the field", strings.Contains(log.String(), "result.Name"), true)
		equal(t, "the log has a value", strings.Contains(log.String(), "secret"), false)
	})
}

func TestVerifyGivesEveryCallerTheOriginsAnswer(t *testing.T) {
	p := newPair(t, setup{})
	p.stored(p.a, "old")
	p.db.set(1, "changed")
	must(t, p.b.cache.SetMode("", runtime.Verify))
	equal(t, "cold keys", p.b.names(2)+p.b.names(3), "") // so the next lookup is a shared one
	claim := p.tapB.holdReply(t, having(entryKey))
	var waiting, callers sync.WaitGroup
	callers.Go(func() { p.b.expect(1, "changed") })
	<-claim.reached
	for range 20 {
		waiting.Add(1)
		callers.Go(func() {
			equal(t, "the name", p.b.name(waitingContext{t.Context(), sync.OnceFunc(waiting.Done)}, 1), "changed")
		})
	}
	waiting.Wait()
	claim.open()
	callers.Wait()
}

func TestVerifyOverlooksAWriteInProgress(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("old", "old")
		s, reports := verifying(runtime.Options{Mode: runtime.Verify})
		s.Settle = time.Second
		a, b := join(db, s), join(db, s)
		b.names(1, 2)
		must(t, a.create.Do(t.Context(), wrap.Scope{}, func(context.Context) error {
			db.set(1, "committed")
			b.expect(1, "committed")
			return nil
		}, naming(1)))
		// A real difference is reported later, and so shows that the first has been weighed.
		db.set(2, "")
		ctx, end := runtime.Transaction(t.Context())
		a.putIn(ctx, 3, "keeps the report from being immediate")
		b.expect(2, "")
		end()
		equal(t, "the first report's field", (<-reports).Field, "result")
		equal(t, "mismatches", b.stats("ByID").Mismatches, 1)
	})
}

func TestAShareOfHitsIsVerifiedInTheBackground(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		db := newTable("cached")
		s, reports := verifying(runtime.Options{})
		in := join(db, s)
		in.expect(1, "cached")
		db.set(1, "origin")
		in.expect(1, "cached")
		equal(t, "loads", db.loads.Load(), 1)
		in.cache.SetVerifyShare(1)
		load := db.onLoad.pause(t)
		ctx, cancel := context.WithCancel(t.Context())
		equal(t, "the name", in.name(ctx, 1), "cached")
		cancel()
		load.open()
		equal(t, "the field", (<-reports).Field, "result.Name")
	})
}

func TestModeAsText(t *testing.T) {
	var mode runtime.Mode
	must(t, mode.UnmarshalText([]byte("writes-only")))
	equal(t, "the mode", mode, runtime.WritesOnly)
	equal(t, "a bad name fails", mode.UnmarshalText([]byte("off")) != nil, true)
}
