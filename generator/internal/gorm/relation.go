package gorm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"

	"github.com/cachewright/cachewright/generator/internal/orm"
)

// A relation is a field that holds the rows of another model.
type relation struct {
	*field
	owner, other *model
	// links leads from the owner's table to the other's. Through a join table there are two.
	links []link
	// isParent says that the owner belongs to the other.
	isList, isParent bool
}

// A link says that some columns of a child's table refer to a parent's.
type link struct {
	child, parent *model
	columns, keys []*field
	// kind is the column that names the parent's table, if the link is polymorphic.
	kind *field
}

// relation returns an error if a model has no association of this name that is understood.
func (r *Reader) relation(m *model, name string) (*relation, error) {
	f := m.association(name)
	if f == nil || slices.ContainsFunc(m.associations, func(o *field) bool { return o != f && o.name == name }) {
		return nil, fmt.Errorf("names %s, which is not one association of %s", name, m.name)
	}
	return r.relationAt(m, f)
}

func (r *Reader) relationAt(m *model, f *field) (*relation, error) {
	rel := &relation{field: f, owner: m, other: r.modelOf(f.typ), isList: isMany(f.typ)}
	switch {
	case f.tags.has("POLYMORPHIC") || f.tags.has("POLYMORPHICID") && f.tags.has("POLYMORPHICTYPE"):
		rel.addPolymorphic()
	case f.tags["MANY2MANY"] != "":
		if !r.hasJoinModels && !r.namesUnknown {
			rel.addJoinTable()
		}
	case f.tags["BELONGSTO"] != "" || !rel.isList && m == rel.other:
		rel.guess(true, false)
	case rel.isList:
		rel.guess(false)
	default:
		rel.guess(false, true)
	}
	if rel.links == nil || rel.other.table == "" {
		return nil, fmt.Errorf("uses the association %s.%s, which is not understood", m.name, f.name)
	}
	return rel, rel.other.problem
}

// pathFrom returns the way to the relation's rows, given that to its owner.
func (rel *relation) pathFrom(owner []string) []string {
	if rel.isList {
		return slices.Concat(owner, rel.path, []string{orm.Each})
	}
	return slices.Concat(owner, rel.path)
}

// mayHideRows reports whether several rows may match a field for one. gorm keeps the last, and nothing shows the rest.
func (rel *relation) mayHideRows() bool {
	return !rel.isList && (!rel.isParent || !slices.Equal(rel.links[0].keys, rel.other.primary))
}

// otherColumns returns those of the other model by which its rows find their owners.
func (rel *relation) otherColumns() []*field {
	far := rel.links[len(rel.links)-1]
	if rel.isParent || len(rel.links) == 2 {
		return far.keys
	}
	return far.columns
}

// savedColumns returns those of the owner that Association saves. gorm looks for them by name.
func (rel *relation) savedColumns() (columns []*field) {
	far := rel.links[len(rel.links)-1]
	for _, f := range far.withKind() {
		if own := rel.owner.find(f.name); own != nil && (rel.isParent || len(rel.links) == 2 || f == far.kind) {
			columns = append(columns, own)
		}
	}
	if rel.isParent {
		columns = append(columns, far.columns...)
	}
	return columns
}

// withKind returns all the child's columns that the link sets.
func (l link) withKind() []*field {
	if l.kind == nil {
		return l.columns
	}
	return append(slices.Clip(l.columns), l.kind)
}

// listed returns the columns that a tag lists. ok is false if the model lacks one.
func (m *model) listed(tag string) (list []*field, ok bool) {
	for name := range strings.SplitSeq(tag, ",") {
		if tag != "" {
			list = append(list, m.find(strings.TrimSpace(name)))
		}
	}
	return list, !slices.Contains(list, nil)
}

// guess tries in turn whether the owner belongs to the other, or has it. Like gorm, it stops at the first way that has
// any foreign key. It adds no link if that has only some.
func (rel *relation) guess(belongs ...bool) {
	for _, isParent := range belongs {
		l, stem := link{child: rel.other, parent: rel.owner}, rel.owner.name
		if isParent {
			l, stem = link{child: rel.owner, parent: rel.other}, rel.name
		}
		columns, hasColumns := l.child.listed(rel.tags["FOREIGNKEY"])
		keys, hasKeys := l.parent.keys(rel.tags["REFERENCES"])
		if !hasColumns || !hasKeys {
			continue
		}
		if columns == nil {
			columns = rel.foreignKeys(l.child, stem, keys)
		}
		if len(columns) == len(keys) && columns != nil {
			l.columns, l.keys = columns, keys
			rel.links, rel.isParent = []link{l}, isParent
		}
		if columns != nil {
			return
		}
	}
}

// keys returns the columns that a tag lists, or else the primary ones.
func (m *model) keys(tag string) (list []*field, ok bool) {
	if tag == "" {
		return m.primary, true
	}
	return m.listed(tag)
}

// foreignKeys returns the columns of a child whose names say that they refer to some keys.
func (rel *relation) foreignKeys(child *model, stem string, keys []*field) (columns []*field) {
	for _, key := range keys {
		names := []string{stem + key.name}
		if len(keys) == 1 {
			names = append(names, stem+"ID", stem+"Id")
		}
		// A field in the same embedded struct as the association comes first.
		var near, far []*field
		for _, name := range names {
			near, far = append(near, child.beside(rel.path, name)), append(far, child.find(name))
		}
		if column := cmp.Or(append(near, far...)...); column != nil {
			columns = append(columns, column)
		}
	}
	return columns
}

// beside returns the column with a Go name in the innermost embedded struct on a path, or nil.
func (m *model) beside(path []string, name string) *field {
	for depth := len(path) - 1; depth > 0; depth-- {
		for _, f := range m.columns {
			if f.name == name && slices.Equal(f.path[:len(f.path)-1], path[:depth]) {
				return f
			}
		}
	}
	return nil
}

func (rel *relation) addPolymorphic() {
	stem, l := rel.tags["POLYMORPHIC"], link{child: rel.other, parent: rel.owner}
	l.kind = l.child.find(cmp.Or(strings.TrimSpace(rel.tags["POLYMORPHICTYPE"]), stem+"Type"))
	l.columns = []*field{l.child.find(cmp.Or(strings.TrimSpace(rel.tags["POLYMORPHICID"]), stem+"ID"))}
	keys, ok := l.parent.keys(rel.tags["FOREIGNKEY"])
	if ok && len(keys) == 1 && l.kind != nil && l.columns[0] != nil {
		l.keys = keys
		rel.links = []link{l}
	}
}

func (rel *relation) addJoinTable() {
	names := rel.owner.naming
	join := &model{table: names.joinTable(rel.tags["MANY2MANY"]), naming: names}
	near, isNear := rel.joinLink(join, rel.owner, "FOREIGNKEY")
	far, isFar := rel.joinLink(join, rel.other, "REFERENCES")
	if isNear && isFar {
		join.primary, rel.links = join.columns, []link{near, far}
	}
}

// joinLink adds to a join table the columns that refer to one side, whose keys a tag may name.
func (rel *relation) joinLink(join, parent *model, tag string) (l link, ok bool) {
	l = link{child: join, parent: parent}
	l.keys, ok = parent.keys(rel.tags[tag])
	if !ok || l.keys == nil {
		return l, false
	}
	given := strings.Split(rel.tags["JOIN"+tag], ",")
	for i, key := range l.keys {
		name := parent.name + key.name
		switch isTaken := join.find(title(name)) != nil; {
		case i < len(given) && given[i] != "":
			name = strings.TrimSpace(given[i])
		case isTaken && rel.name != parent.name:
			name = inflection.Singular(rel.name) + key.name
		case isTaken:
			name += "Reference"
		}
		name = title(name)
		if join.find(name) == nil {
			own := tags{"TYPE": key.tags["TYPE"], "AUTOINCREMENT": "false"}
			join.addColumn(&field{name: name, column: join.naming.column(name), typ: key.typ, tags: own})
		}
		l.columns = append(l.columns, join.find(name))
	}
	return l, true
}

func title(name string) string { return strings.ToUpper(name[:1]) + name[1:] }
