package ent

import (
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/orm"
)

// A builder is a type such as UserCreate or UserUpdateOne. Its setters fill fields of a mutation, and one of its
// methods turns each field that is filled into a change.
type builder struct {
	*source
	name, mutation string
	changes        []*change
}

// A change is what ent does if one of some fields of a mutation is filled.
type change struct {
	fields []string
	kind   kind
	// column is that of the entity's own table, if it changes one. asIs says that it gets the setter's value.
	column string
	asIs   bool
	isEdge bool
	// edge is set if it changes other rows. For a foreign key in those, to is that, and far is their ID.
	edge *edge
	// bothWays says that the edge is its own inverse, and through names the builder of a join table's other columns.
	bothWays bool
	through  string
}

type kind uint8

const (
	sets    kind = iota // or adds to an edge
	adjusts             // makes a column depend on its old value
	clears              // or removes from an edge
)

var (
	asksMutation = shape(`START if MAYBE _, ok := DONE MAYBE nodes := DONE r.mutation.NAME()`)
	setsID       = shape(`_spec.ID.Value = MAYBE & DONE NAME`)
	setsField    = shape(`_spec.NAME(TEXT, field.NAME MAYBE , NAME DONE)`)
	appendsJSON  = shape(`sqljson.Append(_, TEXT, value)`)
	setsEdge     = shape(`edge := &sqlgraph.EdgeSpec{Rel: sqlgraph.NAME, Inverse: NAME, Table: TEXT,
		Columns: MAYBE []string{ DONE TEXT ANY Bidi: NAME, Target: &sqlgraph.EdgeTarget{
		IDSpec: sqlgraph.NewFieldSpec(TEXT`)
	clearsEdge  = shape(`_spec.Edges.Clear = append(`)
	edgeColumns = shape(`createE := &NAME{`)
)

func (e *entity) builder(name string) *builder {
	if e.builders[name] != nil {
		return e.builders[name]
	}
	b := &builder{source: e.source, name: name, mutation: e.functions[name+".Mutation"].result()}
	e.builders[name] = b
	spec := e.functions[name+".createSpec"]
	if spec == nil {
		spec = e.functions[name+".sqlSave"]
	}
	if spec == nil {
		return b
	}
	for _, statement := range spec.Body.List {
		code := spec.spell(statement)
		if m := asksMutation.in(code); m != nil {
			if c := e.change(code); c != nil {
				c.fields, b.changes = b.fieldsRead(m[1]), append(b.changes, c)
			}
		}
	}
	return b
}

var fieldKinds = map[string]kind{"SetField": sets, "AddField": adjusts, "ClearField": clears}

// change reads one statement of the method that makes ent's specification of a write. It may return nil.
func (e *entity) change(code string) *change {
	if m := setsEdge.in(code); m != nil {
		return edgeChange(m, code)
	} else if m := setsID.in(code); m != nil {
		return &change{column: e.id, asIs: m[1] == "id"}
	} else if m := appendsJSON.in(code); m != nil {
		return &change{kind: adjusts, column: m[1]}
	} else if m := setsField.in(code); m != nil {
		if kind, ok := fieldKinds[m[1]]; ok {
			return &change{kind: kind, column: m[2], asIs: m[4] == "value" && m[3] != "TypeJSON"}
		}
	}
	return nil
}

func edgeChange(m []string, code string) *change {
	relation, inverse, table, columns, id := m[1], m[2] == "true", m[3], strings.Split(m[4], ","), m[6]
	c := &change{asIs: true, isEdge: true, bothWays: m[5] == "true"}
	if clearsEdge.in(code) != nil {
		c.kind = clears
	}
	if through := edgeColumns.in(code); through != nil {
		c.through = through[1]
	}
	switch {
	case relation == "M2M" && len(columns) == 2:
		if inverse {
			slices.Reverse(columns)
		}
		c.edge = &edge{join: table, near: columns[0], far: columns[1]}
	case relation == "M2O", relation == "O2O" && inverse:
		c.column = columns[0]
	case relation == "O2M", relation == "O2O":
		c.edge = &edge{table: table, to: columns[0], far: id}
		if c.bothWays {
			c.column = columns[0]
		}
	default:
		return nil
	}
	return c
}

var (
	readsField = shape(`r.NAME MAYBE [TEXT] DONE`)
	fillsField = shape(`r.NAME MAYBE [TEXT] DONE MAYBE [p0[_]] DONE = MAYBE NAME DONE`)
)

// fieldsRead returns the fields of the mutation that one of its getters looks at, itself or through another.
func (b *builder) fieldsRead(getter string) (fields []string) {
	for _, m := range readsField.all(b.functions[b.mutation+"."+getter].code()) {
		if b.functions[b.mutation+"."+m[1]] != nil && m[1] != getter {
			fields = append(fields, b.fieldsRead(m[1])...)
		} else {
			fields = append(fields, m[1]+" "+m[2])
		}
	}
	return fields
}

// changesBy returns what follows from a call of one of the mutation's setters.
func (b *builder) changesBy(setter string) (changes []*change) {
	for _, m := range fillsField.all(b.functions[b.mutation+"."+setter].code()) {
		for _, c := range b.changes {
			if m[3] != "nil" && slices.Contains(c.fields, m[1]+" "+m[2]) && !slices.Contains(changes, c) {
				changes = append(changes, c)
			}
		}
	}
	return changes
}

// An effect is a change that a call may make.
type effect struct {
	*change
	// values has one for a column, and any number for an edge. It has nil for one that is not known.
	values []orm.Value
	sure   bool
	// ifGiven says that it is sure unless its value is a nil pointer.
	ifGiven bool
	// isDefault says that ent makes it unless a call has.
	isDefault bool
}

var (
	setsMutation = shape(`START MAYBE r.mutation._(); DONE r.mutation.NAME(MAYBE p0 MAYBE ... DONE DONE);
		return r END`)
	setsUnlessNil = shape(`START if p0 != nil { MAYBE r = DONE r.NAME(*p0) }; return r END`)
	setsByEntity  = shape(`START return r.NAME(p0.ID) END`)
	setsByList    = shape(`START ids := make([]ANY, len(p0)); for _ := range p0 { ids[_] = p0[_].ID };
		return r.NAME(ids...) END`)
	setsDefault = shape(`r.mutation.NAME(v)`)
)

// effects returns what a setter does with some values, or nil if it is none.
func (b *builder) effects(setter string, values []orm.Value, sure bool) (effects []effect) {
	f := b.functions[b.name+"."+setter]
	if m := f.match(setsMutation); m != nil {
		for _, c := range b.changesBy(m[1]) {
			effects = append(effects, effect{change: c, values: values, sure: sure})
		}
		return effects
	} else if m := f.match(setsUnlessNil); m != nil {
		effects = b.effects(m[1], values, false)
		for i := range effects {
			effects[i].ifGiven = sure
		}
		return effects
	}
	for _, byEntities := range []pattern{setsByEntity, setsByList} {
		if m := f.match(byEntities); m != nil {
			var ids []orm.Value
			for _, v := range values {
				ids = append(ids, v.Field("ID"))
			}
			return b.effects(m[1], ids, sure)
		}
	}
	return nil
}

// defaults returns what the builder sets unasked.
func (b *builder) defaults() (effects []effect) {
	for _, m := range setsDefault.all(b.functions[b.name+".defaults"].code()) {
		for _, c := range b.changesBy(m[1]) {
			effects = append(effects, effect{change: c, values: []orm.Value{nil}, isDefault: true})
		}
	}
	return effects
}
