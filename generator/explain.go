package generator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/internal/rows"
)

// Explain lists the drops that are whole. It then describes each read's key, lives and guards, what each write
// drops of each read and why, and what the directives claim that nothing has checked.
func (r *Result) Explain() string {
	var text strings.Builder
	for i, repository := range r.Repositories {
		if i > 0 {
			text.WriteByte('\n')
		}
		explainer{&text, repository}.repository()
	}
	return text.String()
}

type explainer struct {
	out *strings.Builder
	*model.Repository
}

// fact prints one line about the current method, unless it has nothing to say.
func (e explainer) fact(label string, items ...string) {
	if len(items) > 0 {
		fmt.Fprintf(e.out, "    %-9s %s\n", label, strings.Join(items, ", "))
	}
}

func (e explainer) repository() {
	fmt.Fprintf(e.out, "%s.%s, in keys as %s\n", e.Type.Pkg().Name(), e.Type.Name(), e.Name)
	e.wholeDrops()
	for _, m := range e.Methods {
		fmt.Fprintf(e.out, "\n  %s %s\n", m.Verb, m.Name)
		if m.Note != "" {
			e.fact("why", m.Note)
		}
		e.fact("groups", m.Groups...)
		if m.Tenant != nil {
			var funcs []string
			for _, part := range m.Tenant.Parts {
				funcs = append(funcs, part.Expr.Source)
			}
			e.fact("tenant", funcs...)
		}
		for _, require := range m.Requires {
			e.fact("require", require.Rule.Source)
		}
		e.fact("bypass", sources(m.Bypass)...)
		switch {
		case m.Read != nil:
			e.read(m.Read)
		case m.Batch != nil:
			e.fact("shares", "the entries and guards of "+m.Batch.Read.Name)
		case m.Write != nil:
			e.write(m)
		}
	}
	e.claims(e.table())
}

func (e explainer) read(read *model.Read) {
	key := []string{read.KeySignature(e.Type.Pkg())}
	if read.Fold != nil {
		key = append(key, "folded by "+read.Fold.Source)
	}
	e.fact("key", key...)

	options := []string{"ttl " + duration(read.TTL), "jitter " + strconv.FormatFloat(read.Jitter*100, 'g', 6, 64) + "%"}
	add := func(wanted bool, text string) {
		if wanted {
			options = append(options, text)
		}
	}
	add(read.Stale > 0, "stale "+duration(read.Stale))
	add(read.Lag > 0, "lag "+duration(read.Lag))
	add(true, "tier "+read.Tier)
	add(read.Shared, "shared")
	add(read.Optional, "optional")
	e.fact("entries", options...)
	if read.Until != nil {
		e.fact("until", read.Until.Source)
	}
	if absence := read.Absence; absence != nil {
		text, life := "nil", "not cached"
		if absence.Err != nil {
			text = absence.Err.Source
		}
		if absence.If != nil {
			text += " if " + absence.If.Source
		}
		if read.Null > 0 {
			life = "cached " + duration(read.Null)
		}
		e.fact("absent", text, life)
	}
	e.tables(rows.TablesRead(read.Depends))
	if read.Via != nil {
		e.fact("via", read.Via.Read.Name)
	}
	if read.Filter != nil {
		e.filter(read)
	}

	var whole []string
	for _, m := range e.Methods {
		if m.Write != nil && dropsWhole(m, read) {
			whole = append(whole, m.Name)
		}
	}
	if read.Via != nil && len(whole) > 0 {
		e.fact("lost", "its absences, to "+strings.Join(whole, ", "))
	} else if len(whole) > 0 {
		e.fact("lost", "whole, to "+strings.Join(whole, ", "))
	}
	if len(read.On) > 0 {
		e.fact("lost", "whole, to every write of "+strings.Join(read.On, ", "))
	}
}

func (e explainer) tables(names []string) { e.fact("tables", slices.Sorted(slices.Values(names))...) }

func (e explainer) filter(read *model.Read) {
	size, rate := "n from the scan", "p=0.001"
	if read.Filter.N > 0 {
		size = fmt.Sprint("n=", read.Filter.N)
	}
	if read.Filter.P > 0 {
		rate = fmt.Sprint("p=", read.Filter.P)
	}
	e.fact("filter", size, rate, "built by "+read.Scan.Method.Name)
}

// namesWhole reports whether a write drops all of a read although it names it.
func namesWhole(m *model.Method, target *model.Target) bool {
	return target.Read.Lag == 0 && (target.Prefix && len(target.Parts) == 0 || otherTenant(m, target.Read))
}

// otherTenant reports whether a write may touch any tenant's entries of a read.
func otherTenant(m *model.Method, read *model.Read) bool {
	return read.Tenant != nil && (read.Tenant != m.Tenant || slices.Contains(m.Write.AllTenants, read))
}

func (e explainer) write(m *model.Method) {
	for _, target := range m.Write.Targets {
		if !target.Implied {
			e.target(m, target)
		}
	}
	var whole, absences, spared []string
	for _, read := range e.Reads {
		drops := m.Write.Matches[read]
		switch dropped := read.Lag == 0 && slices.ContainsFunc(drops, model.IsAlwaysWhole); {
		case dropped && read.Via != nil:
			absences = append(absences, read.Name)
		case dropped:
			whole = append(whole, read.Name)
		case slices.Contains(m.Write.Keeps, read):
			spared = append(spared, read.Name)
		default:
			e.narrowDrops(m, read)
		}
		if read.Filter != nil && slices.ContainsFunc(drops, func(d rows.Drop) bool { return suspends(m, read, d) }) {
			e.fact("suspends", "the filter of "+read.Name+" until it is rebuilt")
		}
	}
	e.fact("whole", whole...)
	e.fact("absences", absences...)
	e.fact("keeps", spared...)
	e.tables(rows.TablesChanged(m.Write.Changes))
}

func (e explainer) target(m *model.Method, target *model.Target) {
	read := target.Read
	switch {
	case read.Lag > 0:
		e.fact("leaves", target.Source+", which may lag")
	case otherTenant(m, read):
		e.fact("whole", target.Source+", for every tenant")
	case target.Widened:
		label := "prefix"
		if len(target.Parts) == 0 {
			label = "whole"
		}
		e.fact(label, fmt.Sprintf("%s, since equal values of %s can have different keys",
			target.Source, read.Key[len(target.Parts)].Expr.Source))
	case namesWhole(m, target):
		e.fact("whole", target.Source)
	case target.Prefix:
		e.fact("prefix", target.Source)
	case read.Via != nil:
		e.fact("absence", target.Source)
	default:
		e.fact("exactly", target.Source)
	}
	if read.Filter != nil && target.Prefix && makesKeys(m, read) {
		e.fact("suspends", "the filter of "+read.Name+" until it is rebuilt")
	}
}

func sources(exprs []*model.Expr) (list []string) {
	for _, e := range exprs {
		list = append(list, e.Source)
	}
	return list
}

// duration prints 10m for 10m0s.
func duration(d time.Duration) string {
	text := d.String()
	if d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if d%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
