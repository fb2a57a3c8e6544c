package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/runtime/internal/core"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/read"
	"github.com/cachewright/cachewright/runtime/stats"
)

// Options configures a [Cache]. Every field has a usable zero value, but Redis needs a Namespace.
type Options struct {
	// Redis is a client for one node, Sentinel or Redis Cluster that reads from
	// primaries. The cache does not close it, and opens a few connections of its own
	// with the same settings. With nil, the cache is this process's
	// alone, which is right only if no other process writes.
	Redis redis.UniversalClient
	// Namespace starts every key. Instances that share a database must share it.
	Namespace string

	// LocalBytes bounds the in-process tier. Default 64 MiB.
	LocalBytes int64
	// MaxValueBytes bounds one encoded result; a larger one is returned uncached. Default 4 MiB.
	MaxValueBytes int

	// Window is the longest that a write waits for other instances, which it does only if one
	// has died or stalled while answering from memory. Default 250 ms, at most 1 s.
	Window time.Duration
	// Settle is how long after a write a load may still see the old row: it must
	// exceed replica lag. Entries loaded in that time expire at its end. Default 5 s.
	Settle time.Duration
	// MaxLag bounds the staleness that an instance can leave behind if it loses Redis and then exits. When one
	// falls silent without Close, the others reload every entry in that time. Default 15 s, at least 1 s.
	MaxLag time.Duration
	// RedisTimeout bounds each of a read's calls to Redis, whatever the client's settings.
	// A write keeps trying for 1.8 s more. Default 180 ms.
	RedisTimeout time.Duration
	// LoadTimeout is how long others wait for one caller's load before the next
	// tries. It cancels only background loads. Default 10 s.
	LoadTimeout time.Duration
	// StrictWrites refuses a write with [ErrUnavailable] if Redis cannot be told of it first.
	StrictWrites bool

	// Limit bounds the loads of each repository that has no [WithLimiter].
	Limit Limit
	// AbsenceRate is how many absences each read may store in a second, with five
	// seconds' worth in a burst. Default 1,000.
	AbsenceRate float64
	// Throttle holds back callers that mostly ask for absent keys. It is off by default.
	Throttle Throttle

	// FilterPlacement says where Bloom filters live.
	FilterPlacement FilterPlacement
	// FilterRebuild is the age at which a filter is rebuilt. Default 24 h.
	FilterRebuild time.Duration
	// AuditRate is how many of each filter's rejections go to the origin anyway, in
	// a second. Default 50; see also [AuditAll] and [AuditNone].
	AuditRate float64
	// AuditRates overrides it for a repository or a read, named as in Modes. Here zero means none.
	AuditRates map[string]float64

	// Mode applies to every read that Modes does not name.
	Mode Mode
	// Modes sets the mode of a repository ("Products") or a read ("Products.ByID").
	Modes map[string]Mode
	// VerifyShare, from 0 to 1, is the share of hits in mode [On] to compare with the origin.
	VerifyShare float64
	// OnMismatch receives each difference that verification finds. It may be called concurrently.
	OnMismatch func(Mismatch)

	// Logger receives the cache's events. They hold no keys or values, unless an error
	// from Redis or from a scan method quotes one. Default [slog.Default].
	Logger *slog.Logger
	// Tracer sees lookups in Redis, loads and writes.
	Tracer stats.Tracer
}

// Limit bounds the loads that reach an origin from this process. Writes, scans
// for filters, and reads inside transactions are not limited.
type Limit struct {
	// Concurrency is how many loads run at once. Default 128.
	Concurrency int
	// Queue is how many more may wait. Default 4,096; negative for none.
	Queue int
	// Wait is how long they may wait. Default 1 s.
	Wait time.Duration
	// Rate is how many loads may start in a second. Default: any number.
	Rate float64
}

// Limiter enforces one [Limit] for all the repositories that are given it by [WithLimiter].
type Limiter struct{ limiter *limit.Limiter }

// NewLimiter returns a limiter. A Concurrency, Wait or Rate that is not positive takes its default.
func NewLimiter(l Limit) *Limiter {
	concurrency, wait := cmp.Or(max(l.Concurrency, 0), 128), cmp.Or(max(l.Wait, 0), time.Second)
	return &Limiter{limit.New(concurrency, cmp.Or(l.Queue, 4096), wait, l.Rate)}
}

// Throttle gives [ErrOverloaded], in place of loads, to a [Caller] whose reads are
// mostly absent. It keeps track of 32,768 callers, the most suspect first.
type Throttle struct {
	// AbsentShare, above 0 and below 1, turns the throttle on.
	AbsentShare float64
	// Reads is how many reads the share is measured over. Default 100.
	Reads int
	// Penalty is how long the caller is held back. Default 30 s.
	Penalty time.Duration
}

// FilterPlacement says where the bits of a Bloom filter live. It needs Redis to matter.
type FilterPlacement uint8

const (
	// FilterReplicated keeps a bitmap in Redis and a copy in each process.
	FilterReplicated = FilterPlacement(filter.Replicated)
	// FilterBitmap keeps only the bitmap, and tests it on a local miss.
	FilterBitmap = FilterPlacement(filter.Bitmap)
	// FilterNative uses the server's own BF commands, on a local miss.
	FilterNative = FilterPlacement(filter.Native)
)

// Audit rates with a meaning of their own.
const (
	AuditAll  = math.MaxFloat64 // shadow mode: the filter refuses nothing
	AuditNone = -1              // the filter's word is final
)

// withDefaults checks the options and fills in what they leave out.
func (o Options) withDefaults() (Options, error) {
	var problems []error
	check := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	check(o.Redis == nil || o.Namespace != "", "Namespace is required with Redis")
	if o.Namespace != "" {
		problems = append(problems, core.CheckName("Namespace", o.Namespace, "{}"))
	}
	for _, field := range []struct {
		name  string
		value float64
	}{
		{"LocalBytes", float64(o.LocalBytes)}, {"MaxValueBytes", float64(o.MaxValueBytes)},
		{"Window", float64(o.Window)}, {"Settle", float64(o.Settle)},
		{"RedisTimeout", float64(o.RedisTimeout)}, {"LoadTimeout", float64(o.LoadTimeout)},
		{"Limit.Concurrency", float64(o.Limit.Concurrency)}, {"Limit.Wait", float64(o.Limit.Wait)},
		{"Limit.Rate", o.Limit.Rate}, {"AbsenceRate", o.AbsenceRate}, {"Throttle.Reads", float64(o.Throttle.Reads)},
		{"Throttle.Penalty", float64(o.Throttle.Penalty)}, {"FilterRebuild", float64(o.FilterRebuild)},
	} {
		check(field.value >= 0, "%s must be zero or more", field.name)
	}
	check(o.Window <= journal.MaxWindow, "Window is %v: it must be at most %v", o.Window, journal.MaxWindow)
	check(o.Window <= 0 || o.Window >= 100*time.Microsecond, "Window is %v: it must be at least 100µs", o.Window)
	check(o.MaxLag == 0 || o.MaxLag >= time.Second, "MaxLag is %v: it must be at least 1s", o.MaxLag)
	check(o.VerifyShare >= 0 && o.VerifyShare <= 1, "VerifyShare is %v: it must be from 0 to 1", o.VerifyShare)
	check(o.Throttle.AbsentShare >= 0 && o.Throttle.AbsentShare < 1,
		"Throttle.AbsentShare is %v: it must be below 1, or 0 for no throttle", o.Throttle.AbsentShare)
	check(o.FilterPlacement <= FilterNative, "FilterPlacement %d is not a placement", o.FilterPlacement)
	problems = append(problems, o.Mode.check())
	for mode := range maps.Values(o.Modes) {
		problems = append(problems, mode.check())
	}

	o.LocalBytes = cmp.Or(o.LocalBytes, 64<<20)
	o.MaxValueBytes = cmp.Or(o.MaxValueBytes, 4<<20)
	o.Window = cmp.Or(o.Window, 250*time.Millisecond)
	o.Settle = cmp.Or(o.Settle, 5*time.Second)
	o.MaxLag = cmp.Or(o.MaxLag, 15*time.Second)
	o.RedisTimeout = cmp.Or(o.RedisTimeout, 180*time.Millisecond)
	o.LoadTimeout = cmp.Or(o.LoadTimeout, 10*time.Second)
	o.AbsenceRate = cmp.Or(o.AbsenceRate, 1000)
	o.Throttle.Reads = cmp.Or(o.Throttle.Reads, 100)
	o.Throttle.Penalty = cmp.Or(o.Throttle.Penalty, 30*time.Second)
	o.FilterRebuild = cmp.Or(o.FilterRebuild, 24*time.Hour)
	o.AuditRate = cmp.Or(o.AuditRate, 50)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	return o, errors.Join(problems...)
}

func (o Options) settings() read.Settings {
	s := read.Settings{
		MaxValueBytes: o.MaxValueBytes, LoadTimeout: o.LoadTimeout, StrictWrites: o.StrictWrites,
		AbsenceRate: o.AbsenceRate, FilterRebuild: o.FilterRebuild,
		FilterPlacement: filter.Placement(o.FilterPlacement), Tracer: o.Tracer,
		OnMismatch: func(repository, method, field string) {
			if o.OnMismatch != nil {
				o.OnMismatch(Mismatch{repository, method, field})
			}
		},
	}
	if t := o.Throttle; t.AbsentShare > 0 {
		s.Throttle = limit.NewThrottle(t.AbsentShare, t.Reads, t.Penalty)
	}
	return s
}
