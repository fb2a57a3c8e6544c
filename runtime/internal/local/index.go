package local

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
)

const (
	// maxRecent bounds each of the two generations of an index's recent drops.
	maxRecent = 1 << 14
	// maxWriters bounds the writes that an index counts losses for. The rest count as one with no name.
	maxWriters = 64
)

// A Label is the hash of something that an entry has, such as one value of its key or of its rows.
type Label uint64

// Unlisted is the one label of an entry that has too many, or whose values could not be read. Every drop takes it.
const Unlisted Label = 0

// Index finds the entries of one read by their labels. A drop removes them there and then, so a hit pays nothing,
// and no entry is lost by sharing a stamp.
//
// An entry is listed and then checked against the recent drops, and a drop is noted as it searches,
// both under one lock. So an entry that was read before a drop is either found or refused.
type Index struct {
	// Memory is how long drops are remembered, unless there are too many.
	Memory time.Duration

	mu    sync.Mutex
	first map[Label]*link
	// recent and older are two generations of drops, each under its rarest label.
	recent, older map[Label]drop
	began         clock.Time // of recent
	forgotten     clock.Time // any entry may have been dropped until then
	latest        clock.Time
	losses        map[string]uint64
}

// A link puts an entry in the list of those that have one label.
type link struct {
	label      Label
	entry      *Entry
	prev, next *link
}

// A drop is remembered by two of its labels, which only makes it wider. With one, both are the same.
type drop struct {
	at    clock.Time
	other Label
}

// SetLabels must come before Weigh and Put. The labels must be sorted.
func (e *Entry) SetLabels(labels []Label) {
	e.links = make([]link, len(labels))
	for i, label := range labels {
		e.links[i] = link{label: label, entry: e}
	}
}

func (e *Entry) has(label Label) bool {
	_, found := slices.BinarySearchFunc(e.links, label, func(l link, label Label) int {
		return cmp.Compare(l.label, label)
	})
	return found
}

// Dropped returns the last time that a drop has taken the entries with these labels, which must be sorted.
func (x *Index) Dropped(labels []Label) clock.Time {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.dropped(labels)
}

func (x *Index) dropped(labels []Label) clock.Time {
	if slices.Contains(labels, Unlisted) {
		return x.latest
	}
	at := x.forgotten
	for _, generation := range [...]map[Label]drop{x.recent, x.older} {
		for i := 0; len(generation) > 0 && i < len(labels); i++ {
			if d, found := generation[labels[i]]; found && d.at > at {
				if _, hasOther := slices.BinarySearch(labels, d.other); hasOther {
					at = d.at
				}
			}
		}
	}
	return at
}

// list reports false, and lists nothing, if the entry has been dropped since it was read.
func (x *Index) list(e *Entry) bool {
	if len(e.links) == 0 {
		return true
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.latest >= e.Since && x.dropped(e.Labels()) >= e.Since {
		return false
	}
	if x.first == nil {
		x.first = map[Label]*link{}
	}
	for i := range e.links {
		l := &e.links[i]
		l.next, x.first[l.label] = x.first[l.label], l
		if l.next != nil {
			l.next.prev = l
		}
	}
	e.listed = true
	return true
}

// Labels returns those that it was given.
func (e *Entry) Labels() []Label {
	labels := make([]Label, len(e.links))
	for i := range labels {
		labels[i] = e.links[i].label
	}
	return labels
}

func (x *Index) unlist(e *Entry) {
	if len(e.links) == 0 {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for i := 0; e.listed && i < len(e.links); i++ {
		l := &e.links[i]
		switch {
		case l.prev != nil:
			l.prev.next = l.next
		case l.next != nil:
			x.first[l.label] = l.next
		default:
			delete(x.first, l.label)
		}
		if l.next != nil {
			l.next.prev = l.prev
		}
		l.prev, l.next = nil, nil
	}
	e.listed = false
}

// drop notes a drop of the entries that have all the labels, and returns the hashes of those that are listed.
func (x *Index) drop(labels []Label) (hashes []uint64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	rarest := x.rarest(labels)
	x.note(labels[rarest], labels[(rarest+1)%len(labels)])
	for l := x.first[labels[rarest]]; l != nil; l = l.next {
		if !slices.ContainsFunc(labels, func(label Label) bool { return !l.entry.has(label) }) {
			hashes = append(hashes, l.entry.hash)
		}
	}
	for l := x.first[Unlisted]; l != nil; l = l.next {
		hashes = append(hashes, l.entry.hash)
	}
	return hashes
}

// rarest returns the place of the label with the shortest list. It walks them all at once, as far as that one goes.
func (x *Index) rarest(labels []Label) int {
	links := make([]*link, 0, 4)
	for _, label := range labels {
		links = append(links, x.first[label])
	}
	for len(links) > 1 {
		for i, l := range links {
			if l == nil {
				return i
			}
			links[i] = l.next
		}
	}
	return 0
}

func (x *Index) note(label, other Label) {
	now := clock.Now()
	if x.recent == nil || len(x.recent) >= maxRecent || now.Sub(x.began) > x.Memory {
		if len(x.older) > 0 {
			x.forgotten = x.began
		}
		x.recent, x.older, x.began = map[Label]drop{}, x.recent, now
	}
	if before, found := x.recent[label]; found && before.other != other {
		other = label
	}
	x.recent[label], x.latest = drop{now, other}, now
}

// lose counts an entry that a write has ended. The write is nil if it is not known.
func (x *Index) lose(write *string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.losses == nil {
		x.losses = map[string]uint64{}
	}
	if write == nil || len(x.losses) >= maxWriters && x.losses[*write] == 0 {
		write = new("")
	}
	x.losses[*write]++
}

// Losses returns how many entries each write has ended.
func (x *Index) Losses() map[string]uint64 {
	x.mu.Lock()
	defer x.mu.Unlock()
	return maps.Clone(x.losses)
}
