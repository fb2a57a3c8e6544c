package origin

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A run follows one call of one method, with every branch taken that its arguments could take.
type run struct {
	*Reader
	Method
	state *state
	frame *frame
	// outcome holds the returns of the outermost function.
	outcome activation

	statements []*statement
	executions int
	reads      []*contextRead
	sources    []source
	// used holds the sources that can change what the method does or returns.
	used sources

	// changed exists in the states after a lasting change, and uncommitted after one in the method's own transaction.
	changed, uncommitted cell

	given     map[input]*cell
	escaped   []pointer
	isEscaped map[pointer]bool
	spoilt    map[input]bool
	// unfinished is a goroutine of a group that nothing has waited for yet.
	unfinished token.Pos
	// yielded holds the sources of what iterators have yielded.
	yielded sources
	// collecting holds the calls of append that a loop makes on each pass.
	collecting map[*ast.CallExpr]bool
	// widening counts the loops that are past their second pass.
	widening int
	// dispatching counts the calls through interfaces that are under way.
	dispatching int
	calls       int
	steps       int

	// absent makes the run one in which the store has no rows. Its cell exists once a read has found none.
	absent *cell
	// assigned is set in a run that finds what fields may hold.
	assigned map[assignment]value
}

const (
	// mostSteps bounds the work for one method, past which it is opaque.
	mostSteps    = 300_000
	cellsPerStep = 2
	// stepsPerByte is allowed on top for the outermost function, which sqlc makes as long as the store is large.
	stepsPerByte = 10
)

// spend counts n steps, and reports whether the run may go on. One that may not learns nothing more, and is opaque.
func (r *run) spend(n int) bool {
	r.steps += n
	return r.steps <= mostSteps
}

func (r *Reader) newRun() *run {
	return &run{
		Reader: r, Method: Method{sets: map[string]token.Pos{}}, state: &state{cells: map[*cell]value{}}, frame: &frame{},
		given: map[input]*cell{}, spoilt: map[input]bool{}, isEscaped: map[pointer]bool{}, collecting: map[*ast.CallExpr]bool{},
	}
}

func note(finding **Finding, pos token.Pos, what string) {
	if *finding == nil {
		*finding = &Finding{pos, what}
	}
}

// opaque notes code that may run any statement.
func (r *run) opaque(pos token.Pos, what string) {
	note(&r.Opaque, pos, what)
	r.mayWrite(pos, what)
}

func (r *run) finishesLater(pos token.Pos, what string) {
	r.Later = r.Later || r.Opaque == nil
	note(&r.Opaque, pos, what)
}

func (r *run) mayWrite(pos token.Pos, what string) {
	note(&r.MayWrite, pos, what)
	note(&r.Impure, pos, what)
	r.use()
}

// reachesStore notes a call that the store may refuse, and that may change it if it does not.
func (r *run) reachesStore(pos token.Pos, changes, inTx bool) {
	if r.state.holds(&r.changed) {
		note(&r.Partial, pos, "can fail after an earlier change has been made")
	}
	if changes && inTx {
		r.define(&r.uncommitted, truth)
	} else if changes {
		r.define(&r.changed, truth)
	}
}

func (r *run) commits(pos token.Pos) { r.reachesStore(pos, r.state.holds(&r.uncommitted), false) }

func (r *run) changesState(pos token.Pos, values ...value) {
	const what = "changes state that outlives the call"
	r.mayWrite(pos, what)
	note(&r.Writes, pos, what)
	r.use(values...)
}

// A source is an input of the method besides its arguments and its rows.
type source struct {
	kind sourceKind
	Finding
	// Of a value in the context: which part of which, and whether only its presence is tested.
	contextual
	presence bool
}

type sourceKind int

const (
	fromClock sourceKind = iota
	fromChance
	fromState
	fromContext
)

// sources is a set of a run's sources, by index. The last bit stands for all from there on.
type sources uint64

func bit(index int) sources { return 1 << min(index, 63) }

func (r *run) source(s source) sources {
	i := slices.Index(r.sources, s)
	if i < 0 {
		i, r.sources = len(r.sources), append(r.sources, s)
	}
	return bit(i)
}

func (r *run) sourcesOf(kind sourceKind) (set sources) {
	for i, s := range r.sources {
		if s.kind == kind {
			set |= bit(i)
		}
	}
	return set
}

// taint returns the sources of all that can be reached from values.
func (r *run) taint(values ...value) (from sources) {
	for _, v := range values {
		var own sources
		onTheWay := r.reach(v, func(a atom) {
			switch a := a.(type) {
			case held:
				if !a.fixed {
					own |= r.source(source{kind: fromState, Finding: Finding{a.pos, "depends on " + a.name + ", which is not among its arguments"}})
				}
			case contextual:
				own |= r.source(source{kind: fromContext, contextual: a})
			}
		})
		from |= own | onTheWay
	}
	return from
}

// presence returns the sources of a test that only asks whether v is there.
func (r *run) presence(v value) sources {
	from := v.from
	for _, a := range v.atoms {
		if c, ok := a.(contextual); ok {
			from |= r.source(source{kind: fromContext, contextual: c, presence: true})
		}
	}
	return from
}

// derive returns an unknown value that is computed from values, and may point into them.
func (r *run) derive(values ...value) value {
	for _, v := range values {
		r.escape(v)
	}
	return anything.with(r.taint(values...))
}

// use notes that values, and whatever led here, can change what the method does.
func (r *run) use(values ...value) {
	if r.state != nil {
		r.used |= r.taint(values...) | r.state.control
	}
}

// A frame is a function as one call site runs it. A loop that calls it again gets the same frame, and so the same cells.
type frame struct {
	caller *frame
	// outer is the frame around a function literal.
	outer *frame
	// fn is nil for a literal.
	fn    *types.Func
	body  *ast.BlockStmt
	info  *types.Info
	id    int
	cells map[token.Pos]*cell
	// captured says that a function literal may use its variables after it has returned.
	captured bool
	callees  map[callSite]*frame
	activation
}

type callSite struct {
	pos  token.Pos
	body *ast.BlockStmt
}

// An activation is one execution of a frame.
type activation struct {
	results []*cell
	// fails says that the last result is an error.
	fails bool
	// The states at its returns. idle takes the successes of the method itself that come before any statement.
	succeeded, failed, idle *state
	deferred                []*deferredCall
	targets                 []*jumpTarget
	// declared holds the variables of the if statements that are under way, after any others.
	declared []*cell
	// statement is the one being run, and jumps counts the returns, breaks and continues so far.
	statement ast.Stmt
	jumps     int
}

// cell returns the frame's variable or allocation that the code at pos makes.
func (f *frame) cell(pos token.Pos) *cell {
	if f.cells == nil {
		f.cells = map[token.Pos]*cell{}
	}
	if f.cells[pos] == nil {
		f.cells[pos] = &cell{}
	}
	return f.cells[pos]
}

// variable returns the cell of a local variable, or nil.
func (f *frame) variable(v types.Object) *cell {
	for ; f != nil; f = f.outer {
		if c := f.cells[v.Pos()]; c != nil {
			return c
		}
	}
	return nil
}

func (r *run) typeOf(e ast.Expr) types.Type {
	if t := r.frame.info.TypeOf(e); t != nil {
		return t
	}
	return types.Typ[types.Invalid]
}
