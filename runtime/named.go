package runtime

import (
	"context"

	"github.com/cachewright/cachewright/runtime/internal/journal"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

// Keys receives the keys that a write names: the parts of one, then Done.
type Keys struct {
	wire.Key

	write  *Write
	tenant []byte // nil if the write has none that is known
	after  bool   // the origin has been called
	target Target
	items  []item
}

func (w *Write) newKeys(ctx context.Context) *Keys {
	k := &Keys{write: w}
	if w.spec.Tenant != nil {
		if buffer := new(keyBuffer); buffer.startWith(ctx, w.spec.Tenant) {
			k.tenant = buffer.Bytes()
		}
	}
	return k
}

// tenantOf returns how the read's keys start, and false if the write may touch any tenant's.
func (k *Keys) tenantOf(r *read) (prefix []byte, known bool) {
	if r.Tenant != nil && r.Tenant == k.write.spec.Tenant {
		return k.tenant, k.tenant != nil
	}
	return nil, r.Tenant == nil
}

func (k *Keys) collect(t Target, keys func(*Keys) error) {
	k.target = t
	k.Truncate(0)
	if guard(func() error { return keys(k) }) != nil {
		k.unknown(t.Read.core())
	}
}

// Done ends one key.
func (k *Keys) Done() {
	defer k.Truncate(0)
	r, verb := k.target.Read.core(), k.write.spec.Verb
	if k.Failed() {
		k.unknown(r)
		return
	}
	tenant, known := k.tenantOf(r)
	if r.Lag == 0 {
		k.add(r.dropNamed(append(tenant[:len(tenant):len(tenant)], k.Bytes()...), known, k.target.Prefix))
	}
	switch {
	case k.target.Prefix && k.write.suspends(r):
		k.add(r.filterTag.drop())
	case r.filter != nil && !k.target.Prefix && (verb != VerbDelete || k.after):
		k.add(r.feed(k.Bytes(), verb))
	}
}

// add leaves out the repeats that many keys of one prefix, or of no known tenant, would make.
func (k *Keys) add(it item) {
	for _, recent := range k.items[max(len(k.items)-2, 0):] {
		if recent == it {
			return
		}
	}
	k.items = append(k.items, it)
}

// unknown covers a key that could not be read.
func (k *Keys) unknown(r *read) {
	k.dropWhole(r)
	// A key that is unknown before the call is read again after it.
	if k.after && k.write.suspends(r) {
		k.add(r.filterTag.drop())
	}
}

func (k *Keys) dropWhole(r *read) {
	if r.Lag == 0 {
		tenant, known := k.tenantOf(r)
		k.add(r.dropNamed(tenant, known, true))
	}
}

// dropNamed returns the item that drops one key or a prefix, or the whole read if the tenant is not known.
func (r *read) dropNamed(key []byte, tenantKnown, prefix bool) (it item) {
	switch {
	case !tenantKnown:
		it = r.class.drop()
	case prefix:
		it = r.prefixTag(key).drop()
	default:
		key = shorten(key)
		it = item{op: journal.Op{Action: journal.DropKey, Subject: r.hashOf(key)}, key: r.prefix + string(key)}
	}
	if !r.inRedis {
		it.key = ""
	}
	return it
}
