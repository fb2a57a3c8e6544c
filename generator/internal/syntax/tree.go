package syntax

import (
	"reflect"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
)

// Children calls visit for each node directly inside node. The grammar has hundreds of kinds of
// node, and one that a hand-written list forgot would hide a table.
func Children(node *ast.Node, visit func(*ast.Node)) {
	if node.GetNode() != nil {
		descend(reflect.ValueOf(node.Node), visit)
	}
}

func descend(v reflect.Value, visit func(*ast.Node)) {
	if v.Kind() != reflect.Pointer || v.IsNil() || v.Elem().Kind() != reflect.Struct {
		return
	}
	for v, i := v.Elem(), 0; i < v.NumField(); i++ {
		field := v.Field(i)
		mayHoldNodes := field.Kind() == reflect.Pointer || field.Kind() == reflect.Slice
		if !mayHoldNodes || field.IsNil() || !field.CanInterface() {
			continue
		}
		switch child := field.Interface().(type) {
		case *ast.Node:
			visit(child)
		case []*ast.Node:
			for _, node := range child {
				visit(node)
			}
		default:
			descend(field, visit)
		}
	}
}

// Walk calls visit for node and for all that it holds.
func Walk(node *ast.Node, visit func(*ast.Node)) {
	visit(node)
	Children(node, func(child *ast.Node) { Walk(child, visit) })
}

// Names returns the strings in a list. Anything else, such as a star, gives "".
func Names(list []*ast.Node) []string {
	names := make([]string, len(list))
	for i, node := range list {
		names[i] = node.GetString_().GetSval()
	}
	return names
}

// Name splits a name that may be qualified.
func Name(list []*ast.Node) (qualifier, name string) {
	if n := len(list); n > 1 {
		return list[n-2].GetString_().GetSval(), list[n-1].GetString_().GetSval()
	} else if n == 1 {
		return "", list[0].GetString_().GetSval()
	}
	return "", ""
}

// Bare returns a name without its qualifier.
func Bare(list []*ast.Node) string {
	_, name := Name(list)
	return name
}

// Target returns the table that a command changes, or nil.
func Target(node *ast.Node) *ast.RangeVar {
	switch node := node.GetNode().(type) {
	case *ast.Node_InsertStmt:
		return node.InsertStmt.Relation
	case *ast.Node_UpdateStmt:
		return node.UpdateStmt.Relation
	case *ast.Node_DeleteStmt:
		return node.DeleteStmt.Relation
	case *ast.Node_MergeStmt:
		return node.MergeStmt.Relation
	}
	return nil
}

// Option returns the value of the named option in a list of them, or nil.
func Option(options []*ast.Node, name string) *ast.Node {
	for _, option := range options {
		if option.GetDefElem().GetDefname() == name {
			return option.GetDefElem().Arg
		}
	}
	return nil
}

// Word returns the value of an option, which the grammar may have taken for a type's name.
func Word(value *ast.Node) string {
	if name := value.GetTypeName(); name != nil {
		return Bare(name.Names)
	}
	if list := value.GetList(); list != nil {
		return Bare(list.Items)
	}
	return value.GetString_().GetSval()
}

// IsOn reports whether the value of an option means true, as a missing one does.
func IsOn(value *ast.Node) bool {
	if value == nil || value.GetBoolean().GetBoolval() || value.GetInteger().GetIval() == 1 {
		return true
	}
	return slices.Contains([]string{"true", "on", "yes", "1"}, strings.ToLower(Word(value)))
}

// Constant returns the text of a string constant, which may have a cast as in a dump.
func Constant(node *ast.Node) (string, bool) {
	if conversion := node.GetTypeCast(); conversion != nil && conversion.TypeName.Typmods == nil {
		node = conversion.Arg
	}
	text := node.GetAConst().GetSval()
	return text.GetSval(), text != nil
}

// String returns the node of one name.
func String(name string) *ast.Node {
	return &ast.Node{Node: &ast.Node_String_{String_: &ast.String{Sval: name}}}
}

// List returns the names in a setting's value, such as a search path.
func List(text string) (names []string) {
	s := scanner{text: text}
	for t := s.code(); t.kind != end; t = s.code() {
		if t.name() != "" {
			names = append(names, t.name())
		}
	}
	return names
}

// Quote spells the name of a table or a column.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
