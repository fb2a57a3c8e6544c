package origin

import (
	"cmp"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// summarize completes the Method once the run has ended.
func (r *run) summarize(signature *types.Signature) {
	end := r.outcome
	if r.state = end.succeeded.clone(); r.state != nil {
		r.findColumns(signature, end.results)
	}
	r.useResults()
	if !r.spend(0) {
		r.opaque(r.Func.Pos(), "has more code than can be followed")
		r.Partial, r.statements = r.MayWrite, nil
	}
	if r.unfinished.IsValid() {
		r.finishesLater(r.unfinished, "runs a statement in a goroutine, which may finish later")
	}
	for _, s := range r.statements {
		if s.SQL != "" {
			s.Args = r.arguments(signature, s.args)
			r.Statements = append(r.Statements, &s.Statement)
		}
	}
	for i, s := range r.sources {
		// For a store that keeps its rows in memory, the origin's state is the store.
		isStore := s.kind == fromState && r.Opaque == nil && r.Statements == nil
		if r.used&bit(i) == 0 || s.kind == fromContext {
			continue
		}
		if note(&r.Impure, s.Pos, s.What); !isStore {
			note(&r.Varies, s.Pos, s.What)
		}
		if s.kind == fromClock {
			note(&r.Clock, s.Pos, s.What)
		}
	}
	r.Impure, r.Context = cmp.Or(r.Impure, r.Opaque), r.contextValues()
}

// useResults notes what the results depend on, and what they can still do.
func (r *run) useResults() {
	end := r.outcome
	if r.state = r.merge(end.succeeded, end.idle); r.state == nil {
		return
	}
	if end.fails {
		end.results = end.results[:len(end.results)-1]
	}
	r.use()
	var later []closure
	for _, c := range end.results {
		v := r.state.get(c)
		if r.use(v); r.Func != nil && r.leadsToConnection(v) {
			const what = "hands out a connection or rows, and so may finish later"
			r.finishesLater(r.Func.Pos(), what)
			r.mayWrite(r.Func.Pos(), what)
		}
		r.reach(v, func(a atom) {
			if fn, ok := a.(closure); ok {
				later = append(later, fn)
			}
		})
	}
	// A frame in between keeps these calls from being taken for the method itself.
	r.frame = &frame{caller: r.frame}
	for _, fn := range later {
		before, signature := r.executions, fn.in.info.TypeOf(fn.literal).(*types.Signature)
		c := call{pos: fn.literal.Pos(), signature: signature, args: slices.Repeat([]value{is(harmless{})}, signature.Params().Len())}
		r.repeat(func() { r.use(r.apply(c, is(fn))...) })
		if r.used |= r.yielded; r.executions > before {
			note(&r.Opaque, c.pos, "returns a function that runs a statement, and so finishes later")
		}
	}
}

// arguments turns the inputs of a statement into Refs.
func (r *run) arguments(signature *types.Signature, args []input) []*Ref {
	refs := make([]*Ref, len(args))
	// elements holds the one element of each slice that the statement's Refs mean.
	elements := map[input]string{}
next:
	for i, arg := range args {
		if arg == changed || r.isSpoilt(arg) {
			continue
		}
		slice := input{param: arg.param}
		for _, step := range arg.path.steps() {
			if isIndex(step) {
				if elements[slice] = cmp.Or(elements[slice], step); elements[slice] != step {
					continue next
				}
			}
			slice.path = slice.path.with(step)
		}
		refs[i] = refTo(signature, false, arg.param, arg.path.plain())
	}
	return refs
}

// refTo returns the Ref with this path, or nil if the signature's types do not lead there.
func refTo(signature *types.Signature, result bool, index int, steps []string) *Ref {
	variable := signature.Params()
	if result {
		variable = signature.Results()
	}
	t := variable.At(index).Type()
	for _, step := range steps {
		if t = pointee(t); step == Each {
			t = elementType(t)
		} else if field := fieldOf(t, step); field != nil && (field.Exported() || field.Pkg() == variable.At(index).Pkg()) {
			t = field.Type()
		} else {
			t = nil
		}
		if t == nil {
			return nil
		}
	}
	if types.IsInterface(t) {
		return nil
	}
	return &Ref{result, index, steps, t}
}

func fieldOf(t types.Type, name string) *types.Var {
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if field.Name() == name {
				return field
			}
		}
	}
	return nil
}

// findColumns looks for scanned columns in the results of a success, and behind the arguments.
func (r *run) findColumns(signature *types.Signature, results []*cell) {
	for i, c := range results {
		r.columnsIn(r.state.get(c), signature.Results().At(i).Type(), nil, nil, func(steps []string) *Ref { return refTo(signature, true, i, steps) })
	}
	for _, given := range slices.SortedFunc(maps.Keys(r.given), func(a, b input) int {
		return cmp.Or(a.param-b.param, strings.Compare(string(a.path), string(b.path)))
	}) {
		ref := func(steps []string) *Ref { return refTo(signature, false, given.param, steps) }
		if at := ref(given.path.plain()); at != nil && isPointer(at.Type) && !given.path.hasIndex() && r.state.holds(r.given[given]) {
			r.columnsIn(r.state.get(r.given[given]), pointee(at.Type), at.Path, nil, ref)
		}
	}
}

// columnsIn records the columns in v, which is at steps. every is the statement whose rows are the elements on the way.
func (r *run) columnsIn(v value, t types.Type, steps []string, every *statement, ref func([]string) *Ref) {
	if c, ok := only[column](v); ok {
		if every == nil || every == c.of {
			c.of.place(c, ref(steps), every == nil)
		}
		return
	}
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		// Where the path meets a nil, the wrapper knows that it has no key.
		if v = v.withoutZero(); has[pointer](v) && len(steps) < longestPath {
			r.columnsIn(r.load(v), u.Elem(), steps, every, ref)
		}
	case *types.Slice:
		if s := r.rowsIn(v); s != nil && !s.skips && every == nil {
			r.columnsIn(r.project(r.load(v), someIndex), u.Elem(), append(slices.Clip(steps), Each), s, ref)
		}
	case *types.Struct:
		for field := range u.Fields() {
			if has[*record](v) && token.IsIdentifier(field.Name()) {
				r.columnsIn(r.project(v, field.Name()), field.Type(), append(slices.Clip(steps), field.Name()), every, ref)
			}
		}
	}
}

// place notes where a column ends up. The first place found stands.
func (s *statement) place(c column, ref *Ref, oneRow bool) {
	if ref == nil || s.Repeats {
		return
	}
	s.FirstRow = s.FirstRow || oneRow
	if c.name == "" {
		s.Columns = append(s.Columns, make([]*Ref, max(0, c.index+1-len(s.Columns)))...)
		s.Columns[c.index] = cmp.Or(s.Columns[c.index], ref)
		return
	}
	if s.named == nil {
		s.named = map[string]*Ref{}
	}
	s.named[c.name] = cmp.Or(s.named[c.name], ref)
}
