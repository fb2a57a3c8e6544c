package derive

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
)

// A finding is what the SQL says of the keys that a directive names.
type finding struct {
	// Contradiction follows the write's name, and ends with what to write. It is empty if the keys stand.
	Contradiction string
	// Confirmed says that they cover all that the write can change.
	Confirmed bool
	// Missing holds keys that the SQL names. The directive may mean the same ones, in other words.
	Missing []*model.Target
}

// A claim is a target that a directive names.
type claim struct {
	*model.Target
	names []string
}

// agrees reports whether the claim has the overlap's values, as far as both go.
func (c claim) agrees(o overlap) bool {
	for i := range min(len(c.names), len(o.Parts)) {
		if !hasName(o.Parts[i], c.names[i]) {
			return false
		}
	}
	return true
}

func (c claim) covers(o overlap) bool { return len(c.names) <= len(o.Key()) && c.agrees(o) }

func isCut(v summary.Value) bool { return v.Limit > 0 }

func hasName(values []summary.Value, name string) bool {
	return slices.ContainsFunc(values, func(v summary.Value) bool { return v.Name == name })
}

// compare compares the targets that a directive gives for the read with what the SQL shows.
// They stand unless it shows them wrong: a caller may know more than a statement says.
func (p *pair) compare(targets []*model.Target) finding {
	var claims []claim
	for _, target := range targets {
		c := claim{Target: target}
		for _, part := range target.Parts {
			c.names = append(c.names, p.Write.plainName(part))
		}
		if len(c.names) == 0 {
			return finding{Confirmed: true}
		}
		claims = append(claims, c)
	}
	verdict := finding{Confirmed: p.Unknown == ""}
	for _, o := range p.overlaps() {
		if slices.ContainsFunc(claims, func(c claim) bool { return c.covers(o) }) {
			// The column may keep less than the directive names.
			if cut := p.target(o.Key()); cut != nil && slices.ContainsFunc(o.Key(), isCut) {
				cut.Implied, verdict.Missing = true, append(verdict.Missing, cut)
			}
			continue
		}
		verdict.Confirmed = false
		if problem := p.contradiction(o, claims); problem != "" {
			return finding{Contradiction: p.path(o.Write, o.Read) + problem}
		}
		if len(o.Key()) == 0 || slices.ContainsFunc(claims, func(c claim) bool { return c.agrees(o) }) {
			continue
		}
		missing := p.target(o.Key())
		if missing != nil && !slices.ContainsFunc(claims, p.mayMeanAnything) {
			return finding{Contradiction: fmt.Sprintf("%s, so it changes %s, which it does not name: add that, "+
				"or remove %s to have it derived", p.path(o.Write, o.Read), missing.Source, quote(claims))}
		}
		isMissing := func(t *model.Target) bool { return t.Source == missing.Source }
		if missing != nil && !slices.ContainsFunc(verdict.Missing, isMissing) {
			verdict.Missing = append(verdict.Missing, missing)
		}
	}
	return verdict
}

// mayMeanAnything reports whether a claim uses a value that no statement gets, and that could equal one that does.
func (p *pair) mayMeanAnything(c claim) bool {
	for i, name := range c.names {
		if p.Write.values[name] == nil && (c.Parts[i].UsesResults() || strings.ContainsAny(name, "([ +")) {
			return true
		}
	}
	return false
}

// contradiction says why no key that the write knows can cover an overlap, or returns "".
func (p *pair) contradiction(o overlap, claims []claim) string {
	key, n := p.Read.key(), len(o.Parts)
	if !slices.ContainsFunc(claims, func(c claim) bool { return len(c.names) > n }) {
		return ""
	}
	remove := "remove " + quote(claims)
	columns := o.Read.FixedBy(key[n])
	isSet := func(column string) bool { return slices.Contains(o.Write.Columns.Names, column) }
	if i := slices.IndexFunc(columns, isSet); i >= 0 &&
		o.Write.Op == summary.Update && len(claims) == 1 && p.Read.Read.Via == nil {
		return fmt.Sprintf(", and sets %s, which is in its key, so a row has two keys: "+
			"name the old one and the new, or %s", columns[i], remove)
	}
	if ways := p.ways(o.Write, key[n]); len(ways) > 1 && (ways[0] == "" || len(claims) < len(ways)) {
		return fmt.Sprintf(" by %s, so one row is in the entries of several keys: %s",
			strings.Join(append(ways[1:], orElse(ways[0])), " or "), remove)
	}
	isRange := func(c summary.Comparison) bool { return !c.Caseless && c.Value == key[n] }
	if i := slices.IndexFunc(p.Read.Comparisons, isRange); i >= 0 && columns == nil {
		return fmt.Sprintf(" by a range of %s, so one row is in the entries of many keys: %s",
			p.Read.Comparisons[i].Column, remove)
	}
	if columns == nil {
		return ""
	}
	return p.otherRows(o, claims, columns)
}

// otherRows says why the claims do not name the rows that the write changes, given the columns of their next part.
func (p *pair) otherRows(o overlap, claims []claim, columns []string) string {
	n, remove := len(o.Parts), "remove "+quote(claims)
	for _, other := range slices.Sorted(maps.Keys(o.Write.Fixed)) {
		if len(claims) == 1 && hasName(o.Write.Fixed[other].Values, claims[0].names[n]) &&
			!slices.Contains(columns, other) {
			return fmt.Sprintf(" by %s, but %s gives those rows' %s: %s", columns[0], claims[0].names[n], other, remove)
		}
	}
	namesOne := len(claims) == 1 && len(model.LoopsOf(claims[0].Parts...)) == 0
	if p.accountedFor(claims, o.Read) || o.Write.Sweeps && o.Read.Keys.Has(columns[0]) && namesOne {
		return fmt.Sprintf(" by %s, and may change rows with any %[1]s: %s", columns[0], remove)
	}
	return ""
}

// accountedFor reports whether each claim is the key of some other change to the same rows,
// so that none is left for this one.
func (p *pair) accountedFor(claims []claim, read *summary.Access) bool {
	return !slices.ContainsFunc(claims, func(c claim) bool {
		return !slices.ContainsFunc(p.overlaps(), func(o overlap) bool { return o.Read == read && c.covers(o) })
	})
}

// ways lists the columns by which a part of the key finds the rows of a change. "" stands for none.
func (p *pair) ways(change *summary.Access, part summary.Value) (ways []string) {
	for _, o := range p.overlaps() {
		if o.Write == change {
			ways = append(ways, strings.Join(o.Read.FixedBy(part), " and "))
		}
	}
	return sorted(ways)
}

func orElse(way string) string {
	if way == "" {
		return "another condition"
	}
	return way
}

func quote(claims []claim) string {
	var sources []string
	for _, c := range claims {
		sources = append(sources, c.Source)
	}
	return `"` + strings.Join(sources, ", ") + `"`
}
