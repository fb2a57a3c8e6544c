package gocode

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
)

// ownMark follows a name of the package's own that is spelled like a predeclared one.
const ownMark = " /* not predeclared */"

// Predeclared returns the names that a generated file uses in their predeclared meaning.
// Syntax is enough to tell, since no local is given such a name.
func Predeclared(source []byte) map[string]bool {
	file, _ := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	used := map[string]bool{}
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			ast.Inspect(node.X, visit)
			return false
		case *ast.KeyValueExpr:
			ast.Inspect(node.Value, visit)
			return false
		case *ast.Field:
			ast.Inspect(node.Type, visit)
			return false
		case *ast.Ident:
			if types.Universe.Lookup(node.Name) != nil &&
				!bytes.HasPrefix(source[node.End()-file.FileStart:], []byte(ownMark)) {
				used[node.Name] = true
			}
		}
		return true
	}
	ast.Inspect(file, visit)
	return used
}
