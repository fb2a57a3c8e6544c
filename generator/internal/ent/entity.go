package ent

import (
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
)

// An entity is a type of ent's, and its table.
type entity struct {
	*source
	// These name the generated types.
	name, client, query string

	table string
	// id is "" for an edge with a schema of its own and a key of two columns.
	id      string
	columns []string
	// hidden are the foreign keys that have no exported field.
	hidden []string
	// fields holds the field of each column, and plain the exported ones that get just what the database has.
	fields, plain map[string]string
}

var (
	querySpec = shape(`sqlgraph.NewQuerySpec(TEXT, TEXT, MAYBE sqlgraph.NewFieldSpec(TEXT DONE`)
	scanned   = shape(`START TEXT: ANY r.NAME = `)
	// scannedAsIs leaves out the types that decode themselves.
	scannedAsIs = regexp.MustCompile(`\( \* (sql \. Null(Int64|Bool|String)|uuid \. UUID) \)`)
)

// entity returns the one that a generated type is, or is the client or the query of. It may return nil.
func (s *source) entity(typeName string) *entity {
	if s.entities != nil {
		return s.entities[typeName]
	}
	s.entities = map[string]*entity{}
	for name, f := range s.functions {
		client, isQuery := strings.CutSuffix(name, ".Query")
		if !isQuery {
			continue
		}
		query := f.result()
		if spec := s.functions[query+".querySpec"].match(querySpec); spec != nil {
			e := &entity{
				source: s, name: s.functions[query+".sqlAll"].result(), client: client, query: query,
				table: spec[1], columns: strings.Split(spec[2], ","), id: spec[3],
				fields: map[string]string{}, plain: map[string]string{},
			}
			e.learnFields()
			s.entities[e.name], s.entities[client], s.entities[query] = e, e, e
		}
	}
	return s.entities[typeName]
}

func (e *entity) learnFields() {
	for _, clause := range strings.Split(e.functions[e.name+".assignValues"].code(), " case ") {
		if m := scanned.in(clause); m != nil {
			e.fields[m[1]] = m[2]
			if !token.IsExported(m[2]) {
				e.hidden = append(e.hidden, m[1])
			} else if scannedAsIs.MatchString(clause) {
				e.plain[m[1]] = m[2]
			}
		}
	}
}

// named returns some columns or, for nil, all that ent lets a caller name.
func (e *entity) named(columns []string) []string {
	if columns == nil {
		return slices.Concat(e.columns, e.hidden)
	}
	return columns
}

// columnOf returns the column of a field, or "".
func (e *entity) columnOf(field string) string {
	for column, name := range e.fields {
		if name == field {
			return column
		}
	}
	return ""
}

// An edge leads from rows whose column "from" equals the column "to" of a table, or is tied to it by a join table.
type edge struct {
	from, table, to string
	// join is "" if there is none. Its column near equals from, and far equals to.
	join, near, far string
}

var (
	newStep = shape(`sqlgraph.NewStep(sqlgraph.From(TEXT, TEXT ANY), MAYBE sqlgraph.To(TEXT, TEXT), DONE
		sqlgraph.Edge(sqlgraph.NAME, NAME, TEXT, TEXT`)
	namedStep = shape(`NAME()`)
)

// step returns the edge that a function makes with sqlgraph.NewStep, itself or in the first function that it calls.
// Its table is "" if the function does not say.
func (f *function) step() (_ edge, ok bool) {
	m := f.match(newStep)
	if named := f.match(namedStep); m == nil && named != nil {
		m = f.functions[named[1]].match(newStep)
	}
	if m == nil {
		return edge{}, false
	}
	e := edge{from: m[2], table: m[3], to: m[4]}
	relation, inverse, table, columns := m[5], m[6] == "true", m[7], strings.Split(m[8], ",")
	switch {
	case relation == "M2M" && len(columns) == 2:
		if inverse {
			slices.Reverse(columns)
		}
		e.join, e.near, e.far = table, columns[0], columns[1]
	case relation == "M2O", relation == "O2O" && inverse:
		e.from = columns[0]
	case relation == "O2M", relation == "O2O":
		e.table, e.to = table, columns[0]
	default:
		return e, false
	}
	return e, true
}

// reversed returns the same edge from its other end.
func (e edge) reversed(table string) edge {
	return edge{from: e.to, table: table, to: e.from, join: e.join, near: e.far, far: e.near}
}

// A loading is an edge that a query loads eagerly.
type loading struct {
	edge
	target *entity
	// path leads from an entity to those of the edge. It is nil if they have no exported field.
	path []string
}

var (
	withEdge = shape(`START query := (&NAME{config: r.config}).Query(); for _, opt := range _ { opt(query) };
		MAYBE if ANY }; DONE r.NAME MAYBE [p0] DONE = query; return r END`)
	loadsEdge = shape(`query := MAYBE range DONE r.NAME ANY r.NAME(p0, query, nodes, ANY func(n *_, e *_) {
		MAYBE n.Edges.NAME = MAYBE NAME( DONE DONE`)
	byTheirKey = shape(`s.Where(sql.InValues(s.C(TEXT), fks...))`)
	byOwnKey   = shape(`fk := MAYBE * DONE p2[i].NAME; ANY p1.Where(_.IDIn(ids...))`)
	byJoin     = shape(`joinT := sql.Table(TEXT); ANY s.Join(joinT).On(s.C(TEXT), joinT.C(TEXT));
		s.Where(sql.InValues(joinT.C(TEXT), edgeIDs...))`)
)

// load returns what a method such as WithPosts loads, or nil.
func (e *entity) load(with *function) *loading {
	m := with.match(withEdge)
	if m == nil || e.entity(m[1]) == nil {
		return nil
	}
	for _, loaded := range loadsEdge.all(e.functions[e.query+".sqlAll"].code()) {
		if loaded[1] != m[2] {
			continue
		}
		l, loader := &loading{target: e.entity(m[1])}, e.functions[e.query+"."+loaded[2]]
		if key := loader.match(byTheirKey); key != nil {
			l.edge = edge{from: e.id, to: key[1]}
		} else if key := loader.match(byOwnKey); key != nil {
			l.edge = edge{from: e.columnOf(key[1]), to: l.target.id}
		} else if key := loader.match(byJoin); key != nil {
			l.edge = edge{from: e.id, to: key[2], join: key[1], far: key[3], near: key[4]}
		}
		if l.table = l.target.table; l.from == "" {
			return nil
		} else if loaded[4] == "append" {
			l.path = []string{"Edges", loaded[3], orm.Each}
		} else if loaded[3] != "" {
			l.path = []string{"Edges", loaded[3]}
		}
		return l
	}
	return nil
}
