package check

import (
	"go/types"
	"regexp"
	"slices"

	"github.com/cachewright/cachewright/generator/model"
)

// carrier returns v as a framework's own context, or nil if its type neither is nor yields a context.
func (r *repository) carrier(v *model.Var) *model.Carrier {
	if model.IsContext(v.Type) {
		return nil
	}
	var paths [][]model.Step
	if model.ImplementsContext(v.Type) {
		paths = append(paths, nil)
	}
	var throughRequests [][]model.Step
	for _, step := range r.steps(v.Type) {
		switch {
		case isRequest(step.Type):
			throughRequests = append(throughRequests, []model.Step{step, {Name: "Context", Call: true}})
		case model.IsContext(step.Type):
			paths = append(paths, []model.Step{step})
		case model.ImplementsContext(step.Type) && !types.Identical(step.Type, v.Type):
			throughRequests = append(throughRequests, []model.Step{step})
		}
	}
	if paths = append(paths, throughRequests...); len(paths) == 0 {
		return nil
	}
	return &model.Carrier{Param: v, Paths: paths}
}

// getter matches the methods that are safe to call in search of a context.
var getter = regexp.MustCompile(`^(Get|Std|User|Request|Req|HTTP|Http)*(Context|Ctx|Request|Req)$`)

// steps lists the getters and the fields of a t that generated code can use.
func (r *repository) steps(t types.Type) (steps []model.Step) {
	for selection := range types.NewMethodSet(t).Methods() {
		name, signature := selection.Obj().Name(), selection.Type().(*types.Signature)
		if getter.MatchString(name) && signature.Params().Len() == 0 && signature.Results().Len() == 1 {
			steps = append(steps, model.Step{Name: name, Call: true, Type: signature.Results().At(0).Type()})
		}
	}
	// A getter's field would give the same context twice, and so would one that makes t a context.
	hasGetter := slices.ContainsFunc(steps, func(step model.Step) bool { return holdsContext(step.Type) })
	for _, field := range r.fields(t) {
		if !hasGetter && (!field.Embedded() || !model.ImplementsContext(t)) {
			steps = append(steps, model.Step{Name: field.Name(), Type: field.Type()})
		}
	}
	return steps
}

// fields lists the fields of a struct, or of a pointer to one, that generated code can use.
func (r *repository) fields(t types.Type) (fields []*types.Var) {
	for _, field := range model.Fields(model.Pointee(t)) {
		if field.Exported() || field.Pkg() == r.pkg && field.Name() != "_" {
			fields = append(fields, field)
		}
	}
	return fields
}

func isRequest(t types.Type) bool {
	return t != model.Pointee(t) && model.IsNamed(model.Pointee(t), "net/http", "Request")
}

func holdsContext(t types.Type) bool { return isRequest(t) || model.ImplementsContext(t) }

// findCarrier chooses the parameter that stands for the context. Beside a context.Context,
// that is only one which a tenant= or tx= function takes.
func (m *method) findCarrier(functions []*model.Expr) {
	for _, param := range m.Params {
		asked := slices.ContainsFunc(functions, func(f *model.Expr) bool {
			return !model.IsContext(model.Asked(f)) && types.AssignableTo(param.Type, model.Asked(f))
		})
		if !asked && (m.Context != nil || m.Carrier != nil) {
			continue
		}
		if carrier := m.repo.carrier(param); carrier != nil {
			if m.Carrier, m.carrierAsked = carrier, asked; asked {
				return
			}
		}
	}
}

// canAsk reports whether the method has what a tenant= or tx= function takes.
func (m *method) canAsk(function *model.Expr) bool {
	if asked := model.Asked(function); !model.IsContext(asked) {
		return m.Carrier != nil && types.AssignableTo(m.Carrier.Param.Type, asked)
	}
	return m.HasContext()
}

// checkCarrierIsNoQuery asks about a struct that holds a context beside data, since
// leaving it out of the key would give every query the first one's answer.
func (m *method) checkCarrierIsNoQuery(k *key) {
	param := m.Carrier.Param
	if m.carrierAsked || isRequest(param.Type) {
		return
	}
	data, context := "", ""
	for _, field := range m.repo.fields(param.Type) {
		isBasic := model.Is[*types.Basic](field.Type())
		switch {
		case holdsContext(field.Type()):
			context = field.Name()
		case data == "" && (isBasic || !model.ImplementsContext(param.Type)):
			data = field.Name()
		}
	}
	if data == "" {
		return
	}
	name := nameOf(param)
	otherwise := "list what does, as in //cache:key " + name + "." + data
	if context != "" {
		otherwise = "//cache:key -" + name + "." + context + " to keep the other fields in the key"
	}
	k.errorf(m, m.verbPos(), "has %s, which holds a context and also data such as %s: "+
		"add //cache:key -%[1]s if no field changes the answer, or %[3]s",
		name, data, otherwise)
}

// sameCarrier reports whether two methods take the same framework context, or neither takes one.
func sameCarrier(a, b *model.Method) bool {
	if a.Carrier == nil || b.Carrier == nil {
		return a.Carrier == b.Carrier
	}
	return types.Identical(a.Carrier.Param.Type, b.Carrier.Param.Type)
}

// nameOf names a parameter in advice.
func nameOf(param *model.Var) string {
	if param.Name == "" {
		return "NAME"
	}
	return param.Name
}
