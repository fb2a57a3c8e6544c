// Package derive joins what the origin's code runs with what that SQL does, and gives
// the keys, pointers and drops that directives would otherwise have to.
package derive

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/inherit"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/skim"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
)

// A Method is what a method's statements do. Each value in its summary is named as a directive would write it.
type Method struct {
	*summary.Summary
	Code      *origin.Method
	Func      *types.Func
	HasSchema bool
	Checked

	// statements is unbound with the method's own names. Only unbound also has those of the setup.
	statements, unbound []*summary.Summary
	fragments           *summary.Summary
	// unreadable says why the statements themselves may touch any table.
	unreadable string
	dialect    dialect.Dialect
	// claimed says that cache:tables has added to its summary.
	claimed bool
	described
	// values and refs hold what each of the summary's names stands for.
	values map[string]*model.Expr
	refs   map[string]*origin.Ref
	loops  map[string]*model.Loop
}

// Checked is what the checker knows of a method.
type Checked struct {
	*model.Method
	*inherit.Member
	*directive.Reporter
	// VerbPos is the place of its verb, or its own if it has none.
	VerbPos token.Pos
	// Package is the wrapper's.
	Package *types.Package
	// Line spells a place in the origin's code.
	Line func(token.Pos) string
}

// Read summarizes each statement of a method's code. That is enough for a verdict. Other goroutines may do the same.
func Read(method *types.Func, code *origin.Method, d dialect.Dialect) *Method {
	m := &Method{
		Code: code, Func: method, HasSchema: d.HasSchema(), dialect: d,
		values: map[string]*model.Expr{}, refs: map[string]*origin.Ref{}, loops: map[string]*model.Loop{},
	}
	for _, statement := range slices.Concat(code.Statements, code.Setup) {
		m.unbound = append(m.unbound, d.Summarize(statement))
	}
	var fragments []*summary.Summary
	for _, text := range code.Fragments {
		fragments = append(fragments, skim.Fragment(text))
	}
	m.fragments = summary.Join(fragments...)
	m.join(slices.Clone(m.unbound[:len(code.Statements)]))
	return m
}

func (m *Method) join(statements []*summary.Summary) {
	joined := *summary.Join(statements...)
	m.statements, m.Summary, m.unreadable = statements, &joined, joined.WritesAny
	if opaque := m.Code.Opaque(); opaque != nil {
		m.Distrust(opaque.What)
	}
}

// Bind names the statements' values after the parameters and results of the checker's method.
func (m *Method) Bind(checked Checked) {
	m.Checked = checked
	for i, statement := range m.Code.Statements {
		if m.HasSchema {
			s := m.unbound[i].WithNumbers(func(n int) bool { return mayBeNumber(m.typeSent(statement, n)) })
			m.statements[i] = s.Bind(func(v summary.Value, kind summary.Kind) (summary.Value, bool) {
				if s.Clamps && !v.Returned() && mayExceedInt64(m.typeSent(statement, v.N)) {
					return v, false
				}
				return m.bind(statement, v, kind)
			})
			m.addCondition(m.statements[i], statement.If)
		}
	}
	m.join(m.statements)
}

// Describe spells an effect with its place.
func (m *Method) Describe(e origin.Effect) string {
	if !e.Pos.IsValid() {
		return e.What
	}
	return e.What + " (" + m.Line(e.Pos) + ")"
}

func (m *Method) errorf(pos token.Pos, format string, args ...any) {
	m.Errorf(pos, "%s %s", m.Name, fmt.Sprintf(format, args...))
}

// SQL returns the canonical text of its statements, and of the definitions that they go through.
func (m *Method) SQL() []string { return m.Summary.Code }

// Distrust records a reason why the method may touch any table.
func (m *Method) Distrust(why string) {
	m.ReadsAny, m.WritesAny, m.Lookup = cmp.Or(m.ReadsAny, why), cmp.Or(m.WritesAny, why), nil
}

func (m *Method) bind(statement *origin.Statement, v summary.Value, kind summary.Kind) (summary.Value, bool) {
	ref := statement.Arg(v.N)
	if v.Returned() {
		ref = statement.Column(v.N, v.Name)
		if ref != nil && v.Source == summary.SomeRow && !slices.Contains(ref.Path, origin.Each) {
			return v, false // some rows would go unseen
		}
	}
	if ref == nil {
		return v, false
	}
	path := ref.Path
	if v.Source == summary.Element && !ref.Listed {
		path = append(slices.Clip(path), origin.Each)
	}
	e := m.path(ref, path)
	if e == nil || !fits(e.Type, kind) {
		return v, false
	}
	m.values[e.Source], m.refs[e.Source] = e, ref
	bound := summary.Value{Source: v.Source, Name: e.Source, Limit: v.Limit}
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
	case i == 0 && v.Name == "" &&
		!slices.ContainsFunc(m.Params, func(p *model.Var) bool { return p.Name == "result" }):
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
		m.loops[over.Source] = &model.Loop{
			Kind: kind, Over: over, Element: &model.Var{Name: "each(" + over.Source + ")", Type: element},
		}
	}
	loop := m.loops[over.Source]
	e := model.Of(loop.Element)
	e.Loops = append(slices.Clip(over.Loops), loop)
	return e
}

func (m *Method) field(of *model.Expr, name string) *model.Expr {
	found, _, _ := types.LookupFieldOrMethod(of.Type, true, m.Package, name)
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
			source.WriteString(model.TypeName(m.Package, piece))
		case string:
			e.Parts = append(e.Parts, model.Part{Text: piece})
			source.WriteString(piece)
		}
	}
	e.Source = source.String()
	return e
}
