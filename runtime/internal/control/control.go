// Package control is what instances and an operator tell each other through Redis, in three kinds of key:
//
//	modes           the operator's modes, which any instance restores
//	roster          a stream of the instances' short reports, for the last few seconds
//	catalog:DIGEST  a program's repositories and reads, once for all the instances that have the same
package control

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/cachewright/cachewright/runtime/stats"
)

const (
	// reportEvery makes every third check carry a report.
	reportEvery = 2500 * time.Millisecond
	// lapse is how long after its last report an instance counts as alive.
	lapse = 10 * time.Second

	digestBytes = 16

	modesKey, rosterKey, catalogKey, scratchKey = "modes", "roster", "catalog:", "scratch"
)

// Report is what an instance says of itself.
type Report struct {
	ID, Instance   string
	Uptime         time.Duration
	Window, Settle time.Duration
	Standing
	Trust  stats.Trust
	Delays []stats.Delay `json:",omitempty"`
}

// Standing is the part of a report whose change is told at once.
type Standing struct {
	Catalog string // its digest
	Filters string `json:",omitempty"` // a letter for each of the catalog's filters
	Modes   int64  `json:",omitempty"` // the time of the latest override that the instance has
	Breaker stats.Breaker
	// Starting says that the program may not have made its wrappers yet.
	Starting bool `json:",omitempty"`
	Closed   bool `json:",omitempty"`
}

// FilterLetters spells the states of filters in a report.
var FilterLetters = map[stats.FilterState]byte{
	stats.FilterUnbuilt: 'u', stats.FilterBuilding: 'b', stats.FilterReady: 'r',
	stats.FilterRebuilding: 'R', stats.FilterDoubted: 'd',
}

// Catalog describes a program's wrappers.
type Catalog struct {
	Program, Release string // the versions of its main module, and of cachewright
	Repositories     []Repository
}

// Repository is all that it takes to name a wrapper, and to drop its entries.
type Repository struct {
	Name, Declared string
	Shape          uint64
	Tables         []string          `json:",omitempty"`
	Fields         map[string]uint64 `json:",omitempty"` // in the tables' tags
	Reads          []Read
}

// Read is the same for a get method.
type Read struct {
	Name, Mode string
	Overridden bool     `json:",omitempty"`
	Filter     bool     `json:",omitempty"`
	Tags       []string // the keys whose drop voids its answers
	Tables     []string `json:",omitempty"`
}

// Encode returns the catalog as Redis holds it.
func (c Catalog) Encode() string { return withDigest(c) }

// withDigest returns the JSON of a value that has no way to fail, behind its digest.
func withDigest[T Catalog | Overrides](value T) string {
	text, _ := json.Marshal(value)
	return fmt.Sprintf("%0*x%s", digestBytes, xxhash.Sum64(text), text)
}

func digestOf(stored string) string { return stored[:min(len(stored), digestBytes)] }

// decode reports false for what is missing or damaged.
func decode[T Catalog | Overrides](stored string) (value T, ok bool) {
	var read T
	if json.Unmarshal([]byte(stored[len(digestOf(stored)):]), &read) != nil {
		return value, false
	}
	return read, true
}
