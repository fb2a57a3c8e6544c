package check

import (
	"bytes"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// askWhoElseWrites asks which of the module's other repositories can change what this one
// reads. Those that have tables drop the reads of others that have some with no directive.
func (r *repository) askWhoElseWrites() {
	i := slices.IndexFunc(r.methods, func(m *method) bool { return m.Read != nil && m.Read.Lag == 0 })
	answered := slices.ContainsFunc(r.methods, func(m *method) bool {
		return m.Find("on") != nil || m.Saying("on") != nil || m.HasGarbledLevel()
	})
	if i < 0 || answered || r.Program.ModuleFiles(r.pkg.Path()) == nil {
		return
	}
	module := r.Program.ModuleOf(r.pkg.Path())
	var names []string
	sharesRows := false
	for _, other := range r.Program.Repositories(module) {
		// A file that is in every build cannot name an interface that is not.
		nameable := !other.Optional || r.Levels[0].File.Constraint() != nil
		name := other.NameIn(r.pkg.Path())
		isNew := name != r.Type.Name() && !slices.Contains(names, name)
		if isNew && nameable && other.IsUnseenBy(r.hasTables) {
			names, sharesRows = append(names, name), sharesRows || r.returnsOneOf(other)
		}
	}
	if names == nil {
		return
	}
	// With no store in the module and no type in common, nothing suggests that there is a database to share.
	list := &r.Warnings
	if sharesRows || r.origins != nil || implements(module, r.methods[i].Name) {
		list = &r.Problems
	}
	const most = 8
	if len(names) > most {
		names = append(names[:most], "...")
	}
	list.Add(r.Program.Fset.Position(r.Type.Pos()),
		"%s must say which other repositories can change the rows that %s reads: "+
			"add //cache:on with those of %s that can, or //cache:on none",
		r.Type.Name(), r.methods[i].Name, strings.Join(names, ", "))
}

// returnsOneOf reports whether a read returns a struct that the other's declaration names.
func (r *repository) returnsOneOf(other load.Outline) bool {
	return slices.ContainsFunc(r.methods, func(m *method) bool {
		return m.Read != nil && slices.ContainsFunc(m.Values(), func(v *model.Var) bool {
			t := v.Type
			if list, ok := t.Underlying().(*types.Slice); ok {
				t = list.Elem()
			}
			row, ok := types.Unalias(model.Pointee(t)).(*types.Named)
			return ok && !shape.IsStandard(row.Obj().Pkg()) && other.Names[row.Obj().Name()]
		})
	})
}

// implements reports whether the module declares a method of that name outside its tests.
func implements(module *load.Module, method string) bool {
	for _, content := range module.Sources() {
		if bytes.Contains(content, []byte(") "+method+"(")) {
			return true
		}
	}
	return false
}
