package load

import (
	"go/ast"
	"go/scanner"
	"go/token"
	"sort"

	"github.com/cachewright/cachewright/generator/internal/directive"
)

// mentions returns the directives in a file, and reports whether it has any near miss.
// It lets files with neither go unparsed.
func mentions(content []byte) (directives []string, nearMiss bool) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(content)), content, nil, scanner.ScanComments)
	for {
		switch _, kind, text := s.Scan(); kind {
		case token.EOF:
			return directives, nearMiss
		case token.COMMENT:
			d, err := directive.Parse(1, text, directive.OnAnInterface)
			if nearMiss = nearMiss || err != nil; d != nil {
				directives = append(directives, text)
			}
		}
	}
}

// placeOf says what a comment that documents no type or method stands in.
func placeOf(file *ast.File, comment ast.Node, lines *token.File) directive.Place {
	// A comment after a declaration, on its last line, counts as inside it.
	line := lines.PositionFor(comment.Pos(), false).Line
	i := sort.Search(len(file.Decls), func(i int) bool {
		return lines.PositionFor(file.Decls[i].End(), false).Line >= line
	})
	if i == len(file.Decls) {
		return directive.AtTopLevel
	}
	group, isGroup := file.Decls[i].(*ast.GenDecl)
	if !isGroup || group.Tok != token.TYPE {
		if comment.Pos() > file.Decls[i].Pos() || documents(comment, file.Decls[i]) {
			return directive.InCode
		}
		return directive.AtTopLevel
	}
	for _, spec := range group.Specs {
		if spec.Pos() < comment.Pos() && line <= lines.PositionFor(spec.End(), false).Line {
			if place := placeOn(spec.(*ast.TypeSpec)); place != directive.AtTopLevel {
				return place
			}
		}
	}
	return directive.AtTopLevel
}

func documents(comment ast.Node, decl ast.Decl) bool {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		return comment == decl.Doc
	case *ast.GenDecl:
		return comment == decl.Doc
	}
	return false
}

// placeOn is the place of a type's own comments. One that is declared as another type may be an interface.
func placeOn(spec *ast.TypeSpec) directive.Place {
	switch ast.Unparen(spec.Type).(type) {
	case *ast.InterfaceType:
		return directive.OnAnInterface
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.IndexListExpr:
		return directive.AtTopLevel
	default:
		return directive.InCode
	}
}

// directives reads a group of comments, and reports its mistakes.
func (p *Program) directives(group *ast.CommentGroup, at directive.Place) (found []*directive.Directive, garbled bool) {
	found, mistakes := directive.ParseGroup(group, at)
	for _, mistake := range mistakes {
		p.Problems.Add(p.Fset.Position(mistake.Pos), "%s", mistake.Message)
	}
	return found, len(mistakes) > 0
}
