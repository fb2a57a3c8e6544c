package derive

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
)

// Drops gives each write the keys and the reads that its SQL can change, and checks those that it claims.
func (s Store) Drops() {
	// A filter needs new keys even if entries may trail.
	reads := s.reads().where(func(m *Method) bool { return m.Read.Lag == 0 || m.Read.Filter != nil })
	for _, m := range s.where((*Method).IsWrite) {
		m.Write.Derived, m.Write.Effects = true, map[*model.Read]*model.Effect{}
		m.Write.Tables, m.Write.Inserts = m.writtenTables()
		named := map[*model.Read][]*model.Target{}
		for _, target := range m.Write.Targets {
			if !target.Implied {
				named[target.Read] = append(named[target.Read], target)
			}
		}
		for _, read := range reads {
			m.relateTo(read, named[read.Read])
		}
		m.warnOfListeners()
	}
}

func (m *Method) relateTo(read *Method, named []*model.Target) {
	write, p := m.Write, relate(m, read)
	switch {
	case len(named) > 0:
		write.Effects[read.Read] = m.checkNamed(p, named)
	case slices.Contains(write.Keeps, read.Read) || p != nil && !model.ShareGroup(m.Groups, read.Groups):
		write.Effects[read.Read] = m.checkSpared(p, read)
	case p != nil:
		write.Effects[read.Read] = m.drop(p)
	}
	if p == nil {
		return
	}
	m.checkAddedKeys(p)
	if m.Tenant != nil && m.Tenant == read.Tenant && m.Understands(read) && !m.keepsToTenant(read) {
		write.AllTenants = append(write.AllTenants, read.Read)
	}
}

// Understands reports whether the SQL shows all that the write can do to a read. Either may be nil.
func (m *Method) Understands(read *Method) bool {
	return m != nil && read != nil && m.WritesAny == "" && read.ReadsAny == ""
}

func (m *Method) drop(p *pair) *model.Effect {
	read, targets := p.Read.Read, p.targets()
	if targets == nil && read.Filter != nil && p.canAdd() {
		targets = []*model.Target{{Read: read, Source: read.Name + "(_)", Prefix: true}}
	}
	m.Write.Targets = append(m.Write.Targets, targets...)
	if p.Unknown != "" {
		return &model.Effect{Basis: model.Default, Reason: p.reason()}
	}
	return &model.Effect{Basis: model.Derived, Reason: p.reason()}
}

func (m *Method) checkNamed(p *pair, named []*model.Target) *model.Effect {
	if p == nil {
		return &model.Effect{Basis: model.Checked, Reason: "its statements do not even change that read"}
	}
	found := p.compare(named)
	if found.Contradiction != "" {
		m.errorf(m.VerbPos, "%s", found.Contradiction)
	}
	m.Write.Targets = append(m.Write.Targets, found.Missing...)
	if found.Confirmed {
		return &model.Effect{Basis: model.Checked, Reason: p.reason()}
	}
	return &model.Effect{Basis: model.Claimed, Reason: p.reason()}
}

// checkSpared checks a read that cache:keep or cache:group puts out of the write's reach.
func (m *Method) checkSpared(p *pair, read *Method) *model.Effect {
	switch {
	case p == nil:
		return &model.Effect{Basis: model.Checked, Reason: "it changes nothing that the read uses"}
	case len(p.Overlaps) == 0:
	case slices.Contains(m.Write.Keeps, read.Read):
		m.errorf(m.keepPos(read), `%s: remove "keep %s"`, p.path(p.Overlaps[0]), read.Name)
	default:
		m.errorf(m.Find("group").Pos, "%s, but they share no group: add %s here, or remove cache:group",
			p.path(p.Overlaps[0]), read.Groups[0])
	}
	return &model.Effect{Basis: model.Claimed, Reason: p.reason()}
}

func (m *Method) keepPos(read *Method) (pos token.Pos) {
	for _, d := range m.All("keep") {
		names, _ := d.Args.List()
		for _, name := range names {
			if name.Source == read.Name {
				pos = cmp.Or(pos, name.Pos)
			}
		}
	}
	return pos
}

// checkAddedKeys makes sure that a write which can make a key exist has the verb for that.
func (m *Method) checkAddedKeys(p *pair) {
	read, own := p.Read.Read, m.Find(m.Verb) != nil
	unnamed := slices.ContainsFunc(m.Write.Targets, func(t *model.Target) bool { return t.Read == read && t.Prefix })
	for _, o := range p.Overlaps {
		filtered := read.Filter != nil && o.Write.CanAdd(p.Read.Summary)
		switch {
		case m.Verb == "write":
		case !own && filtered:
			m.Verb = "write"
		case own && o.Write.Op == summary.Insert && o.Write.Direct:
			m.errorf(m.VerbPos, "%s, but cache:%s says that it creates no row: use //cache:write", o.Write.Path, m.Verb)
		case own && filtered && unnamed && (m.Verb != "update" || read.Via == nil):
			m.errorf(m.VerbPos, "%s, so it may make a key exist that the filter would reject: use //cache:write",
				p.path(o))
		}
	}
}

// warnOfListeners points out a notification, which PostgreSQL delivers at the commit, before the write returns.
func (m *Method) warnOfListeners() {
	if m.Notifies != "" && len(m.Write.Effects) > 0 {
		m.Warnf(m.Pos, "%s %s, and a listener can hear of that before the write has dropped its entries: "+
			"have listeners read with runtime.Fresh", m.Name, m.Notifies)
	}
}
