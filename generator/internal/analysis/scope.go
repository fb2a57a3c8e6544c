package analysis

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// An occurrence is one mention of a table.
type occurrence struct {
	table *catalog.Table
	used  summary.Columns
	// conditions are what a row must satisfy to make any difference.
	conditions []condition
	// confined is what policies fix in the rows that it can see.
	confined fixes
	path     []step
	// tests is the analysis's.
	tests *[]cell
	placement
}

// A cell is a column of an occurrence.
type cell struct {
	of     *occurrence
	column *catalog.Column
}

// A term is what is known of an expression: that it equals a cell or some values, unless it is NULL.
// The zero term says nothing.
type term struct {
	cell   cell
	values []summary.Value
	// kind is Inexact for an argument, which takes the type of what it meets.
	kind summary.Kind
	// use is set for an argument that nothing has given a type yet.
	use *use
	// row is set if it is a unique key of a row that a subquery has found.
	row *foundRow
	// isNull is set only on the right of an equality, which then says that the left is NULL.
	isNull bool
}

// A field is a column of a relation.
type field struct {
	name string
	term
	// source is its expression in a select list, unless that is just a column.
	source *ast.Node
	// inputs are the cells that it is worked out from. They are tested only where the field is.
	inputs []cell
}

func (f field) use() term {
	if o := f.cell.of; o != nil {
		o.used, *o.tests = o.used.With(f.cell.column.Name), append(*o.tests, f.cell)
	}
	for _, input := range f.inputs {
		*input.of.tests = append(*input.of.tests, input)
	}
	return f.term
}

// A relation is anything with columns that a FROM can name.
type relation struct {
	qualifier, name string
	fields          []field
	// open says that it has other columns too, at places that are not known.
	open bool
	// tables are those whose rows it gives unchanged.
	tables []*occurrence
	// flat are those that reach it through joins and plain subqueries alone, so that each of its rows
	// has one of theirs.
	flat []*occurrence
}

// useAll is for a whole row, and for a name that may be a system column or one that the schema lacks.
func (r *relation) useAll() {
	for _, o := range r.tables {
		o.used.All = true
	}
	for _, o := range r.flat {
		*o.tests = append(*o.tests, cell{of: o})
	}
	r.tested() // it may pass on a column of an outer query
}

// as returns r under an alias.
func (r *relation) as(alias *ast.Alias) *relation {
	if alias == nil {
		return r
	}
	renamed := r.withNames(syntax.Names(alias.Colnames))
	renamed.qualifier, renamed.name = "", alias.Aliasname
	return renamed
}

func (r *relation) withNames(names []string) *relation {
	if len(names) > 0 && r.open {
		r.useAll()
		return &relation{name: r.name, open: true}
	}
	renamed := *r
	renamed.fields = slices.Clone(r.fields)
	for i := range min(len(names), len(r.fields)) {
		renamed.fields[i].name = names[i]
	}
	return &renamed
}

// tested counts every field as tested, for a place where their later uses go unseen.
func (r *relation) tested() *relation {
	for _, f := range r.fields {
		f.use()
	}
	return r
}

// opaque returns r with nothing known of its values.
func (r *relation) opaque() *relation {
	bare := &relation{name: r.name, open: r.open}
	for _, f := range r.tested().fields {
		bare.fields = append(bare.fields, field{name: f.name})
	}
	return bare
}

// A scope holds the names of one level of a query.
type scope struct {
	outer *scope
	// named are the relations that a qualifier can name, and unnamed those whose columns need none.
	named, unnamed []*relation
	queries        map[string]*relation // of WITH
}

func (s *scope) with(items ...item) *scope {
	inner := &scope{outer: s}
	for _, it := range items {
		inner.named, inner.unnamed = append(inner.named, it.named...), append(inner.unnamed, it.whole)
	}
	return inner
}

func (s *scope) query(name string) *relation {
	for ; s != nil; s = s.outer {
		if r := s.queries[name]; r != nil {
			return r
		}
	}
	return nil
}

// relations returns those of the nearest level that has any with this name.
func (s *scope) relations(qualifier, name string) (found []*relation) {
	for ; s != nil && found == nil; s = s.outer {
		for _, r := range s.named {
			if r.name == name && (qualifier == "" || r.qualifier == qualifier) {
				found = append(found, r)
			}
		}
	}
	return found
}

// lookup uses the columns with this name. It is sure if there is one, and can be no other.
func (a *analysis) lookup(relations []*relation, name string) (t term, found, sure bool) {
	sure = true
	for _, r := range relations {
		sure = sure && !r.open
		for _, f := range r.fields {
			if a.catalog.SameColumn(f.name, name) {
				t, found, sure = f.use(), true, sure && !found
			}
		}
	}
	return t, found, sure
}

// column looks for an unqualified name, from the inside out.
func (a *analysis) column(name string, s *scope) (t term, found, sure bool) {
	for sure = true; s != nil && !found; s = s.outer {
		var here bool
		t, found, here = a.lookup(s.unnamed, name)
		sure = sure && here
	}
	return t, found, sure
}

func (s *scope) useAll() {
	for ; s != nil; s = s.outer {
		for _, r := range s.unnamed {
			r.useAll()
		}
	}
}

func (a *analysis) reference(ref *ast.ColumnRef, s *scope) term {
	names := syntax.Names(ref.Fields)
	if len(names) == 1 {
		return a.unqualified(names[0], s)
	}
	qualifier, table := syntax.Name(ref.Fields[:len(names)-1])
	name, relations := names[len(names)-1], s.relations(qualifier, table)
	if relations == nil {
		if len(names) == 2 && a.routine != nil {
			return a.routine.field(table, name)
		}
		s.useAll()
		return term{}
	}
	t, found, sure := a.lookup(relations, name)
	if !found {
		for _, r := range relations {
			r.useAll()
		}
		a.callNamed("", name) // t.f may mean f(t)
	}
	if !sure || a.routine.mayHide(table) {
		return term{}
	}
	return t
}

func (a *analysis) unqualified(name string, s *scope) term {
	t, found, sure := a.column(name, s)
	if !found && syntax.HasPlaceholder(name) {
		a.unknown("has an expression that is filled in by a migration")
	}
	if !found {
		var isVariable bool
		t, isVariable = a.routine.variable(name)
		if s.relations("", name) != nil {
			t = term{}
			for _, r := range s.relations("", name) {
				r.useAll()
			}
		} else if !isVariable {
			s.useAll()
		}
	}
	if !sure || found && a.routine.mayHide(name) {
		return term{}
	}
	return t
}
