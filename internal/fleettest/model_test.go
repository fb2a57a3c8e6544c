package fleettest

import "strconv"

// The table has a fixed number of slots. Each write takes one slot to its next
// version, and the row follows from those two numbers. So any answer can be
// judged with no record of the history.
const (
	slots = 1024
	// A life is a create, six updates and a delete. Each life has a new ID.
	life = 8
	// idStride leaves room for slots that the workload does not use.
	idStride = 1 << 20
	// So many slots move between the same two shelves.
	shelfMates = 4
	shelves    = slots / shelfMates * 2
)

// nameSlot is where the ledger counts the versions of a shelf's name. The name is that number.
func nameSlot(shelf int) int { return slots + shelf }

func firstVersion(slot int) int64 { return int64(slot % life) }
func creates(version int64) bool  { return version%life == 0 }
func deletes(version int64) bool  { return version%life == life-1 }

// codes are made ahead, since the checker needs several rows for each read.
var codes = func() (made [len(memory{})][3]string) {
	for slot := range made {
		for i := range made[slot] {
			made[slot][i] = strconv.Itoa(slot) + "/" + strconv.Itoa(i)
		}
	}
	return made
}()

// itemAt returns a version of a slot's row. Codes come round again, also under another ID.
func itemAt(slot int, version int64) Item {
	return Item{
		ID:      version/life*idStride + int64(slot),
		Code:    codes[slot][version/2%3],
		Shelf:   slot/shelfMates*2 + int(version/3%2),
		Slot:    slot,
		Version: version,
	}
}

func hasID(id int64) func(Item) bool      { return func(item Item) bool { return item.ID == id } }
func hasCode(code string) func(Item) bool { return func(item Item) bool { return item.Code == code } }
func hasShelf(shelf int) func(Item) bool  { return func(item Item) bool { return item.Shelf == shelf } }

// named is the answer of a join about a shelf's name.
func named(query string, shelf int, version int64) answer {
	return answer{query: query, slot: nameSlot(shelf), got: &Item{Shelf: shelf, Version: version}}
}

// lastWrites are an update with a new code and shelf, a delete and a create.
func lastWrites() []Item {
	return []Item{itemAt(5, firstVersion(5)+1), itemAt(6, firstVersion(6)+1), itemAt(7, firstVersion(7)+1)}
}

// nextWrites has a row for each step of a life, in no list with another.
// Its slot's first write changes what is read with any of its keys.
func nextWrites() (likes []Item) {
	for i := range life {
		slot := i * (life + 1)
		version := firstVersion(slot) + 1
		if deletes(version) {
			version--
		}
		likes = append(likes, itemAt(slot, version))
	}
	return likes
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
	if a.slot >= nameSlot(0) {
		return a.got.Version == version
	}
	item := itemAt(a.slot, version)
	if deletes(version) || !a.matches(item) {
		return a.got == nil
	}
	return a.got != nil && *a.got == item
}
