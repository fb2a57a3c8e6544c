package write

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/internal/read"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// outcome is what is known of a call to the origin.
type outcome uint8

const (
	notCalled outcome = iota
	succeeded
	refused   // it wrote nothing, or matched no row
	uncertain // it failed, but may have committed
)

// naming reads the keys of one call of a write, as often as they may have changed.
type naming struct {
	*Method
	values  func(*rows.Values)  // may be nil
	lists   []func(*Keys) error // one for each target
	tenant  []byte              // nil if the write has none that is known
	outcome outcome

	arguments    rows.Values
	hasArguments bool
}

func (w *Method) newNaming(ctx context.Context, values func(*rows.Values), lists []func(*Keys) error) *naming {
	n := &naming{Method: w, values: values, lists: lists}
	if w.spec.Tenant != nil {
		if k := new(wire.Key); w.spec.Tenant.Append(ctx, k) {
			n.tenant = slices.Clip(k.Bytes())
		}
	}
	return n
}

func (n *naming) settle(err error) {
	switch {
	case err == nil:
		n.outcome = succeeded
	case n.spec.Refused != nil && n.spec.Refused(err), errors.Is(err, n.spec.Unmatched):
		n.outcome = refused
	default:
		n.outcome = uncertain
	}
}

func (n *naming) before() []fleet.Item {
	plan := n.plan()
	k := &Keys{naming: n, items: make([]fleet.Item, 0, len(plan.Others())+3*len(n.lists)+8)}
	for _, it := range plan.Others() {
		k.add(it)
	}
	k.match(plan)
	for i, t := range n.spec.Targets {
		if !t.FromResults {
			k.collect(t, n.lists[i])
		}
	}
	return k.items
}

// after reads the keys again, since the origin may have assigned them.
func (n *naming) after() []fleet.Item {
	k := &Keys{naming: n}
	if n.outcome != refused && (n.waits || n.spec.Claimed) {
		k.match(n.plan())
	}
	for i, t := range n.spec.Targets {
		switch {
		case n.outcome == refused:
		case n.outcome == uncertain && t.FromResults:
			k.target = t
			k.unknown(t.Read)
		default:
			k.collect(t, n.lists[i])
		}
	}
	return k.items
}

// Keys receives the keys that a write names: the parts of one, then Done.
type Keys struct {
	wire.Key

	naming *naming
	target Target
	// covered says that a fact comes with the items that are being added.
	covered bool
	items   []fleet.Item
}

func (k *Keys) collect(t Target, list func(*Keys) error) {
	k.target = t
	k.Truncate(0)
	if read.Guard(func() error { return list(k) }) != nil {
		k.unknown(t.Read)
	}
}

// Done ends one key.
func (k *Keys) Done() {
	defer k.Truncate(0)
	n, r := k.naming, k.target.Read
	// An insert that has failed may have committed under an ID that it never got to report.
	if k.Failed() || n.outcome == uncertain && n.spec.Verb == VerbWrite && hasZeroPart(k.Bytes()) {
		k.unknown(r)
		return
	}
	switch {
	case !k.target.Prefix:
		k.drop(r, fleet.OneKey, k.Bytes())
	case len(k.Bytes()) > 0:
		k.drop(r, fleet.Prefix, k.Bytes())
	default:
		k.dropWhole(r)
	}
	if k.target.Prefix {
		k.suspend(r)
	} else {
		k.feed(r)
	}
}

// feed tells the read's filter, if it has one, of the key.
func (k *Keys) feed(r *read.Method) {
	if r.Bloom() == nil {
		return
	}
	// Even a delete may make a key exist: that of a read of deleted rows.
	k.add(r.Feed(journal.FilterAdd, k.Bytes()))
	if n := k.naming; n.spec.Verb == VerbDelete && n.outcome != notCalled {
		k.add(r.Feed(journal.FilterRemove, k.Bytes()))
	}
}

// hasZeroPart reports whether a part of a key is 0, empty, nil, or bytes that are all zero.
func hasZeroPart(key []byte) bool {
	parts := bytes.Split(key, []byte(":"))[1:]
	return slices.ContainsFunc(parts, func(part []byte) bool { return len(bytes.Trim(part, "0~")) == 0 })
}

// add leaves out the repeats that many keys of one prefix, or of no known tenant, would make.
func (k *Keys) add(it fleet.Item) {
	it.Write = k.naming.encoded
	if !slices.Contains(k.items[max(len(k.items)-3, 0):], it) {
		k.items = append(k.items, it)
	}
}

// drop drops the entries whose keys, after the tenant, are or start with these parts.
func (k *Keys) drop(r *read.Method, extent fleet.Extent, parts []byte) {
	n := k.naming
	var it fleet.Item
	switch {
	case r.Lag > 0:
		return
	case r.Tenant == nil:
		it = r.Drop(extent, parts)
	case r.Tenant.Name() == n.spec.Tenant.Name() && n.tenant != nil && !k.target.AllTenants:
		it = r.Drop(extent, append(n.tenant, parts...))
	case extent == fleet.Rows:
		it = r.Drop(extent, nil)
	default:
		it = r.Drop(fleet.Whole, nil) // the write may touch any tenant's
	}
	it.Covered = k.covered
	k.add(it)
}

func (k *Keys) dropWhole(r *read.Method) { k.drop(r, fleet.Whole, nil) }

// unknown covers a key that could not be read.
func (k *Keys) unknown(r *read.Method) {
	k.dropWhole(r)
	// A key that is unknown before the call is read again after it.
	if k.naming.outcome != notCalled && k.suspend(r) {
		k.naming.warnIfFailed()
	}
}

func (n *naming) warnIfFailed() {
	if n.outcome == uncertain {
		n.unknown.Do(func() {
			n.repo.Logger.Warn("cachewright: a failed write suspended a filter; "+
				"if its error means that nothing was written, list it in //cache:refused",
				"repository", n.repo.Name, "method", n.spec.Name)
		})
	}
}

// suspend suspends the read's filter if the write could make a key of it exist.
// An update creates no row, but it can give one a new second key.
func (k *Keys) suspend(r *read.Method) bool {
	verb := k.naming.spec.Verb
	makesKeys := r.Bloom() != nil && (verb == VerbWrite || verb == VerbUpdate && r.IsVia())
	if makesKeys {
		k.add(r.Suspend())
	}
	return makesKeys
}
