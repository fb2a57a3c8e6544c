// Package adopt writes the first directives of a package's stores, from what their code shows.
//
// It has no rules of its own for what is safe. The verbs are package derive's, and package check tries the result
// before anything is written. Where the code does not settle a matter it writes //cache:ask, which fails generation
// until someone answers.
package adopt

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/check"
	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model/names"
)

// A Plan is the change to one package.
type Plan struct {
	// Files is empty if there is nothing to do.
	Files []File

	code     *load.Code
	program  *load.Program
	reader   *origin.Reader
	module   *load.Module
	harmless origin.Harmless
	names    *names.Package
	progress func(step string)

	stores []*store
	// done holds the stores that are repositories already.
	done []*types.TypeName
	// defaults go above the package clause. They are the questions that several stores share.
	defaults []line
	imports  map[string]*imports // by the path of a file
	// txTest is a function for tx= that is yet to be written, the key that it looks for, and the store beside it.
	txTest struct {
		name, key string
		store     *store
	}
	// schemas holds those that have been replayed, as the checker does, and unreadable why others have not.
	schemas    map[string]dialect.Dialect
	unreadable map[string]error
	// moduleFiles is listed when it is first needed.
	moduleFiles []string
	// matches says of each pattern that has been tried whether the module's Go code has it.
	matches map[*regexp.Regexp]bool
}

// A File is one that the plan changes. Old is nil for a new one.
type File struct {
	Path     string
	Old, New []byte
}

// New plans the directives for the package that pattern matches: for the type with that name, or else for all its
// stores. It tells progress of each step as that starts.
func New(program *load.Program, pattern, name string, progress func(step string)) (*Plan, error) {
	p := &Plan{
		program: program, reader: origin.NewReader(program), progress: progress,
		imports: map[string]*imports{}, schemas: map[string]dialect.Dialect{}, unreadable: map[string]error{},
		matches: map[*regexp.Regexp]bool{},
	}
	if err := p.load(pattern); err != nil {
		return nil, err
	}
	progress("looking for stores")
	targets, err := p.targets(name)
	if err != nil {
		return nil, err
	}
	p.harmless = check.New(program, p.reader).Harmless(targets[0])
	for _, target := range targets {
		if p.isRepository(target) {
			p.done = append(p.done, target)
			continue
		}
		progress("reading the code of " + target.Name())
		s, err := p.newStore(target)
		if err != nil {
			return nil, err
		}
		p.stores = append(p.stores, s)
		s.decide()
	}
	if p.stores == nil {
		return p, nil
	}
	p.decideTables()
	progress("checking the directives")
	if err := p.settle(); err != nil {
		return nil, err
	}
	p.Files, err = p.render(line.asWritten)
	return p, err
}

func (p *Plan) load(pattern string) error {
	p.progress("compiling " + pattern + " and what it imports")
	paths, err := p.program.Packages(pattern)
	if err != nil {
		return err
	} else if len(paths) != 1 {
		return fmt.Errorf("%s matches %d packages with Go files: name the one that has your store", pattern, len(paths))
	}
	p.code = p.program.Code(paths[0])
	if p.code == nil {
		return fmt.Errorf("%s is not in your module: declare an interface for its store in a package that is", paths[0])
	}
	p.program.Index(p.code.Types)
	if len(p.code.Files) < len(p.program.ModuleFiles(paths[0])) {
		return p.program.Problems
	}
	p.module, p.names = p.program.ModuleOf(paths[0]), p.takenNames(p.code.Types)
	return nil
}

// takenNames returns the names of the package in all its builds.
func (p *Plan) takenNames(pkg *types.Package) *names.Package {
	taken := names.NewPackage(pkg)
	for name := range p.program.OtherBuilds(pkg) {
		taken.Reserve(name)
	}
	return taken
}

func (p *Plan) isRepository(t *types.TypeName) bool {
	decl := p.program.Decl(t)
	return decl != nil && decl.Find("repository") != nil
}

// fileOf returns the file that declares object, or nil if that is in another package.
func (p *Plan) fileOf(object types.Object) *ast.File {
	declares := func(file *ast.File) bool { return file.FileStart <= object.Pos() && object.Pos() < file.FileEnd }
	if i := slices.IndexFunc(p.code.Files, declares); i >= 0 {
		return p.code.Files[i]
	}
	return nil
}

// constraintOf spells the condition under which a declaration is built. It is "" for every build.
func (p *Plan) constraintOf(object types.Object) string {
	if file := p.fileOf(object); file != nil {
		if constraint := (&load.File{Path: p.pathOf(file.Package), Syntax: file}).Constraint(); constraint != nil {
			return constraint.String()
		}
	}
	return ""
}

func (p *Plan) pathOf(pos token.Pos) string { return p.program.Fset.File(pos).Name() }

// where spells a place by its file alone, since a comment would outlive a line's number.
func (p *Plan) where(pos token.Pos) string {
	if !pos.IsValid() {
		return ""
	}
	return " (in " + filepath.Base(p.program.Fset.Position(pos).Filename) + ")"
}

// filter returns the items that keep is true of.
func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// include adds an item to a list that does not have it.
func include[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// commonest returns the item that most others equal, the first among equals.
func commonest[T comparable](items []T) (best T) {
	counts := map[T]int{}
	for _, item := range items {
		counts[item]++
	}
	for i, item := range items {
		if i == 0 || counts[item] > counts[best] {
			best = item
		}
	}
	return best
}
