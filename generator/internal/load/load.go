// Package load finds the packages that hold directives, and gives their types
// and the directives on their interfaces.
//
// go/packages lists the import graph and builds its export data. Types are
// read from that on demand, into one universe, because a directive may name a
// package that the code beside it does not import.
package load

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/cachewright/cachewright/generator/internal/diag"
)

// A Program is the packages of one run.
type Program struct {
	Fset *token.FileSet
	// Roots are the matched packages that mention directives.
	Roots []*Package
	// Outputs holds the earlier output in the matched directories, by path.
	Outputs map[string][]byte
	// Excluded holds the files that mention directives but are not in this build.
	Excluded map[string]bool
	// Problems holds syntax errors and misplaced directives.
	Problems diag.List
	// Warnings are about repositories that are not in this build and have no wrapper.
	Warnings diag.List

	config   packages.Config
	byPath   map[string]*Package
	universe map[string]*types.Package
	modules  map[string]*Module // by path
	drafts   map[string][]byte  // files that are not as on disk, by path
	// early holds the files that were parsed while the go command ran.
	early map[string]*ast.File
}

// A Package is one package of the import graph.
type Package struct {
	// Types is set for roots, and by [Program.Code]. Use [Program.Import] for any other package.
	Types *types.Package
	// TypeErrors are tolerated, since the package may call the hidden output.
	TypeErrors []types.Error

	listed    *packages.Package
	files     map[string]*ast.File
	importing bool
	index     *Index
	bodies    *Bodies
}

var usesOutput = regexp.MustCompile(`^undefined: (\w+\.)?([nN]ewC|[cC])ached|(unknown|invalid) type`)

// OwnErrors leaves out of a package's type errors those that only come from hiding the old output.
func OwnErrors(all []types.Error) []types.Error {
	return slices.DeleteFunc(slices.Clone(all), func(problem types.Error) bool {
		return problem.Soft || usesOutput.MatchString(problem.Msg)
	})
}

// Load loads the packages that match patterns in dir, with their old output hidden.
func Load(dir, tags string, patterns []string) (*Program, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	p := &Program{
		Fset:     token.NewFileSet(),
		Outputs:  map[string][]byte{},
		Excluded: map[string]bool{},
		config: packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedFiles |
			packages.NeedModule | packages.NeedImports | packages.NeedDeps | packages.NeedExportFile},
		byPath:   map[string]*Package{},
		modules:  map[string]*Module{},
		universe: map[string]*types.Package{"unsafe": types.Unsafe},
	}
	if tags != "" {
		p.config.BuildFlags = []string{"-tags=" + tags}
	}
	dirs, err := p.directories(patterns)
	if err != nil {
		return nil, err
	}

	var annotated, standard []string
	for _, dir := range dirs {
		sources, used, err := p.survey(dir)
		if err != nil {
			return nil, err
		}
		for _, source := range sources {
			p.Excluded[source] = true
		}
		if len(sources) > 0 {
			annotated, standard = append(annotated, dir), append(standard, used...)
		}
	}
	if len(annotated) == 0 {
		return p, nil
	}
	var parsing sync.WaitGroup
	parsing.Go(func() { p.parseEarly(slices.Sorted(maps.Keys(p.Excluded))) })
	listed, err := p.list(slices.Concat(standard, annotated)...)
	parsing.Wait()
	if err != nil {
		return nil, err
	}
	for _, l := range listed {
		if l.Dir == "" && len(l.Errors) > 0 {
			return nil, listError(l)
		}
		annotated = slices.DeleteFunc(annotated, func(dir string) bool { return dir == l.Dir })
		root := false
		for _, file := range l.GoFiles {
			root = root || p.Excluded[file]
			delete(p.Excluded, file)
		}
		if root {
			p.addRoot(p.byPath[l.PkgPath])
		}
	}
	if len(annotated) > 0 {
		return nil, fmt.Errorf("the go command finds no package in %s: "+
			"check that it is in a module, and that \"go list\" works there", annotated[0])
	}
	slices.SortFunc(p.Roots, func(a, b *Package) int { return strings.Compare(a.Types.Path(), b.Types.Path()) })
	p.reportExcluded()
	return p, nil
}

// addRoot checks the whole of a package at once if it has methods, since those are likely to be its origin's.
func (p *Program) addRoot(pkg *Package) {
	p.Roots = append(p.Roots, pkg)
	isMethod := func(decl ast.Decl) bool { fn, ok := decl.(*ast.FuncDecl); return ok && fn.Recv != nil }
	hasMethods := func(file *ast.File) bool { return slices.ContainsFunc(file.Decls, isMethod) }
	if p.ModuleFiles(pkg.listed.PkgPath) != nil && slices.ContainsFunc(p.syntax(pkg), hasMethods) {
		bodies := p.Bodies(pkg.listed.PkgPath)
		pkg.Types, pkg.TypeErrors = bodies.Types, bodies.Errors
	} else {
		pkg.Types, pkg.TypeErrors = p.check(pkg, nil)
	}
}

func listError(pkg *packages.Package) error { return errors.New(pkg.Errors[0].Msg) }

// list adds packages to the graph. Old output is hidden through the go command's
// own -overlay: Config.Overlay would turn export data off.
func (p *Program) list(patterns ...string) ([]*packages.Package, error) {
	hidden := map[string]string{}
	for path := range p.Outputs {
		hidden[path] = ""
	}
	overlay, err := os.CreateTemp("", "cachewright-*.json")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(overlay.Name()) }()
	replacements := struct{ Replace map[string]string }{hidden}
	if err := errors.Join(json.NewEncoder(overlay).Encode(replacements), overlay.Close()); err != nil {
		return nil, err
	}
	config := p.config
	config.BuildFlags = append(slices.Clip(config.BuildFlags), "-overlay="+overlay.Name())
	listed, err := packages.Load(&config, patterns...)
	if err != nil {
		return nil, err
	}
	for l := range packages.Postorder(listed) {
		if p.byPath[l.PkgPath] == nil {
			p.byPath[l.PkgPath] = &Package{listed: l, files: map[string]*ast.File{}}
		}
	}
	return listed, nil
}

// Import returns the whole of a package, from its export data if it compiles.
func (p *Program) Import(path string) (*types.Package, error) {
	if known := p.universe[path]; known != nil && known.Complete() {
		return known, nil
	}
	if p.byPath[path] == nil {
		if _, err := p.list(path); err != nil {
			return nil, err
		}
	}
	pkg := p.byPath[path]
	switch {
	case pkg == nil:
		return nil, fmt.Errorf("package %s was not found", path)
	case pkg.listed.ExportFile != "":
		return p.readExport(pkg.listed)
	case len(pkg.listed.GoFiles) == 0 && len(pkg.listed.Errors) > 0:
		return nil, listError(pkg.listed)
	case pkg.importing:
		return nil, fmt.Errorf("package %s is in an import cycle", path)
	}
	pkg.importing = true
	p.universe[path], _ = p.check(pkg, nil)
	return p.universe[path], nil
}

func (p *Program) readExport(listed *packages.Package) (*types.Package, error) {
	file, err := os.Open(listed.ExportFile)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := gcexportdata.NewReader(bufio.NewReader(file))
	if err != nil {
		return nil, err
	}
	return gcexportdata.Read(data, p.Fset, p.universe, listed.PkgPath)
}

// importer resolves the import paths of one package, which vendoring may rename.
type importer struct {
	program *Program
	from    *packages.Package
}

func (i importer) Import(path string) (*types.Package, error) {
	if imported := i.from.Imports[path]; imported != nil {
		path = imported.PkgPath
	}
	return i.program.Import(path)
}

// syntax returns those of a package's files that parse.
func (p *Program) syntax(pkg *Package) (files []*ast.File) {
	for _, path := range pkg.listed.GoFiles {
		if file := p.parse(pkg, path); file != nil {
			files = append(files, file)
		}
	}
	return files
}

// check type-checks pkg from source. With no info to fill, it leaves out the bodies of functions.
func (p *Program) check(pkg *Package, info *types.Info) (checked *types.Package, problems []types.Error) {
	config := types.Config{
		Importer:         importer{p, pkg.listed},
		IgnoreFuncBodies: info == nil,
		FakeImportC:      true,
		Sizes:            types.SizesFor("gc", "amd64"),
		Error: func(err error) {
			if problem, ok := errors.AsType[types.Error](err); ok {
				problems = append(problems, problem)
			}
		},
	}
	// The version decides whether each turn of a loop has variables of its own.
	if module := pkg.listed.Module; info != nil && module != nil && module.GoVersion != "" {
		config.GoVersion = "go" + module.GoVersion
	}
	checked, _ = config.Check(pkg.listed.PkgPath, p.Fset, p.syntax(pkg), info)
	checked.MarkComplete()
	return checked, problems
}

const parserMode = parser.ParseComments | parser.SkipObjectResolution

// parseEarly leaves a file that has errors to be parsed again, and reported, if it is in the build.
func (p *Program) parseEarly(paths []string) {
	p.early = map[string]*ast.File{}
	for _, path := range paths {
		if file, err := parser.ParseFile(p.Fset, path, nil, parserMode); err == nil {
			p.early[path] = file
		}
	}
}

// parse returns a file's syntax, or nil if it has errors.
func (p *Program) parse(pkg *Package, path string) *ast.File {
	if file, done := pkg.files[path]; done {
		return file
	}
	file := p.early[path]
	if file != nil {
		pkg.files[path] = file
		return file
	}
	content, err := p.ReadFile(path)
	if err == nil {
		file, err = parser.ParseFile(p.Fset, path, content, parserMode)
	}
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		p.Problems.Add(list[0].Pos, "%s", list[0].Msg)
	} else if err != nil {
		p.Problems.Add(token.Position{Filename: path}, "%v", err)
	}
	if err != nil {
		file = nil
	}
	pkg.files[path] = file
	return file
}

// reportExcluded reports directives in test files, whose types no output can see,
// and repositories under other build constraints that have never been generated.
func (p *Program) reportExcluded() {
	for _, path := range slices.Sorted(maps.Keys(p.Excluded)) {
		inTest := strings.HasSuffix(path, "_test.go")
		if _, generated := p.Outputs[OutputOf(path)]; generated && !inTest {
			continue
		}
		file, _ := parser.ParseFile(p.Fset, path, nil, parserMode)
		index := newIndex()
		index.add(p, &File{Path: path, Syntax: file})
		for _, decl := range index.Annotated {
			if at := p.Fset.Position(decl.Spec.Pos()); inTest {
				p.Problems.Add(at, "%s has directives but is in a test file: move it to an ordinary file",
					decl.Spec.Name)
			} else if decl.Find("repository") != nil {
				p.Warnings.Add(at, "%s has no wrapper, since this build leaves its file out: "+
					"run cachewright with the -tags, GOOS or CGO_ENABLED that %s needs",
					decl.Spec.Name, filepath.Base(path))
			}
		}
		for _, clause := range index.defaults {
			if inTest && len(clause.Directives) > 0 {
				p.Problems.Add(p.Fset.Position(clause.Directives[0].Pos),
					"the package's directives are in a test file: move them to an ordinary file")
			}
		}
	}
}
