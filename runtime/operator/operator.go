// Package operator is the inside of the command "cachewright redis".
// Programs have no need of it, and it changes with the command.
package operator

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/runtime/internal/control"
	"github.com/cachewright/cachewright/runtime/internal/core"
	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/link"
	"github.com/cachewright/cachewright/runtime/internal/read"
)

const (
	// timeout allows for a distant terminal and a busy server.
	timeout = 5 * time.Second
	// Within patience, every live instance has made a check and said what it learned, or what Redis had lost.
	patience  = 2500 * time.Millisecond
	pollEvery = 50 * time.Millisecond
)

// Namespace is the instances that share one.
type Namespace struct {
	name string
	link link.Link
	desk *control.Desk
}

// Open does not talk to Redis yet. Call one method of the result, and then Close.
func Open(client redis.UniversalClient, namespace string) (*Namespace, error) {
	if err := core.CheckName("the namespace", namespace, "{}"); err != nil {
		return nil, err
	}
	l, err := link.New(client, timeout, func() {})
	if err != nil {
		return nil, err
	}
	return &Namespace{namespace, l, control.NewDesk(l, fleet.ControlPrefix(namespace))}, nil
}

// Close closes the connections that the namespace has opened beside the client's.
func (n *Namespace) Close() { n.link.Close() }

// await returns the first survey that is enough, or the last when patience runs out.
func (n *Namespace) await(enough func(control.Survey) (bool, error)) (control.Survey, error) {
	for deadline := time.Now().Add(patience); ; {
		s, err := n.desk.Survey()
		if err != nil {
			return s, err
		}
		if done, err := enough(s); done || err != nil || time.Now().After(deadline) {
			return s, err
		}
		time.Sleep(pollEvery + time.Duration(len(s.Members))*time.Millisecond/4) // a long roster costs Redis more
	}
}

// settled reports whether there are instances, and each has said what it has.
func settled(s control.Survey) (bool, error) {
	untold := func(m control.Member) bool { return m.Starting || m.Wrappers == nil }
	return len(s.Members) > 0 && !slices.ContainsFunc(s.Members, untold), nil
}

// repositories returns those of all the members, once for each catalog.
func repositories(s control.Survey) (all []control.Repository) {
	seen := map[*control.Catalog]bool{nil: true}
	for _, m := range s.Members {
		if !seen[m.Wrappers] {
			seen[m.Wrappers], all = true, append(all, m.Wrappers.Repositories...)
		}
	}
	return all
}

func names(s control.Survey) map[string]bool {
	all := map[string]bool{control.Everything: true}
	for _, r := range repositories(s) {
		all[r.Name] = true
		for _, m := range r.Reads {
			all[r.Name+"."+m.Name] = true
		}
	}
	return all
}

// NobodyAlive returns the error for a command that has reached no instance.
func (n *Namespace) NobodyAlive() error {
	return fmt.Errorf("no instance is alive in the namespace %q of this Redis: "+
		"if the program is running, check the namespace, and the URL's host and database number", n.name)
}

func (n *Namespace) unknown(s control.Survey, name string) error {
	if len(s.Members) == 0 {
		return fmt.Errorf("%w. Until one is, the only valid name is '%s'", n.NobodyAlive(), control.Everything)
	}
	valid := strings.Join(slices.Sorted(maps.Keys(names(s))), "\n\t")
	return fmt.Errorf("no instance has a repository or a get method named %q. The valid names are:\n\t%s", name, valid)
}

// SetMode overrides the mode of every read under a name, or with "reset" ends that.
// It returns the live instances that have confirmed it, and those that have not in time.
func (n *Namespace) SetMode(name, mode string) (confirmed, silent []string, err error) {
	if _, err := read.ParseMode(mode); err != nil && mode != control.Reset {
		return nil, nil, fmt.Errorf("%w or %q", err, control.Reset)
	}
	// An override may outlive the release that had its name.
	known := func(s control.Survey) bool {
		return names(s)[name] || mode == control.Reset && s.Overrides[name].At != 0
	}
	s, err := n.await(func(s control.Survey) (bool, error) { return known(s), nil })
	if err != nil {
		return nil, nil, err
	} else if !known(s) {
		return nil, nil, n.unknown(s, name)
	}

	word, stored := s.Next(mode), false
	_, err = n.await(func(s control.Survey) (done bool, err error) {
		confirmed, silent = nil, nil
		for _, m := range s.Members {
			if m.Modes >= word.At {
				confirmed = append(confirmed, m.Instance)
			} else {
				silent = append(silent, m.Instance)
			}
		}
		// Redis may lose the word before any instance has seen it.
		stored = s.Overrides[name].At >= word.At
		if !stored {
			stored, err = n.desk.Store(s, control.Overrides{name: word})
		}
		return stored && len(confirmed) > 0 && len(silent) == 0, err
	})
	if err == nil && !stored && len(confirmed) == 0 {
		err = errors.New("the mode was not stored: this user must be allowed SET")
	}
	return confirmed, silent, err
}

// Invalidate drops everything under a name. When it returns nil, no instance serves what was cached before.
// With no instance alive it fails, though it does drop the whole namespace if asked to.
func (n *Namespace) Invalidate(name string) error {
	s, err := n.await(func(s control.Survey) (bool, error) { return len(s.Members) > 0 && names(s)[name], nil })
	if err != nil {
		return err
	} else if !names(s)[name] {
		return n.unknown(s, name)
	}

	// The command writes as the most cautious instance would.
	config := fleet.Config{
		Namespace: n.name, Window: time.Millisecond, Settle: time.Millisecond, Logger: slog.New(slog.DiscardHandler),
	}
	for _, m := range s.Members {
		config.Window, config.Settle = max(config.Window, m.Window), max(config.Settle, m.Settle)
	}
	f := fleet.New(config)
	defer func() { _ = f.Close(timeout) }() // it could only repeat Invalidate's error
	if err := f.Connect(n.link, nil); err != nil {
		return err
	}
	if err := f.Invalidate(drops(f, s, name)); err != nil || len(s.Members) > 0 {
		return err
	}
	return fmt.Errorf("%w. What this Redis held for the namespace is dropped", n.NobodyAlive())
}

// drops returns what each release's own Invalidate methods would.
// As with a write, a release that is not on the roster loses the whole repository.
func drops(f *fleet.Fleet, s control.Survey, name string) (items []fleet.Item) {
	if name == control.Everything {
		return []fleet.Item{f.Epoch.Drop()}
	}
	for _, r := range repositories(s) {
		repo := read.Repository{
			Name: r.Name, Declared: r.Declared, Shape: r.Shape, Fields: r.Fields, Env: &read.Env{Fleet: f},
		}
		if name == r.Name {
			items = append(items, repo.DropAll(r.Tables)...)
		}
		for _, m := range r.Reads {
			if name == r.Name+"."+m.Name {
				items = append(items, repo.DropTables(m.Tables)...)
				for _, key := range m.Tags {
					items = append(items, fleet.TagAt(key).Drop())
				}
			}
		}
	}
	return items
}
