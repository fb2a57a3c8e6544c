package generator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/internal/rows"
)

// dropsWhole reports whether a write may drop every entry of a read, or every one of its caller's tenant.
func dropsWhole(m *model.Method, read *model.Read) bool {
	isNamedWhole := func(t *model.Target) bool { return t.Read == read && namesWhole(m, t) }
	return read.Lag == 0 && slices.ContainsFunc(m.Write.Matches[read], model.IsAlwaysWhole) ||
		slices.ContainsFunc(m.Write.Targets, isNamedWhole)
}

func makesKeys(m *model.Method, read *model.Read) bool {
	return m.Verb == "write" || m.Verb == "update" && read.Via != nil
}

// suspends reports whether a drop may make a key exist that it cannot give to the read's filter.
func suspends(m *model.Method, read *model.Read, d rows.Drop) bool {
	return d.Change.Table.Scope == rows.Shared && d.Adds && d.Parts < max(len(read.Key), 1) && makesKeys(m, read)
}

// wholeDrops lists them by write, those that cost the most reads first.
func (e explainer) wholeDrops() {
	type line struct {
		write string
		why   model.Effect
		reads []string
	}
	var lines []*line
	for _, m := range e.Methods {
		byEffect := map[model.Effect]*line{}
		for _, read := range e.Reads {
			// A read with no key has one entry, and a via read loses only its absences.
			if m.Write == nil || !dropsWhole(m, read) || read.Via != nil || len(read.Key) == 0 && read.Tenant == nil {
				continue
			}
			why := whyWhole(m, read)
			if byEffect[why] == nil {
				byEffect[why] = &line{write: m.Name, why: why}
				lines = append(lines, byEffect[why])
			}
			byEffect[why].reads = append(byEffect[why].reads, read.Name)
		}
	}
	slices.SortStableFunc(lines, func(a, b *line) int { return cmp.Compare(len(b.reads), len(a.reads)) })
	if len(lines) > 0 {
		e.out.WriteString("\n  Whole drops\n")
	}
	for _, l := range lines {
		fmt.Fprintf(e.out, "    %s drops %s\n", l.write, strings.Join(l.reads, ", "))
		fmt.Fprintf(e.out, "      because   %s\n      to narrow %s\n", l.why.Reason, l.why.Remedy)
	}
}

func whyWhole(m *model.Method, read *model.Read) model.Effect {
	switch effect := m.Write.Effects[read]; {
	case m.Write.Names(read) && otherTenant(m, read):
		return model.Effect{Reason: "nothing holds both to one tenant", Remedy: "have both take the same tenant"}
	case effect != nil && effect.Remedy != "" && (effect.Basis == model.Default || !m.Write.Names(read)):
		if effect.Basis == model.Default {
			return model.Effect{Reason: effect.Reason, Remedy: effect.Remedy}
		}
		return model.Effect{Reason: "it " + effect.Reason, Remedy: effect.Remedy}
	case m.Write.Names(read):
		return model.Effect{Reason: "its verb names no part of the key exactly", Remedy: "name the key's first parts"}
	}
	return model.Effect{
		Reason: "nothing says which entries it changes",
		Remedy: "add //cache:schema or //cache:tables, or name the keys in its verb",
	}
}

// narrowDrops prints those of a write to a read that it does not drop whole.
func (e explainer) narrowDrops(m *model.Method, read *model.Read) {
	var printed []string
	for _, d := range m.Write.Matches[read] {
		label, text := "rows", m.Write.Spell(read, d)
		switch {
		case read.Lag > 0:
			label, text = "leaves", text+", which may lag"
		case d.IsWhole():
			label = "whole"
		case d.Parts == 0:
		case d.Parts < len(read.Key):
			label = "prefix"
		case read.Via != nil:
			label = "absence"
		default:
			label = "exactly"
		}
		if !slices.Contains(printed, text) {
			printed = append(printed, text)
			e.fact(label, text)
		}
	}
}
