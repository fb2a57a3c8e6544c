package origin

import (
	"go/token"
	"maps"
	"slices"
)

// A cell is a variable or an allocation. One that a loop makes again keeps its identity, and
// older then stands for all the earlier ones.
type cell struct {
	older *cell
	// many says that a write changes only one of the things that the cell stands for.
	many bool
	// shared says that a pointer to it may exist.
	shared bool
	// given is set for memory that an argument points to, and is what it holds at first.
	given *input
}

// A state is what is known at one point of the code. It is nil where no call gets.
type state struct {
	cells map[*cell]value
	// control holds the outside inputs that decide whether a call gets here.
	control sources
}

func (s *state) clone() *state {
	if s == nil {
		return nil
	}
	return &state{maps.Clone(s.cells), s.control}
}

func (s *state) get(c *cell) value {
	v, ok := s.cells[c]
	if !ok && c.given != nil {
		return is(*c.given)
	}
	return v
}

// merge returns the state where two ways meet. It uses up both.
func (r *run) merge(a, b *state) *state {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	if !r.spend(len(b.cells) / cellsPerStep) {
		return a
	}
	// Joining reads memory, and the way that has just ended may have left no state.
	defer func(current *state) { r.state = current }(r.state)
	r.state = b
	for c, v := range a.cells {
		if _, both := b.cells[c]; !both && c.given != nil {
			a.cells[c] = r.join(v, b.get(c))
		}
	}
	for c, v := range b.cells {
		a.cells[c] = r.join(a.get(c), v)
	}
	a.control |= b.control
	return a
}

// define gives a cell its first value, as a declaration or an allocation does.
func (r *run) define(c *cell, v value) {
	if r.state == nil {
		return
	}
	if old, again := r.state.cells[c]; again && c.shared && r.spend(len(r.state.cells)) {
		if c.older == nil {
			c.older = &cell{many: true, shared: true}
		}
		kept := v.pointsTo(c)
		for other, content := range r.state.cells {
			if other != c && content.pointsTo(c) {
				r.state.cells[other], kept = content.aged(c), true
			}
		}
		if kept {
			r.state.cells[c.older], v = r.join(r.state.cells[c.older], old.aged(c)), v.aged(c)
		}
	}
	r.state.cells[c] = v.with(r.state.control)
}

func (v value) pointsTo(c *cell) bool {
	anyPoints := func(parts map[string]value) bool {
		for _, part := range parts {
			if part.pointsTo(c) {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc(v.atoms, func(a atom) bool {
		switch a := a.(type) {
		case pointer:
			return a.cell == c
		case *record:
			return anyPoints(a.fields)
		case *collection:
			return a.rest.pointsTo(c) || anyPoints(a.entries)
		}
		return false
	})
}

// aged returns v with its pointers to c turned to c.older.
func (v value) aged(c *cell) value {
	if !v.pointsTo(c) {
		return v
	}
	agedAll := func(parts map[string]value) map[string]value {
		aged := make(map[string]value, len(parts))
		for name, part := range parts {
			aged[name] = part.aged(c)
		}
		return aged
	}
	aged := value{typ: v.typ, from: v.from}
	for _, a := range v.atoms {
		switch old := a.(type) {
		case pointer:
			if old.cell == c {
				a = pointer{c.older, old.path, old.part}
			}
		case *record:
			a = &record{old.base, agedAll(old.fields)}
		case *collection:
			a = &collection{old.exact, agedAll(old.entries), old.rest.aged(c), old.rowsOf}
		}
		if !slices.Contains(aged.atoms, a) {
			aged.atoms = append(aged.atoms, a)
		}
	}
	return aged
}

// allocate returns a pointer to new memory, which the code at pos makes.
func (r *run) allocate(pos token.Pos, content value) value {
	c := r.frame.cell(pos)
	c.shared = true
	r.define(c, content)
	return is(pointer{cell: c})
}

// target returns the memory that a points to, if that is followed.
func (r *run) target(a atom) (pointer, bool) {
	given, ok := a.(input)
	if !ok {
		p, ok := a.(pointer)
		return p, ok
	}
	if r.given[given] == nil {
		r.given[given] = &cell{shared: true, given: &input{given.param, given.path.with(deref)}}
	}
	return pointer{cell: r.given[given]}, true
}

// offset returns the address of the part that is one step into what address points to.
func (r *run) offset(address value, step string) value {
	return r.each(address, func(a atom) value {
		if p, ok := r.target(a); ok {
			return is(pointer{cell: p.cell, path: p.path.with(step)})
		} else if a == (zero{}) {
			return value{}
		}
		return r.project(is(a), step)
	})
}

// load returns what address points to. Memory that is not followed stands for its own content.
func (r *run) load(address value) value {
	return r.each(address, func(a atom) value {
		p, ok := r.target(a)
		switch {
		case a == zero{} || r.state == nil:
			return value{}
		case !ok:
			return is(a)
		}
		v := r.state.get(p.cell)
		if p.path != "" {
			for _, step := range p.path.steps() {
				v = r.project(v, step)
			}
		}
		return v
	})
}

// store writes v where address points, as the code at pos is seen to do.
func (r *run) store(pos token.Pos, address, v value) {
	for _, a := range address.atoms {
		if p, ok := r.target(a); ok && p.cell.given != nil {
			if m := (Mutation{pos, p.cell.given.param}); !slices.Contains(r.Mutations, m) {
				r.Mutations = append(r.Mutations, m)
			}
		}
	}
	r.overwrite(pos, address, v)
}

// overwrite is store for a write that may not happen.
func (r *run) overwrite(pos token.Pos, address, v value) {
	if r.state == nil {
		return
	}
	address, v = address.withoutZero(), v.with(r.state.control|address.from)
	for _, a := range address.atoms {
		if p, ok := r.target(a); ok {
			r.write(p, v, len(address.atoms) == 1)
			continue
		}
		if has[held](is(a)) || address.from&r.sourcesOf(fromState) != 0 {
			r.changesState(pos, v)
		}
		r.escape(v)
		r.clobber()
	}
}

func (r *run) write(p pointer, v value, surely bool) {
	if given := p.cell.given; given != nil && (given.path + p.path).hasIndex() {
		// Two indexes may be one element, so no part of this kind counts as unchanged anywhere.
		r.spoilt[input{given.param, given.path + p.path}] = true
		r.escape(v)
		return
	}
	r.state.cells[p.cell] = r.update(r.state.get(p.cell), p.path.steps(), func(old value) value {
		if surely && !p.cell.many && !p.part {
			return v
		}
		return r.join(old, v)
	})
}

// reach visits every atom that can be reached from v, and returns the sources on the way.
func (r *run) reach(v value, visit func(atom)) (from sources) {
	var seen map[pointer]bool
	isNew := func(p pointer) bool {
		if seen == nil {
			seen = map[pointer]bool{}
		}
		defer func() { seen[p] = true }()
		return !seen[p]
	}
	var walk func(value)
	walk = func(v value) {
		from |= v.from
		for _, a := range v.atoms {
			if !r.spend(1) {
				return
			}
			visit(a)
			switch a := a.(type) {
			case pointer:
				if isNew(a) {
					walk(r.load(is(a)))
				}
			case input:
				if p := (pointer{cell: r.given[a]}); r.state.holds(p.cell) && isNew(p) {
					walk(r.state.cells[p.cell])
				}
			case *record:
				walk(a.base)
				for _, field := range inOrder(a.fields) {
					walk(field)
				}
			case *collection:
				walk(a.rest)
				for _, entry := range inOrder(a.entries) {
					walk(entry)
				}
			case *function:
				walk(a.recv)
			}
		}
	}
	walk(v)
	return from
}

// escape notes that code which is not followed may have pointers into v.
func (r *run) escape(v value) {
	r.reach(v, func(a atom) {
		if p, ok := r.target(a); ok && !r.isEscaped[p] {
			r.escaped, r.isEscaped[p] = append(r.escaped, p), true
		}
	})
}

// clobber forgets what is known of the memory that has escaped.
func (r *run) clobber() {
	for _, p := range r.escaped {
		if r.state == nil || !r.spend(1) {
			return
		}
		if _, forgotten := only[unknown](r.load(is(p))); !forgotten && (r.state.holds(p.cell) || p.cell.given != nil) {
			r.forget(p, 0)
		}
	}
}

// forget says that the memory at p may have got any value that is computed from these sources.
func (r *run) forget(p pointer, from sources) {
	if given := p.cell.given; given != nil {
		r.spoilt[input{given.param, given.path + p.path}] = true
	}
	r.write(p, r.derive(r.load(is(p))).with(from), true)
}

// fill says that a library writes what it has read or computed into dest.
func (r *run) fill(pos token.Pos, dest value, from sources) {
	if r.state == nil {
		return
	}
	var targets []pointer
	r.reach(dest, func(a atom) {
		if p, ok := r.target(a); ok {
			targets = append(targets, p)
		}
	})
	for _, p := range targets {
		r.forget(p, from)
	}
	if !has[*record](dest) {
		r.store(pos, dest, anything.with(from))
	}
}

// isSpoilt reports whether a part of an argument may have been written at some point.
func (r *run) isSpoilt(part input) bool {
	for written := range r.spoilt {
		if written.param == part.param && written.path.reaches(part.path) {
			return true
		}
	}
	return false
}
