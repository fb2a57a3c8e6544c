// Package library holds what the generator knows of other people's code, by import path and name.
// To teach it a library, add lines to table.txt.
package library

import (
	_ "embed"
	"go/types"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/cachewright/cachewright/generator/model"
)

var (
	//go:embed table.txt
	table string
	//go:embed gorm.txt
	gormTable string
	//go:embed ent.txt
	entTable string
)

type section struct {
	packages []string
	lines    [][]string // a role, and then its patterns
}

var sections = sync.OnceValue(func() (list []*section) {
	for line := range strings.Lines(table + gormTable + entTable) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0 || words[0] == "#":
		case line[0] != '[':
			list[len(list)-1].lines = append(list[len(list)-1].lines, words)
		default:
			if len(list) == 0 || list[len(list)-1].lines != nil {
				list = append(list, &section{})
			}
			last := list[len(list)-1]
			last.packages = append(last.packages, strings.Fields(strings.Trim(line, "[]\r\n"))...)
		}
	}
	return list
})

// Within reports whether the package at path is root, or below it.
func Within(path, root string) bool {
	rest, ok := strings.CutPrefix(path, root)
	return ok && (rest == "" || rest[0] == '/')
}

var found sync.Map // of roles, by package and name

// Lookup returns the role of a name, as table.txt spells it, in the package at a path.
func Lookup(pkg, name string) Role {
	key := [2]string{pkg, name}
	role, ok := found.Load(key)
	if !ok {
		role = search(pkg, name)
		found.Store(key, role)
	}
	return role.(Role)
}

func search(pkg, name string) Role {
	matches := func(pattern string) bool {
		// A field or a word is only what a pattern of that kind makes it.
		kind, _, _ := strings.Cut(name, ":")
		if (kind == "field" || kind == "word") && !strings.HasPrefix(pattern, kind) {
			return false
		}
		matched, _ := path.Match(pattern, name)
		return matched
	}
	for _, s := range sections() {
		if !slices.ContainsFunc(s.packages, func(root string) bool { return Within(pkg, root) }) {
			continue
		}
		for _, line := range s.lines {
			if slices.ContainsFunc(line[1:], matches) {
				return Role(line[0])
			}
		}
	}
	return Unknown
}

// Name spells an object as table.txt does.
func Name(object types.Object) string {
	switch object := object.(type) {
	case *types.TypeName:
		return "type:" + object.Name()
	case *types.Var:
		return "var:" + object.Name()
	case *types.Func:
		if recv := object.Signature().Recv(); recv != nil && Declaration(recv.Type()) != nil {
			return Declaration(recv.Type()).Name() + "." + object.Name()
		}
	}
	return object.Name()
}

// Path returns the import path of an object's package, which is "" for what Go itself declares.
func Path(object types.Object) string {
	if object.Pkg() == nil {
		return ""
	}
	return object.Pkg().Path()
}

// Declaration returns the declaration of t or of what it points to, or nil.
func Declaration(t types.Type) *types.TypeName {
	if named, ok := types.Unalias(model.Pointee(t)).(*types.Named); ok {
		return named.Obj()
	}
	return nil
}

// OfType returns the role of a library's type, or of a pointer to one.
func OfType(t types.Type) Role {
	declared := Declaration(t)
	if declared == nil {
		return Unknown
	}
	return Lookup(Path(declared), Name(declared))
}

// Method returns an exported method of t or of *t, or nil.
func Method(t types.Type, name string) *types.Func {
	found, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	method, _ := found.(*types.Func)
	return method
}
