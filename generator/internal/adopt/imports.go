package adopt

import (
	"cmp"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/load"
)

// imports names packages in the file that is being written, and keeps those that it must begin to import.
type imports struct {
	pkg *userPackage
	// present holds the file's imports, and elsewhere those of the whole package: their names by path.
	present, elsewhere map[string]string
	added              map[string]addedImport
}

type addedImport struct {
	name string
	// renamed says that name is not the package's own, and blank that only directives use it.
	renamed, blank bool
}

// newImports starts from file, which is nil for a new one.
func newImports(pkg *userPackage, file *ast.File) *imports {
	x := &imports{pkg, map[string]string{}, map[string]string{}, map[string]addedImport{}}
	own := map[string]string{}
	for _, imported := range pkg.Types.Imports() {
		own[imported.Path()] = imported.Name()
	}
	for _, other := range pkg.Files {
		for _, spec := range other.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			name := own[path]
			if spec.Name != nil && spec.Name.Name != "_" {
				name = spec.Name.Name
			}
			if x.elsewhere[path] = cmp.Or(x.elsewhere[path], name); other == file && (spec.Name == nil || spec.Name.Name != "_") {
				x.present[path] = name
			}
		}
	}
	return x
}

// canName reports whether the package can use object without a cycle of imports.
func (x *imports) canName(object types.Object) bool {
	path, own := object.Pkg().Path(), x.pkg.Types.Path()
	parent, _, internal := strings.Cut(path+"/", "/internal/")
	return path == own || object.Exported() && object.Pkg().Name() != "main" && !x.pkg.program.DependsOn(path, own) &&
		(!internal || strings.HasPrefix(own+"/", parent+"/"))
}

// forCode is a [types.Qualifier].
func (x *imports) forCode(pkg *types.Package) string {
	if name, ok := x.present[pkg.Path()]; ok || pkg.Path() == x.pkg.Types.Path() {
		return strings.TrimPrefix(name, ".")
	}
	added, ok := x.added[pkg.Path()]
	if !ok {
		added.name = pkg.Name()
		for n := 2; x.isTaken(added.name); n++ {
			added.name, added.renamed = pkg.Name()+strconv.Itoa(n), true
		}
	}
	added.blank = false
	x.added[pkg.Path()] = added
	return added.name
}

func (x *imports) isTaken(name string) bool {
	return x.pkg.Types.Scope().Lookup(name) != nil || slices.Contains(slices.Collect(maps.Values(x.present)), name) ||
		slices.ContainsFunc(slices.Collect(maps.Values(x.added)), func(added addedImport) bool { return added.name == name })
}

// forDirective returns what goes before a name of pkg in a directive, which also sees the other files' imports and the standard library.
func (x *imports) forDirective(pkg *types.Package) string {
	path := pkg.Path()
	name, inFile := x.present[path]
	if added, ok := x.added[path]; ok {
		name, inFile = added.name, true
	}
	if path == x.pkg.Types.Path() || name == "." {
		return ""
	} else if inFile {
		return name + "."
	}
	name = pkg.Name()
	var found []string
	for other, as := range x.elsewhere {
		if as == name {
			found = append(found, other)
		}
	}
	if found == nil {
		found = load.Standard(name)
	}
	if !slices.Equal(found, []string{path}) {
		x.added[path] = addedImport{name: name, blank: true}
	}
	return name + "."
}

// specs returns the lines to add to the file's imports: those for the standard library, and the others.
func (x *imports) specs() (standard, others []string) {
	for _, path := range slices.Sorted(maps.Keys(x.added)) {
		line := strconv.Quote(path)
		if added := x.added[path]; added.blank {
			line = "_ " + line + " // for the directives"
		} else if added.renamed {
			line = added.name + " " + line
		}
		if slices.Contains(load.Standard(path[strings.LastIndex(path, "/")+1:]), path) {
			standard = append(standard, line)
		} else {
			others = append(others, line)
		}
	}
	return standard, others
}

// block returns the specs as they stand between an import's parentheses.
func (x *imports) block() string {
	var groups []string
	standard, others := x.specs()
	for _, group := range [][]string{standard, others} {
		if group != nil {
			groups = append(groups, "\t"+strings.Join(group, "\n\t")+"\n")
		}
	}
	return strings.Join(groups, "\n")
}
