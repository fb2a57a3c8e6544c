package schema

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// A Function is a function or a procedure. An aggregate or an operator is one that calls its parts.
type Function struct {
	Name, Where string
	Parameters  []Parameter
	// Procedural says that it is PL/pgSQL, where a variable can hide a column.
	Procedural bool
	ReturnsSet bool
	Result     *Type
	// Definer says that it may run as its owner, to whom policies may not apply.
	Definer bool
	// Sets lists the settings that it may have values of its own for.
	Sets []string
	// Path is its own search path, or nil if it has its caller's.
	Path []string
	// Body reads the source when it is first needed, and Code spells the whole definition.
	Body func() *syntax.Body
	Code func() string

	homes
	signature string
	effects   func() effects
}

// IsOneExpression reports whether all that f does is to return the value of its one command.
func (f *Function) IsOneExpression() bool {
	body := f.Body()
	if f.Result == nil || body.Problem != "" || len(body.Dynamic) > 0 {
		return false
	}
	return len(body.Commands) == 1 && (!f.Procedural || len(body.Returns) == 1)
}

// A Parameter is a parameter of a function.
type Parameter struct {
	Name            string
	Type            *Type
	Input, Variadic bool
	// Default is nil if it has none.
	Default *ast.Node
}

// setBody gives f a body, which is read when it is first needed.
func (f *Function) setBody(read func() *syntax.Body) {
	body := sync.OnceValue(read)
	f.Body, f.effects = body, sync.OnceValue(func() effects { return effectsOf(body()) })
}

func known(commands ...*ast.Node) func() *syntax.Body {
	return func() *syntax.Body { return &syntax.Body{Commands: commands} }
}

func (r *replay) createFunction(create *ast.CreateFunctionStmt) {
	qualifier, name := syntax.Name(create.Funcname)
	language := cmp.Or(syntax.Word(syntax.Option(create.Options, "language")), "sql")
	f := &Function{
		Name: name, Where: r.where(0), homes: r.homes(qualifier), Procedural: strings.EqualFold(language, "plpgsql"),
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
		f.Parameters = append(f.Parameters, Parameter{
			Name: p.Name, Type: r.parameterType(p.ArgType), Default: p.Defexpr,
			Input: input, Variadic: p.Mode == ast.FunctionParameterMode_FUNC_PARAM_VARIADIC,
		})
		if input {
			inputs = append(inputs, p.ArgType)
		}
	}
	f.signature = signature(inputs)
	if create.SqlBody != nil {
		r.bind(create.SqlBody)
		f.setBody(known(flatten(create.SqlBody)...))
	} else {
		source := syntax.Word(syntax.Option(create.Options, "as"))
		f.setBody(func() *syntax.Body { return syntax.ParseBody(language, source) })
	}
	if create.Replace && isVague(name) {
		r.checkComputedName(name)
	}
	r.enter(f)
}

func (r *replay) checkComputedName(name string) {
	matches := syntax.Matcher(name)
	for other, overloads := range r.functions {
		if len(overloads) > 0 && !isVague(other) && matches(other) {
			r.refuse("this statement may replace a function whose name is computed")
			return
		}
	}
}

// enter adds f, or puts it in the place of the function that it replaces. Triggers and views keep pointing there.
func (r *replay) enter(f *Function) {
	isNew := true
	for _, old := range r.functions[f.Name] {
		if old.signature != f.signature || !slices.ContainsFunc(f.homes, old.mayBeIn) {
			continue
		}
		isNew = isNew && !old.same(f.homes)
		if r.maybe || !old.same(f.homes) {
			old.mayBe(f)
		} else {
			*old = *f
		}
	}
	if isNew {
		r.functions[f.Name] = append(r.functions[f.Name], f)
	}
}

// mayBe makes f do all that it did, and all that other does.
func (f *Function) mayBe(other *Function) {
	first, second := *f, *other
	f.Procedural, f.ReturnsSet = f.Procedural || other.Procedural, f.ReturnsSet || other.ReturnsSet
	f.Definer, f.Sets = f.Definer || other.Definer, slices.Concat(f.Sets, other.Sets)
	f.Code = sync.OnceValue(func() string { return first.Code() + second.Code() })
	f.setBody(func() *syntax.Body { return syntax.Either(first.Body(), second.Body()) })
	if !slices.Equal(f.Path, other.Path) {
		f.Path = nil
	}
	sameName := func(a, b Parameter) bool { return a.Name == b.Name }
	if !slices.EqualFunc(f.Parameters, other.Parameters, sameName) {
		f.setBody(func() *syntax.Body { return &syntax.Body{Problem: "may have either of two lists of parameters"} })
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
func (r *replay) configure(f *Function, options []*ast.Node) {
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

func (r *replay) setFor(f *Function, set *ast.VariableSetStmt) {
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
func (r *replay) withFunctions(object *ast.ObjectWithArgs, step func(*Function)) {
	qualifier, name := syntax.Name(object.GetObjname())
	var inputs []*ast.TypeName
	for _, node := range object.GetObjargs() {
		inputs = append(inputs, node.GetTypeName())
	}
	candidates := slices.DeleteFunc(slices.Clone(r.functions[name]), func(f *Function) bool {
		return !object.ArgsUnspecified && f.signature != signature(inputs)
	})
	found, outer := along(candidates, qualifier, r.paths), r.maybe
	if len(found) == 0 && qualifier == "" {
		found, r.maybe = candidates, true // the connection may have a path of its own
	}
	r.maybe = r.maybe || len(found) > 1
	for _, f := range found {
		step(f)
	}
	r.maybe = outer
}

func (r *replay) dropFunction(f *Function) {
	if r.maybe {
		return
	}
	r.functions[f.Name] = without(r.functions[f.Name], f)
	*f = Function{Name: f.Name, Where: f.Where, Code: noCode} // what still points to it went with it
	f.setBody(known())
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
	f := &Function{Name: name, Where: r.where(0), homes: r.homes(qualifier)}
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
	f.setBody(known(calls...))
	r.functions[name] = append(r.functions[name], f)
	for _, side := range []string{"leftarg", "rightarg"} {
		if t := r.types[syntax.Word(syntax.Option(create.Definition, side))]; t != nil && name == "=" {
			t.Kind = summary.Inexact
		}
	}
}
