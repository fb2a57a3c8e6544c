package read

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

// maxLabels bounds what one entry costs the index. One with more goes with any of its read's others.
const maxLabels = 4096

// A label stands for a value in a slot. These two are no slots of a read's values.
const tenantSlot, absenceSlot = -1, -2

func label(slot int, hash uint64) local.Label {
	return local.Label(bits.RotateLeft64(hash, 17) ^ uint64(slot)*0x9e3779b97f4a7c15 | 1)
}

var absenceLabel = label(absenceSlot, 0)

// labeller says what facts can know an entry by: its tenant, its key, the rows that it holds, and those that it lacks.
type labeller struct {
	read  *Method
	slots []int
	// unique holds the dependencies through which an arrival drops only absences.
	unique []rows.Dependency
}

func newLabeller(m *Method) *labeller {
	l := &labeller{read: m}
	for _, d := range m.Depends {
		for _, known := range slices.Concat(d.Fixed, d.Held) {
			if known.Slot != 0 && !slices.Contains(l.slots, known.Slot) {
				l.slots = append(l.slots, known.Slot)
			}
		}
		if d.Unique {
			l.unique = append(l.unique, d)
		}
	}
	return l
}

var valueLists = sync.Pool{New: func() any { return new(rows.Values) }}

// labels returns them in order. With no entry, they are those that the key would have as an absence.
func (l *labeller) labels(k *key, e *local.Entry) []local.Label {
	values := valueLists.Get().(*rows.Values)
	defer valueLists.Put(values)
	values.Reset()
	isRow := e != nil && e.Kind == local.Row
	failed := l.read.typed.Values != nil && Guard(func() error {
		values.OfResult = false
		l.read.typed.Values(values, k.args, nil)
		if isRow {
			values.OfResult = true
			l.read.typed.Values(values, k.args, e.Value)
		}
		return nil
	}) != nil
	count := 0
	for _, slot := range l.slots {
		count += len(values.Hashes(slot))
	}
	if failed || count > maxLabels {
		return []local.Label{local.Unlisted}
	}

	labels := make([]local.Label, 0, count+2)
	for _, slot := range l.slots {
		for _, hash := range values.Hashes(slot) {
			labels = append(labels, label(slot, hash))
		}
	}
	if l.read.Tenant != nil {
		labels = append(labels, label(tenantSlot, k.tenant))
	}
	if slices.ContainsFunc(l.unique, func(d rows.Dependency) bool { return !isRow || lacksRow(&d, values) }) {
		labels = append(labels, absenceLabel)
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

func lacksRow(d *rows.Dependency, values *rows.Values) bool {
	found := slices.Sorted(slices.Values(values.Hashes(d.Found)))
	return slices.ContainsFunc(values.Hashes(d.Asked), func(asked uint64) bool {
		_, isFound := slices.BinarySearch(found, asked)
		return !isFound
	})
}

// touched returns the last time that a key was invalidated, as far as this process knows. The entry may be nil.
func (m *Method) touched(k *key, e *local.Entry) clock.Time {
	at := max(k.deps.Latest(), m.env.Tier.Key(k.hash).Load())
	switch {
	case m.labeller == nil:
		return at
	case e != nil:
		return max(at, m.index.Dropped(e.Labels()))
	}
	return max(at, m.index.Dropped(m.labeller.labels(k, nil)))
}

// apply drops the entries in memory that a fact matches.
func (m *Method) apply(drop *rows.Drop, fact *rows.Fact, write *string) {
	var labels []local.Label
	if drop.Absences {
		labels = append(labels, absenceLabel)
	}
	if drop.OwnTenant && fact.Tenant != 0 {
		labels = append(labels, label(tenantSlot, fact.Tenant))
	}
	for row := range drop.Each(&fact.Values) {
		all := labels
		for _, p := range drop.Pairs {
			all = append(all, label(p.Read.Slot, fact.Hash(p.Change, row)))
		}
		if len(all) == 0 {
			m.whole.Set(write)
			return
		}
		m.env.Tier.DropLabelled(&m.index, all, write)
	}
}

// Losses returns how many of the read's entries in memory each write has ended.
func (m *Method) Losses() map[string]uint64 { return m.index.Losses() }
