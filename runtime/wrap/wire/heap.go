package wire

import "math/bits"

// allocated approximates the size class that Go's allocator rounds n bytes up to.
func allocated(n int) int {
	step := 8
	switch {
	case n > 32<<10:
		step = 8 << 10
	case n > 256:
		step = 1 << (bits.Len(uint(n-1)) - 4)
	case n > 32:
		step = 16
	}
	return (n + step - 1) &^ (step - 1)
}

// mapAllocated approximates a map made for n entries: groups of eight slots with a control byte each,
// at most 7/8 full, in tables of up to 1024 slots.
func mapAllocated(n, keySize, elemSize int) int {
	const header, tableHeader, tableSlots, largestInline, word = 48, 40, 1024, 128, 8
	total, slot := header, 0
	for _, size := range [...]int{keySize, elemSize} {
		if size > largestInline {
			total += n * allocated(size)
			size = word
		}
		slot += size
	}
	if align := min(max(keySize, elemSize), word); align > 0 {
		slot = (max(slot, keySize%largestInline+1) + align - 1) / align * align
	}
	switch {
	case n == 0:
		return total
	case n <= 8:
		return total + allocated(8*(slot+1))
	}
	slots := 1 << bits.Len(uint(n*8/7-1))
	perTable := min(slots, tableSlots)
	return total + slots/perTable*(tableHeader+allocated(perTable*(slot+1)))
}
