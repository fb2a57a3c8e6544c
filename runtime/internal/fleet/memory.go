package fleet

import (
	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/filter"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/local"
)

// Matcher matches a write's facts against this instance's reads.
type Matcher interface {
	// Match applies the fact, if there is one, and returns the write's name. understood says that the write's facts
	// will do in place of the ops that they cover. ok is false if the fact is lost, and cannot be made up for.
	Match(write, fact string) (name *string, understood, ok bool)
	// Matters reports whether the write's facts can touch any read.
	Matters(write string) bool
}

// Feed has the log's news of a filter reach it.
func (f *Fleet) Feed(hash uint64, to *filter.Filter) { f.filters.Store(hash, to) }

// memory applies the log to the local tier and the filters.
type memory struct{ *Fleet }

func (m memory) Apply(ops []journal.Op, notes []journal.Note) bool {
	for _, note := range notes {
		var name *string
		understood, ok := false, true
		if note.Write != "" && m.Matcher != nil {
			name, understood, ok = m.Matcher.Match(note.Write, note.Fact)
		}
		for i := range len(note.Covered) {
			ok = ok && m.applyOp(ops[i], understood && note.Covered[i] == 1, name)
		}
		if !ok {
			return false
		}
		ops = ops[len(note.Covered):]
	}
	for _, op := range ops {
		if !m.applyOp(op, false, nil) {
			return false
		}
	}
	return true
}

func (m memory) applyOp(op journal.Op, covered bool, write *string) bool {
	switch op.Action {
	case journal.DropKey:
		if !covered {
			m.Tier.Drop(op.Subject, write)
		}
	case journal.DropTag:
		m.Tier.DropTag(local.TagDrop{Hash: op.Subject, Spared: op.Detail, Covered: covered}, write)
	case journal.FilterAdd:
		m.tell(op, func(to *filter.Filter) { to.Add(filter.Item(op.Detail)) })
	case journal.FilterRemove:
		m.tell(op, (*filter.Filter).Remove)
	case journal.FilterChanged:
		m.tell(op, (*filter.Filter).Changed)
	default:
		return false
	}
	return true
}

func (m memory) tell(op journal.Op, news func(*filter.Filter)) {
	if found, ok := m.filters.Load(op.Subject); ok {
		news(found.(*filter.Filter))
	}
}

func (m memory) Forget() {
	// The first contact with the log has nothing to forget.
	if m.Tier.All.Load() != 0 && !m.Closed() {
		m.resets.Add(1)
		m.Logger.Info("cachewright: Redis lost data or this instance fell behind its log; starting afresh")
	}
	m.Tier.All.Raise(clock.Now())
}

func (m memory) Sweep(s local.Sweep) {
	if m.Tier.StartSweep(s) && s.Until > clock.Now() {
		m.Logger.Warn("cachewright: an instance has fallen silent without Close; entries are reloaded within MaxLag")
	}
}

func (f *Fleet) applyHere(items []Item) { memory{f}.Apply(messageOf(items)) }

// messageOf returns the ops of some items, and a note for each run of them that comes from one write.
func messageOf(items []Item) (ops []journal.Op, notes []journal.Note) {
	ops, covered := make([]journal.Op, 0, len(items)), make([]byte, 0, len(items))
	for i, it := range items {
		if it.Fact == "" {
			ops, covered = append(ops, it.Op), append(covered, 0)
			if it.Covered {
				covered[len(covered)-1] = 1
			}
		}
		if it.Fact != "" || i+1 == len(items) || items[i+1].Write != it.Write {
			notes = append(notes, journal.Note{Covered: string(covered), Write: it.Write, Fact: it.Fact})
			covered = covered[:0]
		}
	}
	return ops, notes
}
