package runtime

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// Mode says how far reads rely on the cache. Writes invalidate in every mode.
type Mode uint8

const (
	// On answers from the cache.
	On Mode = iota
	// WritesOnly sends reads to the origin and builds no filter. It is the mode of a
	// first deploy, while other instances have no wrapper yet, and the kill switch.
	WritesOnly
	// Verify fills the cache but returns the origin's answer, and reports where the two differ.
	Verify
)

var modeNames = [...]string{On: "on", WritesOnly: "writes-only", Verify: "verify"}

// String returns "on", "writes-only" or "verify".
func (m Mode) String() string {
	if int(m) >= len(modeNames) {
		return fmt.Sprintf("Mode(%d)", m)
	}
	return modeNames[m]
}

// MarshalText returns the mode's name.
func (m Mode) MarshalText() ([]byte, error) { return []byte(m.String()), m.check() }

// UnmarshalText reads a mode's name, so a mode can come from a flag or a configuration file.
func (m *Mode) UnmarshalText(text []byte) error {
	i := slices.Index(modeNames[:], string(text))
	if i < 0 {
		return fmt.Errorf("%q is not a mode: use one of %q", text, modeNames)
	}
	*m = Mode(i)
	return nil
}

func (m Mode) check() error {
	if m > Verify {
		return fmt.Errorf("%v is not a mode", m)
	}
	return nil
}

// SetMode sets the mode of a read ("Products.ByID"), of all the reads of a
// repository ("Products"), or of every read (""). It affects this process only.
func (c *Cache) SetMode(name string, mode Mode) error {
	if err := mode.check(); err != nil {
		return fmt.Errorf("cachewright: %w", err)
	}
	covers := func(other string) bool { return name == "" || other == name || strings.HasPrefix(other, name+".") }
	reads := c.reads()
	if name != "" && !slices.ContainsFunc(reads, func(r *read) bool { return covers(r.fullName()) }) {
		return fmt.Errorf("cachewright: no repository or read is named %q", name)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.modes, func(other string, _ Mode) bool { return covers(other) })
	c.modes[name] = mode
	for _, r := range c.repositories {
		c.applyModes(r)
	}
	c.options.Logger.Info("cachewright: mode changed", "name", name, "mode", mode)
	return nil
}

// applyModes gives each read the mode that names it most closely. It needs c.mu.
func (c *Cache) applyModes(repo *Repository) {
	for _, r := range repo.reads {
		for _, name := range []string{r.fullName(), repo.name, ""} {
			if mode, ok := c.modes[name]; ok {
				r.mode.Store(uint32(mode))
				break
			}
		}
	}
}

// SetVerifyShare changes [Options.VerifyShare].
func (c *Cache) SetVerifyShare(share float64) {
	if !(share > 0) {
		share = 0
	}
	c.verifyShare.Store(uint64(min(share, 1) * (1 << 32)))
}

func (c *Cache) sample() bool {
	share := c.verifyShare.Load()
	return share != 0 && uint64(rand.Uint32()) < share
}

// SetAuditRate changes [Options.AuditRate]. Here zero means none.
func (c *Cache) SetAuditRate(perSecond float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.auditRate = perSecond
	for _, repo := range c.repositories {
		for _, r := range repo.reads {
			r.audits.SetRate(perSecond)
		}
	}
}
