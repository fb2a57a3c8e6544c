package model

import (
	"strconv"
	"strings"

	"github.com/cachewright/cachewright/internal/rows"
)

// An Effect says why a write drops what it does of one read.
type Effect struct {
	Basis  Basis
	Reason string
	// Remedy says what would narrow a drop that is whole.
	Remedy string
}

// Basis says what an [Effect] rests on.
type Basis string

// The bases.
const (
	Derived Basis = "derived" // from the SQL
	Checked Basis = "checked" // a directive says so, and the SQL agrees
	Listed  Basis = "tables"  // from what cache:tables claims
	Claimed Basis = "claimed" // a directive says so, and nothing can confirm it
	Default Basis = "default" // nothing is known, so all is dropped
)

// Spell names a drop's key as a directive would, and then what else the entries have.
func (w *Write) Spell(read *Read, d rows.Drop) string {
	var parts, others []string
	for i, p := range d.Pairs {
		value := string(p.Change.Constant)
		if p.Change.Slot > 0 {
			value = w.Slots[p.Change.Slot-1].Value.Source
		} else if p.Change.Kind == rows.Text {
			value = strconv.Quote(value)
		}
		if i < d.Parts {
			parts = append(parts, value)
		} else {
			others = append(others, p.Read.Column+" = "+value)
		}
	}
	if d.Parts < len(read.Key) {
		parts = append(parts, "_")
	}
	text := read.Name + "(" + strings.Join(parts, ", ") + ")"
	if others != nil {
		text += " with " + strings.Join(others, " and ")
	}
	if d.Absences && d.Parts < max(len(read.Key), 1) {
		text += " if absent"
	}
	if slot := ConditionOf(d); slot > 0 {
		text += " when " + w.Slots[slot-1].Value.Source
	}
	return text
}

// ConditionOf returns the slot of the value that must be true for a drop to be made, or 0.
func ConditionOf(d rows.Drop) int {
	for _, p := range d.Constants {
		if p.Read.Column == rows.Condition {
			return p.Change.Slot
		}
	}
	return 0
}

// IsAlwaysWhole reports whether a drop takes its read whole, and has no condition.
func IsAlwaysWhole(d rows.Drop) bool { return d.IsWhole() && ConditionOf(d) == 0 }
