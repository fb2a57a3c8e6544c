// Package adopt writes a repository's first directives, from what its origin's code shows.
//
// All that it writes is safe as it stands. Where the code does not settle a
// matter it writes //cache:ask, which fails generation until someone answers.
package adopt

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/postgres/schema"
	"github.com/cachewright/cachewright/generator/model"
)

// A Plan is the change to one file.
type Plan struct {
	Path string
	// Old is nil for a new file, and New is nil if there is nothing to do.
	Old, New []byte

	pkg     *userPackage
	name    string // of the interface
	origins []types.Type
	// declared is nil if the interface is yet to be written. It is then for source, and may embed a generated one.
	declared, source, embeds *types.TypeName

	// directives go on the interface, without their prefix.
	directives []string
	methods    []*method
	schema     *schema.Schema
	imports    *imports
	// txTest is a function for tx= that is yet to be written, and the key that it looks for.
	txTest struct{ name, key string }
	// leftOut lists the methods that a new interface does not get, and notes what else the user should know.
	leftOut, notes []string
}

// A method is a method of the interface, with what has been decided for it.
type method struct {
	*types.Func
	// code has an entry for each origin.
	code []*origin.Method
	verdict
	// derived says that the schema gives it its verb, and annotated that it has one already.
	derived, annotated bool
	modifiers          []string
}

// A userPackage is the package that is being annotated.
type userPackage struct {
	*load.Code
	program *load.Program
	reader  *origin.Reader
	module  load.Module
}

// New plans the directives for a type in the package that pattern matches. With no name, it takes the only store there.
func New(program *load.Program, pattern, name string) (*Plan, error) {
	paths, err := program.Packages(pattern)
	if err != nil {
		return nil, err
	} else if len(paths) != 1 {
		return nil, fmt.Errorf("%s matches %d packages with Go files: name the one that has your store", pattern, len(paths))
	}
	pkg := &userPackage{program: program, reader: origin.NewReader(program)}
	if pkg.Code = pkg.reader.Package(paths[0]); pkg.Code == nil {
		return nil, fmt.Errorf("%s is not in your module: declare an interface for its store in a package that is", paths[0])
	}
	program.Index(pkg.Types)
	if len(pkg.Files) < len(program.ModuleFiles(paths[0])) {
		return nil, program.Problems
	}
	pkg.module = program.ModuleOf(paths[0])

	target, err := pkg.target(name)
	if err != nil {
		return nil, err
	}
	p := &Plan{pkg: pkg, name: target.Name(), Path: pkg.pathOf(target.Pos())}
	if pkg.isRepository(target) {
		return p, nil
	}
	if err := p.choose(target); err != nil {
		return nil, err
	}
	p.decide()
	return p, p.write()
}

// decide works out every directive.
func (p *Plan) decide() {
	p.say("repository")
	schemaPaths := p.findSchema()
	for _, m := range p.methods {
		p.decideVerb(m)
	}
	p.decideAbsence()
	p.decideContext()
	p.decideHolds()
	if len(p.origins) == 1 {
		p.say("origin " + model.TypeName(p.pkg.Types, p.origins[0]))
	}
	if p.schema != nil {
		p.say("schema postgres " + strings.Join(schemaPaths, ", "))
		p.say("get *")
	}
	p.askAboutOthers()
}

// say adds a directive to the interface, unless the interface or its package has one of that name.
func (p *Plan) say(directive string) {
	if name, _, _ := strings.Cut(directive, " "); !p.says(name) {
		p.directives = append(p.directives, directive)
	}
}

// ask adds a question whose answer is a directive of that name.
func (p *Plan) ask(name, question string) {
	if !p.says(name) {
		p.directives = append(p.directives, "ask "+question)
	}
}

func (p *Plan) says(name string) bool {
	decls := p.pkg.program.Defaults(p.pkg.Types)
	if p.declared != nil {
		decls = append(slices.Clip(decls), p.pkg.program.Decl(p.declared))
	}
	return slices.ContainsFunc(decls, func(decl *load.Decl) bool { return decl != nil && decl.Find(name) != nil })
}

// reads returns the methods that will be cached, or may be once a question is answered.
func (p *Plan) reads() []*method {
	return slices.DeleteFunc(slices.Clone(p.methods), func(m *method) bool { return m.verb != get && m.verb != ask })
}

// askAboutOthers asks the question that generation would, since no code shows which repositories share tables.
func (p *Plan) askAboutOthers() {
	var others []string
	for _, other := range p.pkg.program.Repositories(p.pkg.module) {
		if other.MayWrite && (p.schema == nil || !other.Schema) {
			others = append(others, other.NameIn(p.pkg.Types.Path()))
		}
	}
	if others != nil && len(p.reads()) > 0 {
		list := strings.Join(others, ", ")
		p.ask("on", fmt.Sprintf("Can a write through %s change what %s reads? Replace this line with //cache:on and those that can, or with //cache:on none", list, p.name))
	}
}

func (pkg *userPackage) isRepository(t *types.TypeName) bool {
	decl := pkg.program.Decl(t)
	return decl != nil && decl.Find("repository") != nil
}

// fileOf returns the file that declares object.
func (pkg *userPackage) fileOf(object types.Object) *ast.File {
	return pkg.Files[slices.IndexFunc(pkg.Files, func(file *ast.File) bool { return file.FileStart <= object.Pos() && object.Pos() < file.FileEnd })]
}
