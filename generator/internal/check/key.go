package check

import (
	"fmt"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// A key is what a read's parameters become.
type key struct {
	// args are the parameters that a load needs besides its context.
	args           []*model.Var
	parts, unkeyed []model.KeyPart
	connection     *model.Var
	// problems are not reported yet, since a pattern leaves such a method alone.
	problems []directive.Error
}

func (k *key) errorf(m *method, pos token.Pos, format string, args ...any) {
	k.problems = append(k.problems, directive.Error{Pos: pos, Message: m.Name + " " + fmt.Sprintf(format, args...)})
}

// declareKey gives the read its key, and returns its arguments.
func (m *method) declareKey() []*model.Var {
	k := m.keyOf()
	for _, problem := range k.problems {
		m.repo.Errorf(problem.Pos, "%s", problem.Message)
	}
	m.Read.Key, m.Read.Unkeyed, m.Read.Connection = k.parts, k.unkeyed, k.connection
	return k.args
}

// keyOf puts the parts that cache:key lists first, and then the other parameters.
func (m *method) keyOf() *key {
	k := &key{}
	parts, omit, leftOut := m.keyDirectives()
	for _, param := range m.Params {
		listed := slices.ContainsFunc(parts, func(e *model.Expr) bool { return e.Bare() == param })
		used := len(omit[param]) > 0 || slices.ContainsFunc(parts, func(e *model.Expr) bool { return e.Uses(param) })
		if m.IsContext(param) && !used && param != m.Context && !leftOut[param] {
			m.checkCarrierIsNoQuery(k)
		}
		if param == m.Context || m.IsContext(param) && !used || m.nilOutsideTx(param) {
			continue
		}
		k.args = append(k.args, param)
		m.checkIsInput(k, param, leftOut[param])
		switch {
		case listed && leftOut[param]:
			k.errorf(m, m.Find("key").Pos, "has %s both in its key and out of it: remove one", param.Name)
		case leftOut[param]:
			m.watch(k, param)
		case listed, m.IsContext(param) && len(omit[param]) == 0:
		case m.holdsDeclaredTx(param.Type) || types.IsInterface(param.Type) && library.IsConnection(param.Type):
			k.connection = param
		default:
			parts = append(parts, model.Of(param))
		}
		if len(omit[param]) > 0 {
			m.watch(k, param)
		}
		omit[param] = m.omitTransactions(param, omit[param])
	}
	m.shapeKey(k, parts, omit)
	return k
}

// omitTransactions adds the fields of param that are transactions to those that are left out of the key.
func (m *method) omitTransactions(param *model.Var, omitted [][]string) [][]string {
	for _, field := range m.repo.fields(param.Type) {
		isOmitted := func(path []string) bool { return path[0] == field.Name() }
		if m.isTx(field.Type()) && !slices.ContainsFunc(omitted, isOmitted) {
			omitted = append(omitted, []string{field.Name()})
		}
	}
	return omitted
}

// keyDirectives returns the parts that cache:key lists, and the fields and the parameters that it leaves out.
func (m *method) keyDirectives() (parts []*model.Expr, omit map[*model.Var][][]string, leftOut map[*model.Var]bool) {
	omit, leftOut = map[*model.Var][][]string{}, map[*model.Var]bool{}
	for _, d := range m.All("key") {
		for _, item := range m.repo.List(d, "filter.Shop, -filter.Trace") {
			if !strings.HasPrefix(item.Source, "-") {
				if e := m.value(m.scope, item, useCarrier); e != nil {
					parts = append(parts, e)
				}
				continue
			}
			switch param, path := m.fieldPath(item.Slice(1, len(item.Source))); {
			case param == nil:
			case len(path) == 0:
				leftOut[param] = true
			default:
				omit[param] = append(omit[param], path)
			}
		}
	}
	return parts, omit, leftOut
}

func (m *method) shapeKey(k *key, parts []*model.Expr, omit map[*model.Var][][]string) {
	for _, e := range parts {
		if _, several := e.Type.(*types.Tuple); several || isNil(e) {
			k.errorf(m, e.Pos, "cannot use %s as a key part: it must have exactly one typed value", e.Source)
			continue
		}
		shape, err := m.repo.rules.Key(types.Default(e.Type), m.omittedFrom(e, omit)...)
		if err == nil {
			k.parts = append(k.parts, model.KeyPart{Expr: e, Shape: shape})
			continue
		}
		for line := range strings.SplitSeq(err.Error(), "\n") {
			message := strings.TrimSpace(m.Name+"'s key "+e.Source) + ": " + line
			k.problems = append(k.problems, directive.Error{Pos: max(e.Pos, m.verbPos()), Message: message})
		}
	}
}

// watch has the runtime compare a parameter before and after each load, although
// the key lacks some of it, if it is data that the origin could write into.
func (m *method) watch(k *key, param *model.Var) {
	whole, err := m.repo.rules.Key(param.Type)
	watched := slices.ContainsFunc(k.unkeyed, func(part model.KeyPart) bool { return part.Expr.Bare() == param })
	if err == nil && whole.Shares() && !watched && !m.reaches(param.Type, m.isConnection) && !isAny(param.Type) {
		k.unkeyed = append(k.unkeyed, model.KeyPart{Expr: model.Of(param), Shape: whole})
	}
}

var (
	outName  = regexp.MustCompile(`^(out|output|into)([A-Z]\w*)?$`)
	destName = regexp.MustCompile(`^(dest|dst|result|results|res|target)$`)
)

// checkIsInput refuses a parameter that a read evidently answers through, which a hit would leave unfilled.
// For the others the runtime stores nothing once it has seen a load change one.
func (m *method) checkIsInput(k *key, param *model.Var, leftOut bool) {
	isStruct := model.Is[*types.Struct](model.Pointee(param.Type))
	isOutput := false
	switch t := param.Type.Underlying().(type) {
	case *types.Pointer:
		isOutput = outName.MatchString(param.Name) ||
			leftOut && (!isStruct || destName.MatchString(param.Name) || hasMethod(t, "Write"))
	case *types.Map, *types.Slice:
		isOutput = param.Name == "out" || leftOut && destName.MatchString(param.Name)
	case *types.Interface:
		isOutput = outName.MatchString(param.Name) || t.Empty() && destName.MatchString(param.Name) ||
			leftOut && hasMethod(t, "Write")
	case *types.Chan:
		isOutput = t.Dir() != types.RecvOnly
	case *types.Signature:
		isOutput = t.Params().Len() > 0 && (t.Results().Len() == 0 || model.IsError(t.Results().At(0).Type()))
	}
	if isOutput {
		k.errorf(m, m.verbPos(), "answers through its parameter %s, of type %s, which a hit would leave unfilled: "+
			"return that as a result, or use //cache:pass",
			nameOf(param), m.repo.typeName(param.Type))
	}
}

// omittedFrom returns the left-out fields that lie inside a key part, as paths from that part.
func (m *method) omittedFrom(part *model.Expr, omit map[*model.Var][][]string) (inside [][]string) {
	if param := part.Bare(); param != nil {
		return omit[param]
	}
	param, prefix := m.selection(part.Source)
	for _, path := range omit[param] {
		if len(path) > len(prefix) && slices.Equal(path[:len(prefix)], prefix) {
			inside = append(inside, path[len(prefix):])
		}
	}
	return inside
}

// fieldPath checks what follows a - in cache:key.
func (m *method) fieldPath(text directive.Text) (param *model.Var, path []string) {
	if m.value(m.scope, text, useContext) == nil {
		return nil, nil
	}
	if param, path = m.selection(text.Source); param == nil {
		m.errorf(text.Pos, "cannot leave %s out of its key: name a parameter, or a field of one", text)
	}
	return param, path
}

// selection reads "param.a.b", and spells out the embedded fields on the way. For anything else param is nil.
func (m *method) selection(source string) (param *model.Var, path []string) {
	names := strings.Split(strings.Join(strings.Fields(source), ""), ".")
	param = m.scope.Vars[names[0]]
	if param == nil {
		return nil, nil
	}
	t := param.Type
	for _, name := range names[1:] {
		found, indexes, _ := types.LookupFieldOrMethod(t, true, m.repo.pkg, name)
		if _, isField := found.(*types.Var); !isField {
			return nil, nil
		}
		for _, index := range indexes {
			field := model.Pointee(t.Underlying()).Underlying().(*types.Struct).Field(index)
			t, path = field.Type(), append(path, field.Name())
		}
	}
	return param, path
}
