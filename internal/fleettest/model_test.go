package fleettest

import "fmt"

// The table has a fixed number of slots. Each write takes one slot to its next
// version, and the row follows from those two numbers. So any answer can be
// judged with no record of the history.
const (
	slots = 64
	// A life is a create, six updates and a delete. Each life has a new ID.
	life = 8
	// idStride leaves room for slots that the workload does not use.
	idStride = 1 << 20
	// So many slots move between the same two shelves.
	shelfMates = 4
)

func firstVersion(slot int) int64 { return int64(slot % life) }
func creates(version int64) bool  { return version%life == 0 }
func deletes(version int64) bool  { return version%life == life-1 }

// itemAt returns a version of a slot's row. Codes come round again, also under another ID.
func itemAt(slot int, version int64) Item {
	return Item{
		ID:      version/life*idStride + int64(slot),
		Code:    fmt.Sprintf("%d/%d", slot, version/2%3),
		Shelf:   slot/shelfMates*2 + int(version/3%2),
		Slot:    slot,
		Version: version,
	}
}

// answer is what one read said of one slot.
type answer struct {
	query   string
	slot    int
	matches func(Item) bool // the query's condition
	got     *Item           // nil for no row
}

// rightAt reports whether the database would have given the answer at a version.
func (a answer) rightAt(version int64) bool {
	item := itemAt(a.slot, version)
	if deletes(version) || !a.matches(item) {
		return a.got == nil
	}
	return a.got != nil && *a.got == item
}
