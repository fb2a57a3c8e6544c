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
	// Body reads the source when it is first needed, and Code spells the whole definition.
	Body func() *syntax.Body
	Code func() string

	schema, signature string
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
	Name  string
	Type  *Type
	Input bool
	// Default is nil if it has none.
	Default *ast.Node
}

func known(commands ...*ast.Node) func() *syntax.Body {
	return func() *syntax.Body { return &syntax.Body{Commands: commands} }
}

func (r *replay) createFunction(create *ast.CreateFunctionStmt) {
	qualifier, name := syntax.Name(create.Funcname)
	language := cmp.Or(syntax.Word(syntax.Option(create.Options, "language")), "sql")
	f := &Function{
		Name: name, Where: r.where(nil, 0), ReturnsSet: create.ReturnType.GetSetof(), schema: cmp.Or(qualifier, r.path[0]),
		Procedural: strings.EqualFold(language, "plpgsql"),
		Body: sync.OnceValue(func() *syntax.Body {
			return syntax.ParseBody(language, syntax.Word(syntax.Option(create.Options, "as")))
		}),
	}
	f.Result = r.Type(create.ReturnType)
	f.Code = sync.OnceValue(func() string { return spellFunction(create, language) })
	r.configure(f, create.Options)
	var inputs []*ast.TypeName
	for _, node := range create.Parameters {
		p := node.GetFunctionParameter()
		input := p.Mode != ast.FunctionParameterMode_FUNC_PARAM_OUT && p.Mode != ast.FunctionParameterMode_FUNC_PARAM_TABLE
		r.bind(p.Defexpr)
		if f.Parameters = append(f.Parameters, Parameter{p.Name, r.Type(p.ArgType), input, p.Defexpr}); input {
			inputs = append(inputs, p.ArgType)
		}
	}
	f.signature = signature(inputs)
	if create.SqlBody != nil {
		r.bind(create.SqlBody)
		f.Body = known(flatten(create.SqlBody)...)
	}

	i := slices.IndexFunc(r.functions[name], func(old *Function) bool { return old.schema == f.schema && old.signature == f.signature })
	switch {
	case i < 0:
		r.functions[name] = append(r.functions[name], f)
	case r.maybe:
		r.refuse("this block may or may not replace the function " + name)
	default:
		*r.functions[name][i] = *f // triggers and views keep pointing to it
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
			if set := option.Arg.GetVariableSetStmt(); set.GetName() != "" {
				f.Sets = append(f.Sets, strings.ToLower(set.Name))
			}
		}
		spelled = append(spelled, node)
	}
	before := f.Code
	f.Code = sync.OnceValue(func() string { return before() + syntax.Spell(spelled...) })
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
		text.WriteString(syntax.Bare(input.GetNames()) + strings.Repeat("[]", min(1, len(input.GetArrayBounds()))) + ",")
	}
	return text.String()
}

// overloads returns the functions that a DROP or an ALTER names.
func (r *replay) overloads(object *ast.ObjectWithArgs) (found []*Function) {
	qualifier, name := syntax.Name(object.GetObjname())
	var inputs []*ast.TypeName
	for _, node := range object.GetObjargs() {
		inputs = append(inputs, node.GetTypeName())
	}
	for _, f := range r.functions[name] {
		if (f.schema == qualifier || qualifier == "" && slices.Contains(r.path, f.schema)) && (object.ArgsUnspecified || f.signature == signature(inputs)) {
			found = append(found, f)
		}
	}
	return found
}

func (r *replay) dropFunction(object *ast.ObjectWithArgs) {
	if r.maybe {
		return
	}
	for _, f := range r.overloads(object) {
		r.functions[f.Name] = without(r.functions[f.Name], f)
		*f = Function{Name: f.Name, Where: f.Where, Body: known(), Code: noCode} // what still points to it went with it
	}
}

// parts lists the options of an aggregate or an operator that name functions.
var parts = []string{"function", "procedure", "sfunc", "finalfunc", "combinefunc", "msfunc", "minvfunc", "mfinalfunc"}

func (r *replay) defineObject(create *ast.DefineStmt) {
	switch create.Kind {
	case ast.ObjectType_OBJECT_COLLATION:
		r.createCollation(create)
	case ast.ObjectType_OBJECT_AGGREGATE, ast.ObjectType_OBJECT_OPERATOR:
		f := &Function{Name: syntax.Bare(create.Defnames), Where: r.where(nil, 0)}
		f.Code = func() string { return syntax.Spell(create.Definition...) }
		var calls []*ast.Node
		for _, part := range parts {
			if name := syntax.Word(syntax.Option(create.Definition, part)); name != "" {
				call := r.bindCall(&ast.FuncCall{Funcname: []*ast.Node{{Node: &ast.Node_String_{String_: &ast.String{Sval: name}}}}})
				calls = append(calls, &ast.Node{Node: &ast.Node_CallStmt{CallStmt: &ast.CallStmt{Funccall: call}}})
			}
		}
		f.Body, r.functions[f.Name] = known(calls...), append(r.functions[f.Name], f)
		for _, side := range []string{"leftarg", "rightarg"} {
			if t := r.types[syntax.Word(syntax.Option(create.Definition, side))]; t != nil && f.Name == "=" {
				t.Kind = summary.Inexact
			}
		}
	}
}
