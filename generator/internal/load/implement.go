package load

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
)

// declaredTypes is what the syntax of one package shows of its types, by name.
type declaredTypes map[string]*declaredType

type declaredType struct {
	methods map[string]arity
	// shares says that it embeds a type or is embedded, so that a whole set of methods may come from several.
	shares bool
}

type arity struct{ params, results int }

func (d *declaredType) declares(method *types.Func) bool {
	got, ok := d.methods[method.Name()]
	return ok && got == arity{method.Signature().Params().Len(), method.Signature().Results().Len()}
}

// MayImplement returns the import paths of the packages that may implement iface, and that declare one of
// these methods of it. It reads only syntax, since to load a package is to compile all that it imports.
func (m *Module) MayImplement(iface *types.Interface, methods ...*types.Func) (paths []string) {
	all := slices.Collect(iface.Methods())
	mayImplement := func(d *declaredType) bool {
		lacksOne := slices.ContainsFunc(all, func(method *types.Func) bool { return !d.declares(method) })
		return slices.ContainsFunc(methods, d.declares) && (d.shares || !lacksOne)
	}
	for file, content := range m.Sources() {
		mentions := func(method *types.Func) bool { return declaresMethod(content, method.Name()) }
		// A helper for tests tends to import the whole program.
		if !slices.ContainsFunc(methods, mentions) || importsTesting.Match(content) {
			continue
		}
		path := m.ImportPath(file)
		for _, d := range m.typesOf(path) {
			if mayImplement(d) && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

var importsTesting = regexp.MustCompile(`(?m)^(import)?\s*"testing"\s*$`)

// declaresMethod reports whether the name stands between a receiver and its parameters, however they are spaced.
func declaresMethod(content []byte, name string) bool {
	for {
		before, after, found := bytes.Cut(content, []byte(name))
		if !found {
			return false
		}
		if bytes.HasSuffix(bytes.TrimRight(before, " \t"), []byte(")")) &&
			bytes.HasPrefix(bytes.TrimLeft(after, " \t"), []byte("(")) {
			return true
		}
		content = after
	}
}

func (m *Module) typesOf(path string) declaredTypes {
	if m.declared[path] != nil {
		return m.declared[path]
	}
	found := declaredTypes{}
	for file, content := range m.Sources() {
		if m.ImportPath(file) == path {
			// What does not parse is reported if its package is loaded.
			syntax, _ := parser.ParseFile(token.NewFileSet(), file, content, parser.SkipObjectResolution)
			found.add(syntax)
		}
	}
	m.declared[path] = found
	return found
}

func (d declaredTypes) named(name string) *declaredType {
	if d[name] == nil {
		d[name] = &declaredType{methods: map[string]arity{}}
	}
	return d[name]
}

func (d declaredTypes) add(file *ast.File) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv != nil {
				counts := arity{node.Type.Params.NumFields(), node.Type.Results.NumFields()}
				d.named(firstName(node.Recv)).methods[node.Name.Name] = counts
			}
			return false
		case *ast.TypeSpec:
			if fields, ok := node.Type.(*ast.StructType); ok {
				d.addEmbedded(node.Name.Name, fields)
			}
		}
		return true
	})
}

func (d declaredTypes) addEmbedded(name string, fields *ast.StructType) {
	for _, field := range fields.Fields.List {
		if field.Names == nil {
			d.named(name).shares, d.named(firstName(field.Type)).shares = true, true
		}
	}
}

// firstName returns T for a type such as *T[E], or for a receiver of that type.
func firstName(node ast.Node) string {
	if list, ok := node.(*ast.FieldList); ok && len(list.List) > 0 {
		node = list.List[0].Type
	}
	for part := range ast.Preorder(node) {
		if name, ok := part.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}
