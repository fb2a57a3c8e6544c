package origin

import "strings"

// A path leads from a value to a part of it. Each step starts with a NUL: ".Name" for a field, "*" for what a
// pointer, a slice or a map points to, "[…]" for an element of that, and "!" for what an interface holds.
type path string

const (
	deref      path = "\x00*"
	unbox      path = "\x00!"
	anyElement path = "\x00[]"
)

// maxSteps bounds a path, as along a linked list.
const maxSteps = 16

func fieldStep(name string) path  { return path("\x00." + name) }
func elementStep(key string) path { return path("\x00[" + key + "]") }

func (p path) steps() []string { return strings.Split(string(p), "\x00")[1:] }

func (p path) has(step path) bool { return strings.Contains(string(p), string(step)) }

func (p path) isElement() bool { return strings.HasPrefix(string(p), "\x00[") }

// cut returns the first step, and the rest.
func (p path) cut() (first, rest path) {
	if i := strings.IndexByte(string(p[min(1, len(p)):]), 0); i >= 0 {
		return p[:i+1], p[i+1:]
	}
	return p, ""
}

// isConstant reports whether a step to an element has a constant index or key.
func (p path) isConstant() bool { return strings.HasPrefix(string(p), "\x00[=") }

// hasAnyElement reports whether a path has a step to an element that is not constant.
func (p path) hasAnyElement() bool {
	return strings.Count(string(p), "\x00[") > strings.Count(string(p), "\x00[=")
}

// isShallow reports whether a path goes through just one pointer.
func (p path) isShallow() bool { return strings.Count(string(p), string(deref)) == 1 }

// under returns what is left of p after prefix, if both can lead to the same memory that far.
func (p path) under(prefix path) (rest path, ok bool) {
	for prefix != "" {
		var a, b path
		a, p = p.cut()
		b, prefix = prefix.cut()
		if a.isConstant() && b.isConstant() {
			a, b = a.key(), b.key()
		} else if a.isElement() && b.isElement() {
			continue
		}
		if a != b {
			return "", false
		}
	}
	return p, true
}

// key leaves out of a step to an element what tells it from others with that index.
func (p path) key() path {
	key, _, _ := strings.Cut(strings.TrimSuffix(string(p), "]"), "\x01")
	return path(key)
}

func (p path) overlaps(other path) bool {
	_, inside := p.under(other)
	_, around := other.under(p)
	return inside || around
}

// plain returns the steps as a [Ref] has them.
func (p path) plain() (steps []string) {
	for _, step := range p.steps() {
		switch step[0] {
		case '[':
			steps = append(steps, Each)
		case '.':
			steps = append(steps, step[1:])
		}
	}
	return steps
}
