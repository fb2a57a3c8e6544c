package mix

import (
	"fmt"
	"sync"
	"time"
)

// A Result is what a run counted.
type Result struct {
	Tallies []Tally // in the order of the service's reads
	Writes  int
	Took    time.Duration
}

// A Tally holds one read's counts, over all instances.
type Tally struct {
	Name  string
	Reads int
	Loads int // calls that reached the origin through a wrapper, background refreshes included
	Ideal int // reads whose answer was not the last that their instance had read for that key
}

// Total adds up the tallies.
func (r Result) Total() (total Tally) {
	for _, t := range r.Tallies {
		total.Reads += t.Reads
		total.Loads += t.Loads
		total.Ideal += t.Ideal
	}
	return total
}

// counts has a lock because refreshes load in the background.
type counts struct {
	mu                  sync.Mutex
	reads, loads, ideal map[string]int
}

func newCounts() *counts {
	return &counts{reads: map[string]int{}, loads: map[string]int{}, ideal: map[string]int{}}
}

func (c *counts) loaded(read string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.loads[read]++
}

func (c *counts) read(read string, changed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reads[read]++
	if changed {
		c.ideal[read]++
	}
}

func (c *counts) tally(read string) Tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Tally{read, c.reads[read], c.loads[read], c.ideal[read]}
}

// check catches a read that a service's Count leaves out, which would otherwise look perfect.
func (r Result) check() error {
	for _, t := range r.Tallies {
		if t.Reads > 0 && t.Loads == 0 {
			return fmt.Errorf("%s was read but never loaded: the service's Count must report it by that name", t.Name)
		}
	}
	return nil
}
