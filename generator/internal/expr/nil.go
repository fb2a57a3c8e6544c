package expr

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/model"
)

// Followed returns the pointers and interfaces that evaluating a checked expression is sure to follow,
// each after those on the way to it. It leaves out what the functions that it calls may follow.
func (s *Scope) Followed(text directive.Text) (followed []*model.Expr) {
	fset := token.NewFileSet()
	syntax, err := parser.ParseExprFrom(fset, "", text.Source, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	add := func(operand ast.Expr, member string) {
		file := fset.File(operand.Pos())
		value, err := s.Value(text.Slice(file.Offset(operand.Pos()), file.Offset(operand.End())))
		if err != nil {
			return // a package or a type
		}
		for _, e := range s.followedTo(value, member) {
			if !slices.ContainsFunc(followed, func(other *model.Expr) bool { return other.Source == e.Source }) {
				followed = append(followed, e)
			}
		}
	}
	astutil.Apply(syntax, isSureToRun, func(cursor *astutil.Cursor) bool {
		switch node := cursor.Node().(type) {
		case *ast.StarExpr:
			add(node.X, "")
		case *ast.IndexExpr:
			add(node.X, "")
		case *ast.SelectorExpr:
			add(node.X, node.Sel.Name)
		}
		return true
	})
	return followed
}

func isSureToRun(cursor *astutil.Cursor) bool {
	_, isFunction := cursor.Node().(*ast.FuncLit)
	binary, _ := cursor.Parent().(*ast.BinaryExpr)
	mayBeSkipped := binary != nil && cursor.Name() == "Y" && (binary.Op == token.LAND || binary.Op == token.LOR)
	return !isFunction && !mayBeSkipped
}

// followedTo returns what is followed from a value to its member, embedded fields included.
// With no member, the value itself is followed.
func (s *Scope) followedTo(value *model.Expr, member string) (followed []*model.Expr) {
	follow := func() {
		if model.Is[*types.Pointer](value.Type) || types.IsInterface(value.Type) {
			followed = append(followed, value)
		}
	}
	if member == "" {
		follow()
		return followed
	}
	found, path, _ := types.LookupFieldOrMethod(value.Type, true, s.Output, member)
	if found == nil {
		return nil
	}
	for _, index := range path[:len(path)-1] {
		follow()
		field := model.Pointee(value.Type.Underlying()).Underlying().(*types.Struct).Field(index)
		if !field.Exported() && field.Pkg() != s.Output {
			return followed
		}
		parts := append(slices.Clip(value.Parts), model.Part{Text: "." + field.Name()})
		value = &model.Expr{Source: value.Source + "." + field.Name(), Type: field.Type(), Parts: parts}
	}
	// A method of a pointer decides for itself what nil means.
	if method, ok := found.(*types.Func); ok {
		if _, takesPointer := method.Signature().Recv().Type().(*types.Pointer); takesPointer {
			return followed
		}
	}
	follow()
	return followed
}
