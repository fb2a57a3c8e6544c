package postgres

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// An expression with more values than maxTexts, or a longer one than maxText, may be anything.
const (
	maxTexts = 512
	maxText  = 64 << 10
)

// A block is a body that is being replayed. It works out the strings that its expressions can give, with no
// regard to the order of its statements. A part that it cannot work out is [syntax.Anything].
// A nil block stands for a file, which has no variables.
type block struct {
	body   *syntax.Body
	caller *block
	depth  int
	// arguments holds the caller's expression for each parameter, by name and as in "$1".
	arguments map[string]*ast.Node
	// known holds the values of each variable that was asked for, or of its elements.
	known map[string][]string
}

var anything = []string{syntax.Anything}

func argumentsOf(call *ast.FuncCall, f *catalog.Function) map[string]*ast.Node {
	arguments := map[string]*ast.Node{}
	for i, p := range f.Parameters {
		value := p.Default
		if i < len(call.Args) && call.Args[i].GetNamedArgExpr() == nil {
			value = call.Args[i]
		}
		for _, argument := range call.Args {
			if named := argument.GetNamedArgExpr(); named.GetName() == p.Name && named != nil {
				value = named.Arg
			}
		}
		if !p.Input {
			break // the places of the later arguments depend on the kind of routine
		}
		if p.Variadic && !call.FuncVariadic && i < len(call.Args) {
			value = &ast.Node{Node: &ast.Node_AArrayExpr{AArrayExpr: &ast.A_ArrayExpr{Elements: call.Args[i:]}}}
		}
		arguments[p.Name], arguments[fmt.Sprint("$", i+1)] = value, value
	}
	return arguments
}

// variableName returns the name of the variable that node is, or "".
func variableName(node *ast.Node) string {
	if parameter := node.GetParamRef(); parameter != nil {
		return fmt.Sprint("$", parameter.Number)
	}
	if fields := node.GetColumnRef().GetFields(); len(fields) == 1 {
		return syntax.Bare(fields)
	}
	return ""
}

// variable returns all that a variable may hold or, if it is an array, all of its elements.
func (b *block) variable(name string, isArray bool) (values []string) {
	if b == nil {
		return anything
	}
	key := fmt.Sprint(name, isArray)
	if values, ok := b.known[key]; ok {
		return values
	}
	if b.known == nil {
		b.known = map[string][]string{}
	}
	b.known[key] = anything // for a variable that is made of itself
	evaluate := (*block).texts
	if isArray {
		evaluate = (*block).elements
	}
	if argument, ok := b.arguments[name]; ok {
		values = evaluate(b.caller, argument)
	} else if !slices.Contains(b.body.Declared, name) {
		values = anything // it may be a parameter, or a column
	}
	for _, value := range b.body.Values[name] {
		switch {
		case value.Each && isArray:
			values = slices.Concat(values, anything)
		case value.Each:
			values = slices.Concat(values, b.elements(value.Expression))
		default:
			values = slices.Concat(values, evaluate(b, value.Expression))
		}
	}
	if len(values) == 0 || len(values) > maxTexts {
		values = anything
	}
	b.known[key] = values
	return values
}

// elements returns the elements of an array, or the values that a query of one gives.
func (b *block) elements(node *ast.Node) (values []string) {
	if text, ok := syntax.Constant(node); ok && strings.HasPrefix(text, "{") {
		for element := range strings.SplitSeq(strings.Trim(text, "{}"), ",") {
			values = append(values, strings.Trim(element, "\" \n\t"))
		}
		return values
	}
	switch {
	case node.GetTypeCast() != nil:
		return b.elements(node.GetTypeCast().Arg)
	case variableName(node) != "":
		return b.variable(variableName(node), true)
	case node.GetAArrayExpr() != nil:
		for _, element := range node.GetAArrayExpr().Elements {
			values = append(values, b.texts(element)...)
		}
		return values
	case unnested(node.GetSelectStmt()) != nil:
		return b.elements(unnested(node.GetSelectStmt()))
	case onlyColumn(node) != nil:
		return b.texts(onlyColumn(node))
	}
	return anything
}

// onlyColumn returns the expression of a query's one column, or nil.
func onlyColumn(query *ast.Node) *ast.Node {
	if targets := query.GetSelectStmt().GetTargetList(); len(targets) == 1 {
		return targets[0].GetResTarget().Val
	}
	return nil
}

// unnested returns x for "SELECT unnest(x)" and for "SELECT * FROM unnest(x)", and otherwise nil.
func unnested(q *ast.SelectStmt) *ast.Node {
	if len(q.GetTargetList()) != 1 || len(q.FromClause) > 1 {
		return nil
	}
	value := q.TargetList[0].GetResTarget().Val
	if len(q.FromClause) == 1 {
		from := q.FromClause[0].GetRangeFunction()
		if len(from.GetFunctions()) != 1 || from.Ordinality || value.GetColumnRef() == nil {
			return nil
		}
		value = from.Functions[0].GetList().GetItems()[0]
	}
	if call := value.GetFuncCall(); syntax.Bare(call.GetFuncname()) == "unnest" && len(call.Args) == 1 {
		return call.Args[0]
	}
	return nil
}

// texts returns the strings that an expression can give. A variable has one value throughout each.
func (b *block) texts(node *ast.Node) (texts []string) {
	choices := []map[string]string{{}}
	syntax.Walk(node, func(part *ast.Node) {
		name := variableName(part)
		if _, isChosen := choices[0][name]; name == "" || isChosen {
			return
		}
		values := b.variable(name, false)
		if len(choices)*len(values) > maxTexts {
			values = anything
		}
		var longer []map[string]string
		for _, choice := range choices {
			for _, value := range values {
				longer = append(longer, maps.Clone(choice))
				longer[len(longer)-1][name] = value
			}
		}
		choices = longer
	})
	for _, choice := range choices {
		text := textOf(node, choice)
		if len(text) > maxText {
			return anything
		}
		texts = append(texts, text)
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func textOf(node *ast.Node, variables map[string]string) string {
	switch n := node.GetNode().(type) {
	case *ast.Node_AConst:
		if number := n.AConst.GetIval(); number != nil {
			return strconv.Itoa(int(number.Ival))
		}
		if text := n.AConst.GetSval(); text != nil {
			return text.Sval
		}
	case *ast.Node_TypeCast:
		if n.TypeCast.TypeName.Typmods == nil && n.TypeCast.TypeName.ArrayBounds == nil {
			return textOf(n.TypeCast.Arg, variables)
		}
	case *ast.Node_AExpr:
		if syntax.Bare(n.AExpr.Name) == "||" {
			return textOf(n.AExpr.Lexpr, variables) + textOf(n.AExpr.Rexpr, variables)
		}
	case *ast.Node_SubLink:
		if n.SubLink.SubLinkType == ast.SubLinkType_EXPR_SUBLINK {
			return textOf(onlyColumn(n.SubLink.Subselect), variables)
		}
	case *ast.Node_FuncCall:
		var arguments []string
		for _, argument := range n.FuncCall.Args {
			arguments = append(arguments, textOf(argument, variables))
		}
		if len(arguments) > 0 && !n.FuncCall.FuncVariadic {
			return textOfCall(syntax.Bare(n.FuncCall.Funcname), arguments)
		}
	}
	if value, ok := variables[variableName(node)]; ok {
		return value
	}
	return syntax.Anything
}

func textOfCall(function string, arguments []string) string {
	switch function {
	case "concat":
		return strings.Join(arguments, "")
	case "quote_ident":
		return quote(arguments[0], `"`)
	case "quote_literal":
		return quote(arguments[0], `'`)
	case "format":
		return format(arguments[0], arguments[1:])
	}
	return syntax.Anything
}

func quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }

var formatVerb = regexp.MustCompile(`%(?:(\d+)\$)?([sIL%])`)

// format is PostgreSQL's function of that name, without widths.
func format(template string, arguments []string) string {
	next := 0
	return formatVerb.ReplaceAllStringFunc(template, func(verb string) string {
		match := formatVerb.FindStringSubmatch(verb)
		if match[2] == "%" {
			return "%"
		}
		if place, err := strconv.Atoi(match[1]); err == nil {
			next = place - 1
		}
		value := syntax.Anything
		if 0 <= next && next < len(arguments) {
			value = arguments[next]
		}
		next++
		switch match[2] {
		case "I":
			return quote(value, `"`)
		case "L":
			return quote(value, `'`)
		}
		return value
	})
}
