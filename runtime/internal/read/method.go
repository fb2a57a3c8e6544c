package read

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/local"
	"github.com/cachewright/cachewright/runtime/internal/meter"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// Typed holds the functions that know a read's types. Arguments are passed as pointers to them.
// Those marked optional may be nil.
type Typed struct {
	Fingerprint string
	Unread      bool // the origin may write into the arguments
	// Key appends the key's parts, without the tenant. Unkeyed appends what the key leaves out; it is optional.
	Key, Unkeyed func(k *wire.Key, args any)
	Load         func(ctx context.Context, args any) (row any, err error)
	Absent       func(args, row any, err error) bool // optional
	Until        func(args, row any) time.Time       // optional
	Encode       func(dst []byte, row any, limit int) ([]byte, error)
	// Decode may return a row that shares the payload's memory, unless a caller is to own it.
	Decode func(payload string, owned bool) (row any, heap int, err error)
	// Values lists those that the dependencies name. Parts spells one as a part of the key, where that is not plain.
	Values func(v *rows.Values, args, row any) // optional
	Parts  map[int]func(*wire.Key, rows.Value)
	Detach func(args any) (_ any, ok bool)                            // optional
	Scan   func(ctx context.Context, yield func(args any) bool) error // optional
}

// Method is a get method of a generated wrapper.
type Method struct {
	Policy
	Meter *meter.Method

	typed Typed
	repo  *Repository
	env   *Env
	mode  atomic.Uint32
	via   *Via   // nil unless entries point to another read's
	batch *Batch // the first, for Warm

	prefix   string // of its keys in Redis
	seed     uint64
	class    fleet.Tag // drops the read whole
	deps     dependencies
	prefixes []int // the lengths, in parts, of the key prefixes that have tags

	// precise says that the local tier goes by facts, and passes over the tags that they cover.
	precise    bool
	labeller   *labeller // nil unless facts drop its entries
	index      local.Index
	whole      local.Stamp // set by a fact that matches every entry
	classStamp *local.Stamp

	memory memory
	redis  redisTier
	origin origin
	codec  codec

	filterTag  fleet.Tag
	filterHash uint64
	absences   *limit.Budget
	warned     sync.Map // of the messages that have been logged
}

// Add adds a get method to the repository.
func (r *Repository) Add(policy Policy, typed Typed, counters *meter.Method) *Method {
	m := &Method{Policy: policy, Meter: counters, typed: typed, repo: r}
	if m.Depends == nil {
		m.Depends = []rows.Dependency{rows.Unread(rows.NoGroup)}
	}
	m.origin.read, m.precise = m, rows.Precise(m.Depends)
	m.codec = codec{read: m, kind: local.Row, fingerprint: xxhash.Sum64String(typed.Fingerprint + policy.Code)}
	m.WatchPrefix(0)
	r.Reads = append(r.Reads, m)
	return m
}

// attach prepares the method once its repository has an Env.
func (m *Method) attach() error {
	repo, env := m.repo, m.repo.Env
	if env.Alone() {
		m.Tier = TierLocal
	}
	m.env, m.memory.env, m.redis.env = env, env, env
	m.redis.used = m.Tier != TierLocal
	if m.Tier != TierRedis {
		m.memory.tier = env.Tier
	}
	m.prefix = env.Namespace + ":" + repo.Name + ":" + m.Name
	m.seed = xxhash.Sum64String(m.prefix)
	m.class = env.NewTag("tag:" + repo.Name + ":" + cmp.Or(m.Tag, m.Name))
	m.absences = limit.NewBudget(env.AbsenceRate, 5)

	m.deps = repo.base(m.precise)
	m.classStamp = repo.depend(&m.deps, m.class, plain)
	if m.Lag == 0 {
		repo.dependOnTables(&m.deps, m.Depends)
	}
	if m.precise && m.Lag == 0 {
		m.labeller, m.deps.stamps = newLabeller(m), slices.Clip(append(m.deps.stamps, &m.whole))
		m.index.Memory = env.Settle + env.LoadTimeout
	}
	if m.Filter != nil {
		return m.attachFilter()
	}
	return nil
}

// Configure sets the mode, and how many of the filter's rejections are audited in a second.
func (m *Method) Configure(mode Mode, auditRate float64) {
	m.mode.Store(uint32(mode))
	if m.memory.audits == nil {
		m.memory.audits = limit.NewBudget(auditRate, 1)
	}
	m.memory.audits.SetRate(auditRate)
}

// Mode returns the method's mode.
func (m *Method) Mode() Mode { return Mode(m.mode.Load()) }

// Precise reports whether the local tier goes by facts.
func (m *Method) Precise() bool { return m.precise }

// FullName returns "Repository.Method".
func (m *Method) FullName() string { return m.repo.Name + "." + m.Name }

// Tags returns the keys of the tags whose drop voids every answer of the read:
// its class's, its filter's, and those of the read that holds its rows.
func (m *Method) Tags() []string {
	tags := []string{m.class.Key}
	if m.Bloom() != nil {
		tags = append(tags, m.filterTag.Key)
	}
	if m.via != nil {
		tags = append(tags, m.via.Target.Tags()...)
	}
	return tags
}

// ownCopy returns arguments that their owner will not overwrite, if they can be copied.
func (m *Method) ownCopy(args any) any {
	if m.typed.Detach != nil {
		if own, ok := m.typed.Detach(args); ok {
			return own
		}
	}
	return args
}

func (m *Method) storesAbsences() bool { return m.Null > 0 && m.typed.Absent != nil }

// warn logs, once, why the method is not cached. The reason holds no key or value.
func (m *Method) warn(message string, reason error) {
	if _, again := m.warned.LoadOrStore(message, nil); !again {
		m.env.Logger.Warn("cachewright: "+message, "repository", m.repo.Name, "method", m.Name, "reason", reason)
	}
}
