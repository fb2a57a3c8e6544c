package derive

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
)

// tables holds the accesses of a repository's methods, by table.
type tables map[summary.Table][]*summary.Access

// add enters the changes that m makes.
func (t tables) add(m *Method) {
	for _, access := range m.Accesses {
		if access.Op != summary.Read {
			t[access.Table] = append(t[access.Table], access)
		}
	}
}

func argument(name string) summary.Value { return summary.Value{Source: summary.Argument, Name: name} }

// key returns the value that each part of a read's key is.
func (m *Method) key() []summary.Value {
	key := make([]summary.Value, len(m.Read.Key))
	for i, part := range m.Read.Key {
		if !part.Shape.Ambiguous() {
			key[i] = argument(m.plainName(part.Expr))
		}
	}
	return key
}

// orderKey returns the parts of a read's key, with those first that most of the changes could name.
// A field that fixes a column becomes a part of its own, as with cache:key. Such a part has no Shape yet.
func (m *Method) orderKey(changes tables) []model.KeyPart {
	uses := map[string]int{}
	for _, read := range m.Accesses {
		for column, fix := range read.Fixed {
			for _, v := range fix.Values {
				if v.Source != summary.Argument || v.Loop != "" {
					continue
				}
				uses[v.Name]++
				for _, write := range changes[read.Table] {
					isFelt := write.Op != summary.Update || write.Columns.Meets(read.Columns)
					if isFelt && write.Fixed[column].Values != nil {
						uses[v.Name]++
					}
				}
			}
		}
	}
	var parts []model.KeyPart
	for _, part := range m.Read.Key {
		parts = append(parts, m.split(part, uses)...)
	}
	slices.SortStableFunc(parts, func(a, b model.KeyPart) int {
		return cmp.Compare(uses[m.plainName(b.Expr)], uses[m.plainName(a.Expr)])
	})
	return parts
}

var cmpOr = types.NewVar(token.NoPos, types.NewPackage("cmp", "cmp"), "Or", nil)

// split returns the fields of a struct that fix columns, and the struct too unless they are all that it has.
// The only pointer that it goes through is the parameter, whose fields count as zero if it is nil.
func (m *Method) split(part model.KeyPart, uses map[string]int) (parts []model.KeyPart) {
	var visit func(e *model.Expr) (whole bool)
	visit = func(e *model.Expr) bool {
		fields, isStruct := e.Type.Underlying().(*types.Struct)
		if uses[e.Source] > 0 || !isStruct {
			if uses[e.Source] > 0 {
				parts = append(parts, model.KeyPart{Expr: e})
			}
			return uses[e.Source] > 0
		}
		whole := fields.NumFields() > 0
		for field := range fields.Fields() {
			inner := m.field(e, field.Name())
			whole = inner != nil && visit(inner) && whole
		}
		return whole
	}
	root := *part.Expr
	if root.Source = m.plainName(part.Expr); uses[root.Source] > 0 {
		return []model.KeyPart{part}
	}
	row := model.Pointee(root.Type)
	if row != root.Type {
		root.Parts, root.Type = m.spell(row, "(", part.Expr, ", new(", row, "))").Parts, row
		root.Parts = slices.Insert(root.Parts, 0, model.Part{Object: cmpOr})
	}
	if !visit(&root) || row != part.Expr.Type {
		parts = append(parts, part)
	}
	return parts
}

// Exact reports whether the database compares every string in the first n parts of a read's key byte for byte.
func (m *Method) Exact(n int) bool {
	for i, v := range m.key()[:n] {
		if m.Read.Key[i].Shape.HasString() && m.exactColumn(v.Name) == "" {
			return false
		}
	}
	return true
}

// exactColumn returns a column of text that the named value must equal exactly, as in "users.email", or "".
func (m *Method) exactColumn(name string) string {
	ignoresCase := func(c summary.Comparison) bool { return c.Caseless && c.Value.Name == name }
	if !m.HasSchema || slices.ContainsFunc(m.Comparisons, ignoresCase) {
		return ""
	}
	for _, access := range m.Accesses {
		for _, column := range access.FixedBy(argument(name)) {
			if access.Fixed[column].Kind == summary.Text {
				return access.Table.Name + "." + column
			}
		}
	}
	return ""
}

// plainName returns the name that a directive's expression would have among the method's values.
func (m *Method) plainName(e *model.Expr) string {
	parts := e.Parts
	if conversion(e) {
		parts = parts[slices.IndexFunc(parts, func(p model.Part) bool { return p.Var != nil }):]
	}
	var text strings.Builder
	for _, part := range parts[1:] {
		if part.Text == "" {
			return e.Source
		}
		text.WriteString(strings.Join(strings.Fields(part.Text), ""))
	}
	if parts[0].Var == nil {
		return e.Source
	}
	name, t, path := m.NameOf(parts[0].Var), parts[0].Var.Type, text.String()
	if i := slices.IndexFunc(e.Loops, func(loop *model.Loop) bool { return loop.Element == parts[0].Var }); i >= 0 {
		name = "each(" + m.plainName(e.Loops[i].Over) + ")"
	}
	if conversion(e) {
		path = strings.TrimSuffix(path, ")")
	}
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		found, indexes, _ := types.LookupFieldOrMethod(t, true, m.Package, step)
		if _, isField := found.(*types.Var); !isField {
			return e.Source
		}
		if value := summary.Nullable(model.Pointee(t)); value == found {
			break
		}
		for _, index := range indexes {
			field := model.Pointee(t.Underlying()).Underlying().(*types.Struct).Field(index)
			name, t = name+"."+field.Name(), field.Type()
		}
	}
	return name
}

// conversion reports whether e is T(x) for an x that uses a variable.
func conversion(e *model.Expr) bool {
	if len(e.Vars()) == 0 || !e.IsCall() {
		return false
	}
	callee, _, _ := strings.Cut(e.Source, "(")
	_, isNamed := e.Parts[0].Object.(*types.TypeName)
	_, isBuiltin := types.Universe.Lookup(callee).(*types.TypeName)
	return isNamed || isBuiltin
}
