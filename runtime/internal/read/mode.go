package read

import (
	"fmt"
	"slices"
)

// Mode says how far a read relies on the cache.
type Mode uint8

// The modes, as package runtime explains them.
const (
	On Mode = iota
	WritesOnly
	Verify
)

var modeNames = [...]string{On: "on", WritesOnly: "writes-only", Verify: "verify"}

func (m Mode) String() string {
	if int(m) >= len(modeNames) {
		return fmt.Sprintf("Mode(%d)", m)
	}
	return modeNames[m]
}

// ParseMode reads a mode's name.
func ParseMode(name string) (Mode, error) {
	i := slices.Index(modeNames[:], name)
	if i < 0 {
		return On, fmt.Errorf("%q is not a mode: use one of %q", name, modeNames)
	}
	return Mode(i), nil
}
