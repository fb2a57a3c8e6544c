// Package derive joins what the origin's code runs with what that SQL does, and gives
// the keys, pointers and drops that directives would otherwise have to.
package derive

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
)

// A Dialect summarizes a statement under one schema.
type Dialect func(sql string) *summary.Summary

// A Method is what a method's statements do. Each value in its summary is named as a directive would write it.
type Method struct {
	*model.Method
	*summary.Summary
	Code *origin.Method

	statements []*summary.Summary
	pkg        *types.Package // the wrapper's
	values     map[string]*model.Expr
	loops      map[string]*model.Loop
}

// Read summarizes each statement of a method's code. The result is of use once it is bound.
func Read(code *origin.Method, dialect Dialect) *Method {
	m := &Method{Code: code, values: map[string]*model.Expr{}, loops: map[string]*model.Loop{}}
	for _, statement := range code.Statements {
		m.statements = append(m.statements, dialect(statement.SQL))
	}
	return m
}

// Bind names the statements' values after the parameters and results of a method whose wrapper is in pkg.
func (m *Method) Bind(method *model.Method, pkg *types.Package) {
	m.Method, m.pkg = method, pkg
	for i, statement := range m.Code.Statements {
		m.statements[i] = m.statements[i].Bind(func(v summary.Value, kind summary.Kind) (summary.Value, bool) { return m.bind(statement, v, kind) })
	}
	if m.Summary = summary.Join(m.statements...); m.Code.Opaque != nil {
		m.Distrust(m.Code.Opaque.What)
	}
}

// Distrust records a reason why the method may touch any table.
func (m *Method) Distrust(why string) {
	m.ReadsAny, m.WritesAny, m.Lookup = cmp.Or(m.ReadsAny, why), cmp.Or(m.WritesAny, why), nil
}

func (m *Method) bind(statement *origin.Statement, v summary.Value, kind summary.Kind) (summary.Value, bool) {
	ref := statement.Arg(v.N)
	if v.Returned() {
		ref = statement.Column(v.N, v.Name)
		if ref == nil || v.Source == summary.SomeRow && statement.FirstRow ||
			!slices.Contains(ref.Path, origin.Each) && (v.Source == summary.SomeRow || statement.Repeats) {
			return v, false // some rows would go unseen
		}
	}
	if ref == nil {
		return v, false
	}
	path := ref.Path
	if v.Source == summary.Element {
		path = append(slices.Clip(path), origin.Each)
	}
	e := m.path(ref, path)
	if e == nil || kind != summary.Inexact && kindOf(e.Type) != kind {
		return v, false
	}
	m.values[e.Source] = e
	bound := summary.Value{Source: v.Source, Name: e.Source}
	if len(e.Loops) > 0 {
		bound.Loop = e.Loops[len(e.Loops)-1].Over.Source
	}
	return bound, true
}

// path spells the way from a ref's variable to a part of it. It returns nil if the wrapper cannot go that way.
func (m *Method) path(ref *origin.Ref, steps []string) *model.Expr {
	vars := m.Params
	if ref.Result {
		vars = m.Results
	}
	e := model.Of(vars[ref.Index])
	e.Source = m.NameOf(vars[ref.Index])
	for _, step := range steps {
		if step == origin.Each {
			e = m.each(e)
		} else {
			e = m.field(e, step)
		}
		if e == nil {
			return nil
		}
	}
	return e
}

// NameOf returns the name that a parameter or a result has in the method's values.
func (m *Method) NameOf(v *model.Var) string {
	switch i := slices.Index(m.Results, v); {
	case i == 0 && v.Name == "" && !slices.ContainsFunc(m.Params, func(p *model.Var) bool { return p.Name == "result" }):
		return "result"
	case v.Name != "":
		return v.Name
	case i >= 0:
		return fmt.Sprint("result ", i+1)
	}
	return fmt.Sprint("parameter ", slices.Index(m.Params, v)+1)
}

func (m *Method) each(over *model.Expr) *model.Expr {
	if m.loops[over.Source] == nil {
		element, kind := model.LoopOver(over.Type)
		if element == nil || kind != model.Collection {
			return nil
		}
		m.loops[over.Source] = &model.Loop{Kind: kind, Over: over, Element: &model.Var{Name: "each(" + over.Source + ")", Type: element}}
	}
	loop := m.loops[over.Source]
	e := model.Of(loop.Element)
	e.Loops = append(slices.Clip(over.Loops), loop)
	return e
}

func (m *Method) field(of *model.Expr, name string) *model.Expr {
	found, _, _ := types.LookupFieldOrMethod(of.Type, true, m.pkg, name)
	if _, isField := found.(*types.Var); !isField {
		return nil
	}
	return m.spell(found.Type(), of, "."+name)
}

// spell joins expressions, types and text into an expression of type t.
func (m *Method) spell(t types.Type, pieces ...any) *model.Expr {
	e := &model.Expr{Type: t}
	var source strings.Builder
	for _, piece := range pieces {
		switch piece := piece.(type) {
		case *model.Expr:
			e.Parts, e.Loops = append(e.Parts, piece.Parts...), model.AddLoops(e.Loops, piece.Loops...)
			source.WriteString(piece.Source)
		case types.Type:
			e.Parts = append(e.Parts, model.Part{Type: piece})
			source.WriteString(model.TypeName(m.pkg, piece))
		case string:
			e.Parts = append(e.Parts, model.Part{Text: piece})
			source.WriteString(piece)
		}
	}
	e.Source = source.String()
	return e
}
