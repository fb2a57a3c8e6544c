// Package names knows which names are taken in a package, and which of other packages it can spell.
package names

import (
	"go/token"
	"go/types"
	"unicode"
	"unicode/utf8"
)

// Wrapper returns the names of the wrapper of an interface and of its constructor.
func Wrapper(iface string) (wrapper, constructor string) {
	if token.IsExported(iface) {
		return "Cached" + iface, "NewCached" + iface
	}
	return "cached" + Exported(iface), "newCached" + Exported(iface)
}

// Exported returns a name with a capital first.
func Exported(name string) string {
	if name == "id" {
		return "ID"
	}
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(first)) + name[size:]
}

// Package holds the names shared by all the files generated into one package.
type Package struct {
	types    *types.Package
	declared map[string]bool // by generated files
	imported map[string]bool // in any file: Go forbids declaring these at package level
	reserved map[string]bool // declared by tests, or under other build constraints
}

// NewPackage starts allocating names in pkg, which must be loaded without its old generated files.
func NewPackage(pkg *types.Package) *Package {
	p := &Package{types: pkg, declared: map[string]bool{}, imported: map[string]bool{}, reserved: map[string]bool{}}
	for file := range pkg.Scope().Children() {
		for _, name := range file.Names() {
			p.imported[name] = true
		}
	}
	return p
}

// Claim reserves a package-level name that must be spelled exactly so, and reports whether it was free.
// Claim such names before allocating any other.
func (p *Package) Claim(name string) bool {
	if p.Visible(name) || p.imported[name] || p.reserved[name] {
		return false
	}
	p.declared[name] = true
	return true
}

// Visible reports whether name already means something in every file of the package.
func (p *Package) Visible(name string) bool {
	return p.declared[name] || p.types.Scope().Lookup(name) != nil || types.Universe.Lookup(name) != nil ||
		token.IsKeyword(name) || name == "init" || name == "main"
}

// Reserve keeps later imports and declarations off a name that another build of the package declares.
// It reports false if the name has been claimed already.
func (p *Package) Reserve(name string) bool {
	p.reserved[name] = true
	return !p.declared[name]
}

// Reserved reports whether Reserve was called for name.
func (p *Package) Reserved(name string) bool { return p.reserved[name] }

// Import notes that a generated file imports a package under name.
func (p *Package) Import(name string) { p.imported[name] = true }

// Types returns the package itself.
func (p *Package) Types() *types.Package { return p.types }
