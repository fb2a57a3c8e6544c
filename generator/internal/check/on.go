package check

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/inherit"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/model"
)

// on returns the other repositories that d, which stands at l, lists.
func (r *repository) on(l *inherit.Level, d *directive.Directive) (others []*types.TypeName) {
	if d.Args.Source == "none" {
		return nil
	}
	for _, item := range r.List(d, "Orders") {
		t, err := r.typeInModule(l, item, types.IsInterface)
		if !r.OK(err) {
			continue
		}
		var decl *load.Decl
		named, _ := t.(interface{ Obj() *types.TypeName })
		if named != nil {
			decl = r.Program.Decl(named.Obj())
		}
		switch {
		case decl == nil || decl.Find("repository") == nil:
			r.Errorf(item.Pos, "%s is not an interface with cache:repository, so no write through it is seen: "+
				"annotate it", item)
		case named.Obj() != r.Type:
			others = append(others, named.Obj())
		case l == r.Levels[0]:
			r.Errorf(item.Pos, "%s is this interface, whose writes already drop its reads: remove it", item)
		}
	}
	return others
}

// directlyOn returns the repositories that the method and its interfaces name with cache:on.
func (m *method) directlyOn() (others []*types.TypeName) {
	for _, l := range m.Saying("on") {
		others = append(others, m.repo.said[l].on...)
	}
	for _, d := range m.All("on") {
		others = append(others, m.repo.on(m.Levels[0], d)...)
	}
	return others
}

// transitivelyOn returns the key names of all the repositories whose writes drop a read. If books are
// on authors, a write of an author can change books, and so can change whatever is on books.
func (m *method) transitivelyOn() (keyNames []string) {
	// A package that is read from source and also imported has two objects for a type, but one declaration.
	seen := map[*load.Decl]bool{m.repo.Program.Decl(m.repo.Type): true}
	for queue := m.directlyOn(); len(queue) > 0; queue = queue[1:] {
		if other := m.repo.Program.Decl(queue[0]); !seen[other] {
			seen[other] = true
			name, _ := keyName(other)
			keyNames, queue = append(keyNames, name), append(queue, m.repo.onOf(queue[0])...)
		}
	}
	slices.Sort(keyNames)
	return slices.Compact(keyNames)
}

// onOf returns all that another repository names with cache:on. Its mistakes are left to its own check.
func (c *Checker) onOf(name *types.TypeName) []*types.TypeName {
	others, done := c.direct[name]
	if done {
		return others
	}
	r := New(c.Program, c.reader).newRepository(name, nil)
	r.gather()
	for _, m := range r.methods {
		for _, other := range m.directlyOn() {
			if !slices.Contains(others, other) {
				others = append(others, other)
			}
		}
	}
	c.direct[name] = others
	return others
}

// warnIfNeverDropped points out a read that only its ttl ends, in a repository with no write.
func (r *repository) warnIfNeverDropped() {
	if slices.ContainsFunc(r.methods, (*method).IsWrite) {
		return
	}
	needsWrite := func(read *model.Read) bool { return read.Lag == 0 && len(read.On) == 0 && !r.hasTables }
	if i := slices.IndexFunc(r.Reads, needsWrite); i >= 0 {
		r.Warnings.Add(r.Program.Fset.Position(r.Type.Pos()),
			"%s has no write, so nothing drops the entries of %s when its rows change: "+
				"add //cache:on with the interface that writes them, or say how long they may trail with lag=",
			r.Type.Name(), r.Reads[i].Name)
	}
}
