package postgres

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

func known(commands ...*ast.Node) func() *syntax.Body {
	return func() *syntax.Body { return &syntax.Body{Commands: commands} }
}

func (r *replay) createFunction(create *ast.CreateFunctionStmt) {
	qualifier, name := syntax.Name(create.Funcname)
	language := cmp.Or(syntax.Word(syntax.Option(create.Options, "language")), "sql")
	f := &catalog.Function{
		Name: name, Where: r.where(0), Homes: r.homes(qualifier), Procedural: strings.EqualFold(language, "plpgsql"),
		ReturnsSet: create.ReturnType.GetSetof(), Result: r.parameterType(create.ReturnType),
		Code: sync.OnceValue(func() string { return spellFunction(create, language) }),
	}
	r.configure(f, create.Options)
	var inputs []*ast.TypeName
	for _, node := range create.Parameters {
		p := node.GetFunctionParameter()
		input := p.Mode != ast.FunctionParameterMode_FUNC_PARAM_OUT &&
			p.Mode != ast.FunctionParameterMode_FUNC_PARAM_TABLE
		r.bind(p.Defexpr)
		f.Parameters = append(f.Parameters, catalog.Parameter{
			Name: p.Name, Type: r.parameterType(p.ArgType), Default: p.Defexpr,
			Input: input, Variadic: p.Mode == ast.FunctionParameterMode_FUNC_PARAM_VARIADIC,
		})
		if input {
			inputs = append(inputs, p.ArgType)
		}
	}
	f.Signature = signature(inputs)
	if create.SqlBody != nil {
		r.bind(create.SqlBody)
		f.Body = sync.OnceValue(known(flatten(create.SqlBody)...))
	} else {
		source := syntax.Word(syntax.Option(create.Options, "as"))
		f.Body = sync.OnceValue(func() *syntax.Body { return syntax.ParseBody(language, source) })
	}
	if create.Replace && isVague(name) {
		r.checkComputedName(name)
	}
	r.enter(f)
}

func (r *replay) checkComputedName(name string) {
	matches := syntax.Matcher(name)
	for other, overloads := range r.FunctionsByName {
		if len(overloads) > 0 && !isVague(other) && matches(other) {
			r.refuse("this statement may replace a function whose name is computed")
			return
		}
	}
}

// enter adds f, or puts it in the place of the function that it replaces. Triggers and views keep pointing there.
func (r *replay) enter(f *catalog.Function) {
	isNew := true
	for _, old := range r.FunctionsByName[f.Name] {
		if old.Signature != f.Signature || !slices.ContainsFunc(f.Homes, old.MayBeIn) {
			continue
		}
		isNew = isNew && !old.Same(f.Homes)
		if r.maybe || !old.Same(f.Homes) {
			mayBe(old, f)
		} else {
			*old = *f
		}
	}
	if isNew {
		r.FunctionsByName[f.Name] = append(r.FunctionsByName[f.Name], f)
	}
}

// mayBe makes f do all that it did, and all that other does.
func mayBe(f *catalog.Function, other *catalog.Function) {
	first, second := *f, *other
	f.Procedural, f.ReturnsSet = f.Procedural || other.Procedural, f.ReturnsSet || other.ReturnsSet
	f.Definer, f.Sets = f.Definer || other.Definer, slices.Concat(f.Sets, other.Sets)
	f.Code = sync.OnceValue(func() string { return first.Code() + second.Code() })
	f.Body = sync.OnceValue(func() *syntax.Body { return syntax.Either(first.Body(), second.Body()) })
	if !slices.Equal(f.Path, other.Path) {
		f.Path = nil
	}
	sameName := func(a, b catalog.Parameter) bool { return a.Name == b.Name }
	if !slices.EqualFunc(f.Parameters, other.Parameters, sameName) {
		f.Body = func() *syntax.Body { return &syntax.Body{Problem: "may have either of two lists of parameters"} }
	}
}

// spellFunction spells all of a definition but the options that configure spells.
func spellFunction(create *ast.CreateFunctionStmt, language string) string {
	source := syntax.Word(syntax.Option(create.Options, "as"))
	if strings.EqualFold(language, "sql") || strings.EqualFold(language, "plpgsql") {
		source = syntax.Canonical(source)
	}
	result := &ast.Node{Node: &ast.Node_TypeName{TypeName: create.ReturnType}}
	return syntax.Spell(list(create.Funcname...), list(create.Parameters...), result, create.SqlBody) + source
}

// configure applies the options of CREATE FUNCTION or ALTER FUNCTION.
func (r *replay) configure(f *catalog.Function, options []*ast.Node) {
	var spelled []*ast.Node
	for _, node := range options {
		switch option := node.GetDefElem(); option.GetDefname() {
		case "as":
			continue
		case "security":
			f.Definer = syntax.IsOn(option.Arg) || f.Definer && r.maybe
		case "set":
			r.setFor(f, option.Arg.GetVariableSetStmt())
		}
		spelled = append(spelled, node)
	}
	before := f.Code
	f.Code = sync.OnceValue(func() string { return before() + syntax.Spell(spelled...) })
}

func (r *replay) setFor(f *catalog.Function, set *ast.VariableSetStmt) {
	if set.Name != "" {
		f.Sets = append(f.Sets, strings.ToLower(set.Name))
	}
	if isSearchPath(set) || set.Kind == ast.VariableSetKind_VAR_RESET_ALL {
		f.Path = nil
	}
	// A block decides only whether a function exists, unless it alters one.
	isSure := !r.maybe || f.Body == nil
	if names := setValues(set); isSearchPath(set) && isSure && names != nil && !slices.Contains(names, "$user") {
		f.Path = pathOf(names)
	}
}

func noCode() string { return "" }

func flatten(node *ast.Node) (commands []*ast.Node) {
	if node.GetNode() != nil && node.GetList() == nil {
		return []*ast.Node{node}
	}
	for _, item := range node.GetList().GetItems() {
		commands = append(commands, flatten(item)...)
	}
	return commands
}

func signature(inputs []*ast.TypeName) string {
	var text strings.Builder
	for _, input := range inputs {
		brackets := strings.Repeat("[]", min(1, len(input.GetArrayBounds())))
		text.WriteString(syntax.Bare(input.GetNames()) + brackets + ",")
	}
	return text.String()
}

// withFunctions calls step with each function that a DROP or an ALTER may name.
func (r *replay) withFunctions(object *ast.ObjectWithArgs, step func(*catalog.Function)) {
	qualifier, name := syntax.Name(object.GetObjname())
	var inputs []*ast.TypeName
	for _, node := range object.GetObjargs() {
		inputs = append(inputs, node.GetTypeName())
	}
	candidates := slices.DeleteFunc(slices.Clone(r.FunctionsByName[name]), func(f *catalog.Function) bool {
		return !object.ArgsUnspecified && f.Signature != signature(inputs)
	})
	found, outer := catalog.Along(candidates, qualifier, r.paths), r.maybe
	if len(found) == 0 && qualifier == "" {
		found, r.maybe = candidates, true // the connection may have a path of its own
	}
	r.maybe = r.maybe || len(found) > 1
	for _, f := range found {
		step(f)
	}
	r.maybe = outer
}

func (r *replay) dropFunction(f *catalog.Function) {
	if r.maybe {
		return
	}
	r.FunctionsByName[f.Name] = catalog.Without(r.FunctionsByName[f.Name], f)
	*f = catalog.Function{Name: f.Name, Where: f.Where, Code: noCode} // what still points to it went with it
	f.Body = sync.OnceValue(known())
}

// parts lists the options of an aggregate or an operator that name functions.
var parts = []string{"function", "procedure", "sfunc", "finalfunc", "combinefunc", "msfunc", "minvfunc", "mfinalfunc"}

func (r *replay) defineObject(create *ast.DefineStmt) {
	switch create.Kind {
	case ast.ObjectType_OBJECT_COLLATION:
		r.createCollation(create)
	case ast.ObjectType_OBJECT_AGGREGATE, ast.ObjectType_OBJECT_OPERATOR:
		r.createComposed(create)
	}
}

// createComposed defines an aggregate or an operator.
func (r *replay) createComposed(create *ast.DefineStmt) {
	qualifier, name := syntax.Name(create.Defnames)
	f := &catalog.Function{Name: name, Where: r.where(0), Homes: r.homes(qualifier)}
	f.Code = sync.OnceValue(func() string { return syntax.Spell(create.Definition...) })
	var calls []*ast.Node
	for _, part := range parts {
		if value := syntax.Option(create.Definition, part); value != nil {
			names := value.GetTypeName().GetNames()
			if names == nil {
				names = []*ast.Node{syntax.String(syntax.Word(value))}
			}
			call := r.bindCall(&ast.FuncCall{Funcname: names})
			calls = append(calls, &ast.Node{Node: &ast.Node_CallStmt{CallStmt: &ast.CallStmt{Funccall: call}}})
		}
	}
	f.Body = sync.OnceValue(known(calls...))
	r.FunctionsByName[name] = append(r.FunctionsByName[name], f)
	for _, side := range []string{"leftarg", "rightarg"} {
		if t := r.Types[syntax.Word(syntax.Option(create.Definition, side))]; t != nil && name == "=" {
			t.Kind = summary.Inexact
		}
	}
}
