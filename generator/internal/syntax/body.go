package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
)

// A Body is what a function may do, in any order and any number of times.
type Body struct {
	// Commands holds its statements, and a SELECT for each of its expressions.
	Commands []*ast.Node
	// Declared lists its own variables, and Assigned what it stores into.
	Declared []string
	Assigned []Variable
	// Returns holds the name that each RETURN gives, or "" for any other expression.
	Returns []string
	// Values holds all that each variable is given.
	Values map[string][]Value
	// Dynamic holds each EXECUTE.
	Dynamic []Dynamic
	// Problem says why the rest is incomplete.
	Problem string
}

// A Variable is a name, or with Field a part of what it names.
type Variable struct{ Name, Field string }

// A Value is what a variable is given. Its expression is nil if it is not known.
type Value struct {
	Expression *ast.Node
	// Each says that the variable runs through the expression's elements or rows.
	Each bool
}

// Dynamic is an EXECUTE.
type Dynamic struct {
	// Text is the expression that gives its statement.
	Text *ast.Node
	// After counts the commands that stand before it.
	After int
}

// Either returns a body that may do all that a or b does.
func Either(a, b *Body) *Body {
	both := &Body{
		Commands: slices.Concat(a.Commands, b.Commands), Declared: slices.Concat(a.Declared, b.Declared),
		Assigned: slices.Concat(a.Assigned, b.Assigned), Returns: slices.Concat(a.Returns, b.Returns),
		Values: map[string][]Value{}, Dynamic: slices.Clone(a.Dynamic), Problem: cmp.Or(a.Problem, b.Problem),
	}
	for _, dynamic := range b.Dynamic {
		both.Dynamic = append(both.Dynamic, Dynamic{dynamic.Text, len(a.Commands) + dynamic.After})
	}
	for _, values := range []map[string][]Value{a.Values, b.Values} {
		for name := range values {
			both.Values[name] = slices.Concat(a.Values[name], b.Values[name])
		}
	}
	return both
}

// ParseBody reads the source of a function.
func ParseBody(language, source string) *Body {
	b := &bodyReader{source: source, Body: Body{Values: map[string][]Value{}}}
	switch strings.ToLower(language) {
	case "sql":
		b.parse(source)
	case "plpgsql":
		s := scanner{text: source}
		for t := s.code(); t.kind != end; t = s.code() {
			b.rest = append(b.rest, t)
		}
		for len(b.rest) > 0 && b.Problem == "" {
			b.step()
		}
	default:
		b.Problem = "is written in " + language
	}
	return &b.Body
}

// bodyReader cuts PL/pgSQL into its SQL. The parser's own PL/pgSQL compiler has no catalog, so it
// refuses valid bodies, such as one that sets a field of a %ROWTYPE, and its tree omits what RETURN returns.
type bodyReader struct {
	Body
	source    string
	rest      tokens
	declaring bool
}

type tokens []token

func (ts tokens) at(i int) token {
	if i < len(ts) {
		return ts[i]
	}
	return token{}
}

func (ts tokens) from(i int) tokens { return ts[min(i, len(ts)):] }

// cut splits ts around the first of these words that is outside brackets.
func (ts tokens) cut(words ...string) (before, after tokens) {
	depth := 0
	for i, t := range ts {
		if depth == 0 && t.is(words...) {
			return ts[:i], ts[i+1:]
		}
		depth += t.depth()
	}
	return ts, nil
}

func (ts tokens) split(words ...string) (pieces []tokens) {
	for len(ts) > 0 {
		var piece tokens
		piece, ts = ts.cut(words...)
		pieces = append(pieces, piece)
	}
	return pieces
}

func (b *bodyReader) until(words ...string) (taken tokens) {
	taken, b.rest = b.rest.cut(words...)
	return taken
}

// step reads one statement, or the head of one that holds others.
func (b *bodyReader) step() {
	switch first := b.rest[0]; {
	case first.is("<<", "#"):
		b.rest = b.rest.from(3)
	case first.is("declare", "begin"):
		b.declaring, b.rest = first.is("declare"), b.rest[1:]
	case b.declaring:
		b.declaration(b.until(";"))
	case b.rest.at(1).is(":=", "=", ".", "["):
		target, value := b.until(";").cut(":=", "=")
		b.expression(target)
		given := Value{Expression: b.expression(value)}
		if len(target) > 1 {
			given = Value{} // it sets only a part
		}
		b.give(target, given)
	case first.is("else", "loop", "exception"):
		b.rest = b.rest[1:]
	case first.is("if", "elsif", "elseif", "when"):
		b.expression(b.until("then").from(1))
	case first.is("case"):
		subject, _ := b.rest.cut("when")
		b.expression(subject[1:])
		b.rest = b.rest[len(subject):]
	case first.is("while"):
		b.expression(b.until("loop").from(1))
	case first.is("for", "foreach"):
		b.loop(b.until("loop").from(1))
	default:
		b.simple(b.until(";"))
	}
}

func (b *bodyReader) declaration(ts tokens) {
	b.Declared = append(b.Declared, ts.at(0).name())
	head, value := ts.cut(":=", "=", "default", "for", "is")
	switch {
	case ts.at(1).is("alias"):
		b.assign(value) // it may be set under its other name
		b.assign(ts[:1])
	case slices.ContainsFunc(head, func(t token) bool { return t.is("cursor") }):
		for _, t := range head {
			b.Declared = append(b.Declared, t.name())
		}
		b.query(value)
	case len(value) > 0:
		name := ts.at(0).name()
		b.Values[name] = append(b.Values[name], Value{Expression: b.expression(value)})
	}
}

func (b *bodyReader) loop(ts tokens) {
	targets, source := ts.cut("in")
	low, high := source.cut("..")
	if source.at(0).is("reverse", "array") {
		low = low.from(1)
	}
	given := Value{Each: true}
	switch {
	case source.at(0).is("array"):
		given.Expression = b.expression(low)
	case high != nil:
		for _, bound := range append(high.split("by"), low) {
			b.expression(bound)
		}
	case source.at(0).is("select"):
		given.Expression = b.parse(b.text(source))
	case source.at(0).is("execute", "with", "values", "table", "insert", "update", "delete", "merge", "("):
		b.query(source)
	default:
		b.expression(source.from(1)) // a cursor's arguments
	}
	if len(targets) > 1 {
		given = Value{}
	}
	b.give(targets, given)
}

func (b *bodyReader) simple(ts tokens) {
	switch first, rest := ts.at(0), ts.from(1); {
	case first.is("end", "null", "close", "commit", "rollback"):
	case first.is("exit", "continue"):
		_, condition := rest.cut("when")
		b.expression(condition)
	case first.is("return") && rest.at(0).is("query"):
		b.query(rest[1:])
	case first.is("return") && rest.at(0).is("next"):
		b.expression(rest[1:])
	case first.is("return"):
		b.Returns = append(b.Returns, returned(rest)...)
		b.expression(rest)
	case first.is("perform", "assert"):
		b.expression(rest)
	case first.is("raise"):
		_, arguments := rest.cut(",", "using")
		for _, argument := range arguments.split(",", "using") {
			if argument.at(1).is("=", ":=") {
				argument = argument[2:]
			}
			b.expression(argument)
		}
	case first.is("get"):
		_, items := rest.cut("diagnostics")
		b.assign(items)
	case first.is("open"):
		if cursor, query := rest.cut("for"); query != nil {
			b.query(query)
		} else {
			b.expression(cursor.from(1))
		}
	case first.is("fetch", "move"):
		source, targets := rest.cut("into")
		b.assign(targets)
		if slices.ContainsFunc(source, func(t token) bool { return t.is("(") }) {
			b.Problem = "computes how far to fetch"
		}
	case first.is("call"):
		// Any argument may be INOUT.
		for i, t := range rest {
			if t.is("(", ",", ">", ":=") {
				b.assign(rest[i+1 : min(i+4, len(rest))])
			}
		}
		b.query(ts)
	default:
		b.query(ts)
	}
}

// returned lists the names that an expression can give, and "" if it can give anything else.
func returned(ts tokens) []string {
	switch {
	case len(ts) == 1:
		return []string{ts[0].name()}
	case len(ts) == 6 && ts[0].is("coalesce") && ts[3].is(","):
		return []string{ts[2].name(), ts[4].name()}
	}
	return []string{""}
}

// assign records a list of targets whose values are not known.
func (b *bodyReader) assign(list tokens) { b.give(list, Value{}) }

func (b *bodyReader) give(list tokens, value Value) {
	for _, target := range list.split(",") {
		name := target.at(0).name()
		b.Assigned = append(b.Assigned, Variable{Name: name})
		b.Values[name] = append(b.Values[name], value)
		if target.at(1).is(".") {
			// The first name may also be the function's, or a block's.
			b.Assigned[len(b.Assigned)-1].Field = target.at(2).name()
			b.Assigned = append(b.Assigned, Variable{Name: target.at(2).name()})
			b.Values[target.at(2).name()] = append(b.Values[target.at(2).name()], Value{})
		}
	}
}

// query reads a statement, whose INTO belongs to PL/pgSQL.
func (b *bodyReader) query(ts tokens) {
	if ts.at(0).is("execute") {
		b.execute(ts[1:])
		return
	}
	for i := 1; i < len(ts); i++ {
		if !ts[i].is("into") || ts[i-1].is("insert", "merge") {
			continue
		}
		targets := ts[i+1:]
		if targets.at(0).is("strict") {
			targets = targets[1:]
		}
		n := 1
		for targets.at(n).is(",", ".") {
			n += 2
		}
		given := Value{Expression: b.parse(b.text(ts[:i]) + " " + b.text(targets.from(n))), Each: true}
		if n > 1 {
			given = Value{}
		}
		b.give(targets[:min(n, len(targets))], given)
		return
	}
	b.parse(b.text(ts))
}

func (b *bodyReader) execute(ts tokens) {
	text, rest := ts.cut("into", "using")
	if !ts.at(len(text)).is("into") {
		_, rest = rest.cut("into")
	}
	targets, _ := rest.cut("using")
	if targets.at(0).is("strict") {
		targets = targets[1:]
	}
	b.assign(targets)
	expression := b.expression(text)
	b.Dynamic = append(b.Dynamic, Dynamic{expression, len(b.Commands)})
}

// expression reads an expression, and returns it if it is no more than that.
func (b *bodyReader) expression(ts tokens) *ast.Node {
	if len(ts) == 0 {
		return nil
	}
	q := b.parse("SELECT " + b.text(ts)).GetSelectStmt()
	if len(q.GetTargetList()) != 1 || q.FromClause != nil {
		return nil
	}
	return q.TargetList[0].GetResTarget().Val
}

func (b *bodyReader) text(ts tokens) string {
	if len(ts) == 0 {
		return ""
	}
	return b.source[ts[0].start:ts[len(ts)-1].end()]
}

// parse reads commands, and returns the first.
func (b *bodyReader) parse(text string) *ast.Node {
	commands, problem := Parse(text)
	if problem != nil {
		b.Problem = fmt.Sprintf("cannot be read (%s)", problem)
	}
	b.Commands = append(b.Commands, commands...)
	if len(commands) == 0 {
		return nil
	}
	return commands[0]
}

// Block returns the body of a DO.
func Block(do *ast.DoStmt) *Body {
	language := cmp.Or(Word(Option(do.Args, "language")), "plpgsql")
	return ParseBody(language, Word(Option(do.Args, "as")))
}
