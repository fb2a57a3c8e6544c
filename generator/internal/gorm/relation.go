package gorm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"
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
	var f *field
	for _, other := range m.others {
		if other.name == name && (f == nil || len(f.path) > 1) {
			f = other
		}
	}
	if f == nil {
		return nil, fmt.Errorf("names %s, which is no association of %s", name, m.name)
	}
	return r.relationAt(m, f)
}

func (r *Reader) relationAt(m *model, f *field) (*relation, error) {
	rel := &relation{field: f, owner: m, other: r.modelOf(f.typ)}
	_, rel.isList = rowType(f.typ)
	switch {
	case f.tags.has("POLYMORPHIC") || f.tags.has("POLYMORPHICID"):
		rel.addPolymorphic()
	case f.tags["MANY2MANY"] != "" && !r.hasJoinModels && !r.namesUnknown:
		r.addJoinTable(rel)
	case f.tags["MANY2MANY"] != "":
	case f.tags["BELONGSTO"] != "":
		_ = r.addLink(rel, true) || r.addLink(rel, false)
	case rel.isList:
		r.addLink(rel, false)
	default:
		_ = m != rel.other && r.addLink(rel, false) || r.addLink(rel, true) || r.addLink(rel, false)
	}
	if rel.links == nil || rel.other.table == "" {
		return nil, fmt.Errorf("uses the association %s.%s, which is not understood", m.name, f.name)
	}
	return rel, rel.other.problem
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

// addLink tries whether the owner belongs to the other, or else has it, by gorm's rules for finding foreign keys.
func (r *Reader) addLink(rel *relation, belongs bool) bool {
	l, stem := link{child: rel.other, parent: rel.owner}, rel.owner.name
	if belongs {
		l, stem = link{child: rel.owner, parent: rel.other}, rel.name
	}
	var hasColumns, hasKeys bool
	l.columns, hasColumns = l.child.listed(rel.tags["FOREIGNKEY"])
	l.keys, hasKeys = l.parent.listed(rel.tags["REFERENCES"])
	if l.keys == nil {
		l.keys = l.parent.primary
	}
	if !hasColumns || !hasKeys {
		return false
	}
	for _, key := range l.keys {
		if rel.tags["FOREIGNKEY"] != "" {
			break
		}
		column := l.child.find(stem + key.name)
		if len(l.keys) == 1 {
			column = cmp.Or(column, l.child.find(stem+"ID"), l.child.find(stem+"Id"), l.child.find(r.column(stem+"ID")))
		}
		l.columns = append(l.columns, column)
	}
	if len(l.columns) != len(l.keys) || l.columns == nil || slices.Contains(l.columns, nil) {
		return false
	}
	rel.links, rel.isParent = []link{l}, belongs
	return true
}

func (rel *relation) addPolymorphic() {
	stem, l := rel.tags["POLYMORPHIC"], link{child: rel.other, parent: rel.owner}
	l.kind = l.child.find(cmp.Or(strings.TrimSpace(rel.tags["POLYMORPHICTYPE"]), stem+"Type"))
	l.columns = []*field{l.child.find(cmp.Or(strings.TrimSpace(rel.tags["POLYMORPHICID"]), stem+"ID"))}
	keys, ok := l.parent.listed(rel.tags["FOREIGNKEY"])
	if l.keys = keys; keys == nil {
		l.keys = l.parent.primary
	}
	if ok && len(l.keys) == 1 && l.kind != nil && l.columns[0] != nil {
		rel.links = []link{l}
	}
}

func (r *Reader) addJoinTable(rel *relation) {
	join := &model{table: r.joinTable(rel.tags["MANY2MANY"])}
	var links []link
	for i, parent := range []*model{rel.owner, rel.other} {
		keys, ok := parent.listed(rel.tags[[]string{"FOREIGNKEY", "REFERENCES"}[i]])
		if keys == nil {
			keys = parent.primary
		}
		if !ok || keys == nil {
			return
		}
		l, given := link{child: join, parent: parent, keys: keys}, rel.tags[[]string{"JOINFOREIGNKEY", "JOINREFERENCES"}[i]]
		for j, key := range keys {
			name := rel.joinName(join, parent, key, strings.Split(given, ","), j)
			if join.find(name) == nil {
				join.columns = append(join.columns, &field{name: name, column: r.column(name), typ: key.typ})
			}
			l.columns = append(l.columns, join.find(name))
		}
		links = append(links, l)
	}
	join.primary, rel.links = join.columns, links
}

// joinName returns the Go name of the join table's column for the key at an index.
func (rel *relation) joinName(join, parent *model, key *field, given []string, index int) string {
	name := parent.name + key.name
	switch isTaken := join.find(title(name)) != nil; {
	case index < len(given) && given[index] != "":
		name = strings.TrimSpace(given[index])
	case isTaken && rel.name != parent.name:
		name = inflection.Singular(rel.name) + key.name
	case isTaken:
		name += "Reference"
	}
	return title(name)
}

func title(name string) string { return strings.ToUpper(name[:1]) + name[1:] }
