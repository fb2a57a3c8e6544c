package check

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
)

// deriveDrops gives each write the keys and the reads that its SQL can change, and checks those that it claims.
func (r *repository) deriveDrops() {
	reads := r.withSQL((*method).isRead)
	for _, m := range r.withSQL((*method).isWrite) {
		write := m.Write
		write.Derived, write.Effects = true, map[*model.Read]*model.Effect{}
		write.Tables, write.Inserts = m.sql.WrittenTables()
		written := slices.DeleteFunc(slices.Clone(write.Targets), func(t *model.Target) bool { return t.Implied })
		for _, read := range reads {
			if read.Read.Lag > 0 && read.Read.Filter == nil {
				continue // a filter needs new keys even if entries may trail
			}
			pair := derive.Relate(m.sql, read.sql)
			named := slices.DeleteFunc(slices.Clone(written), func(t *model.Target) bool { return t.Read != read.Read })
			switch {
			case len(named) > 0:
				write.Effects[read.Read] = m.checkNamed(pair, named)
			case slices.Contains(write.Keeps, read.Read) || pair != nil && !shareGroup(m.Groups, read.Groups):
				write.Effects[read.Read] = m.checkSpared(pair, read)
			case pair != nil:
				write.Effects[read.Read] = m.drop(pair)
			}
			if pair != nil {
				m.checkAddedKeys(pair)
				m.reachOtherTenants(read)
			}
		}
	}
}

// understands reports whether the SQL shows all that the write can do to a read.
func (m *method) understands(read *method) bool {
	return m.sql != nil && read.sql != nil && m.sql.WritesAny == "" && read.sql.ReadsAny == ""
}

func (m *method) drop(pair *derive.Pair) *model.Effect {
	read, targets := pair.Read.Read, pair.Targets()
	if targets == nil && read.Filter != nil && pair.CanAdd() {
		targets = []*model.Target{{Read: read, Source: read.Name + "(_)", Prefix: true}}
	}
	m.Write.Targets = append(m.Write.Targets, targets...)
	if pair.Unknown != "" {
		return &model.Effect{Basis: model.Default, Reason: pair.Reason()}
	}
	return &model.Effect{Basis: model.Derived, Reason: pair.Reason()}
}

func (m *method) checkNamed(pair *derive.Pair, named []*model.Target) *model.Effect {
	if pair == nil {
		return &model.Effect{Basis: model.Checked, Reason: "its statements do not even change that read"}
	}
	verdict := pair.Judge(named)
	if verdict.Contradiction != "" {
		m.errorf(m.verb.Pos, "%s", verdict.Contradiction)
	}
	m.Write.Targets = append(m.Write.Targets, verdict.Missing...)
	if verdict.Confirmed {
		return &model.Effect{Basis: model.Checked, Reason: pair.Reason()}
	}
	return &model.Effect{Basis: model.Claimed, Reason: pair.Reason()}
}

// checkSpared checks a read that cache:keep or cache:group puts out of the write's reach.
func (m *method) checkSpared(pair *derive.Pair, read *method) *model.Effect {
	switch {
	case pair == nil:
		return &model.Effect{Basis: model.Checked, Reason: "it changes nothing that the read uses"}
	case len(pair.Overlaps) == 0:
	case slices.Contains(m.Write.Keeps, read.Read):
		m.errorf(m.keepPos(read), `%s: remove "keep %s"`, pair.Path(pair.Overlaps[0]), read.Name)
	default:
		m.errorf(m.find("group").Pos, "%s, but they share no group: add %s here, or remove cache:group", pair.Path(pair.Overlaps[0]), read.Groups[0])
	}
	return &model.Effect{Basis: model.Claimed, Reason: pair.Reason()}
}

func (m *method) keepPos(read *method) (pos token.Pos) {
	for _, d := range m.all("keep") {
		names, _ := d.Args.List()
		for _, name := range names {
			if name.Source == read.Name {
				pos = cmp.Or(pos, name.Pos)
			}
		}
	}
	return pos
}

// reachOtherTenants widens a write to all tenants if a read that it changes looks at its tenant, and it does not.
func (m *method) reachOtherTenants(read *method) {
	if m.Tenant != nil && m.Tenant == read.Tenant && m.find("context") == nil && m.understands(read) && read.seesTenant() && !m.seesTenant() {
		m.Tenant, m.Note = nil, "it never looks at its tenant, so it may change any tenant's rows"
	}
}

func (m *method) seesTenant() bool {
	return slices.ContainsFunc(m.sql.Code.Context, func(v origin.ContextValue) bool { return !v.Connection }) ||
		slices.ContainsFunc(m.sql.Hazards, func(h summary.Hazard) bool { return h.Kind == summary.Setting })
}

// checkAddedKeys makes sure that a write which can make a key exist has the verb for that.
func (m *method) checkAddedKeys(pair *derive.Pair) {
	read := pair.Read.Read
	unnamed := slices.ContainsFunc(m.Write.Targets, func(t *model.Target) bool { return t.Read == read && t.Prefix })
	for _, o := range pair.Overlaps {
		filtered := read.Filter != nil && o.Write.CanAdd(pair.Read.Summary)
		switch {
		case m.Verb == "write":
		case m.verb == nil && filtered:
			m.Verb = "write"
		case m.verb != nil && o.Write.Op == summary.Insert && o.Write.Direct:
			m.errorf(m.verb.Pos, "%s, but cache:%s says that it creates no row: use //cache:write", o.Write.Path, m.Verb)
		case m.verb != nil && filtered && unnamed && (m.Verb != "update" || read.Via == nil):
			m.errorf(m.verb.Pos, "%s, so it may make a key exist that the filter would reject: use //cache:write", pair.Path(o))
		}
	}
}
