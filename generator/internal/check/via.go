package check

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/shape"
)

// linkVia checks "via GET(key), name = result.Field, ...".
func (m *method) linkVia() {
	d := m.Find("via")
	if d == nil {
		return
	}
	items := m.repo.List(d, "ByID(result.ID)")
	if len(items) == 0 {
		return
	}
	target, args := m.reference(items[0])
	if target == nil {
		return
	}
	if obstacle := m.viaObstacle(target); obstacle != "" {
		m.errorf(d.Pos, "%s", obstacle)
	} else if call := m.call(items[0], target, args, useValues); call != nil {
		m.point(&model.Via{Call: *call}, target)
		m.checkKeyInRow(d, items[1:])
	}
}

func (m *method) point(via *model.Via, target *method) {
	m.Read.Via, m.Read.Value.Type, target.pointedTo = via, target.Read.Value.Type, true
}

// pointTo makes a via that the SQL has shown, unless the directives rule it out.
func (r *repository) pointTo(from, to *model.Read, via *model.Via) bool {
	m, target := r.byName[from.Name], r.byName[to.Name]
	// A field that is skipped is not part of the row that a pointer checks.
	if row, err := r.rules.Value(from.Value.Type); err != nil || row.Lossy() || m.viaObstacle(target) != "" {
		return false
	}
	m.point(via, target)
	return true
}

// viaObstacle says why the read cannot be via target, or returns "".
func (m *method) viaObstacle(target *method) string {
	read, to := m.Read, target.Read
	switch {
	case target.Find("via") != nil:
		return fmt.Sprintf("is via %s, which is itself via a read: name the read by primary key", to.Name)
	case !slices.EqualFunc(read.Value.Vars, to.Value.Vars, func(a, b *model.Var) bool {
		return types.Identical(a.Type, b.Type)
	}):
		return fmt.Sprintf("is via %s, so both must return the same types, but they return %s and %s: remove cache:via",
			to.Name, m.repo.typeName(m.Signature.Results()), m.repo.typeName(to.Signature.Results()))
	case read.Tenant != to.Tenant:
		return fmt.Sprintf("is via %s, which has another tenant: give both the same cache:context", to.Name)
	case to.Carrier != nil && !sameCarrier(m.Method, to.Method):
		return fmt.Sprintf("is via %s, which needs a %s: give both the same context type, or remove cache:via",
			to.Name, m.repo.typeName(to.Carrier.Param.Type))
	case to.Lag > read.Lag:
		return fmt.Sprintf("is via %s, which may trail writes by %v, and so would it: "+
			"add lag=%[2]v, or remove cache:via", to.Name, to.Lag)
	case (read.Tier == "local") != (to.Tier == "local"):
		return fmt.Sprintf("is via %s, and only one of them has tier=local, "+
			"so the other would send rows or keys to Redis: give it to both", to.Name)
	case !model.ShareGroup(read.Groups, to.Groups):
		return fmt.Sprintf("is via %s, which is in none of its groups: give both the same cache:group", to.Name)
	}
	return ""
}

// checkKeyInRow refuses a key that the row does not hold. A pointer is served for as long as
// its row is equal, so such a key, a login code from another table, would outlive its revocation.
func (m *method) checkKeyInRow(d *directive.Directive, claims []directive.Text) {
	row, err := m.repo.rules.Value(m.Values()[0].Type)
	if err != nil {
		return // reported with the result
	}
	inputs := m.inputsOutsideRow(row)
	for _, claim := range claims {
		name, ok := m.claim(claim, row)
		if !ok {
			return
		}
		inputs = slices.DeleteFunc(inputs, func(input string) bool {
			return input == name || strings.HasPrefix(input, name+".")
		})
	}
	for _, input := range inputs {
		m.errorf(d.Pos, "is via %s, but no field of %s matches %s, so a revoked key would still find its row: "+
			"remove cache:via, "+
			"or if a field does hold it, end the directive with \", %[3]s = result.FIELD\"",
			m.Read.Via.Read.Name, m.repo.typeName(model.Pointee(row.Type)), input)
	}
}

// claim checks "name = result.Field", and returns the name.
func (m *method) claim(text directive.Text, row *shape.Shape) (name string, ok bool) {
	left, right, found := text.Cut(token.ASSIGN)
	param, _ := m.selection(left.Source)
	if !found || param == nil || param.Result {
		m.errorf(text.Pos, "must say which field holds a parameter here, as in email = result.Address, but has %q",
			text.Source)
		return "", false
	}
	if m.value(m.scope, right, useValues) == nil {
		return "", false
	}
	result, path := m.selection(right.Source)
	for _, step := range path {
		// A type that encodes itself lists no fields, and is taken to keep them all.
		if fields := fieldsOf(row); deref(row).Kind == shape.Struct {
			i := slices.IndexFunc(fields, func(f shape.Field) bool { return f.Var.Name() == step })
			if i < 0 {
				result = nil
				break
			}
			row = fields[i].Shape
		}
	}
	if result != m.Values()[0] {
		m.errorf(right.Pos, "must name a field of its result that is cached, but has %s", right)
		return "", false
	}
	return left.Source, true
}

// An input is a parameter, or a field of one, that a key depends on.
type input struct {
	source string
	t      types.Type
	key    *shape.Shape // nil if the key has a value computed from it
}

// inputsOutsideRow lists the inputs of the key that neither the row nor the target's key holds.
func (m *method) inputsOutsideRow(row *shape.Shape) (missing []string) {
	var inputs []input
	for _, part := range m.Read.Key {
		if param, _ := m.selection(part.Expr.Source); param != nil || part.Expr.Bare() != nil {
			inputs = append(inputs, input{part.Expr.Source, part.Shape.Type, part.Shape})
			continue
		}
		for _, v := range part.Expr.Vars() {
			inputs = append(inputs, input{source: v.Name, t: v.Type})
		}
	}
	// What the target is read by is held as well, as shop is by "via Get(shop, result.ID)".
	passed := map[string]bool{}
	for _, arg := range m.Read.Via.Args {
		passed[arg.Source] = true
		for _, v := range arg.Vars() {
			passed[v.Name] = passed[v.Name] || !v.Result && !arg.IsCall() && !strings.Contains(arg.Source, v.Name+".")
		}
	}
	inputs = slices.DeleteFunc(inputs, func(in input) bool { return passed[in.source] })
	columns := m.columnsOf(row)
	alone := len(inputs) == 1
	for ; len(inputs) > 0; inputs = inputs[1:] {
		in := inputs[0]
		switch {
		case passed[in.source] || slices.ContainsFunc(columns, func(c input) bool { return m.matches(in, c, alone) }):
		case in.key != nil && len(fieldsOf(in.key)) > 0 && valueOf(in.t) == model.Pointee(in.t):
			alone = false
			for _, field := range fieldsOf(in.key) {
				inputs = append(inputs, input{in.source + "." + field.Var.Name(), field.Shape.Type, field.Shape})
			}
		default:
			missing = append(missing, nameOf(&model.Var{Name: in.source}))
		}
	}
	return missing
}

// columnsOf lists a row's cached fields, and those of the structs that it embeds.
func (m *method) columnsOf(row *shape.Shape) (columns []input) {
	for _, field := range m.repo.fields(row.Type) {
		i := slices.IndexFunc(fieldsOf(row), func(f shape.Field) bool { return f.Var.Name() == field.Name() })
		if i < 0 && deref(row).Kind == shape.Struct {
			continue // skipped
		}
		columns = append(columns, input{source: field.Name(), t: field.Type()})
		if i >= 0 && field.Embedded() && !fieldsOf(row)[i].Shape.Recursive && !deref(fieldsOf(row)[i].Shape).Recursive {
			columns = append(columns, m.columnsOf(fieldsOf(row)[i].Shape)...)
		}
	}
	return columns
}

// matches reports whether a column holds an input, by its type and by the name of the input or,
// if that is the key's only one, of the read.
func (m *method) matches(in, column input, alone bool) bool {
	if !types.Identical(valueOf(in.t).Underlying(), valueOf(column.t).Underlying()) &&
		(!model.IsBasic(valueOf(in.t), types.IsInteger) || !model.IsBasic(valueOf(column.t), types.IsInteger)) {
		return false
	}
	name, field := plain(in.source[strings.LastIndex(in.source, ".")+1:]), plain(column.source)
	by := ""
	if i := strings.LastIndex(m.Name, "By"); alone && i >= 0 {
		by = plain(m.Name[i+len("By"):])
	}
	// In BySession(id) and ByTeamName(name), the parameter is not the row's own ID or Name.
	foreign := by != "" && by != name &&
		(name == "id" || strings.HasSuffix(by, name) && !strings.HasSuffix(by, "and"+name))
	return field == by || field == name && !foreign
}

func plain(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func deref(s *shape.Shape) *shape.Shape {
	for range 3 {
		if s.Kind == shape.Pointer || s.Kind == shape.Converted {
			s = s.Elem
		}
	}
	return s
}

func fieldsOf(s *shape.Shape) []shape.Field { return deref(s).Fields }

// valueOf returns T for a *T, and for a nullable T such as sql.NullString.
func valueOf(t types.Type) types.Type {
	t = model.Pointee(t)
	if value := model.Nullable(t); value != nil {
		return value.Type()
	}
	return t
}
