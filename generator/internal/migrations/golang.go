package migrations

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/syntax"
)

var (
	// registers matches the functions of goose and bun whose last two arguments are an up step and a down step.
	registers = regexp.MustCompile(`^(Add(Named)?Migration(NoTx)?(Context)?|(Must)?Register)$`)
	// sends matches a driver's methods that take a statement, and transacts those that take none.
	sends     = regexp.MustCompile(`^(Exec|Query|QueryRow|Prepare)(Context)?$`)
	transacts = regexp.MustCompile(`^(Begin|BeginTx|Commit|Rollback)$`)
	// connection matches the types of a driver that can run statements.
	connection = regexp.MustCompile(`^\*?\w+\.(DB|Tx|Conn|Pool)$`)
	verb       = regexp.MustCompile(`%[-+#\d.\[\]]*[a-z]`)
)

// goReader finds the statements of a migration in Go. It follows only constant strings, and the functions of
// the same file. It refuses a connection that goes anywhere else.
type goReader struct {
	database  database
	name      string
	positions *token.FileSet
	functions map[string]*ast.FuncDecl
	globals   map[string][]ast.Expr
	// followed holds the functions that have been read. One is read again only for another call.
	followed   map[*ast.CallExpr]bool
	statements []goStatement
	err        error
}

type goStatement struct {
	at   token.Pos
	text string
}

// A goScope is what is known of one function's variables.
type goScope struct {
	// values holds all that each variable is ever set to. Nil stands for a value that is not known.
	values                          map[string][]ast.Expr
	connections, contexts, prepared map[string]bool
}

// goStatements returns the statements that the up step of a migration in Go may run.
func goStatements(f *file) (files []File, err error) {
	r := &goReader{database: f.database,
		name: f.name, positions: token.NewFileSet(),
		functions: map[string]*ast.FuncDecl{}, followed: map[*ast.CallExpr]bool{},
	}
	tree, err := parser.ParseFile(r.positions, f.path, nil, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	r.globals = map[string][]ast.Expr{}
	for _, declaration := range tree.Decls {
		if function, ok := declaration.(*ast.FuncDecl); !ok {
			maps.Copy(r.globals, assignments(declaration))
		} else if function.Recv == nil {
			r.functions[function.Name.Name] = function
		}
	}
	if !r.readUpStep(tree) {
		r.readUnregistered(tree)
	}
	for _, s := range r.statements {
		text := strings.Repeat("\n", r.positions.Position(s.at).Line-1) + s.text
		files = append(files, File{Path: f.path, Text: text, Certainty: Conditional})
	}
	return files, r.err
}

func (r *goReader) refuse(at token.Pos, what string) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d: this migration in Go %s", r.name, r.positions.Position(at).Line, what)
	}
}

// readUpStep reads the functions that the file registers as up steps, and reports whether there are any.
func (r *goReader) readUpStep(tree *ast.File) (found bool) {
	for node := range ast.Preorder(tree) {
		call, ok := node.(*ast.CallExpr)
		if !ok || len(call.Args) < 2 || !registers.MatchString(methodName(call)) {
			continue
		}
		found = true
		up := call.Args[len(call.Args)-2]
		if literal, ok := up.(*ast.FuncLit); ok {
			r.read(literal.Type, literal.Body, nil)
		} else if function := r.functions[types.ExprString(up)]; function != nil {
			r.read(function.Type, function.Body, nil)
		} else if types.ExprString(up) != "nil" {
			r.refuse(up.Pos(), "has its up step in another file")
		}
	}
	return found
}

// readUnregistered accepts a file whose up step is not known only if none of it can change the schema.
func (r *goReader) readUnregistered(tree *ast.File) {
	for node := range ast.Preorder(tree) {
		switch node := node.(type) {
		case *ast.FuncDecl:
			r.read(node.Type, node.Body, nil)
		case *ast.FuncLit:
			r.read(node.Type, node.Body, nil)
		case *ast.BasicLit:
			if text, _ := strconv.Unquote(node.Value); r.database.isDefinition(text) {
				r.refuse(node.Pos(), "changes the schema, and registers no up step")
			}
		}
	}
}

// read reads a function. passed says which of its arguments are connections.
func (r *goReader) read(signature *ast.FuncType, body *ast.BlockStmt, passed []bool) {
	if body == nil {
		return
	}
	s := &goScope{assignments(body), map[string]bool{}, map[string]bool{}, map[string]bool{}}
	i := 0
	for _, field := range signature.Params.List {
		of := types.ExprString(field.Type)
		for _, name := range field.Names {
			s.values[name.Name] = append(s.values[name.Name], nil)
			s.connections[name.Name] = connection.MatchString(of) || i < len(passed) && passed[i]
			s.contexts[name.Name] = of == "context.Context"
			i++
		}
	}
	for name, values := range s.values {
		for _, value := range values {
			if call, ok := value.(*ast.CallExpr); ok {
				s.connections[name] = s.connections[name] || strings.HasPrefix(methodName(call), "Begin")
				s.prepared[name] = s.prepared[name] || strings.HasPrefix(methodName(call), "Prepare")
				s.contexts[name] = s.contexts[name] || strings.HasPrefix(types.ExprString(call.Fun), "context.")
			}
		}
	}
	r.walk(body, s)
}

func (r *goReader) walk(root ast.Node, s *goScope) {
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			for _, value := range node.Rhs {
				r.walk(value, s)
			}
			return false
		case *ast.CallExpr:
			r.call(node, s)
			return false
		case *ast.Ident:
			if s.connections[node.Name] {
				r.refuse(node.Pos(), "gives its connection to code that is not read")
			}
		}
		return true
	})
}

func (r *goReader) call(call *ast.CallExpr, s *goScope) {
	method, receiver := methodName(call), ""
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
		receiver = types.ExprString(selector.X)
	}
	if !s.connections[receiver] || !sends.MatchString(method) && !transacts.MatchString(method) {
		r.walk(call.Fun, s)
	}
	local := r.functions[types.ExprString(call.Fun)]
	var passed []bool
	for _, argument := range call.Args {
		isConnection := s.connections[types.ExprString(argument)]
		passed = append(passed, isConnection)
		if local == nil || !isConnection {
			r.walk(argument, s)
		}
	}
	if local != nil && !r.followed[call] {
		r.followed[call] = true
		r.read(local.Type, local.Body, passed)
	}
	if !sends.MatchString(method) || s.prepared[receiver] {
		return
	}
	isStatement := func(e ast.Expr) bool {
		text := types.ExprString(e)
		return !s.contexts[text] && !strings.HasPrefix(text, "context.")
	}
	if i := slices.IndexFunc(call.Args, isStatement); i >= 0 {
		r.send(call.Args[i], s)
	}
}

func (r *goReader) send(statement ast.Expr, s *goScope) {
	alternatives := []ast.Expr{statement}
	if values := r.valuesOf(statement, s); values != nil {
		alternatives = values
	}
	for _, e := range alternatives {
		text := r.text(e, s, 0)
		if e == nil || strings.HasPrefix(strings.TrimSpace(text), syntax.Anything) {
			r.refuse(statement.Pos(), "runs a statement that is not a constant")
			return
		}
		r.statements = append(r.statements, goStatement{e.Pos(), text})
	}
}

func (r *goReader) valuesOf(e ast.Expr, s *goScope) []ast.Expr {
	name, ok := e.(*ast.Ident)
	if !ok {
		return nil
	}
	if values := s.values[name.Name]; values != nil {
		return values
	}
	return r.globals[name.Name]
}

// text returns the value of a string, with a placeholder for each part that is not known.
func (r *goReader) text(e ast.Expr, s *goScope, depth int) string {
	const maxVariables = 4 // they may be made of each other
	switch e := e.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(e.Value); err == nil {
			return text
		}
	case *ast.BinaryExpr:
		return r.text(e.X, s, depth) + r.text(e.Y, s, depth)
	case *ast.CallExpr:
		if types.ExprString(e.Fun) == "fmt.Sprintf" && len(e.Args) > 0 {
			return verb.ReplaceAllLiteralString(r.text(e.Args[0], s, depth), syntax.Anything)
		}
	case *ast.Ident:
		if values := r.valuesOf(e, s); len(values) == 1 && depth < maxVariables {
			return r.text(values[0], s, depth+1)
		}
	}
	return syntax.Anything
}

// assignments returns all that each variable under root is set to.
func assignments(root ast.Node) map[string][]ast.Expr {
	values := map[string][]ast.Expr{}
	add := func(name string, i int, list []ast.Expr) {
		var value ast.Expr
		if i < len(list) {
			value = list[i]
		}
		values[name] = append(values[name], value)
	}
	for node := range ast.Preorder(root) {
		switch node := node.(type) {
		case *ast.ValueSpec:
			for i, name := range node.Names {
				add(name.Name, i, node.Values)
			}
		case *ast.AssignStmt:
			list := node.Rhs
			if node.Tok == token.ADD_ASSIGN {
				list = nil
			}
			for i, target := range node.Lhs {
				add(types.ExprString(target), i, list)
			}
		case *ast.RangeStmt:
			if node.Value != nil {
				add(types.ExprString(node.Value), 0, nil)
			}
		}
	}
	delete(values, "_")
	return values
}

func methodName(call *ast.CallExpr) string {
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
		return selector.Sel.Name
	}
	return ""
}
