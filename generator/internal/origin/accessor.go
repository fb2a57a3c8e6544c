package origin

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
)

// An Accessor is a function that a directive gives the context to.
type Accessor struct {
	name string
	// reads holds the values that it uses, and returns the one that it returns unchanged, if there is one.
	reads   []ContextValue
	returns ContextValue
	// TestsPresence says that it returns true just when its value is there.
	TestsPresence bool
}

// Accessor reads a function that takes a context.
func (r *Reader) Accessor(fn *types.Func) *Accessor {
	name := fullName(fn)
	if r.accessors[name] != nil {
		return r.accessors[name]
	}
	a := &Accessor{name: name, returns: ContextValue{key: name + "()"}}
	r.accessors[name], a.reads = a, []ContextValue{a.returns}
	code := r.function(fn)
	if code == nil {
		return a
	}
	a.reads = code.Context
	if code.unfinished {
		return a
	}
	var leaves []term
	a.TestsPresence = true
	for _, ret := range returns(code.run.root.fn) {
		for _, result := range ret.Results[:min(1, len(ret.Results))] {
			leaves = append(leaves, code.run.trace(code.run.root.term(result))...)
			a.TestsPresence = a.TestsPresence && isPresence(result)
		}
	}
	a.returns = code.run.oneValue(leaves)
	return a
}

func isPresence(v ssa.Value) bool {
	if test, ok := v.(*ssa.BinOp); ok {
		return test.Op == token.NEQ && isNil(test.Y)
	}
	ok, isExtract := v.(*ssa.Extract)
	return isExtract && ok.Index == 1
}

// oneValue returns the value from a context that each leaf is unless it is zero. Its key is "" if there is none.
func (r *run) oneValue(leaves []term) (found ContextValue) {
	for _, leaf := range slices.DeleteFunc(leaves, term.isZero) {
		v := r.identify(leaf)
		if v.key == "" || found.key != "" && (found.key != v.key || found.part != v.part) {
			return ContextValue{}
		}
		found = v
	}
	return found
}

// Gives reports whether calls for which the function has one result also have one v.
func (a *Accessor) Gives(v ContextValue) bool {
	isReturned := v.key != "" && a.returns.key == v.key && strings.HasPrefix(v.part, a.returns.part)
	return isReturned || a.Leads(v) || v.presence && a.Reads(v)
}

// Leads reports whether v is taken inside the function.
func (a *Accessor) Leads(v ContextValue) bool {
	return slices.ContainsFunc(v.Chain, func(link *types.Func) bool { return fullName(link) == a.name })
}

// Reads reports whether the function looks at the value that v is, or is a part of.
func (a *Accessor) Reads(v ContextValue) bool {
	return slices.ContainsFunc(a.reads, func(own ContextValue) bool {
		return own.key == v.key && v.key != "" && (v.Framework == "" || strings.HasPrefix(own.part, v.part))
	})
}

// Sends reports whether $n of a statement is always the function's result for the method's own context.
func (a *Accessor) Sends(s *Statement, n int) bool {
	for _, e := range s.executions {
		r := e.frame.run
		r.work = 0
		replaces := func(c *call) bool {
			if c.role != library.WithValue {
				return false
			}
			v := r.keyOf(c.args[1].term)
			return v.key == "" || a.Reads(v)
		}
		if n < 1 || n > len(e.args) || slices.ContainsFunc(r.calls, replaces) {
			return false
		}
		sent := tracer{run: r, stopAt: a.name}.sent(e.args[n-1])
		others := slices.DeleteFunc(slices.Clone(sent), func(leaf term) bool {
			call, ok := leaf.value.(*ssa.Call)
			return ok && leaf.path == "" && isNamed(call.Call.StaticCallee(), a.name)
		})
		v := r.oneValue(slices.Clone(others))
		if len(sent) == 0 || len(others) > 0 && (v.key == "" || v.key != a.returns.key || v.part != a.returns.part) {
			return false
		}
	}
	return true
}
