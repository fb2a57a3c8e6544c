package runtime

import (
	"fmt"

	"github.com/cachewright/cachewright/runtime/internal/read"
)

// Mode says how far reads rely on the cache. Writes invalidate in every mode.
type Mode uint8

const (
	// On answers from the cache.
	On = Mode(read.On)
	// WritesOnly sends reads to the origin and builds no filter. It is the mode of a
	// first deploy, while other instances have no wrapper yet, and the kill switch.
	WritesOnly = Mode(read.WritesOnly)
	// Verify fills the cache but returns the origin's answer, and reports where the two differ.
	Verify = Mode(read.Verify)
)

// String returns "on", "writes-only" or "verify".
func (m Mode) String() string { return read.Mode(m).String() }

// MarshalText returns the mode's name.
func (m Mode) MarshalText() ([]byte, error) { return []byte(m.String()), m.check() }

// UnmarshalText reads a mode's name, so a mode can come from a flag or a configuration file.
func (m *Mode) UnmarshalText(text []byte) error {
	mode, err := read.ParseMode(string(text))
	if err == nil {
		*m = Mode(mode)
	}
	return err
}

func (m Mode) check() error {
	if m > Verify {
		return fmt.Errorf("%v is not a mode", m)
	}
	return nil
}

// SetMode sets the mode of a read ("Products.ByID"), of all the reads of a
// repository ("Products"), or of every read (""). It affects this process only, and
// yields to a mode that "cachewright redis mode" has set, until that is reset.
func (c *Cache) SetMode(name string, mode Mode) error {
	if err := mode.check(); err != nil {
		return fmt.Errorf("cachewright: %w", err)
	}
	if err := c.core().SetMode(name, read.Mode(mode)); err != nil {
		return err
	}
	c.core().Env().Logger.Info("cachewright: mode changed", "name", name, "mode", mode)
	return nil
}

// SetAuditRate changes [Options.AuditRate] under a name, as [Cache.SetMode] takes it. Here zero means none.
func (c *Cache) SetAuditRate(name string, perSecond float64) error {
	return c.core().SetAuditRate(name, perSecond)
}

// SetVerifyShare changes [Options.VerifyShare].
func (c *Cache) SetVerifyShare(share float64) { c.core().Env().SetVerifyShare(share) }

// Mismatch reports a cached answer that differed from the origin's, with no write
// to account for it. It points to a wrong annotation, or to a write around the wrapper.
type Mismatch struct {
	Repository, Method string
	// Field is the path of the first field that differs, such as "result[].Price". It
	// is "result" alone where one side is absent.
	Field string
}

// String describes the mismatch.
func (m Mismatch) String() string {
	return m.Repository + "." + m.Method + ": the cache and the origin differ in " + m.Field
}
