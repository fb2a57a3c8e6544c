package gorm

import (
	"slices"

	"github.com/cachewright/cachewright/generator/internal/library"
)

// hooks holds what some of a model's hooks may change.
type hooks struct {
	paths [][]string
	all   bool
}

// hooks reads those of a model, which may be nil.
func (r *Reader) hooks(m *model, names ...string) (h hooks) {
	for _, name := range names {
		if m == nil || library.Method(m.typ, name) == nil {
			continue
		}
		paths, columns, known := r.code.Changes(library.Method(m.typ, name))
		h.paths, h.all = append(h.paths, paths...), h.all || !known
		for _, column := range columns {
			if f := m.find(column); f != nil {
				h.paths = append(h.paths, f.path)
			} else {
				h.all = true
			}
		}
	}
	return h
}

// change goes by the names on the paths, since a hook may be that of an embedded struct.
func (h hooks) change(f *field) bool {
	return h.all || slices.ContainsFunc(h.paths, func(path []string) bool {
		return slices.Contains(f.path, path[len(path)-1]) || slices.Contains(path, f.name)
	})
}
