package cachetest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/intent"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/read"
)

const (
	// loadTimeout ends a load that waits for a connection which the test itself holds.
	loadTimeout = 5 * time.Second
	// maxRounds bounds how often one test checks for the writes that parallel ones end meanwhile.
	maxRounds = 4
)

// watcher compares the entries that writes leave with the origin. It does so only while no
// write is open: one that has committed may have yet to invalidate, and a transaction may hold
// what a load needs. The last to end checks for all.
type watcher struct {
	openWrites *atomic.Int64
	fail       func(string)

	mu            sync.Mutex
	reads         map[string]*reading
	writes        []write // since the last complete check
	checking, due bool
}

// reading is a read that a test has made.
type reading struct {
	*read.Memo
	caller
	line string
}

// write is a call that a test has made.
type write struct {
	read.Claims
	line string
}

func (w *watcher) Remember(ctx context.Context, memo *read.Memo) {
	if memo.Lag > 0 {
		return // it is allowed to differ
	}
	r := &reading{memo, callerOf(ctx, memo), testLine()}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reads[memo.ID()] = r
}

func (w *watcher) Writing(claims read.Claims) {
	call := write{claims, testLine()}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writes = append(w.writes, call)
}

func (w *watcher) Written(ctx context.Context) {
	if intent.Of(ctx).Inside(intent.Load) {
		return // the origin is busy with that
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.due = true
	w.checkIfDue(ctx)
}

// finish checks for the writes that ended during another's last round, and were followed by none.
func (w *watcher) finish() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.checkIfDue(context.Background())
}

// checkIfDue needs w.mu.
func (w *watcher) checkIfDue(ctx context.Context) {
	if w.checking {
		return
	}
	w.checking = true
	defer func() { w.checking = false }()
	for round := 0; w.due && round < maxRounds && w.openWrites.Load() == 0; round++ {
		w.due = false
		if ended := len(w.writes); w.checkAll(ctx, slices.Collect(maps.Values(w.reads))) {
			w.writes = w.writes[ended:]
		}
	}
}

// checkAll needs w.mu, and lets go of it meanwhile. It reports whether it has come to a verdict on every read.
func (w *watcher) checkAll(writer context.Context, reads []*reading) (complete bool) {
	w.mu.Unlock()
	defer w.mu.Lock()
	slices.SortFunc(reads, func(a, b *reading) int { return cmp.Compare(a.ID(), b.ID()) })
	complete = true
	said := map[string]bool{} // one mistake leaves many entries stale
	for _, r := range reads {
		entry := r.Entry()
		if entry == nil {
			w.forget(r)
			continue
		}
		found, err := r.examine(writer, entry)
		switch {
		case err != nil:
			return false
		case found.field == "":
		case w.openWrites.Load() > 0:
			complete = false
		case r.Entry() == entry:
			r.Forget()
			w.forget(r)
			if cause := r.FullName() + found.field; !said[cause] {
				said[cause] = true
				w.fail(explain(r, found, w.suspects()))
			}
		}
	}
	return complete
}

func (w *watcher) forget(r *reading) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reads[r.ID()] == r {
		delete(w.reads, r.ID())
	}
}

func (w *watcher) suspects() []write {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.writes)
}

// finding is how the origin's answer differs from an entry.
type finding struct {
	field string // empty if it does not
	// unlisted holds the keys of the context's values without which it differs.
	// It is empty if it differs with them too.
	unlisted []any
}

// examine loads the read again. An origin that fails gives no finding; the error says only that it is stuck.
func (r *reading) examine(writer context.Context, entry *local.Entry) (finding, error) {
	deadline, cancel := context.WithTimeout(context.Background(), loadTimeout)
	defer cancel()
	for _, framework := range r.frameworks(writer) {
		bare, whole := r.contexts(deadline, framework)
		if !r.Fits(bare.Context) {
			continue
		}
		field, err := r.Compare(bare.Context, entry)
		if unlisted := bare.withheld(); len(unlisted) > 0 && (field != "" || err != nil) && r.Fits(whole) {
			// Tell a value that the origin needs from a write that has changed the row.
			without := cmp.Or(field, "result")
			field, err = r.Compare(whole, entry)
			if field == "" && err == nil {
				return finding{without, unlisted}, deadline.Err()
			}
		}
		if err == nil {
			return finding{field: field}, deadline.Err()
		}
	}
	return finding{}, deadline.Err()
}
