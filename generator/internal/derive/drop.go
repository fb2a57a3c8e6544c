package derive

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/internal/rows"
)

// A pair is a write and a read that it may change.
type pair struct {
	Write, Read *Method
	Drops       []rows.Drop
	// Unknown says why the write may change more of the read than the drops show, and Remedy what would help.
	Unknown, Remedy string
}

// relate returns what write can change of read, and nil if that is nothing.
func relate(write, read *Method) *pair {
	p := &pair{Write: write, Read: read}
	p.Drops = p.felt(rows.Drops(write.changes, read.dependencies))
	changesState, usesState := write.ChangesState(), read.UsesState()
	switch {
	case write.WritesAny != "":
		p.Unknown, p.Remedy = write.Name+" "+write.WritesAny, "add //cache:tables to "+write.Name
	case read.ReadsAny != "":
		p.Unknown, p.Remedy = read.Name+" "+read.ReadsAny, "add //cache:tables to "+read.Name
	case changesState != nil && usesState != nil:
		p.Unknown = fmt.Sprintf("%s %s, and %s %s", write.Name, changesState.What, read.Name, usesState.What)
		p.Remedy = "name the entries that it changes, or add //cache:keep"
	case len(p.Drops) == 0:
		return nil
	}
	return p
}

// ChangesState returns how a write changes memory that outlives it, or nil.
func (m *Method) ChangesState() *origin.Effect { return m.Code.First(origin.Changes) }

// UsesState returns how a read uses such memory, or nil.
func (m *Method) UsesState() *origin.Effect { return m.Code.First(origin.State) }

func (p *pair) felt(drops []rows.Drop) []rows.Drop {
	if p.Read.Read.Via != nil {
		return rows.Arrivals(drops)
	}
	return drops
}

// accesses returns the two that a drop comes from.
func (p *pair) accesses(drop rows.Drop) (write, read *summary.Access) {
	for i := range p.Write.changes {
		if drop.Change == &p.Write.changes[i] {
			write = p.Write.accesses[i]
		}
	}
	for i := range p.Read.dependencies {
		if drop.Dependency == &p.Read.dependencies[i] {
			read = p.Read.accesses[i]
		}
	}
	return write, read
}

// path tells how a change reaches the read, after the write's name.
func (p *pair) path(write, read *summary.Access) string {
	path := write.Path + ", which " + p.Read.Name + " reads"
	if read.Path != "" {
		path += " through " + read.Path
	}
	return path
}

// target spells a key that the SQL names, as a directive would.
func (p *pair) target(key []summary.Value) *model.Target {
	read := p.Read.Read
	target := &model.Target{
		Read: read, Prefix: len(key) < len(read.Key), Late: slices.ContainsFunc(key, summary.Value.Returned),
	}
	var sources []string
	for i, v := range key {
		part := p.Write.convert(p.Write.cut(p.Write.values[v.Name], v.Limit), read.Key[i].Shape.Type)
		if part == nil {
			return nil
		}
		target.Parts, sources = append(target.Parts, part), append(sources, part.Source)
	}
	if target.Prefix {
		sources = append(sources, "_")
	}
	target.Source = read.Name + "(" + strings.Join(sources, ", ") + ")"
	return target
}

// effect says why the write drops what it does.
func (p *pair) effect(basis model.Basis) *model.Effect {
	if p.Unknown != "" {
		return &model.Effect{Basis: basis, Reason: p.Unknown, Remedy: p.Remedy}
	}
	// The widest drop decides, of those that have no condition.
	drop := slices.MinFunc(p.Drops, func(a, b rows.Drop) int {
		return cmp.Or(cmp.Compare(narrowness(a), narrowness(b)), cmp.Compare(a.Parts, b.Parts))
	})
	write, read := p.accesses(drop)
	e := &model.Effect{Basis: basis, Reason: write.Path}
	if read.Path != "" {
		e.Reason += ", under " + read.Path
	}
	var columns []string
	for _, pair := range drop.Pairs {
		columns = append(columns, pair.Read.Column)
	}
	switch {
	case drop.Parts > 0:
		e.Reason += ", and both fix " + strings.Join(slices.Compact(columns[:drop.Parts]), ", ")
	case columns != nil:
		e.Reason += ", and both know " + strings.Join(slices.Compact(columns), ", ")
	case drop.Absences:
		e.Reason += ", which the read looks up by a unique key"
	default:
		why, remedy := p.whyWhole(drop, write, read)
		e.Reason, e.Remedy = e.Reason+why, remedy
	}
	return e
}

func narrowness(drop rows.Drop) int {
	switch {
	case model.ConditionOf(drop) > 0:
		return 2
	case drop.IsWhole():
		return 0
	}
	return 1
}

// whyWhole says why a drop names no entries, after the path of its change, and what would narrow it.
func (p *pair) whyWhole(drop rows.Drop, write, read *summary.Access) (why, remedy string) {
	table, lag := write.Table.Name, "give "+p.Read.Name+" a lag=, if it may trail"
	keyed := slices.DeleteFunc(slices.Clone(drop.Dependency.Fixed), func(k rows.Known) bool { return k.Slot == 0 })
	if column := p.collatedColumn(read); len(keyed) == 0 && column != "" {
		return ", and " + column + " names no key, since its collation may take different strings for equal",
			p.withoutCollation(write, column)
	}
	if len(keyed) == 0 {
		why, remedy = ", where the read's key fixes no column", lag
		movesRows := write.Op != summary.Delete && (write.Op == summary.Insert || write.Columns.Meets(read.Tests))
		if id := read.Primary.Names; len(id) > 0 && read.Plain && !movesRows && len(drop.Dependency.Held) == 0 {
			remedy = fmt.Sprintf("have %s return %s.%s as it is", p.Read.Name, table, id[0])
		} else if len(drop.Dependency.Held) > 0 && !movesRows {
			remedy = p.learn(write, drop.Dependency.Held[0].Column)
		}
		return why, remedy
	}
	column := keyed[max(slices.IndexFunc(keyed, func(k rows.Known) bool { return k.Part == 1 }), 0)].Column
	isUnseen := p.Write.claimed && write.Columns.All
	if write.Op == summary.Update && write.Columns.Has(column) && !isUnseen {
		return ", and may set " + column, fmt.Sprintf("have %s require the old %s, or claim both with "+
			"//cache:tables %s(%[2]s = OLD), %[3]s(%[2]s = NEW)", p.Write.Name, column, table)
	}
	return ", and does not fix " + column, p.learn(write, column)
}

// collatedColumn returns one that the read would fix in an access but for its collation, or "".
func (p *pair) collatedColumn(read *summary.Access) string {
	for _, c := range p.Read.Comparisons {
		if c.Collated && read.Tests.Has(c.Column) {
			return c.Column
		}
	}
	return ""
}

// withoutCollation says how a drop could be narrow although a read's key is a text that its collation folds.
func (p *pair) withoutCollation(write *summary.Access, column string) string {
	remedy := "migrate " + column + " to an exact collation, such as utf8mb4_0900_bin (utf8mb4_nopad_bin on MariaDB)"
	if p.Write.dialect.OfModels {
		remedy = "name your migrations in //cache:schema, if they give " + column + " an exact collation"
	}
	if write.Op == summary.Insert {
		return remedy
	}
	return fmt.Sprintf("have %s find its rows by an ID that %s returns, or %s", p.Write.Name, p.Read.Name, remedy)
}

// learn says how a write could come to know a column.
func (p *pair) learn(write *summary.Access, column string) string {
	claim := fmt.Sprintf("claim its value with //cache:tables %s(%s = VALUE)", write.Table.Name, column)
	isBuilt := func(s *origin.Statement) bool { return s.Built }
	if !write.Direct || p.Write.claimed || !p.Write.dialect.Catalog.HasReturning ||
		slices.ContainsFunc(p.Write.Code.Statements, isBuilt) {
		return claim
	}
	return fmt.Sprintf("have %s return %s with RETURNING, or %s", p.Write.Name, column, claim)
}

func sorted(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
