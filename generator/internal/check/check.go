// Package check turns directives into the model, and refuses whatever could
// not be cached safely.
package check

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/shapes"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
)

// A Checker checks the packages of one program.
type Checker struct {
	Program  *load.Program
	Problems diag.List

	origins    *origin.Reader
	warnings   diag.List
	direct     map[*types.TypeName][]*types.TypeName // what each repository is on
	methodSets *typeutil.MethodSetCache
	dialects   map[string]derive.Dialect // by the paths of a schema; nil if it has problems
	used       map[*load.Decl]bool
	reported   map[token.Pos]bool
}

// New returns a checker with no problems yet.
func New(program *load.Program) *Checker {
	return &Checker{
		Program: program, origins: origin.NewReader(program), methodSets: new(typeutil.MethodSetCache), dialects: map[string]derive.Dialect{},
		direct: map[*types.TypeName][]*types.TypeName{}, used: map[*load.Decl]bool{}, reported: map[token.Pos]bool{},
	}
}

// Package returns the model of pkg, which is valid only while there are no
// problems. The generated names are claimed in names.
func (c *Checker) Package(pkg *load.Package, names *names.Package) (files []*model.File) {
	before := len(c.Problems)
	for _, decl := range c.Program.Index(pkg.Types).Annotated {
		name, _ := pkg.Types.Scope().Lookup(decl.Spec.Name.Name).(*types.TypeName)
		if name == nil || !types.IsInterface(name.Type()) {
			problem := "is not an interface: put them on the interface that it implements"
			if name == nil || name.Type().Underlying() == types.Typ[types.Invalid] {
				problem = "does not compile: fix that first"
			}
			c.errorf(decl.Spec.Pos(), "%s has directives but %s", decl.Spec.Name, problem)
			c.used[decl] = true
			continue
		}
		if decl.Find("repository") == nil {
			continue
		}
		if len(files) == 0 || files[len(files)-1].Source != decl.File.Path {
			files = append(files, &model.File{Source: decl.File.Path, Constraint: buildConstraint(decl.File)})
		}
		file := files[len(files)-1]
		file.Repositories = append(file.Repositories, c.repository(decl, name, names))
	}
	if slices.ContainsFunc(c.Problems[before:], blamesCompiler) {
		own := len(c.Problems)
		if c.addTypeErrors(pkg); len(c.Problems) > own {
			// One broken import would otherwise be reported again for each method.
			c.Problems = slices.DeleteFunc(c.Problems, func(d diag.Diagnostic) bool {
				return strings.Contains(d.Message, "cannot write or compile") && strings.Contains(d.Message, "invalid type")
			})
		}
	}
	return files
}

func blamesCompiler(d diag.Diagnostic) bool {
	return compilerWords.MatchString(d.Message)
}

var compilerWords = regexp.MustCompile(`invalid type|compile|^undefined: `)

// addTypeErrors shows why a type that a repository needs is invalid.
func (c *Checker) addTypeErrors(pkg *load.Package) {
	generated := regexp.MustCompile(`^undefined: (\w+\.)?([nN]ewC|[cC])ached`)
	for _, problem := range pkg.TypeErrors {
		if !problem.Soft && !generated.MatchString(problem.Msg) {
			c.errorf(problem.Pos, "%s", strings.Join(strings.Fields(problem.Msg), " "))
		}
	}
}

// Finish returns the warnings, once every package is checked. It reports the annotated interfaces that no
// repository is or embeds. An exported one gets only a warning, since a package outside the run may embed it.
func (c *Checker) Finish() (warnings diag.List) {
	for _, pkg := range c.Program.Roots {
		for _, decl := range c.Program.Index(pkg.Types).Annotated {
			if c.used[decl] || decl.Garbled {
				continue
			}
			list := &c.Problems
			if decl.Spec.Name.IsExported() {
				list = &c.warnings
			}
			list.Add(c.Program.Fset.Position(decl.Spec.Pos()), "%s has directives, but no wrapper uses them: "+
				"add //cache:repository, or embed it in an interface that has it", decl.Spec.Name)
		}
	}
	return c.warnings
}

func (c *Checker) errorf(pos token.Pos, format string, args ...any) {
	c.Problems.Add(c.Program.Fset.Position(pos), format, args...)
}

// ok reports err, if any. An interface's directive is checked for every method, but reported once.
func (c *Checker) ok(err error) bool {
	if mistake, ok := errors.AsType[*directive.Error](err); ok && !c.reported[mistake.Pos] {
		c.reported[mistake.Pos] = true
		c.errorf(mistake.Pos, "%s", mistake.Message)
	}
	return err == nil
}

// carried reports each refusal of a type.
func (c *Checker) carried(pos token.Pos, subject string, err error) bool {
	if err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			c.errorf(pos, "%s: %s", subject, line)
		}
	}
	return err == nil
}

// repository is a model.Repository being checked.
type repository struct {
	*Checker
	*model.Repository
	pkg     *types.Package
	origin  types.Type // nil if unknown
	names   *names.Package
	rules   *shapes.Rules
	methods []*method
	byName  map[string]*method
	tenants map[string]*model.Tenant
	levels  []*level              // the first is the repository's own
	codecs  map[string]*level     // by the type that each carries
	skipped map[types.Object]bool // fields
	dialect derive.Dialect        // nil if it has no schema

	// What each write asks of the reads, found once they are all linked.
	hasBrokenRead bool
	filtered      []*method
}

func (c *Checker) newRepository(name *types.TypeName, taken *names.Package) *repository {
	return &repository{
		Checker: c, Repository: &model.Repository{Type: name, Members: names.Members{}},
		pkg: name.Pkg(), names: taken, rules: shapes.NewRules(name.Pkg(), c.Program),
		byName: map[string]*method{}, tenants: map[string]*model.Tenant{}, codecs: map[string]*level{}, skipped: map[types.Object]bool{},
	}
}

func (c *Checker) repository(decl *load.Decl, name *types.TypeName, taken *names.Package) *model.Repository {
	r := c.newRepository(name, taken)
	c.used[decl] = true
	if decl.Spec.TypeParams != nil {
		c.errorf(decl.Spec.Pos(), "%s is generic: move cache:repository to an instance, such as "+
			"type Users interface{ %[1]s[User, int64] }", name.Name())
		return r.Repository
	}
	if !name.Type().Underlying().(*types.Interface).IsMethodSet() {
		c.errorf(decl.Spec.Pos(), "%s is a constraint, which no value can have: remove its type terms", name.Name())
		return r.Repository
	}

	before := len(c.Problems) + len(c.Program.Problems)
	r.nameWrapper(decl)
	r.gather()
	r.findOrigin()
	r.loadSchema()
	r.readSQL()
	for _, m := range r.methods {
		m.declare()
	}
	r.deriveKeys()
	for _, m := range r.methods {
		m.link()
	}
	r.deriveVias()
	r.hasBrokenRead = slices.ContainsFunc(r.methods, (*method).mayBeBrokenRead)
	r.filtered = slices.DeleteFunc(slices.Clone(r.methods), func(m *method) bool { return m.Read == nil || m.Read.Filter == nil })
	for _, m := range r.methods {
		m.finish()
	}
	r.deriveDrops()
	r.checkTxTypes()
	r.askWhoElseWrites()
	if len(c.Problems)+len(c.Program.Problems) == before {
		r.planDrops()
		r.nameMethods()
		r.digest(decl)
		r.listClaims()
		r.warnIfNeverDropped()
	}
	return r.Repository
}

func (r *repository) nameWrapper(decl *load.Decl) {
	r.Name, _ = keyName(decl)
	r.Wrapper, r.Constructor = "Cached"+r.Type.Name(), "NewCached"+r.Type.Name()
	if !r.Type.Exported() {
		r.Wrapper, r.Constructor = "cached"+exported(r.Type.Name()), "newCached"+exported(r.Type.Name())
	}
	for _, name := range []string{r.Wrapper, r.Constructor} {
		if !r.names.Claim(name) {
			r.errorf(decl.Spec.Pos(), "the wrapper of %s needs the name %s, which this package already uses: rename one of them", r.Type.Name(), name)
		}
	}
}

// nameMethods names the wrapper's own methods, which give way to the interface's.
func (r *repository) nameMethods() {
	for _, m := range r.Methods {
		r.Members.Name(m.Name)
	}
	r.InvalidateAll = r.Members.Method("Invalidate", "All")
	for _, read := range r.Reads {
		read.Invalidate, read.Warm = r.Members.Method("Invalidate", exported(read.Name)), r.Members.Method("Warm", exported(read.Name))
	}
}

// bundle carries vars as one value, declaring a struct if there are several.
func (r *repository) bundle(name string, vars []*model.Var) model.Bundle {
	switch len(vars) {
	case 0:
		return model.Bundle{Type: types.NewStruct(nil, nil)}
	case 1:
		return model.Bundle{Vars: vars, Type: vars[0].Type}
	}
	fields := make([]*types.Var, len(vars))
	members := names.Members{}
	for i, v := range vars {
		field := exported(v.Name)
		if !token.IsExported(field) {
			field = fmt.Sprint("V", i+1)
		}
		fields[i] = types.NewField(token.NoPos, r.pkg, members.Name(field), v.Type, false)
	}
	name = r.names.Declare(name)
	return model.Bundle{Vars: vars, Type: types.NewNamed(types.NewTypeName(token.NoPos, r.pkg, name, nil), types.NewStruct(fields, nil), nil)}
}

// typeName prints t as the package's own code would.
func (r *repository) typeName(t types.Type) string { return model.TypeName(r.pkg, t) }

func exported(name string) string {
	if name == "id" {
		return "ID"
	}
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(first)) + name[size:]
}
