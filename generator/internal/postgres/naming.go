package postgres

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// nameParts are those from which PostgreSQL makes a name, if the migration gave none.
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

// label names a constraint of t. One with no given name gets the first that no table of its schema has taken.
func (r *replay) label(t *catalog.Table, given string, columns []string, suffix string) catalog.Label {
	l := catalog.Label{Name: given}
	if given == "" {
		l.Numbered = nameParts{t.Name, strings.Join(columns, "_"), suffix}.numbered
		for n, number := 1, ""; ; n, number = n+1, strconv.Itoa(n) {
			l.Name = l.Numbered(number)
			taken, surely := r.isTaken(t, l.Name)
			if !taken {
				break
			}
			l.Guessed = l.Guessed || !surely
		}
	}
	r.hold(t, l.Name)
	return l
}

func (r *replay) hold(t *catalog.Table, name string) {
	if !slices.Contains(r.holders[name], t) {
		r.holders[name] = append(r.holders[name], t)
	}
}

// isTaken reports whether a table that may be in t's schema has a constraint of this name.
func (r *replay) isTaken(t *catalog.Table, name string) (taken, surely bool) {
	for _, holder := range r.holders[name] {
		if holder.Dropped || !slices.ContainsFunc(t.Homes, holder.MayBeIn) {
			continue
		}
		isSure := !holder.Doubtful && holder.Same(t.Homes)
		for _, key := range holder.Keys {
			if key.Name == name {
				taken, surely = true, surely || isSure && !key.Guessed && !key.Weak
			}
		}
		for _, key := range holder.ForeignKeys {
			if key.Name == name {
				taken, surely = true, surely || isSure && !key.Guessed && !key.Doubtful
			}
		}
	}
	return taken, surely
}

// withIndex calls step with each table that may have a unique index of this name.
func (r *replay) withIndex(name string, step func(*catalog.Table)) {
	if !generatedName.MatchString(name) && !syntax.HasPlaceholder(name) {
		for _, t := range r.holders[name] {
			step(t)
		}
		return
	}
	for _, namesakes := range r.TablesByName {
		for _, t := range namesakes {
			step(t)
		}
	}
}

func (r *replay) dropIndex(name string) {
	r.withIndex(name, func(t *catalog.Table) { dropKey(t, name) })
	r.others[name] = r.others[name] && r.maybe
}

func dropKey(t *catalog.Table, name string) {
	isSure := slices.ContainsFunc(t.Keys, func(k *catalog.Key) bool { return k.Name == name && !k.Guessed && !k.Weak })
	if !isSure || strings.HasSuffix(strings.TrimRight(name, "0123456789"), "_idx") {
		t.DoubtKeys(name)
	}
	t.Keys = slices.DeleteFunc(t.Keys, func(k *catalog.Key) bool { return k.Name == name })
}

func (r *replay) dropConstraint(t *catalog.Table, name string) {
	dropKey(t, name)
	if !r.maybe {
		t.Checks = slices.DeleteFunc(t.Checks, func(c *catalog.Check) bool { return c.Name == name })
	}
	for _, key := range t.ForeignKeys {
		if key.Name == name && !key.Guessed && !r.maybe {
			key.Unlink()
		} else if key.MayBe(name) && (key.Guessed || r.maybe) {
			key.Doubtful = true
		}
	}
}

func (r *replay) renameKey(t *catalog.Table, from, to string) {
	i := slices.IndexFunc(t.Keys, func(k *catalog.Key) bool { return k.Name == from && !k.Guessed })
	if i < 0 || isVague(from+to) {
		t.DoubtKeys(from)
		return
	}
	t.Keys[i].Label = r.label(t, to, nil, "")
}

func (r *replay) renameConstraint(t *catalog.Table, from, to string) {
	r.renameKey(t, from, to)
	for _, key := range t.ForeignKeys {
		if key.Name == from && !key.Guessed && !isVague(from+to) {
			key.Label = r.label(t, to, nil, "")
		} else if isVague(from+to) && key.MayBe(from) {
			key.Guessed = true
		}
	}
}
