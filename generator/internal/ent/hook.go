package ent

import (
	"bytes"
	"fmt"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/model"
)

// A wrapping is a kind of code that ent runs around a query. It may alter the query, send others or change the result.
type wrapping struct {
	// registers is the method of a client that adds some, of the type element. lists is the one that returns them.
	registers, element, lists string
	complaint                 string
}

var (
	hooks        = wrapping{"Use", "Hook", "Hooks", "writes %s, whose hooks or policy may alter the write"}
	interceptors = wrapping{
		"Intercept", "Interceptor", "Interceptors", "reads %s, whose interceptors or policy may alter the query",
	}

	// A policy for writes is among the schema's hooks.
	addsSchemas = shape(`._[:]...`)
	hasPolicy   = shape(`.Policy.EvalQuery(`)
)

// requireBare fails if an entity's schema, or any call in its module, may give it code of a kind.
func (s *spelling) requireBare(e *entity, w wrapping) {
	concerns := func(client string) bool { return client == e.client || e.entity(client) == nil }
	if e.functions[e.client+"."+w.lists].match(addsSchemas) != nil ||
		w == interceptors && e.functions[e.query+".prepareQuery"].match(hasPolicy) != nil ||
		slices.ContainsFunc(e.registrations(w), concerns) {
		s.fail(fmt.Errorf(w.complaint, e.name))
	}
}

// registrations returns the type of each client on which the module calls Use or Intercept, by name.
func (s *source) registrations(w wrapping) []string {
	if clients, done := s.registered[w]; done {
		return clients
	}
	program := s.reader.program
	module := program.ModuleOf(s.path)
	var packages, clients []string
	for file, content := range module.Sources() {
		if bytes.Contains(content, []byte("."+w.registers+"(")) && !isGenerated(content) {
			packages = append(packages, module.ImportPath(file))
		}
	}
	program.Add(packages...)
	for _, pkg := range slices.Compact(slices.Sorted(slices.Values(packages))) {
		if program.ModuleFiles(pkg) == nil || !program.DependsOn(pkg, "entgo.io/ent") {
			continue
		}
		for at, selected := range program.Bodies(pkg).Info.Selections {
			method, ok := selected.Obj().(*types.Func)
			if !ok || !w.isRegisteredBy(method) {
				continue
			}
			// The generated client passes its own on to each entity's.
			if content, _ := program.ReadFile(program.Fset.Position(at.Pos()).Filename); !isGenerated(content) {
				clients = append(clients, owner(method))
			}
		}
	}
	s.registered[w] = clients
	return clients
}

func (w wrapping) isRegisteredBy(method *types.Func) bool {
	params := method.Signature().Params()
	if method.Name() != w.registers || params.Len() != 1 {
		return false
	}
	list, ok := params.At(0).Type().(*types.Slice)
	return ok && model.IsNamed(types.Unalias(list.Elem()), "entgo.io/ent", w.element)
}
