package origin

import (
	"fmt"
	"go/constant"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// An execution is one text that a call may run.
type execution struct {
	*call
	// sql has numbered placeholders, and written is the text before it got them.
	sql, written string
	// args is nil if they are not known.
	args []term
	// many says that it stands for the statements of several rows, or for a list of values.
	many bool
	// slots is nil unless it has a list of placeholders. expands says that sqlx.In makes those of slices.
	slots   []slot
	expands bool
	// spelt is set if a reader has spelt it from an ORM's calls.
	spelt *spelt
}

// listStatements finds the text and the arguments of each. Those that have the same are one statement.
func (r *run) listStatements() {
	for _, c := range r.calls {
		lasts := c.role == library.Commit || c.role == library.Begin && c.find(isFunc).typ != nil
		if !c.byLibrary && (lasts || c.role == library.Changes && !r.isOwn(c.connection())) && r.isFollowed(c) {
			r.note(Partial, c.point, "can fail after it has made a change")
		}
		if c.byLibrary {
			continue
		}
		for _, e := range r.executionsOf(c) {
			r.addStatement(e)
		}
	}
}

// isFollowed reports whether the database can be asked for something more after a call.
func (r *run) isFollowed(first *call) bool {
	return slices.ContainsFunc(r.calls, func(c *call) bool {
		asks := c.role.IsStatement() || c.role == library.Commit || c.role.Sends()
		return asks && !c.frame.within(hooked) && first.canPrecede(c.point)
	})
}

// notePartial records that a call which may change rows is not the last.
func (r *run) notePartial(c *call) {
	if r.isFollowed(c) && !r.isOwn(c.connection()) {
		r.note(Partial, c.point, "can fail after it has made a change")
	}
}

var transactionCommand = regexp.MustCompile(`(?i)^\s*(begin|commit|rollback|end|abort)\W*$`)

func (r *run) addStatement(e *execution) {
	list, words := &r.found.Statements, len(strings.Fields(e.sql))
	switch {
	case e.frame.within(hooked) && words < 2:
		return
	case e.frame.within(hooked):
		list = &r.found.Setup
	case words == 0:
		r.note(Unknown, e.point, "builds its SQL")
		r.notePartial(e.call)
		return
	case words == 1 && !transactionCommand.MatchString(e.sql):
		r.note(Unknown, e.point, "runs a statement by the name that it was prepared under")
		return
	}
	s := &Statement{SQL: e.sql, Built: e.spelt.isBuilt(), If: r.conditionOf(e), Pos: e.pos()}
	elements := map[string]string{}
	s.columns = sync.OnceValue(func() map[string]*Ref {
		r.work = 0
		if found := r.findColumns(s); !r.isSpent() {
			return found
		}
		return nil
	})
	var constants []string
	for _, arg := range e.args {
		sent := e.tracer().sent(arg)
		if e.isList(len(s.Args)) {
			s.Args = append(s.Args, r.refTo(sent, map[string]string{}))
		} else {
			s.Args = append(s.Args, r.refTo(sent, elements))
		}
		for _, leaf := range sent {
			if c, ok := leaf.value.(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.String {
				constants = append(constants, constant.StringVal(c.Value))
			}
		}
	}
	e.nameLists(s.Args)
	isLike := func(other *Statement) bool {
		return s.SQL == other.SQL && s.If.equal(other.If) && slices.EqualFunc(s.Args, other.Args, (*Ref).equal)
	}
	if !slices.ContainsFunc(*list, isLike) {
		*list = append(*list, s)
	}
	same := (*list)[slices.IndexFunc(*list, isLike)]
	same.executions, same.Constants = append(same.executions, e), append(same.Constants, constants...)
	isFollowed := e.spelt.mayFailPartway() || r.isFollowed(e.call)
	same.Followed = same.Followed || isFollowed && !r.isOwn(e.connection())
}

func (r *Ref) equal(other *Ref) bool {
	if r == nil || other == nil {
		return r == other
	}
	return r.Result == other.Result && r.Index == other.Index && slices.Equal(r.Path, other.Path) &&
		r.Complete == other.Complete && r.Listed == other.Listed
}

func (r *run) executionsOf(c *call) (list []*execution) {
	switch {
	case !c.role.IsStatement():
		return r.queries[c]
	case c.role == library.Copy:
		return []*execution{r.copyFrom(c)}
	case r.runsBuilt(c):
		return nil
	}
	texts, named := r.templates(c.find(isString).term), c.role == library.ByName
	if c.find(isString).typ == nil {
		texts, named = r.prepared(c.connection(), 0)
	}
	for _, text := range texts {
		e := &execution{call: c, sql: text.s, written: text.s, slots: text.slots}
		e.many = slices.ContainsFunc(e.slots, func(s slot) bool { return s.inRow })
		switch {
		case text.open, named && e.slots != nil:
			r.addFragment(text.s)
			e.sql = ""
		case named:
			r.bindNames(e, library.NumberSqlxNames, c.last().term)
		case c.signature.Variadic():
			r.bindList(e, c.last().term)
		}
		list = append(list, e)
	}
	return list
}

func (r *run) addFragment(text string) {
	if text != "" && !slices.Contains(r.found.Fragments, text) {
		r.found.Fragments = append(r.found.Fragments, text)
	}
}

// prepared returns the texts that a prepared statement stands for, and whether their placeholders have names.
func (r *run) prepared(statement term, depth int) (texts []template, named bool) {
	for _, leaf := range r.stored(r.inner(statement)) {
		more, c := []template{{text: anyText[0]}}, leaf.call()
		if c.role == library.Prepare || c.role == library.PrepareNamed {
			more, named = c.frame.run.templates(c.last().term), c.role == library.PrepareNamed
		} else if c.role == library.Statement && depth < maxSteps {
			more, named = r.prepared(c.last().term, depth+1)
		}
		texts = append(texts, more...)
	}
	return texts, named
}

// bindList finds the arguments of an execution in a slice.
func (r *run) bindList(e *execution, list term) {
	made := only(r.trace(list))
	switch c := made.call(); {
	case c.role == library.Named && len(made.memory().writes) == 0:
		r.bindNamed(e, c)
	case c.role == library.In && len(made.memory().writes) == 0:
		r.bindExpanded(e, c)
	case e.slots != nil && !e.expands:
		r.bindRepeated(e, list)
	default:
		r.bindValues(e, list)
	}
}

// bindExpanded finds the arguments that sqlx.In has listed.
func (r *run) bindExpanded(e *execution, in *call) {
	e.expands = true
	r.bindList(e, in.last().term)
	for i, arg := range e.args {
		held, ok := only(r.trace(arg)).unboxed()
		// Outside an IN, one placeholder that gets an unknown value stands for a list.
		if !ok || (isSlice(held.typ) && !isBytes(held.typ)) != e.isList(i) {
			e.args[i], e.many = term{}, true
		}
	}
}

func isBytes(t types.Type) bool {
	return isSlice(t) && types.Identical(elementType(t), types.Typ[types.Byte])
}

// bindValues finds arguments that have one placeholder each.
func (r *run) bindValues(e *execution, list term) {
	values, known := r.items(list)
	if !known {
		values, e.many = []term{list.to(deref + anyElement)}, true
	}
	// pgx takes options before the arguments.
	for ; len(values) > 0; values = values[1:] {
		leaves, role := r.trace(values[0]), library.Unknown
		for _, leaf := range leaves {
			if held, ok := leaf.unboxed(); ok && library.Method(held.typ, "RewriteQuery") != nil {
				role = library.Names
			}
		}
		if held, ok := only(leaves).unboxed(); ok && library.OfType(held.typ) == library.Option {
			continue
		} else if ok && library.OfType(held.typ) == library.Names {
			r.bindNames(e, library.NumberPgxNames, values[0])
		} else if role == library.Names {
			e.sql = ""
		} else if known {
			e.args = values
		}
		return
	}
}

// bindNamed finds the arguments that sqlx.Named has listed.
func (r *run) bindNamed(e *execution, named *call) {
	own := &execution{call: named}
	if texts := r.constants(named.find(isString).term); len(texts) == 1 {
		own.sql = texts[0]
		r.bindNames(own, library.NumberSqlxNames, named.last().term)
	}
	e.args, e.many = own.args, own.many || own.sql == ""
}

// bindNames numbers the placeholders of an execution, and finds their values in a struct, a map, or a slice of those.
func (r *run) bindNames(e *execution, number func(string) (string, []string), from term) {
	var names []string
	e.sql, names = number(e.sql)
	e.args = make([]term, len(names))
	held, ok := only(r.trace(from)).unboxed()
	e.many = !ok
	if !ok {
		return
	}
	for held.at = e.point; isPointer(held.typ) || isSlice(held.typ); {
		if isSlice(held.typ) {
			e.many, held = true, operand{held.to(deref + elementStep("row")), elementType(held.typ)}
		} else {
			held = operand{held.to(deref), held.typ.Underlying().(*types.Pointer).Elem()}
		}
	}
	e.many = e.many || model.Is[*types.Array](held.typ)
	for i, name := range names {
		if model.Is[*types.Map](held.typ) {
			e.args[i] = held.to(deref + constantStep(constant.MakeString(name), ""))
		}
		for _, field := range library.Fields(held.typ) {
			if field.Column == name && !field.Ambiguous && r.sendsAsItIs(field.Type) {
				e.args[i] = held.to(fieldPath(field.Path))
			}
		}
	}
}

func fieldPath(names []string) (p path) {
	for _, name := range names {
		p += fieldStep(name)
	}
	return p
}

// copyFrom spells pgx's CopyFrom as an INSERT.
func (r *run) copyFrom(c *call) *execution {
	e := &execution{call: c, many: true}
	table, columns := r.identifiers(c.params()[1].term), r.identifiers(c.params()[2].term)
	if table == nil || columns == nil {
		return e
	}
	placeholders := library.NumberQuestionMarks(strings.Repeat(", ?", len(columns))[2:])
	e.sql = fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", strings.Join(table, "."), strings.Join(columns, ", "),
		placeholders)
	if values, known := r.items(r.copiedRow(c)); known && len(values) == len(columns) {
		e.args = values
	}
	return e
}

// identifiers quotes a slice of constant names. It returns nil for any other slice.
func (r *run) identifiers(slice term) (names []string) {
	items, _ := r.items(slice)
	for _, item := range items {
		texts := r.constants(item)
		if len(texts) != 1 {
			return nil
		}
		names = append(names, `"`+strings.ReplaceAll(texts[0], `"`, `""`)+`"`)
	}
	return names
}

// sendsAsItIs reports whether a driver sends just what a t holds: it has no encoder, or one that returns its receiver.
func (r *run) sendsAsItIs(t types.Type) bool {
	encoder := library.Encoder(t)
	if encoder == nil || r.body(encoder) == nil {
		return encoder == nil
	}
	f := r.frameOutside(r.body(encoder))
	return !slices.ContainsFunc(returns(f.fn), func(ret *ssa.Return) bool {
		return len(ret.Results) == 0 || only(r.outside.inner(f.term(ret.Results[0]))) != f.term(f.fn.Params[0])
	})
}

// sent returns the leaves of what a driver sends for an argument.
func (x tracer) sent(arg term) (leaves []term) {
	for _, leaf := range x.all(arg) {
		held, ok := leaf.unboxed()
		if !ok {
			leaves = append(leaves, leaf)
			continue
		} else if !x.sendsAsItIs(held.typ) {
			return []term{{}}
		}
		if isPointer(held.typ) {
			held = operand{held.to(deref), held.typ.Underlying().(*types.Pointer).Elem()}
		}
		// As in sql.NullInt64{Int64: id, Valid: true}.
		inside := model.Nullable(held.typ)
		if inside != nil && len(model.Fields(held.typ)) == 2 && library.OfType(held.typ) == library.Plain {
			if valid := x.constants(held.to(fieldStep("Valid"))); slices.Equal(valid, []string{"true"}) {
				held.term = held.to(fieldStep(inside.Name()))
			}
		}
		leaves = append(leaves, x.all(held.term)...)
		// The elements of a slice must be the caller's too.
		if isSlice(held.typ) && len(x.all(held.to(deref+anyElement))) > 1 {
			return []term{{}}
		}
	}
	return leaves
}

// refTo returns the part of the method's arguments that some leaves all are, or nil.
// elements holds, for each slice, the one element that the statement's other Refs mean.
func (r *run) refTo(leaves []term, elements map[string]string) (ref *Ref) {
	own := map[string]string{}
	for _, leaf := range leaves {
		kind, index := r.rootOf(leaf)
		next := &Ref{Index: index, Path: leaf.path.plain()}
		if kind != argument || leaf.path.has(unbox) || ref != nil && !ref.equal(next) || r.mayAlias(leaf) {
			return nil
		}
		ref = next
		slice := fmt.Sprint(index)
		for _, step := range leaf.path.steps() {
			if step[0] == '[' {
				own[slice], step = own[slice]+step, Each
			}
			slice += step
		}
	}
	for slice, element := range own {
		if elements[slice] != "" && (elements[slice] != element || strings.Contains(element, Each)) {
			return nil
		}
	}
	maps.Copy(elements, own)
	return ref
}

// mayAlias reports whether a store behind another argument may change a part of one.
// Two may point to the same memory.
func (r *run) mayAlias(leaf term) bool {
	return leaf.path.has(deref) && slices.ContainsFunc(r.root.fn.Params, func(param *ssa.Parameter) bool {
		kind, _ := r.rootOf(r.root.term(param))
		mayHit := func(w write) bool {
			if w.value.value == nil {
				return false
			}
			steps := w.path.steps()
			last := steps[len(steps)-1]
			return last[0] != '.' || slices.Contains(leaf.path.steps(), last)
		}
		writes := r.root.term(param).memory().writes
		return kind == argument && param != leaf.value && slices.ContainsFunc(writes, mayHit)
	})
}
