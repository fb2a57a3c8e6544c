package adopt

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
)

// target returns the type to work on: the named one, or the package's only store. One that is cached already gives its repository.
func (pkg *userPackage) target(name string) (*types.TypeName, error) {
	target, _ := pkg.Types.Scope().Lookup(strings.TrimPrefix(name, "*")).(*types.TypeName)
	if target == nil {
		stores := pkg.stores()
		open := slices.DeleteFunc(slices.Clone(stores), pkg.isRepository)
		var names []string
		for _, store := range stores {
			names = append(names, store.Name())
		}
		switch {
		case name != "":
			return nil, fmt.Errorf("package %s has no type %s outside its tests: its stores are %s", pkg.Types.Name(), name, diag.Choices(names))
		case len(stores) == 0:
			return nil, fmt.Errorf("no type in package %s looks like a store: name one with -type, or name another package", pkg.Types.Name())
		case len(open) > 1:
			return nil, fmt.Errorf("package %s has several stores: add -type with %s", pkg.Types.Name(), diag.Choices(names))
		}
		target = append(open, stores...)[0]
	}
	if generic, ok := target.Type().(*types.Named); ok && generic.TypeParams().Len() > 0 {
		return nil, fmt.Errorf("%s is generic: declare an instance of it, such as type Users = %[1]s[User], and name that", target.Name())
	}
	if !types.IsInterface(target.Type()) || ast.IsGenerated(pkg.fileOf(target)) {
		for _, other := range pkg.typeNames() {
			if pkg.isRepository(other) && covers(other, target) {
				return other, nil
			}
		}
	}
	return target, nil
}

// covers reports whether a repository stands for t: t implements it, or is an interface that it has all of.
func covers(repository, t *types.TypeName) bool {
	if part, ok := t.Type().Underlying().(*types.Interface); ok {
		return types.Implements(repository.Type(), part)
	}
	methods, ok := repository.Type().Underlying().(*types.Interface)
	return ok && types.Implements(types.NewPointer(t.Type()), methods)
}

func (pkg *userPackage) typeNames() (list []*types.TypeName) {
	for _, name := range pkg.Types.Scope().Names() {
		if declared, ok := pkg.Types.Scope().Lookup(name).(*types.TypeName); ok {
			list = append(list, declared)
		}
	}
	return list
}

// stores returns the package's hand-written interfaces for stores or, if it has none, its concrete stores.
func (pkg *userPackage) stores() []*types.TypeName {
	var interfaces, concrete []*types.TypeName
	for _, t := range pkg.typeNames() {
		switch named, ok := t.Type().(*types.Named); {
		case pkg.isRepository(t):
			interfaces = append(interfaces, t)
		case !ok || named.TypeParams().Len() > 0 || origin.IsConnection(named) || !slices.ContainsFunc(methodsOf(t), canFail):
		case !types.IsInterface(named):
			concrete = append(concrete, t)
		case !ast.IsGenerated(pkg.fileOf(t)):
			interfaces = append(interfaces, t)
		}
	}
	// The interfaces with a database behind them, if there are any, are the ones that are meant.
	stored := slices.DeleteFunc(slices.Clone(interfaces), func(t *types.TypeName) bool {
		return !pkg.isRepository(t) && !slices.ContainsFunc(pkg.implementations(t), func(impl types.Type) bool { return pkg.usesDatabase(impl, methodsOf(t)) })
	})
	withDatabase := slices.DeleteFunc(slices.Clone(concrete), func(t *types.TypeName) bool { return !pkg.usesDatabase(types.NewPointer(t.Type()), methodsOf(t)) })
	for _, list := range [][]*types.TypeName{stored, withDatabase, interfaces, concrete} {
		if len(list) > 0 {
			return slices.DeleteFunc(slices.Clone(list), func(t *types.TypeName) bool { return !pkg.isRepository(t) && isPartOfAnother(t, list) })
		}
	}
	return nil
}

func canFail(fn *types.Func) bool {
	results := fn.Signature().Results()
	return results.Len() > 0 && model.IsError(results.At(results.Len()-1).Type())
}

// isPartOfAnother reports whether another type of the list has all of t's methods and more, as one that embeds it has.
func isPartOfAnother(t *types.TypeName, list []*types.TypeName) bool {
	own := methodsOf(t)
	return slices.ContainsFunc(list, func(other *types.TypeName) bool {
		all := methodsOf(other)
		return len(all) > len(own) && !slices.ContainsFunc(own, func(fn *types.Func) bool { return !slices.Contains(all, fn) })
	})
}

// methodsOf returns the methods of an interface, or the exported ones of a concrete type, in source order.
func methodsOf(t *types.TypeName) (list []*types.Func) {
	of := t.Type()
	if !types.IsInterface(of) {
		of = types.NewPointer(of)
	}
	for selection := range types.NewMethodSet(of).Methods() {
		// What a store gets by embedding its connection or a lock is not its own.
		fn := selection.Obj().(*types.Func)
		borrowed := len(selection.Index()) > 1 && (origin.IsConnection(fn.Signature().Recv().Type()) || fn.Pkg() == nil || fn.Pkg().Path() == "sync")
		if types.IsInterface(of) || fn.Exported() && !borrowed {
			list = append(list, fn)
		}
	}
	slices.SortStableFunc(list, func(a, b *types.Func) int { return cmp.Compare(a.Pos(), b.Pos()) })
	return list
}

func (pkg *userPackage) usesDatabase(t types.Type, methods []*types.Func) bool {
	return slices.ContainsFunc(methods, func(fn *types.Func) bool {
		// A type that only reads another's results, as sqlc's for a batch does, is no store.
		code := pkg.reader.Method(t, fn)
		return code.Database && (code.Statements != nil || code.Opaque != nil)
	})
}

// implementations returns the types that implement iface in its package or, if there is none, in the rest of the module.
func (pkg *userPackage) implementations(iface *types.TypeName) []types.Type {
	found := pkg.reader.Implementations(iface)
	if len(methodsOf(iface)) == 0 || slices.ContainsFunc(found, func(t types.Type) bool { return pkg.usesDatabase(t, methodsOf(iface)) }) {
		return found
	}
	declares := regexp.MustCompile(`\) ` + regexp.QuoteMeta(methodsOf(iface)[0].Name()) + `\(`)
	candidates := map[string]bool{}
	for file, content := range pkg.module.Sources() {
		// A type can also get the method from one that it embeds, and then its package names the interface.
		if path := pkg.module.ImportPath(file); path != pkg.Types.Path() && (declares.Match(content) || strings.Contains(string(content), pkg.Types.Name()+"."+iface.Name())) {
			candidates[path] = true
		}
	}
	imported, err := pkg.program.Import(pkg.Types.Path())
	if len(candidates) == 0 || err != nil {
		return found
	}
	// The other packages see the interface as their import has it.
	seen, ok := imported.Scope().Lookup(iface.Name()).(*types.TypeName)
	paths, _ := pkg.program.Packages(slices.Sorted(maps.Keys(candidates))...)
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if code := pkg.reader.Package(path); ok && code != nil {
			found = append(found, origin.ImplementationsIn(code.Types, seen)...)
		}
	}
	return found
}

// choose settles which interface is annotated or written, and reads its origins.
func (p *Plan) choose(target *types.TypeName) error {
	methods := methodsOf(target)
	if len(methods) == 0 {
		return fmt.Errorf("%s has no exported method to cache", target.Name())
	}
	if p.origins = []types.Type{types.NewPointer(target.Type())}; types.IsInterface(target.Type()) {
		p.origins = p.pkg.implementations(target)
		if real := slices.DeleteFunc(slices.Clone(p.origins), func(t types.Type) bool { return !p.pkg.usesDatabase(t, methods) }); len(real) > 0 {
			p.origins = real
		}
	}
	file := p.pkg.fileOf(target)
	if types.IsInterface(target.Type()) && !ast.IsGenerated(file) {
		p.declared, p.imports = target, newImports(p.pkg, file)
	} else {
		p.nameInterface(target)
		p.imports = newImports(p.pkg, nil)
	}
	for _, fn := range methods {
		if strings.Contains(fn.Type().String(), "invalid type") {
			return fmt.Errorf("%s: %s has a type that does not compile: fix that first", p.pkg.program.Fset.Position(fn.Pos()), fn.Name())
		}
		if p.declared == nil && !p.comesEmbedded(fn) && !p.canWrap(fn) {
			p.leftOut = append(p.leftOut, fn.Name())
			continue
		}
		m := &method{Func: fn}
		for _, t := range p.origins {
			m.code = append(m.code, p.pkg.reader.Method(t, fn))
		}
		p.methods = append(p.methods, m)
	}
	return nil
}

var storeSuffix = regexp.MustCompile(`(Store|Storage|Repository|Repo|Queries|Querier|DAO|Dao|Impl)$`)

// nameInterface finds a name and a file for the interface of a type that has none that can be edited.
func (p *Plan) nameInterface(target *types.TypeName) {
	name := exported(target.Name())
	stem := storeSuffix.ReplaceAllString(name, "")
	choices := []string{name, stem + "Store", stem + "Repository", name + "Interface"}
	for p.pkg.Types.Scope().Lookup(choices[0]) != nil {
		choices = append(choices[1:], choices[0]+"2")
	}
	p.name = choices[0]
	p.Path = filepath.Join(filepath.Dir(p.Path), strings.ToLower(p.name))
	for exists(p.Path + ".go") {
		p.Path += "_interface"
	}
	p.Path, p.source = p.Path+".go", target
	for _, other := range p.pkg.typeNames() {
		generated := types.IsInterface(other.Type()) && ast.IsGenerated(p.pkg.fileOf(other)) && len(methodsOf(other)) > 0
		if other == target && generated || generated && !types.IsInterface(target.Type()) && covers(other, target) && !origin.IsConnection(other.Type()) {
			p.embeds = other
		}
	}
}

func exported(name string) string {
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(first)) + name[size:]
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// comesEmbedded reports whether a new interface gets fn from the one that it embeds.
func (p *Plan) comesEmbedded(fn *types.Func) bool {
	if p.embeds == nil {
		return false
	}
	found, _, _ := types.LookupFieldOrMethod(p.embeds.Type(), false, fn.Pkg(), fn.Name())
	return found != nil
}

// canWrap reports whether a method has none of the results through which its caller could write unseen.
func (p *Plan) canWrap(fn *types.Func) bool {
	for result := range fn.Signature().Results().Variables() {
		if origin.HoldsConnection(result.Type()) && !isRow(result.Type()) {
			return false
		}
	}
	return true
}

// isRow reports whether t is a struct with data of its own, as an ORM's entity is although it holds a connection.
func isRow(t types.Type) bool {
	fields, ok := model.Pointee(t).Underlying().(*types.Struct)
	return ok && !origin.IsConnection(t) && slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool {
		return field.Exported() && !origin.HoldsConnection(field.Type())
	})
}

func (pkg *userPackage) pathOf(pos token.Pos) string { return pkg.program.Fset.File(pos).Name() }
