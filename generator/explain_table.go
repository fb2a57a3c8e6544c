package generator

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/cachewright/cachewright/generator/model"
)

// A cell is what one write does to one read.
type cell struct {
	read  *model.Read
	drops string
	model.Effect
	// claim is what the write promises about the read, if that is unchecked.
	claim string
	// usual says that it is what the write does to any read that nothing ties it to.
	usual bool
}

func cellOf(m *model.Method, read *model.Read) cell {
	c := cell{read: read, drops: "nothing"}
	var keys []string
	whole := dropsWhole(m, read)
	for _, target := range m.Write.Targets {
		if target.Read == read && !target.Implied {
			keys = append(keys, target.Source)
		}
	}
	for _, d := range m.Write.Matches[read] {
		if key := m.Write.Spell(read, d); !model.IsAlwaysWhole(d) && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	switch {
	case read.Lag > 0:
		c.Effect = model.Effect{Basis: model.Claimed, Reason: "it may trail writes by " + duration(read.Lag) + " (lag)"}
		return c
	case whole && read.Via != nil:
		c.drops = "absences"
	case whole && otherTenant(m, read):
		c.drops = "whole, for every tenant"
	case whole:
		c.drops = "whole"
	case keys != nil:
		c.drops = strings.Join(keys, ", ")
	}
	c.explain(m, whole, keys)
	return c
}

// explain says on what basis the write drops what it does.
func (c *cell) explain(m *model.Method, whole bool, keys []string) {
	read := c.read
	switch effect := m.Write.Effects[read]; {
	case effect != nil:
		c.Effect, c.usual = *effect, effect.Basis == model.Default && strings.HasPrefix(effect.Reason, m.Name+" ")
	case m.Write.Derived && read.Via != nil:
		c.Effect = model.Effect{
			Basis: model.Derived, Reason: "it makes no key exist, and " + read.Via.Read.Name + " holds the rows",
		}
	case m.Write.Derived:
		c.Effect, c.usual = model.Effect{Basis: model.Derived, Reason: "it changes nothing that the read uses"}, true
	case whole:
		c.Effect = model.Effect{Basis: model.Default, Reason: "nothing says which entries it changes"}
		c.usual = keys == nil
	default:
		c.Basis = model.Claimed
	}
	if c.Basis == model.Derived && (m.ByHand || read.ByHand) {
		c.Basis = model.Listed
	}
	if slices.Contains(m.Write.AllTenants, read) && c.drops != "nothing" {
		c.Reason += "; nothing holds both to one tenant"
	}
	if c.Basis == model.Claimed {
		c.describeClaim(m, keys)
	}
}

func (c *cell) describeClaim(m *model.Method, keys []string) {
	source := "its verb names the key"
	switch {
	case keys != nil:
		c.claim = fmt.Sprintf("changes no entry of %s but %s", c.read.Name, strings.Join(keys, ", "))
	case slices.Contains(m.Write.Keeps, c.read):
		source, c.claim = "cache:keep names the read", fmt.Sprintf("cannot change %s (keep)", c.read.Name)
	default:
		source, c.claim = "they share no group", fmt.Sprintf("cannot change %s (group)", c.read.Name)
	}
	c.Reason = strings.TrimSuffix(source+"; "+c.Reason, "; ")
}

// table prints what each write drops of each read, and returns the unchecked claims in that, by write.
func (e explainer) table() map[*model.Method][]string {
	const mostUsual = 8
	claims := map[*model.Method][]string{}
	var table strings.Builder
	for _, m := range e.Methods {
		if m.Write == nil {
			continue
		}
		var cells, usual []cell
		for _, read := range e.Reads {
			c := cellOf(m, read)
			if cells = append(cells, c); c.usual && c.drops != "absences" {
				usual = append(usual, c)
			}
			if c.claim != "" {
				claims[m] = append(claims[m], c.claim)
			}
		}
		row := func(reads string, c cell) {
			fmt.Fprintf(&table, "  %s\t%s\t%s\t%s\t%s\n", m.Name, reads, c.drops, c.Basis, c.Reason)
		}
		for _, c := range cells {
			if len(usual) <= mostUsual || !c.usual || c.drops == "absences" {
				row(c.read.Name, c)
			}
		}
		if len(usual) > mostUsual {
			row(fmt.Sprintf("the other %d", len(usual)), usual[0])
		}
	}
	if table.Len() > 0 {
		aligned := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
		fmt.Fprint(aligned, "\n  WRITE\tREAD\tDROPS\tBASIS\tWHY\n", &table)
		_ = aligned.Flush() // a strings.Builder takes everything
	}
	return claims
}

// claims lists all that the directives promise and nothing has checked.
func (e explainer) claims(ofWrites map[*model.Method][]string) {
	var list []string
	claimants := map[string][]string{}
	for _, m := range e.Methods {
		for _, claim := range slices.Concat(ofWrites[m], m.Claims) {
			if claimants[claim] == nil {
				list = append(list, claim)
			}
			claimants[claim] = append(claimants[claim], m.Name)
		}
	}
	if len(list)+len(e.Claims) > 0 {
		e.out.WriteString("\n  Unchecked\n")
	}
	for _, claim := range e.Claims {
		e.fact("claim", claim)
	}
	for _, claim := range list {
		e.fact("claim", strings.Join(claimants[claim], ", ")+": "+claim)
	}
}
