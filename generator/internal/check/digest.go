package check

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/internal/rows"
)

// format is the version of the layout in Redis. Releases of two formats name their entries differently.
const format = 2

// digest sums up all that decides which entries a write reaches. Two releases
// with different digests cannot name each other's entries, and drop them whole.
// Neither the names of parameters nor the order of methods is part of it.
func (r *repository) digest(decl *load.Decl) {
	for _, tenant := range r.Tenants {
		var text digestText
		text.key(&model.Method{}, tenant.Parts, tenant.Fold)
		r.writeFunctions(&text, keyFunctions(&model.Read{Method: &model.Method{Tenant: tenant}})...)
		tenant.Digest = text.sum()
	}
	var text digestText
	text.add("format", format)
	if _, given := keyName(decl); !given {
		text.add(r.pkg.Path())
	}
	byName := func(a, b *model.Method) int { return cmp.Compare(a.Name, b.Name) }
	for _, m := range slices.SortedFunc(slices.Values(r.Methods), byName) {
		if m.Read == nil && m.Write == nil {
			continue
		}
		text.add(m.Verb, m.Name)
		if m.Tenant != nil {
			text.key(m, m.Tenant.Parts, m.Tenant.Fold)
		}
		if m.Read != nil {
			text.read(m.Read)
			r.writeFunctions(&text, keyFunctions(m.Read)...)
		} else {
			text.write(m, r.Repository)
		}
	}
	r.Shape = text.sum()
}

type digestText []byte

func (d *digestText) Write(more []byte) (int, error) {
	*d = append(*d, more...)
	return len(more), nil
}

func (d *digestText) sum() string {
	sum := sha256.Sum256(*d)
	return hex.EncodeToString(sum[:6])
}

func (d *digestText) add(words ...any) { *d = fmt.Appendln(*d, words...) }

func (d *digestText) key(m *model.Method, parts []model.KeyPart, fold *model.Expr) {
	for _, part := range parts {
		d.add("part", part.Expr.ByPosition(m), part.Shape.Fingerprint())
	}
	if fold != nil {
		d.add("fold", fold.Canonical())
	}
}

func (d *digestText) read(read *model.Read) {
	d.add(read.Tag.Name, read.On, read.Lag > 0, read.Tier == "local", read.Filter != nil)
	d.key(read.Method, read.Key, read.Fold)
	// Swapping (from, to int) changes what a key means, and shows only in the names. So the
	// alphabetical order of parameters with one type counts, although some renames change it too.
	for i, a := range read.Args.Vars {
		for _, b := range read.Args.Vars[:i] {
			if types.Identical(a.Type, b.Type) && read.KeyUses(a) && read.KeyUses(b) {
				d.add("order", a.Name < b.Name)
			}
		}
	}
	if rows.Precise(read.Depends) {
		d.add("precise")
	}
	// A filter holds what one release's code has found.
	if read.Filter != nil {
		d.add("code", read.Code)
	}
	if read.Via != nil {
		d.add("via", read.Via.Read.Name)
	}
}

func (d *digestText) write(m *model.Method, r *model.Repository) {
	for _, target := range m.Write.Targets {
		d.add("target", target.Read.Name, target.Prefix)
		for _, part := range target.Parts {
			d.add(part.ByPosition(m))
		}
	}
	// The keys that matching names decide which prefixes have tags, and what enters a filter.
	var keyed []string
	for read, drops := range m.Write.Matches {
		for _, drop := range drops {
			if drop.Parts > 0 || read.Filter != nil && drop.Change.Table.Scope == rows.Shared {
				keyed = append(keyed, fmt.Sprint(read.Name, " ", drop.Parts, drop.Adds))
			}
		}
	}
	for _, line := range slices.Compact(slices.Sorted(slices.Values(keyed))) {
		d.add("matches", line)
	}
	var forAll []string
	for _, read := range m.Write.AllTenants {
		forAll = append(forAll, read.Name)
	}
	slices.Sort(forAll)
	d.add("for all tenants", forAll)
	// The shorter list keeps the text linear in the number of methods.
	listed, dropsMost := m.Write.Drops, len(m.Write.Drops) > len(r.Tags)/2
	if dropsMost {
		listed = r.Undropped(m.Write)
	}
	d.add("drops most", dropsMost)
	for _, read := range listed {
		*d = append(append(*d, read.Name...), ' ')
	}
}
