package load

import (
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A Module is a module on disk, whatever part of it has been loaded.
type Module struct {
	Path, Dir string

	// Each of these is read once, when it is first needed.
	sources  []source
	outlines []Outline
	declared map[string]declaredTypes // by import path
}

type source struct {
	path    string
	content []byte
}

// ModuleOf returns the module of a package that has [Program.ModuleFiles].
func (p *Program) ModuleOf(pkg string) *Module {
	module := p.byPath[pkg].listed.Module
	if p.modules[module.Path] == nil {
		p.modules[module.Path] = &Module{Path: module.Path, Dir: module.Dir, declared: map[string]declaredTypes{}}
	}
	return p.modules[module.Path]
}

// ImportPath returns the import path of the package that has this file.
func (m *Module) ImportPath(file string) string {
	dir, _ := filepath.Rel(m.Dir, filepath.Dir(file))
	return path.Join(m.Path, filepath.ToSlash(dir))
}

// Files yields the paths of the module's files, apart from those in folders that "./..." leaves out.
func (m *Module) Files() iter.Seq[string] {
	return func(yield func(string) bool) {
		// A folder that cannot be read holds nothing that the go command could build.
		_ = fs.WalkDir(os.DirFS(m.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
			file := filepath.Join(m.Dir, name)
			switch {
			case err != nil || name == ".":
			case !entry.IsDir() && !yield(file):
				return fs.SkipAll
			case entry.IsDir() && isOutside(file):
				return fs.SkipDir
			}
			return nil
		})
	}
}

func isOutside(dir string) bool {
	name := filepath.Base(dir)
	if name[0] == '.' || name[0] == '_' || name == "testdata" || name == "vendor" || name == "node_modules" {
		return true
	}
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil
}

// Sources yields the path and the text of each Go file of the module that is neither a test nor a wrapper.
func (m *Module) Sources() iter.Seq2[string, []byte] {
	if m.sources == nil {
		m.sources = []source{}
		for file := range m.Files() {
			if !isSourceName(filepath.Base(file)) || strings.HasSuffix(file, "_test.go") {
				continue
			}
			if content, err := os.ReadFile(file); err == nil && !isOutput(file, content) {
				m.sources = append(m.sources, source{file, content})
			}
		}
	}
	return func(yield func(string, []byte) bool) {
		for _, s := range m.sources {
			if !yield(s.path, s.content) {
				return
			}
		}
	}
}

// Find returns the import paths of the module's packages that have this name, or this very path.
func (m *Module) Find(name string) (paths []string) {
	clause := regexp.MustCompile(`(?m)^\x{feff}?package\s+` + regexp.QuoteMeta(name) + `\b`)
	for file, content := range m.Sources() {
		if path := m.ImportPath(file); !slices.Contains(paths, path) && (path == name || clause.Match(content)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// DependsOn reports whether the package at path imports another, directly or not.
func (p *Program) DependsOn(path, other string) bool {
	if pkg := p.byPath[path]; pkg != nil {
		for imported := range packages.Postorder([]*packages.Package{pkg.listed}) {
			if imported.PkgPath == other {
				return true
			}
		}
	}
	return false
}
