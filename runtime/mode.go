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

// byName holds a setting for every read (""), for repositories ("Products") and for reads ("Products.ByID").
type byName[T any] map[string]T

func newByName[T any](all T, named map[string]T) byName[T] {
	b := byName[T]{"": all}
	maps.Copy(b, named)
	return b
}

// of returns the setting that names the read most closely.
func (b byName[T]) of(r *read) T {
	for _, name := range []string{r.fullName(), r.repo.name} {
		if setting, ok := b[name]; ok {
			return setting
		}
	}
	return b[""]
}

// change sets everything under a name, while the cache runs.
func (b byName[T]) change(c *Cache, name string, setting T) error {
	covers := func(other string) bool { return name == "" || other == name || strings.HasPrefix(other, name+".") }
	if name != "" && !slices.ContainsFunc(c.reads(), func(r *read) bool { return covers(r.fullName()) }) {
		return fmt.Errorf("cachewright: no repository or read is named %q", name)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(b, func(other string, _ T) bool { return covers(other) })
	b[name] = setting
	for _, r := range c.repositories {
		c.configure(r)
	}
	return nil
}

// configure gives each read its mode and its audit rate. It needs c.mu.
func (c *Cache) configure(repo *Repository) {
	for _, r := range repo.reads {
		r.mode.Store(uint32(c.modes.of(r)))
		r.audits.SetRate(c.auditRates.of(r))
	}
}

// SetMode sets the mode of a read ("Products.ByID"), of all the reads of a
// repository ("Products"), or of every read (""). It affects this process only.
func (c *Cache) SetMode(name string, mode Mode) error {
	if err := mode.check(); err != nil {
		return fmt.Errorf("cachewright: %w", err)
	}
	if err := c.modes.change(c, name, mode); err != nil {
		return err
	}
	c.options.Logger.Info("cachewright: mode changed", "name", name, "mode", mode)
	return nil
}

// SetAuditRate changes [Options.AuditRate] under a name, as [Cache.SetMode] takes it. Here zero means none.
func (c *Cache) SetAuditRate(name string, perSecond float64) error {
	return c.auditRates.change(c, name, perSecond)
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
