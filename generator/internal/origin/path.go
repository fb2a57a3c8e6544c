package origin

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A path leads into a value. Its steps are fields' names, [deref], and indexes: "[=" and a
// constant key, or "[?" and a mark that is the same wherever the index is.
type path string

const (
	separator = "\x00"
	deref     = "*"
	someIndex = "[?"
	// longestPath ends a walk along a linked list.
	longestPath = 12
	// mostSurveyedFields keeps a survey linear in a constructor that prepares hundreds of statements.
	mostSurveyedFields = 8
)

func (p path) with(step string) path { return p + path(separator+step) }

func (p path) steps() []string { return strings.Split(string(p), separator)[1:] }

func (p path) hasIndex() bool { return strings.Contains(string(p), separator+"[") }

// plain returns p without its pointers, and with [Each] for every index.
func (p path) plain() (steps []string) {
	for _, step := range p.steps() {
		if isIndex(step) {
			steps = append(steps, Each)
		} else if step != deref {
			steps = append(steps, step)
		}
	}
	return steps
}

// reaches reports whether a write at p can change what is at other.
func (p path) reaches(other path) bool {
	written, read := p.steps(), other.steps()
	for i := range min(len(written), len(read)) {
		if written[i] != read[i] && (!isIndex(written[i]) || !isIndex(read[i])) {
			// Code that was given a struct by value can write behind any pointer in it.
			return i == len(written)-1 && written[i] == deref && slices.Contains(read[i:], deref)
		}
	}
	return len(read) >= len(written) || slices.Contains(read, deref) && !slices.Contains(written[len(read):], deref)
}

func isIndex(step string) bool { return strings.HasPrefix(step, "[") }

func keyStep(key string) string { return "[=" + strings.ReplaceAll(key, separator, "") }

func position(i int) string { return keyStep(strconv.Itoa(i)) }

func isKey(step string) bool { return strings.HasPrefix(step, "[=") }

func (r *run) field(of *record, name string) value {
	if v, ok := of.fields[name]; ok {
		return v
	}
	return r.project(of.base, name)
}

// project returns the part of v that is one step in.
func (r *run) project(v value, step string) value {
	r.spend(1)
	return r.each(v, func(a atom) value {
		switch a := a.(type) {
		case *record:
			return r.field(a, step)
		case *collection:
			if a.exact && isKey(step) {
				return a.entries[step]
			}
			return r.elements(a)
		case input:
			if strings.Count(string(a.path), separator) < longestPath {
				return is(input{a.param, a.path.with(step)})
			}
		case held:
			if isIndex(step) {
				step = strings.TrimSuffix(a.name, Each) + Each
			}
			return is(held{name: step, pos: a.pos, fixed: a.fixed})
		case contextual:
			if !isIndex(step) && strings.Count(a.part, ".") < longestPath {
				a.part += "." + step
			}
			return is(a)
		case zero, transaction:
			return is(a)
		}
		return r.derive(is(a))
	})
}

func (r *run) isTooWide(a *record) bool {
	return r.assigned != nil && len(a.fields) > mostSurveyedFields
}

// update returns v with what change makes of the part at the end of steps.
func (r *run) update(v value, steps []string, change func(value) value) value {
	if len(steps) == 0 {
		return change(v)
	}
	step, old := steps[0], r.project(v, steps[0])
	changed := r.update(old, steps[1:], change)
	if isIndex(step) {
		c, ok := only[*collection](v)
		if ok && c.exact && isKey(step) {
			c = &collection{exact: true, entries: maps.Clone(c.entries)}
			c.entries[step] = changed
		} else {
			c = &collection{rest: r.join(r.project(v, someIndex), changed)}
		}
		return value{atoms: []atom{c}, typ: v.typ, from: v.from}
	}
	if known, ok := first[*record](v); ok && r.isTooWide(known) {
		return r.derive(v, changed)
	}
	updated := &record{base: value{atoms: v.atoms}, fields: map[string]value{}}
	if known, ok := first[*record](v); ok {
		others := value{atoms: slices.DeleteFunc(slices.Clone(v.atoms), func(a atom) bool { return a == known })}
		updated.base, updated.fields = r.join(known.base, others), maps.Clone(known.fields)
		if len(others.atoms) > 0 {
			for name := range known.fields {
				updated.fields[name] = r.project(v, name)
			}
		}
	}
	updated.fields[step] = changed
	return value{atoms: []atom{updated}, typ: v.typ, from: v.from}
}
