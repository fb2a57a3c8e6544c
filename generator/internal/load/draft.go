package load

import (
	"maps"
	"os"
	"slices"
	"strconv"
)

// Draft returns the program as it would be if the package at path had these files, without writing them.
// That package is its only root.
func (p *Program) Draft(path string, files map[string][]byte) *Program {
	draft := &Program{
		Fset: p.Fset, Outputs: p.Outputs, config: p.config, universe: p.universe, modules: p.modules,
		byPath: maps.Clone(p.byPath), drafts: files,
	}
	listed := *p.byPath[path].listed
	all := slices.AppendSeq(slices.Clone(listed.GoFiles), maps.Keys(files))
	listed.GoFiles = slices.Compact(slices.Sorted(slices.Values(all)))
	listed.Imports = maps.Clone(listed.Imports)
	pkg := &Package{listed: &listed, files: maps.Clone(p.byPath[path].files)}
	for file := range files {
		delete(pkg.files, file)
	}
	draft.byPath[path], draft.Roots = pkg, []*Package{pkg}
	pkg.Types, pkg.TypeErrors = draft.check(pkg, nil)
	for _, file := range draft.syntax(pkg) {
		for _, spec := range file.Imports {
			name, _ := strconv.Unquote(spec.Path.Value)
			if imported := draft.byPath[name]; imported != nil && listed.Imports[name] == nil {
				listed.Imports[name] = imported.listed
			}
		}
	}
	return draft
}

// ReadFile returns the text that the program has for a file.
func (p *Program) ReadFile(path string) ([]byte, error) {
	if content, ok := p.drafts[path]; ok {
		return content, nil
	}
	return os.ReadFile(path)
}
