package derive

import (
	"cmp"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/internal/rows"
)

// An overlap is a change that drops something through one dependency, with the names that a directive may have for it.
type overlap struct {
	Write, Read *summary.Access
	// Parts is the start of the keys whose entries it can change. Each part has every name that the write has for it.
	Parts [][]summary.Value
}

func (p *pair) overlaps() (list []overlap) {
	key := p.Read.key()
	for i := range p.Write.changes {
		for j := range p.Read.dependencies {
			if len(p.felt(rows.Match(&p.Write.changes[i], &p.Read.dependencies[j]))) == 0 {
				continue
			}
			write, read := p.Write.accesses[i], p.Read.accesses[j]
			fixed := write.Fixed
			if write.Op == summary.Update && p.Read.Read.Via != nil && p.Read.Lookup != nil {
				fixed = write.After
			}
			list = append(list, overlap{write, read, namesOfParts(fixed, read, key)})
		}
	}
	return list
}

// namesOfParts returns the write's values for the first parts of the key, for as long as both fix a column by them.
func namesOfParts(fixed map[string]summary.Fix, read *summary.Access, key []summary.Value) (parts [][]summary.Value) {
	for _, part := range key {
		var values []summary.Value
		for _, column := range read.FixedBy(part) {
			if written := fixed[column]; written.Kind == read.Fixed[column].Kind {
				values = append(values, written.Values...)
			}
		}
		values = slices.DeleteFunc(values, func(v summary.Value) bool {
			return v.Source == summary.Constant || v.Through != summary.Column{}
		})
		if len(values) == 0 {
			break
		}
		slices.SortFunc(values, func(a, b summary.Value) int {
			return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Name, b.Name))
		})
		parts = append(parts, values)
	}
	return parts
}

// Key picks a name for each part. It ends early rather than run through two collections.
func (o overlap) Key() (key []summary.Value) {
	for _, values := range o.Parts {
		i := slices.IndexFunc(values, func(v summary.Value) bool { return !slices.ContainsFunc(key, v.Unpaired) })
		if i < 0 {
			break
		}
		key = append(key, values[i])
	}
	return key
}
