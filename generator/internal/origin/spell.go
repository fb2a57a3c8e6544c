package origin

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/skim"
)

// An ormReader spells the chains of one ORM as statements.
type ormReader struct {
	// name is as cache:schema has it, and packages start those of the ORM's calls in the table of libraries.
	name, packages string
	// read returns an error that follows a method's name.
	read func(*run, orm.Chain) (*orm.Query, error)
}

func ormReaderOf(c *call) *ormReader {
	for _, reader := range []ormReader{
		{"gorm", "gorm.io/gorm", (*run).readGorm},
		{"ent", byEnt, (*run).readEnt},
		{"ent", "entgo.io/ent", (*run).readEnt},
	} {
		if strings.HasPrefix(c.pkg, reader.packages) {
			return &reader
		}
	}
	return nil
}

// spelt is what an execution has if a reader has spelt it.
type spelt struct {
	*orm.Query
	*orm.Statement
}

func (s *spelt) isBuilt() bool { return s != nil && !s.Written }

func (s *spelt) mayFailPartway() bool { return s != nil && s.MayFailPartway }

// tracer returns the one for the execution's arguments. An ORM changes those, so they count as they are before it.
func (e *execution) tracer() tracer {
	if e.spelt == nil {
		return tracer{run: e.frame.run}
	}
	return tracer{run: e.frame.run, until: e.point}
}

// statementField leads from gorm's connection to the query that is under way.
var statementField = fieldStep("Statement")

// readQueries spells each query that the pass has found. A method with one that is not understood is opaque.
func (r *run) readQueries() {
	isUnderstood := true
	for _, c := range slices.Clone(r.calls) {
		if !c.role.IsORM() {
			continue
		}
		if err := r.readQuery(c); err != nil {
			r.note(ORMReads, c.point, err.Error())
			r.lendTo(c)
			r.suspectEnt(c)
			isUnderstood = false
		}
	}
	if at := r.alteration(); at.frame != nil {
		r.note(ORMReads, at, "runs a hook that alters its queries")
	}
	for _, c := range r.calls {
		if c.role.IsORM() && !isUnderstood {
			r.skimQuery(c)
		}
	}
}

func (r *run) readQuery(c *call) error {
	reader := ormReaderOf(c)
	switch {
	case reader == nil:
		return errors.New("uses an ORM")
	case c.role == library.Notes:
		return nil
	case c.frame.within(hooked) || slices.ContainsFunc(r.trace(c.query()), isRunningQuery):
		return errors.New("runs a hook that alters its queries")
	}
	r.found.ORM = cmp.Or(r.found.ORM, reader.name)
	if !c.role.Sends() {
		return nil
	}
	chain, err := r.chainTo(c)
	if err != nil {
		return err
	}
	query, err := reader.read(r, chain)
	if err != nil {
		return err
	}
	r.found.Models = append(r.found.Models, query.Models...)
	var executions []*execution
	for _, s := range query.Statements {
		if !s.Written && !r.canRead(s.SQL) {
			return errors.New("gives its ORM SQL that cannot be read")
		}
		e := &execution{call: c, sql: s.SQL, written: s.SQL, spelt: &spelt{query, s}}
		for _, arg := range s.Args {
			e.args = append(e.args, sent(arg))
		}
		executions = append(executions, e)
	}
	r.queries[c] = executions
	r.fillFrom(c, query)
	return nil
}

// canRead keeps its answers, since each pass spells the same statements.
func (r *Reader) canRead(sql string) bool {
	r.readable[sql] = r.readable[sql] || skim.CanRead(sql)
	return r.readable[sql]
}

func isRunningQuery(leaf term) bool { return leaf.path.has(statementField) }

// alteration returns a point at which a hook changes the query that it runs with, or the zero point.
func (r *run) alteration() point {
	for _, f := range r.visited {
		for _, param := range f.fn.Params {
			if !library.IsConnection(param.Type()) {
				continue
			}
			for _, w := range f.term(param).memory().writes {
				callee := calleeOf(w.at.instr)
				if w.path.has(statementField) && (callee == nil || library.Name(callee) != "Builder.String") {
					return w.at
				}
			}
		}
	}
	return point{}
}

// fillFrom records what the ORM writes into the query's destination.
func (r *run) fillFrom(c *call, query *orm.Query) {
	for _, lent := range query.Lent {
		r.lend(c.point, lent.(value).operand, false)
	}
	into, ok := query.Into.(value)
	result, isCall := c.instr.(*ssa.Call)
	if !ok || !hasReferences(into.typ) {
		return
	} else if !isCall || into.typ == nil || !isPointer(into.typ) {
		r.lend(c.point, into.operand, c.role != library.Changes)
		return
	}
	changed := query.Changes
	if changed == nil {
		changed = [][]string{nil}
	}
	for _, steps := range changed {
		place := into
		for _, step := range steps {
			place = place.field(step)
		}
		if steps == nil {
			place = into.pointee()
		}
		places := tracer{run: r, places: true}.all(place.term)
		r.put(c.point, places, c.frame.term(result).to(rowStep+fieldPath(steps)), c.role != library.Changes)
	}
}

// outputAt returns the name of the output that a leaf is, or "". at is where the method's caller finds the leaf.
func (x *route) outputAt(leaf term, at []string) string {
	steps, ok := x.stepsTo(leaf)
	lists := func(steps []string) int { return len(steps) - len(catalog.Without(steps, Each)) }
	for _, output := range x.spelt.Outputs {
		if ok && slices.Equal(output.Path, steps) && lists(steps) == lists(at) {
			return output.Name
		}
	}
	return ""
}

// stepsTo returns the way to a leaf from the rows of the route's query. ok is false if it is no part of those.
func (x *route) stepsTo(leaf term) (steps []string, ok bool) {
	first, _ := leaf.path.cut()
	return leaf.path.plain(), leaf.call() == x.call && leaf.index == 0 && (first == rowStep) == (x.spelt.Into != nil)
}

// leadsNowhere reports whether a leaf is a part of an ORM's rows that has no output in it. Models refer to each other.
func (x *route) leadsNowhere(leaf term) bool {
	if x.spelt == nil || !leaf.call().role.IsORM() {
		return false
	}
	steps, ok := x.stepsTo(leaf)
	return !ok || !slices.ContainsFunc(x.spelt.Outputs, func(output orm.Output) bool {
		return len(output.Path) > len(steps) && slices.Equal(output.Path[:len(steps)], steps)
	})
}

// conditionOf returns the part of the arguments that decides whether a statement runs, or nil.
func (r *run) conditionOf(e *execution) *Condition {
	if e.spelt == nil || e.spelt.If == nil {
		return nil
	}
	v := e.spelt.If.(value)
	if ref := r.refTo(e.tracer().all(v.term), map[string]string{}); ref != nil {
		return &Condition{Ref: ref, Zero: e.spelt.IfZero, Type: v.typ}
	}
	return nil
}
