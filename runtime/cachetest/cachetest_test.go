package cachetest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"testing"

	"github.com/cachewright/cachewright/internal/testenv/check"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/cachetest"
	"github.com/cachewright/cachewright/runtime/internal/sample"
)

var (
	ann     = sample.User{ID: 1, Email: "ann@example.com", Name: "Ann"}
	renamed = sample.User{ID: 1, Email: ann.Email, Name: "Anne"}
	bob     = sample.User{ID: 2, Email: "bob@example.com", Name: "Bob"}
)

// world is a user's test, whose failures are kept.
type world struct {
	testing.TB
	ctx   context.Context
	store *store
	cache *runtime.Cache
	users *sample.CachedUsers
	pages *sample.CachedPages

	mu       sync.Mutex
	failures []string
}

func newWorld(t *testing.T) *world {
	w := &world{TB: t}
	check.OK(t, w.wrap(cachetest.New(w)))
	return w
}

func (w *world) wrap(cache *runtime.Cache) error {
	w.ctx = context.WithValue(context.Background(), sample.LogKey{}, func([]string) {})
	w.ctx = context.WithValue(w.ctx, sample.TxKey{}, "pool")
	w.cache, w.store = cache, &store{users: map[int64]sample.User{1: ann}}
	var errs [2]error
	w.users, errs[0] = sample.NewCachedUsers(w.store, cache)
	w.pages, errs[1] = sample.NewCachedPages(w.store, cache)
	return errors.Join(errs[0], errs[1], cache.Ready(w.ctx))
}

func (w *world) Errorf(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failures = append(w.failures, fmt.Sprintf(format, args...))
}

// expect takes a pattern for each failure.
func (w *world) expect(patterns ...string) {
	w.Helper()
	if len(w.failures) != len(patterns) {
		w.Fatalf("failures: %q, want %q", w.failures, patterns)
	}
	for i, pattern := range patterns {
		if !regexp.MustCompile("(?s)" + pattern).MatchString(w.failures[i]) {
			w.Fatalf("the failure is\n%s\nwant %s", w.failures[i], pattern)
		}
	}
}

func (w *world) as(tenant string) context.Context {
	return context.WithValue(w.ctx, sample.TenantKey{}, tenant)
}

func errOf[V any](_ V, err error) error { return err }

func absent[V any](_ V, err error) error {
	if errors.Is(err, sample.ErrNotFound) {
		return nil
	}
	return fmt.Errorf("got %w, want an absence", err)
}

func TestAWriteThatLeavesAnEntryStaleFailsTheTest(t *testing.T) {
	for want, steps := range map[string]func(w *world) []error{
		`after Users.BadKeep \(cachetest_test.go:\d+\), Users.ByID: .* in result.Name, ` +
			`.*read \(cachetest_test.go:\d+\).*"//cache:keep ByID"`: func(w *world) []error {
			ended, end := context.WithCancel(w.ctx)
			err := errOf(w.users.ByID(ended, 1))
			end()
			return []error{err, w.users.BadKeep(w.ctx, renamed), errOf(w.users.ByID(w.ctx, 1))}
		},
		`BadKeep.*ByID: .* in result, .*keep ByID`: func(w *world) []error {
			return []error{errOf(w.users.ByIDs(w.ctx, []int64{1, 2})), w.users.BadKeep(w.ctx, bob)}
		},
		`BadKey.*ByID: .*result.Name.*ByID\(...\) in its "//cache:update"`: func(w *world) []error {
			return []error{
				w.users.WarmByID(w.ctx, runtime.Warm[int64]{Keys: []int64{1}}), w.users.BadKey(w.ctx, renamed),
			}
		},
		`BadGroup.*Name: .*add users to its "//cache:group teams"`: func(w *world) []error {
			return []error{errOf(w.users.Name(w.ctx, 1)), w.users.BadGroup(w.ctx, renamed)}
		},
		`BadVerb.*Name: .*"//cache:update" that creates rows`: func(w *world) []error {
			return []error{absent(w.users.Name(w.ctx, 2)), w.users.BadVerb(w.ctx, bob)}
		},
		`BadVia.*ByEmail: .*result.ID.*keep ByEmail`: func(w *world) []error {
			return []error{
				errOf(w.users.ByEmail(w.ctx, ann.Email)), w.users.BadVia(w.ctx, sample.User{Email: ann.Email}),
			}
		},
		`BadTenant.*Count: .*without tenant=`: func(w *world) []error {
			return []error{errOf(w.users.Count(w.as("a"))), w.users.BadTenant(w.as("b"), bob)}
		},
		`Save.*ByID: .*result.Name.*localeKey.*cache:context does not list`: func(w *world) []error {
			return []error{errOf(w.users.ByID(context.WithValue(w.ctx, localeKey{}, "e"), 1)), w.users.Save(w.ctx, bob)}
		},
		`Pages.BadRetitle.*Users.ByID: .*"//cache:on Pages"`: func(w *world) []error {
			return []error{errOf(w.users.ByID(w.ctx, 1)), w.pages.BadRetitle(&sample.Request{Context: w.ctx}, renamed)}
		},
		`after a transaction \(.*ByID: .*no write through a wrapper`: func(w *world) []error {
			around := func(ctx context.Context) error { return w.store.Save(ctx, renamed) }
			return []error{errOf(w.users.ByID(w.ctx, 1)), w.users.Transact(w.ctx, around)}
		},
		`ByID: .*result.Name, on a read \(cachetest_test.go`: func(w *world) []error {
			return []error{errOf(w.users.ByID(w.ctx, 1)), w.store.Save(w.ctx, renamed), errOf(w.users.ByID(w.ctx, 1))}
		},
	} {
		w := newWorld(t)
		check.OK(t, errors.Join(steps(w)...))
		w.expect(want)
	}
}

func TestATransactionIsCheckedAtItsEnd(t *testing.T) {
	w := newWorld(t)
	check.OK(t, errOf(w.users.ByID(w.ctx, 1)))
	ctx, end := runtime.Transaction(w.ctx)
	check.OK(t, w.users.Transact(ctx, func(ctx context.Context) error {
		return errors.Join(w.users.Save(ctx, bob), w.users.BadKeep(ctx, renamed))
	}))
	w.expect()
	end()
	w.expect(`after Users.Save .* and Users.BadKeep .*keep ByID`)
}

func TestAPooledContextIsNotUsedAfterItsRequest(t *testing.T) {
	w := newWorld(t)
	request, copyable := &sample.Request{Context: w.ctx, Tenant: "a"}, &sample.Copyable{Context: w.ctx, Tenant: "a"}
	check.OK(t, errors.Join(errOf(w.pages.Title(request, 1)), errOf(w.pages.Heading(copyable, 1))))
	request.Tenant, copyable.Tenant = "b", "b"
	check.OK(t, w.pages.BadRetitle(request, ann))
	w.expect()
	check.OK(t, w.pages.BadRetitle(&sample.Request{Context: w.ctx, Tenant: "a"}, renamed))
	w.expect("keep Heading", "keep Title")
}

func TestACallerGetsWhatAHitWouldGive(t *testing.T) {
	w := newWorld(t)
	for range 2 {
		byID, err := w.users.ByID(w.ctx, 1)
		check.OK(t, err)
		byEmail, err := w.users.ByEmail(w.ctx, ann.Email)
		check.OK(t, err)
		batch, err := w.users.ByIDs(w.ctx, []int64{1})
		check.OK(t, err)
		if *byID != ann || *byEmail != ann || *batch[0] != ann {
			t.Errorf("got %v, %v and %v, want no session", byID, byEmail, batch[0])
		}
		if _, err := w.users.ByID(w.ctx, 2); err.Error() != sample.ErrNotFound.Error() {
			t.Errorf("an absence is %v, want it without the origin's detail", err)
		}
	}
	if fresh, err := w.users.ByID(runtime.Fresh(w.ctx), 1); err != nil || fresh.Session == nil {
		t.Errorf("a read that is never cached gave %v, %v, want the session", fresh, err)
	}
	w.expect()
}

func TestAWriteThatHasYetToInvalidateIsNotBlamed(t *testing.T) {
	w := newWorld(t)
	open, resume := make(chan struct{}), make(chan struct{})
	w.store.committed = func() { close(open); <-resume }
	var slow sync.WaitGroup
	slow.Go(func() { _ = w.users.Save(w.ctx, ann) })
	<-open
	w.store.committed = nil
	check.OK(t, errOf(w.users.ByID(w.ctx, 1)))
	check.OK(t, w.store.Save(w.ctx, renamed)) // the open write's second statement
	check.OK(t, errors.Join(w.users.Save(w.ctx, bob), errOf(w.users.ByID(w.ctx, 1))))
	close(resume)
	slow.Wait()
	w.expect()
}

func TestWritesThatEndDuringTheLastRoundOfChecksAreCheckedAtTheEnd(t *testing.T) {
	var w *world
	t.Run("", func(t *testing.T) {
		w = newWorld(t)
		check.OK(t, errOf(w.users.ByID(w.ctx, 1)))
		// A parallel test ends a write during each round.
		round := 0
		w.store.loaded = func() {
			switch round++; {
			case round < cachetest.MaxRounds:
				check.OK(t, w.users.Save(w.ctx, bob))
			case round == cachetest.MaxRounds:
				check.OK(t, w.users.BadKeep(w.ctx, renamed))
			}
		}
		check.OK(t, w.users.Save(w.ctx, bob))
		w.expect()
	})
	w.TB = t
	w.expect(`BadKeep.*keep ByID`)
}

func (w *world) readAndSave(id int64) error {
	var errs []error
	for i := range 30 {
		u := sample.User{ID: id, Email: fmt.Sprint(id, "-", i/2), Name: fmt.Sprint(i)}
		errs = append(errs, w.users.Save(w.ctx, u), errOf(w.users.ByID(w.ctx, id)),
			errOf(w.users.ByEmail(w.ctx, u.Email)),
			errOf(w.users.Name(w.ctx, id)), absent(w.users.Name(w.ctx, id+1)), errOf(w.users.Count(w.as(u.Email))))
	}
	return errors.Join(errs...)
}

const sharedVariable = "CACHETEST_SHARED"

var shared world

// The test of Main runs this binary again, as a user's package.
func TestMain(m *testing.M) {
	if os.Getenv(sharedVariable) == "" {
		os.Exit(m.Run())
	}
	cachetest.Main(func(cache *runtime.Cache) int {
		if err := shared.wrap(cache); err != nil {
			panic(err)
		}
		return m.Run()
	})
}

func TestParallelTestsShareACache(t *testing.T) {
	if role := os.Getenv(sharedVariable); role != "" {
		for id := int64(10); id < 90; id += 10 {
			t.Run("", func(t *testing.T) {
				t.Parallel()
				check.OK(t, shared.readAndSave(id))
				if role == "wrong" && id == 40 {
					check.OK(t, shared.users.BadKeep(shared.ctx, sample.User{ID: id, Email: "40-14"}))
				}
			})
		}
		return
	}
	for role, want := range map[string]string{
		"right": `^PASS\n[^-]*status 0`,
		"wrong": `(?s)--- FAIL.*BadKeep \(cachetest_test.go:\d+\).*keep ByID.*status 1`,
	} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name(), "-test.parallel=8")
		cmd.Env = append(os.Environ(), sharedVariable+"="+role)
		output, _ := cmd.CombinedOutput()
		got := fmt.Sprintf("%s status %d", output, cmd.ProcessState.ExitCode())
		if !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("the %s tests gave\n%s\nwant %s", role, got, want)
		}
	}
}
