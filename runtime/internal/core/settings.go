package core

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/clock"
	"github.com/cachewright/cachewright/runtime/internal/read"
)

// startUp is how long a program is given to make its wrappers.
const startUp = 30 * time.Second

// ByName holds a setting for every read (""), for repositories ("Products") and for reads ("Products.ByID").
type ByName[T any] map[string]T

// closest returns the setting that names the read most closely.
func closest[T any](settings ByName[T], r *Repository, m *read.Method) (none T) {
	for _, name := range []string{m.FullName(), r.Name, ""} {
		if setting, ok := settings[name]; ok {
			return setting
		}
	}
	return none
}

// Covers reports whether a setting's name applies to all that another name does.
func Covers(name, other string) bool {
	return name == "" || other == name || strings.HasPrefix(other, name+".")
}

// SetMode sets the mode of everything under a name.
func (c *Cache) SetMode(name string, mode read.Mode) error { return change(c, c.modes, name, mode) }

// SetAuditRate sets the audit rate of everything under a name.
func (c *Cache) SetAuditRate(name string, rate float64) error {
	return change(c, c.auditRates, name, rate)
}

func change[T any](c *Cache, settings ByName[T], name string, setting T) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.matches(name) {
		return fmt.Errorf("cachewright: no repository or read is named %q", name)
	}
	maps.DeleteFunc(settings, func(other string, _ T) bool { return Covers(name, other) })
	settings[name] = setting
	c.configureAll()
	return nil
}

// configureAll needs c.mu.
func (c *Cache) configureAll() {
	for _, r := range c.repositories {
		c.configure(r)
	}
}

// configure gives each read its mode and its audit rate. It needs c.mu.
func (c *Cache) configure(r *Repository) {
	c.described = nil
	for _, m := range r.Reads {
		mode := closest(c.modes, r, m)
		if name, overridden := c.overrides.Of(r.Name, m.Name); overridden {
			var err error
			mode, err = read.ParseMode(name)
			if err != nil {
				mode = read.WritesOnly // a later release's mode: this one is safe whatever that means
			}
		}
		m.Configure(mode, closest(c.auditRates, r, m))
	}
}

// matches reports whether a name is that of everything, a repository or a read. It needs c.mu.
func (c *Cache) matches(name string) bool {
	for _, r := range c.repositories {
		if name == r.Name || slices.ContainsFunc(r.Reads, func(m *read.Method) bool { return m.FullName() == name }) {
			return true
		}
	}
	return name == ""
}

// named returns the names that have a setting. It needs c.mu.
func (c *Cache) named() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(c.modes)), maps.Keys(c.auditRates))
	slices.Sort(names)
	return slices.Compact(names)
}

func (c *Cache) unmatched() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(c.named(), c.matches)
}

func (c *Cache) warnOfUnmatched(ctx context.Context) {
	if clock.Sleep(ctx, startUp) != nil {
		return
	}
	for _, name := range c.unmatched() {
		c.env.Logger.Error("cachewright: Modes or AuditRates has a name that no wrapper has, so it has no effect",
			"name", name)
	}
}
