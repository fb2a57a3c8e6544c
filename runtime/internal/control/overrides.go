package control

import "maps"

const (
	// Everything is the name of all the reads in a namespace.
	Everything = "*"
	// Reset is the mode that gives reads back to the program.
	Reset = "reset"
)

// Override is an operator's word on a name.
type Override struct {
	Mode string
	At   int64 // microseconds on Redis's clock
}

// Overrides holds the last word on each name. A reset stays in it, and the later word always wins,
// so copies can be merged in any order: an instance that has missed a reset cannot undo it.
// A value is never changed in place.
type Overrides map[string]Override

// Of returns the mode of a read, which is that of the latest word on it, its repository or everything.
func (o Overrides) Of(repository, read string) (mode string, overridden bool) {
	var latest Override
	for _, name := range []string{repository + "." + read, repository, Everything} {
		if o[name].At > latest.At {
			latest = o[name]
		}
	}
	return latest.Mode, latest.At != 0 && latest.Mode != Reset
}

// Merged returns the later word on each name.
func (o Overrides) Merged(other Overrides) Overrides {
	merged := Overrides{}
	maps.Copy(merged, o)
	for name, word := range other {
		if own := merged[name]; word.At > own.At || word.At == own.At && word.Mode > own.Mode {
			merged[name] = word
		}
	}
	return merged
}

// Latest returns the time of the latest word.
func (o Overrides) Latest() (at int64) {
	for _, word := range o {
		at = max(at, word.At)
	}
	return at
}
