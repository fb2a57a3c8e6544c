// Package ent spells the calls of ent's generated client as SQL, and reads its tables.
//
// What a predicate, a setter or an edge means is learnt from its generated body, which must have a known shape.
// Only the methods that every builder has, such as Where and Save, are known by their names.
package ent

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/orm"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

var (
	errShape  = errors.New("are not as ent's known releases generate them")
	errUnseen = errors.New("uses a builder that is begun out of its sight")
)

// A Reader reads the clients that ent has generated in one program. It is not safe for concurrent use.
type Reader struct {
	program *load.Program
	sources map[string]*source // by import path
}

// NewReader returns a reader that has read nothing yet.
func NewReader(program *load.Program) *Reader { return &Reader{program, map[string]*source{}} }

// Read spells a chain that is sent. Its error follows a method's name.
func (r *Reader) Read(chain orm.Chain) (*orm.Query, error) {
	s := &spelling{source: r.source(library.Path(chain[len(chain)-1].Func)), Query: &orm.Query{}}
	if e := s.start(chain); e != nil && slices.ContainsFunc(chain, s.isWrite) {
		s.write(e, chain)
	} else if e != nil {
		s.read(chain)
	}
	if s.err != nil {
		return nil, s.err
	}
	return s.Query, nil
}

// A spelling is the reading of one chain. It goes on after the first problem, which it keeps.
type spelling struct {
	*source
	*orm.Query
	// Statement is the one that is being spelt.
	*orm.Statement
	aliases, parts int
	err            error
}

func (s *spelling) fail(err error) { s.err = cmp.Or(s.err, err) }

func (s *spelling) refuse(c *orm.Call) {
	s.fail(fmt.Errorf("calls %s.%s, which is not understood", c.Func.Pkg().Name(), library.Name(c.Func)))
}

// spend counts a part that may hold others, and reports whether to read it. A loop can make one hold itself.
func (s *spelling) spend() bool {
	const maxParts = 200
	if s.parts++; s.parts > maxParts {
		s.fail(errors.New("builds a query that has too many parts, or that nests in a loop"))
	}
	return s.err == nil
}

// isOfSQL reports whether a call is of one of these functions of ent's package sql.
func isOfSQL(c *orm.Call, names ...string) bool {
	return library.Path(c.Func) == "entgo.io/ent/dialect/sql" && slices.Contains(names, library.Name(c.Func))
}

// body returns the generated function that a call runs, or nil.
func (s *spelling) body(c *orm.Call) *function {
	return s.reader.source(library.Path(c.Func)).functions[library.Name(c.Func)]
}

// receiver returns the name of the type whose method a call runs.
func receiver(c *orm.Call) string { return owner(c.Func) }

func owner(method *types.Func) string {
	name, _, _ := strings.Cut(library.Name(method), ".")
	return name
}

// starts reports whether a call is made on a client or an entity, and so makes a new builder.
func (s *spelling) starts(c *orm.Call) bool {
	e := s.entity(receiver(c))
	return e != nil && receiver(c) != e.query
}

// start returns the entity that a chain begins with. It fails if the builder may come from elsewhere.
func (s *spelling) start(chain orm.Chain) *entity {
	isUnseen := func(c *orm.Call) bool {
		return !s.starts(c) && (c.Receiver == nil ||
			slices.ContainsFunc(c.Receiver.Choices(), func(v orm.Value) bool { return v.Made() == nil && !v.IsZero() }))
	}
	i := slices.IndexFunc(chain, s.starts)
	if i < 0 || !chain[i].Sure && slices.ContainsFunc(chain, isUnseen) {
		s.fail(errUnseen)
		return nil
	}
	return s.entity(receiver(chain[i]))
}

// add adds the statement that spell returns.
func (s *spelling) add(spell func() string) {
	s.Statement = &orm.Statement{}
	s.Statements = append(s.Statements, s.Statement)
	s.SQL = spell()
}

// A table is the alias of one in a statement.
type table string

func (s *spelling) newTable() table {
	s.aliases++
	return table(fmt.Sprint("t", s.aliases))
}

func (t table) column(name string) string { return string(t) + "." + syntax.Quote(name) }

func (t table) columns(names []string) (list []string) {
	for _, name := range names {
		list = append(list, t.column(name))
	}
	return list
}

func (t table) of(name string) string { return syntax.Quote(name) + " AS " + string(t) }

// output returns an entry of a select list whose column ends up at a path of the result.
func (s *spelling) output(column string, path ...string) string {
	name := fmt.Sprint("c", len(s.Outputs))
	s.Outputs = append(s.Outputs, orm.Output{Name: name, Path: path})
	return column + " AS " + name
}

// bind spells a value, which is nil if it is not known.
func (s *spelling) bind(v orm.Value) string {
	if v == nil {
		return s.Bind(nil)
	}
	return orm.Literal(s.Statement, v)
}

// items returns the elements of a list. If its length is not known they are all that any may be, and sure is false.
func items(list orm.Value) (_ []orm.Value, sure bool) {
	if list.IsZero() {
		return nil, true
	} else if all, known := list.Items(); known {
		return all, true
	}
	return []orm.Value{list.Each()}, false
}

// made returns each call that may have made a value. It fails, with what the value is, if it may come from elsewhere.
func (s *spelling) made(v orm.Value, what string) (calls []*orm.Call) {
	for _, choice := range v.Choices() {
		if c := choice.Made(); c != nil {
			calls = append(calls, c)
		} else if !choice.IsZero() { // ent would panic
			s.fail(fmt.Errorf("gives ent %s that is not one of its own, or that is made out of sight", what))
		}
	}
	return calls
}

// allMade is made for each element of a list.
func (s *spelling) allMade(list orm.Value, what string) (calls []*orm.Call) {
	all, _ := items(list)
	for _, item := range all {
		calls = append(calls, s.made(item, what)...)
	}
	return calls
}

// names returns the texts that a list may have. sure says that it has them all, and known that it has no others.
func names(list orm.Value) (texts []string, sure, known bool) {
	all, sure := items(list)
	for _, item := range all {
		if item.Texts() == nil {
			return nil, false, false
		}
		texts, sure = append(texts, item.Texts()...), sure && len(item.Texts()) == 1
	}
	return texts, sure, true
}

// added returns the calls that a function makes on the builder that it is given.
func (s *spelling) added(function orm.Value) orm.Chain {
	chain, known := function.Chain()
	if !known {
		s.fail(errors.New("gives ent a function that cannot be followed"))
	}
	return chain
}
