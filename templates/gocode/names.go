// Package gocode allocates every name in a generated file and prints go/types types as jennifer code.
//
// No name that it hands out hides another, in whatever order they are asked for: a local avoids the
// package's names and the file's imports, and a later import or declaration avoids the file's locals.
package gocode

import (
	"go/types"
	"path"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model/names"
)

// File is one generated file. Refer to other packages only through its methods, never with jen.Qual.
type File struct {
	*jen.File
	pkg     *names.Package
	imports map[string]bool // names
	paths   map[string]bool
	locals  map[string]bool // of every scope
}

// NewFile starts an empty file.
func NewFile(p *names.Package) *File {
	return &File{
		File:    jen.NewFilePathName(p.Types().Path(), p.Types().Name()),
		pkg:     p,
		imports: map[string]bool{},
		paths:   map[string]bool{p.Types().Path(): true},
		locals:  map[string]bool{},
	}
}

// Package returns the package that the file belongs to.
func (f *File) Package() *types.Package { return f.pkg.Types() }

// Name allocates a package-level name: want, or want with a number.
func (f *File) Name(want string) string {
	return firstFree(want, func(name string) bool { return !f.locals[name] && f.pkg.Claim(name) })
}

// Qual refers to a name in a package that is named after the last element of its path.
func (f *File) Qual(pkgPath, name string) *jen.Statement {
	return f.qualify(pkgPath, path.Base(pkgPath), name)
}

// Object refers to a package-level or predeclared object.
func (f *File) Object(obj types.Object) *jen.Statement {
	if obj.Pkg() == nil {
		return jen.Id(obj.Name())
	}
	if obj.Pkg().Path() == f.Package().Path() && types.Universe.Lookup(obj.Name()) != nil {
		return jen.Id(obj.Name() + ownMark)
	}
	return f.qualify(obj.Pkg().Path(), obj.Pkg().Name(), obj.Name())
}

func (f *File) qualify(pkgPath, pkgName, name string) *jen.Statement {
	if !f.paths[pkgPath] {
		local := firstFree(pkgName, func(name string) bool {
			return !f.pkg.Visible(name) && !f.pkg.Reserved(name) && !f.imports[name] && !f.locals[name] &&
				!jen.IsReservedWord(name)
		})
		f.paths[pkgPath], f.imports[local] = true, true
		f.pkg.Import(local)
		if local == pkgName && local == path.Base(pkgPath) {
			f.ImportName(pkgPath, local)
		} else {
			f.ImportAlias(pkgPath, local)
		}
	}
	return jen.Qual(pkgPath, name)
}

// Scope allocates the receiver, parameters and variables of one function or block.
type Scope struct {
	file   *File
	parent *Scope
	names  map[string]bool
}

// Scope starts the scope of a top-level function.
func (f *File) Scope() *Scope { return &Scope{file: f, names: map[string]bool{}} }

// Child starts a nested scope. Its names avoid those that s has so far; its siblings may reuse them.
func (s *Scope) Child() *Scope { return &Scope{file: s.file, parent: s, names: map[string]bool{}} }

// Name allocates a local name: want, or want with a number. A missing or blank want becomes "arg".
func (s *Scope) Name(want string) string {
	if want == "" || want == "_" {
		want = "arg"
	}
	name := firstFree(want, func(name string) bool {
		return !s.has(name) && !s.file.imports[name] && !s.file.pkg.Visible(name)
	})
	s.names[name], s.file.locals[name] = true, true
	return name
}

func (s *Scope) has(name string) bool { return s != nil && (s.names[name] || s.parent.has(name)) }

func firstFree(want string, free func(string) bool) string {
	stem := want
	if last := want[len(want)-1]; '0' <= last && last <= '9' {
		stem += "_" // v1_2, not v12
	}
	name := want
	for n := 2; !free(name); n++ {
		name = stem + strconv.Itoa(n)
	}
	return name
}
