package catalog

import (
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// A Key is a unique constraint or index.
type Key struct {
	Label
	Columns []*Column
	Primary bool
	// Weak says that two rows may share it: it is deferrable, may not exist, or has parts that are not understood.
	Weak bool
	// Lowered lists the columns that are unique in lower case. Only lists what the rows of a partial index have.
	Lowered []*Column
	Only    []Requirement
}

// A Requirement is that a column equals a constant or, if that has no kind, that it is NULL.
type Requirement struct {
	Column *Column
	syntax.Literal
}

// Action is what a foreign key does to the rows that refer to a changed one.
type Action string

// The actions that change rows, as the parser spells them.
const (
	Cascade    Action = "c"
	SetNull    Action = "n"
	SetDefault Action = "d"
)

// A ForeignKey ties Columns of Table to ToColumns of To.
type ForeignKey struct {
	Label
	Where              string
	Table, To          *Table
	Columns, ToColumns []*Column // ToColumns is nil if they are not known
	OnDelete, OnUpdate Action
	// Cleared are the columns that ON DELETE SET NULL or SET DEFAULT sets.
	Cleared []*Column
	// Doubtful says that it may not exist.
	Doubtful bool
	// Unvalidated says that old rows were not checked, and Lax that a check may be put off or left out.
	Unvalidated, Lax bool
}

// Holds reports whether every row that refers to another by this key finds it, whenever a statement ends.
func (k *ForeignKey) Holds() bool {
	isSure := func(t *Table) bool { return !t.Doubtful && !t.Unguarded && t.Unknown == "" && t.isWhole() }
	if k.Doubtful || k.Unvalidated || k.Lax || k.ToColumns == nil || !isSure(k.Table) || !isSure(k.To) {
		return false
	}
	// A trigger or a rule can keep an action from a row, which is then left without its parent.
	var events Event
	if k.OnDelete == Cascade {
		events |= OnDelete
	}
	if k.OnUpdate.ChangesRows() || k.OnDelete != Cascade && k.OnDelete.ChangesRows() {
		events |= OnUpdate
	}
	mayStop := func(trigger *Trigger) bool { return trigger.Before && trigger.Events&events != 0 }
	return !slices.ContainsFunc(k.Table.Family(), func(t *Table) bool {
		return len(t.Rules) > 0 || slices.ContainsFunc(t.Triggers, mayStop)
	})
}

// ChangesRows reports whether the action does more than refuse.
func (a Action) ChangesRows() bool { return a == Cascade || a == SetNull || a == SetDefault }

// Link adds the key to both of its tables.
func (k *ForeignKey) Link() {
	k.Table.ForeignKeys, k.To.Referrers = append(k.Table.ForeignKeys, k), append(k.To.Referrers, k)
}

// Unlink takes it out of them.
func (k *ForeignKey) Unlink() {
	k.Table.ForeignKeys, k.To.Referrers = Without(k.Table.ForeignKeys, k), Without(k.To.Referrers, k)
}

// A Label is the name of a key or a foreign key, by which a later migration may drop it.
type Label struct {
	Name string
	// Numbered is set if the server made the name up. It returns the name with another number at its end.
	Numbered func(number string) string
	// Guessed says that the server may have given it another number.
	Guessed bool
}

// MayBe reports whether name may be the label's, whatever number the server gave it.
func (l *Label) MayBe(name string) bool {
	if syntax.HasPlaceholder(name) || syntax.HasPlaceholder(l.Name) {
		return syntax.Matcher(name)(l.Name) || syntax.Matcher(l.Name)(name)
	}
	number := name[len(strings.TrimRight(name, "0123456789")):]
	return l.Name == name || l.Numbered != nil && l.Numbered(number) == name
}

// DoubtKeys weakens each key that may have this name. An index or a table that is not followed can have
// taken the name that a key seems to have.
func (t *Table) DoubtKeys(name string) {
	for _, key := range t.Keys {
		key.Weak = key.Weak || key.MayBe(name)
	}
}
