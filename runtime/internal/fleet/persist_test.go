package fleet

import (
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/link"
)

var errSilent = errors.New("no answer")

func until(patience time.Duration) func(time.Duration, error) bool {
	return func(silence time.Duration, _ error) bool { return silence >= patience }
}

func TestAWriterOutlastsEveryOtherInstancesCheck(t *testing.T) {
	const timeout = 180 * time.Millisecond
	for name, attempt := range map[string]func(time.Duration) (int, error){
		"refused": func(time.Duration) (int, error) { return 0, errSilent },
		"hung":    func(timeout time.Duration) (int, error) { time.Sleep(timeout); return 0, errSilent },
	} {
		synctest.Test(t, func(t *testing.T) {
			lasts := func(patience time.Duration) time.Duration {
				began := time.Now()
				if _, err := persist(timeout, attempt, until(patience)); err != errSilent {
					t.Errorf("got %v", err)
				}
				return time.Since(began)
			}
			if writer, check := lasts(writersPatience), lasts(checksPatience); writer <= checkEvery+check || writer > 2*time.Second {
				t.Errorf("%s: a writer gives up after %v, and a check after %v", name, writer, check)
			}
			time.Sleep(retryTimeout)
		})
	}
}

// starve leaves the process one core, and eight goroutines that want all of it.
func starve(t *testing.T) {
	var done atomic.Bool
	cores := runtime.GOMAXPROCS(1)
	t.Cleanup(func() { done.Store(true); runtime.GOMAXPROCS(cores) })
	for range 8 {
		go func() {
			for !done.Load() {
			}
		}()
	}
}

func TestAStarvedWriteLetsTheCheckEndACutOff(t *testing.T) {
	var h health
	h.state.Store(cutOff)
	if !h.stillCutOff() {
		t.Error("a write was not queued while Redis was cut off")
	}
	starve(t)
	go func() {
		for range 10 { // what the check's reply needs
			runtime.Gosched()
		}
		h.state.Store(recovering)
	}()
	if h.stillCutOff() {
		t.Error("a write was queued although Redis had answered")
	}
}

func TestTimeSpentWaitingForTheCPUIsNotSilence(t *testing.T) {
	starve(t)
	var attempts atomic.Int32
	_, err := persist(time.Millisecond, func(time.Duration) (int, error) {
		if attempts.Add(1) == 1 {
			return 0, errSilent
		}
		for range 16 { // more wake-ups than a check has ticks
			runtime.Gosched()
		}
		return 0, nil
	}, until(checksPatience))
	if err != nil {
		t.Errorf("it gave up: %v", err)
	}
}

func TestAnUnfitServerIsNotTriedAgain(t *testing.T) {
	attempts := 0
	_, err := persist(time.Second, func(time.Duration) (int, error) { attempts++; return 0, link.Unfitf("unfit") }, until(time.Hour))
	if err == nil || attempts != 1 {
		t.Errorf("got %v after %d attempts", err, attempts)
	}
}
