// Package check turns directives into the model, and refuses whatever could
// not be cached safely.
package check

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/inherit"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/shapes"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/internal/rows"
)

// A Checker checks the packages of one program.
type Checker struct {
	*directive.Reporter
	Program *load.Program
	// Schemas holds those that have been replayed, by their paths on a line each. One that has problems is nil.
	Schemas map[string]dialect.Dialect

	reader     *origin.Reader
	direct     map[*types.TypeName][]*types.TypeName // what each repository is on
	methodSets *typeutil.MethodSetCache
	used       map[*load.Decl]bool
	// typeErrors are those of the package that is being checked. needsTypes says that a method has one in it.
	typeErrors []types.Error
	needsTypes bool
}

// New returns a checker with no problems yet, which has reader read the origins.
func New(program *load.Program, reader *origin.Reader) *Checker {
	return &Checker{
		Reporter: &directive.Reporter{Fset: program.Fset}, Program: program, Schemas: map[string]dialect.Dialect{},
		reader: reader, methodSets: new(typeutil.MethodSetCache),
		direct: map[*types.TypeName][]*types.TypeName{}, used: map[*load.Decl]bool{},
	}
}

// Package returns the model of pkg, which is valid only while there are no
// problems. The generated names are claimed in names.
func (c *Checker) Package(pkg *load.Package, names *names.Package) (files []*model.File) {
	before := len(c.Problems)
	c.typeErrors, c.needsTypes = load.OwnErrors(pkg.TypeErrors), false
	for _, decl := range c.Program.Index(pkg.Types).Annotated {
		name, _ := pkg.Types.Scope().Lookup(decl.Spec.Name.Name).(*types.TypeName)
		if name == nil || !types.IsInterface(name.Type()) {
			problem := "is not an interface: put them on the interface that it implements"
			if name == nil || name.Type().Underlying() == types.Typ[types.Invalid] {
				problem = "does not compile: fix that first"
			}
			c.Errorf(decl.Spec.Pos(), "%s has directives but %s", decl.Spec.Name, problem)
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
	// A type that does not compile is often why there is a problem.
	if len(c.Problems) > before || c.needsTypes {
		for _, problem := range c.typeErrors {
			c.Errorf(problem.Pos, "%s", oneLine(problem.Msg))
		}
	}
	return files
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// buildConstraint returns the condition under which the output of file is built, or "".
func buildConstraint(file *load.File) string {
	if condition := file.Constraint(); condition != nil {
		return condition.String()
	}
	return ""
}

// Finish reports, once every package is checked, the annotated interfaces that no repository is or embeds.
// An exported one gets only a warning, since a package outside the run may embed it.
func (c *Checker) Finish() {
	for _, pkg := range c.Program.Roots {
		for _, decl := range c.Program.Index(pkg.Types).Annotated {
			if c.used[decl] || decl.Garbled {
				continue
			}
			list := &c.Problems
			if decl.Spec.Name.IsExported() {
				list = &c.Warnings
			}
			list.Add(c.Program.Fset.Position(decl.Spec.Pos()), "%s has directives, but no wrapper uses them: "+
				"add //cache:repository, or embed it in an interface that has it", decl.Spec.Name)
		}
	}
}

// carried reports each refusal of a type.
func (c *Checker) carried(pos token.Pos, subject string, err error) bool {
	if err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			c.Errorf(pos, "%s: %s", subject, line)
		}
	}
	return err == nil
}

// repository is a model.Repository being checked.
type repository struct {
	*Checker
	*model.Repository
	*inherit.Interface
	pkg      *types.Package
	origins  []types.Type // the one that is named, or each that the module has
	harmless origin.Harmless
	names    *names.Package
	rules    *shapes.Rules
	methods  []*method
	byName   map[string]*method
	tenants  map[string]*model.Tenant
	said     map[*inherit.Level]*said
	codecs   map[string]*inherit.Level // by the type that each carries
	skipped  map[types.Object]bool     // fields

	// hasTables says that it has a schema, or that some method has cache:tables.
	hasTables   bool
	hasGroups   bool                              // some write is in one
	definitions func() map[string]rows.Definition // nil without a schema

	// What each write asks of the reads, found once they are all linked.
	hasBrokenRead bool
	filtered      []*method
}

func (c *Checker) newRepository(name *types.TypeName, taken *names.Package) *repository {
	return &repository{
		Checker: c, Repository: &model.Repository{Type: name, Members: names.Members{}},
		pkg: name.Pkg(), names: taken, rules: shapes.NewRules(name.Pkg(), c.Program),
		byName: map[string]*method{}, tenants: map[string]*model.Tenant{}, said: map[*inherit.Level]*said{},
		codecs: map[string]*inherit.Level{}, skipped: map[types.Object]bool{},
	}
}

func (c *Checker) repository(decl *load.Decl, name *types.TypeName, taken *names.Package) *model.Repository {
	r := c.newRepository(name, taken)
	c.used[decl] = true
	if decl.Spec.TypeParams != nil {
		c.Errorf(decl.Spec.Pos(), "%s is generic: move cache:repository to an instance, such as "+
			"type Users interface{ %[1]s[User, int64] }", name.Name())
		return r.Repository
	}
	if !name.Type().Underlying().(*types.Interface).IsMethodSet() {
		c.Errorf(decl.Spec.Pos(), "%s is a constraint, which no value can have: remove its type terms", name.Name())
		return r.Repository
	}

	before := len(c.Problems) + len(c.Program.Problems)
	r.nameWrapper(decl)
	r.gather()
	r.findOrigin()
	r.findHarmless()
	r.readCode()
	r.findTables()
	for _, m := range r.methods {
		m.declare()
	}
	r.distrustCallbacks()
	namings := r.namings()
	r.store().Keys(r.rules, func(read *derive.Method, key []model.KeyPart) bool {
		return takesOrder(read, key, namings[read.Name])
	})
	for _, m := range r.methods {
		m.link()
	}
	r.store().Vias(r.pointTo)
	r.hasBrokenRead = slices.ContainsFunc(r.methods, (*method).mayBeBrokenRead)
	r.filtered = slices.DeleteFunc(slices.Clone(r.methods), func(m *method) bool {
		return m.Read == nil || m.Read.Filter == nil
	})
	for _, m := range r.methods {
		m.finish()
	}
	r.store().Drops()
	r.checkTxTypes()
	r.checkTransactionsEnd()
	r.askWhoElseWrites()
	if len(c.Problems)+len(c.Program.Problems) == before && !c.needsTypes {
		r.addGroups()
		r.reachOtherTenants()
		r.planDrops()
		r.nameMethods()
		r.digestCode()
		r.digest(decl)
		r.countUncached()
		r.listClaims()
		r.warnIfNeverDropped()
	}
	return r.Repository
}

func (r *repository) nameWrapper(decl *load.Decl) {
	r.Name, _ = keyName(decl)
	r.Wrapper, r.Constructor = names.Wrapper(r.Type.Name())
	for _, name := range []string{r.Wrapper, r.Constructor} {
		if !r.names.Claim(name) {
			r.Errorf(decl.Spec.Pos(), "the wrapper of %s needs the name %s, which this package already uses: "+
				"rename one of them", r.Type.Name(), name)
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
		read.Invalidate = r.Members.Method("Invalidate", names.Exported(read.Name))
		read.Warm = r.Members.Method("Warm", names.Exported(read.Name))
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
		field := names.Exported(v.Name)
		if !token.IsExported(field) {
			field = fmt.Sprint("V", i+1)
		}
		fields[i] = types.NewField(token.NoPos, r.pkg, members.Name(field), v.Type, false)
	}
	name = r.names.Declare(name)
	declared := types.NewTypeName(token.NoPos, r.pkg, name, nil)
	return model.Bundle{Vars: vars, Type: types.NewNamed(declared, types.NewStruct(fields, nil), nil)}
}

// typeName prints t as the package's own code would.
func (r *repository) typeName(t types.Type) string { return model.TypeName(r.pkg, t) }
