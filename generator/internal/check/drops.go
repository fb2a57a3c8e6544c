package check

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/model"
)

// planDrops decides what each write drops whole. Reads that always go together
// share a tag, so a write costs as much for a hundred lists as for one.
func (r *repository) planDrops() {
	var writes []*model.Method
	var pointers []*model.Read
	for _, m := range r.Methods {
		switch {
		case m.Write != nil:
			writes = append(writes, m)
		case m.Read != nil && m.Read.Via != nil:
			pointers = append(pointers, m.Read)
		case m.Read != nil:
			r.Reads = append(r.Reads, m.Read)
		}
	}
	r.Reads = append(r.Reads, pointers...)

	type class struct {
		droppedBy string
		tenant    *model.Tenant
		local     bool
	}
	classes := map[class]*model.Read{}
	for _, read := range r.Reads {
		alone := read.Via != nil || read.Lag > 0 || read.Filter != nil || len(read.On) > 0 || r.byName[read.Name].pointedTo
		droppedBy := make([]byte, len(writes))
		for i, w := range writes {
			named := w.Write.Names(read)
			alone = alone || named
			if !named && read.Lag == 0 && shareGroup(w.Groups, read.Groups) && !slices.Contains(w.Write.Keeps, read) {
				droppedBy[i] = 1
			}
		}
		c := class{string(droppedBy), read.Tenant, read.Tier == "local"}
		if first := classes[c]; first != nil && !alone {
			read.Tag = first
			continue
		}
		if !alone {
			classes[c] = read
		}
		read.Tag, r.Tags = read, append(r.Tags, read)
		for i, w := range writes {
			if droppedBy[i] == 1 {
				w.Write.Drops = append(w.Write.Drops, read)
			}
		}
	}
}

// digest sums up all that decides which entries a write reaches. Two releases
// with different digests cannot name each other's entries, and drop them whole.
func (r *repository) digest(decl *load.Decl) {
	var text []byte
	add := func(words ...any) { text = fmt.Appendln(text, words...) }
	parts := func(key []model.KeyPart) {
		for _, part := range key {
			add("part", part.Expr.Canonical(), part.Shape.Fingerprint())
		}
	}
	if _, given := keyName(decl); !given {
		add(r.pkg.Path())
	}
	for _, m := range r.Methods {
		if m.Read == nil && m.Write == nil {
			continue
		}
		add(m.Verb, m.Name)
		if m.Tenant != nil {
			parts(m.Tenant.Parts)
		}
		if read := m.Read; read != nil {
			add(read.Tag.Name, read.On, read.Lag > 0, read.Tier == "local", read.Filter != nil)
			parts(read.Key)
			if read.Fold != nil {
				add("fold", read.Fold.Canonical())
			}
			if read.Via != nil {
				add("via", read.Via.Read.Name)
			}
			continue
		}
		for _, target := range m.Write.Targets {
			add("target", target.Read.Name, target.Prefix)
			for _, part := range target.Parts {
				add(part.Canonical())
			}
		}
		for _, read := range m.Write.Drops {
			text = append(append(text, read.Name...), ' ')
		}
	}
	sum := sha256.Sum256(text)
	r.Shape = hex.EncodeToString(sum[:6])
}
