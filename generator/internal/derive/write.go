package derive

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
)

// Drops says what each read depends on and each write changes, and checks the drops that directives claim.
func (s Store) Drops() {
	s.describe()
	// A filter needs new keys even if entries may trail.
	reads := s.reads().where(func(m *Method) bool { return m.Read.Lag == 0 || m.Read.Filter != nil })
	for _, m := range reads {
		if m.Read.Filter != nil {
			m.Read.Filter.AnyUpdate = m.Lookup == nil || !m.Accesses[0].Keys.Holds(m.Lookup.Tested)
		}
	}
	for _, m := range s.where((*Method).IsWrite) {
		m.Write.Derived, m.Write.Effects = true, map[*model.Read]*model.Effect{}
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
	if p != nil && !m.claimed {
		m.checkAddedKeys(p)
	}
}

// Understands reports whether the SQL shows all that the write can do to a read. Either may be nil.
func (m *Method) Understands(read *Method) bool {
	return m != nil && read != nil && m.WritesAny == "" && read.ReadsAny == ""
}

func (m *Method) drop(p *pair) *model.Effect {
	read := p.Read.Read
	switch {
	case p.Unknown == "":
		return p.effect(model.Derived)
	case read.Filter != nil:
		m.Write.Targets = append(m.Write.Targets, &model.Target{Read: read, Source: read.Name + "(_)", Prefix: true})
	}
	return p.effect(model.Default)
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
		return p.effect(model.Checked)
	}
	return p.effect(model.Claimed)
}

// checkSpared checks a read that cache:keep or cache:group puts out of the write's reach.
func (m *Method) checkSpared(p *pair, read *Method) *model.Effect {
	switch {
	case p == nil:
		return &model.Effect{Basis: model.Checked, Reason: "it changes nothing that the read uses"}
	case len(p.Drops) == 0:
	case slices.Contains(m.Write.Keeps, read.Read):
		m.errorf(m.keepPos(read), `%s: remove "keep %s"`, p.path(p.accesses(p.Drops[0])), read.Name)
	default:
		m.errorf(m.Find("group").Pos, "%s, but they share no group: add %s here, or remove cache:group",
			p.path(p.accesses(p.Drops[0])), read.Groups[0])
	}
	return p.effect(model.Claimed)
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
	isPrefix := func(t *model.Target) bool { return t.Read == read && t.Prefix }
	unnamed := slices.ContainsFunc(m.Write.Targets, isPrefix)
	for _, drop := range p.Drops {
		write, access := p.accesses(drop)
		filtered := read.Filter != nil && drop.Adds
		suspends := unnamed || !m.Write.Names(read) && drop.Parts < max(len(read.Key), 1)
		switch {
		case m.Verb == "write":
		case !own && filtered:
			m.Verb = "write"
		case own && write.Op == summary.Insert && write.Direct:
			m.errorf(m.VerbPos, "%s, but cache:%s says that it creates no row: use //cache:write", write.Path, m.Verb)
		case own && filtered && suspends && (m.Verb != "update" || read.Via == nil):
			m.errorf(m.VerbPos, "%s, so it may make a key exist that the filter would reject: use //cache:write",
				p.path(write, access))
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
