package adopt

import (
	"cmp"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/model/names"
)

// imports names packages in the file that is being written, and keeps those that it must begin to import.
type imports struct {
	plan *Plan
	// present holds the file's imports, and elsewhere those of the whole package: their names by path.
	present, elsewhere map[string]string
	added              map[string]addedImport
}

type addedImport struct {
	name string
	// renamed says that name is not the package's own, and blank that only directives use it.
	renamed, blank bool
}

// newImports starts from the file at filename, which may not be there yet.
func newImports(plan *Plan, filename string) *imports {
	x := &imports{plan, map[string]string{}, map[string]string{}, map[string]addedImport{}}
	own := map[string]string{}
	for _, imported := range plan.code.Types.Imports() {
		own[imported.Path()] = imported.Name()
	}
	for _, other := range plan.code.Files {
		for _, spec := range other.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			name := own[path]
			if spec.Name != nil && spec.Name.Name != "_" {
				name = spec.Name.Name
			}
			x.elsewhere[path] = cmp.Or(x.elsewhere[path], name)
			if plan.pathOf(other.Package) == filename && (spec.Name == nil || spec.Name.Name != "_") {
				x.present[path] = name
			}
		}
	}
	return x
}

// clone returns a copy that declarations can add to, since a method may yet be left out.
func (x *imports) clone() *imports {
	return &imports{x.plan, x.present, x.elsewhere, maps.Clone(x.added)}
}

// canName reports whether the package can use object without a cycle of imports.
func (x *imports) canName(object types.Object) bool {
	path, own := object.Pkg().Path(), x.plan.code.Types
	return path == own.Path() || names.Reachable(own, object) && !x.plan.program.DependsOn(path, own.Path())
}

// forCode is a [types.Qualifier].
func (x *imports) forCode(pkg *types.Package) string {
	if name, ok := x.present[pkg.Path()]; ok || pkg.Path() == x.plan.code.Types.Path() {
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
	hasName := func(added addedImport) bool { return added.name == name }
	return x.plan.names.Visible(name) || x.plan.names.Reserved(name) ||
		slices.Contains(slices.Collect(maps.Values(x.present)), name) ||
		slices.ContainsFunc(slices.Collect(maps.Values(x.added)), hasName)
}

// forDirective returns what goes before a name of pkg in a directive,
// which also sees the other files' imports and the standard library.
func (x *imports) forDirective(pkg *types.Package) string {
	path := pkg.Path()
	name, inFile := x.present[path]
	if added, ok := x.added[path]; ok {
		name, inFile = added.name, true
	}
	if path == x.plan.code.Types.Path() || name == "." {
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
