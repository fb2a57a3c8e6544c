package schema

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
)

// A label is the name of a key or a foreign key, by which a later migration may drop it.
type label struct {
	Name string
	// made holds the parts from which PostgreSQL made the name, if the migration gave none.
	made nameParts
	// guessed says that PostgreSQL may have given it another number.
	guessed bool
}

type nameParts struct{ table, columns, suffix string }

// numbered returns the name with a number after it, cut to PostgreSQL's limit.
func (p nameParts) numbered(number string) string {
	const maxName = 63
	table, columns, suffix := p.table, p.columns, p.suffix+number
	for len(table)+min(1, len(columns))+len(columns)+1+len(suffix) > maxName && table != "" {
		if len(table) > len(columns) {
			table = table[:len(table)-1]
		} else {
			columns = columns[:len(columns)-1]
		}
	}
	parts := slices.DeleteFunc([]string{table, columns, suffix}, func(part string) bool { return part == "" })
	return strings.ToValidUTF8(strings.Join(parts, "_"), "")
}

// mayBe reports whether name may be the label's, whatever number PostgreSQL gave it.
func (l *label) mayBe(name string) bool {
	if syntax.HasPlaceholder(name) || syntax.HasPlaceholder(l.Name) {
		return syntax.Matcher(name)(l.Name) || syntax.Matcher(l.Name)(name)
	}
	number := name[len(strings.TrimRight(name, "0123456789")):]
	return l.Name == name || l.made.suffix != "" && l.made.numbered(number) == name
}

// label names a constraint of t. One with no given name gets the first that no table of its schema has taken.
func (r *replay) label(t *Table, given string, columns []string, suffix string) label {
	l := label{Name: given}
	if given == "" {
		l.made = nameParts{t.Name, strings.Join(columns, "_"), suffix}
		for n, number := 1, ""; ; n, number = n+1, strconv.Itoa(n) {
			l.Name = l.made.numbered(number)
			taken, surely := r.isTaken(t, l.Name)
			if !taken {
				break
			}
			l.guessed = l.guessed || !surely
		}
	}
	r.hold(t, l.Name)
	return l
}

func (r *replay) hold(t *Table, name string) {
	if !slices.Contains(r.holders[name], t) {
		r.holders[name] = append(r.holders[name], t)
	}
}

// isTaken reports whether a table that may be in t's schema has a constraint of this name.
func (r *replay) isTaken(t *Table, name string) (taken, surely bool) {
	for _, holder := range r.holders[name] {
		if holder.dropped || !slices.ContainsFunc(t.homes, holder.mayBeIn) {
			continue
		}
		isSure := !holder.doubtful && holder.same(t.homes)
		for _, key := range holder.Keys {
			if key.Name == name {
				taken, surely = true, surely || isSure && !key.guessed && !key.Weak
			}
		}
		for _, key := range holder.ForeignKeys {
			if key.Name == name {
				taken, surely = true, surely || isSure && !key.guessed && !key.doubtful
			}
		}
	}
	return taken, surely
}

// doubtKeys weakens each key that may have this name. An index or a table that is not followed can have
// taken the name that a key seems to have.
func (t *Table) doubtKeys(name string) {
	for _, key := range t.Keys {
		key.Weak = key.Weak || key.mayBe(name)
	}
}

// withIndex calls step with each table that may have a unique index of this name.
func (r *replay) withIndex(name string, step func(*Table)) {
	if !generatedName.MatchString(name) && !syntax.HasPlaceholder(name) {
		for _, t := range r.holders[name] {
			step(t)
		}
		return
	}
	for _, namesakes := range r.tables {
		for _, t := range namesakes {
			step(t)
		}
	}
}

func (r *replay) dropIndex(name string) {
	r.withIndex(name, func(t *Table) { t.dropKey(name) })
	r.others[name] = r.others[name] && r.maybe
}

func (t *Table) dropKey(name string) {
	isSure := slices.ContainsFunc(t.Keys, func(k *Key) bool { return k.Name == name && !k.guessed && !k.Weak })
	if !isSure || strings.HasSuffix(strings.TrimRight(name, "0123456789"), "_idx") {
		t.doubtKeys(name)
	}
	t.Keys = slices.DeleteFunc(t.Keys, func(k *Key) bool { return k.Name == name })
}

func (r *replay) dropConstraint(t *Table, name string) {
	t.dropKey(name)
	if !r.maybe {
		t.Checks = slices.DeleteFunc(t.Checks, func(c *Check) bool { return c.Name == name })
	}
	for _, key := range t.ForeignKeys {
		if key.Name == name && !key.guessed && !r.maybe {
			key.unlink()
		} else if key.mayBe(name) && (key.guessed || r.maybe) {
			key.doubtful = true
		}
	}
}

func (r *replay) renameKey(t *Table, from, to string) {
	i := slices.IndexFunc(t.Keys, func(k *Key) bool { return k.Name == from && !k.guessed })
	if i < 0 || isVague(from+to) {
		t.doubtKeys(from)
		return
	}
	t.Keys[i].label = r.label(t, to, nil, "")
}

func (r *replay) renameConstraint(t *Table, from, to string) {
	r.renameKey(t, from, to)
	for _, key := range t.ForeignKeys {
		if key.Name == from && !key.guessed && !isVague(from+to) {
			key.label = r.label(t, to, nil, "")
		} else if isVague(from+to) && key.mayBe(from) {
			key.guessed = true
		}
	}
}
