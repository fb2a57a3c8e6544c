package journal

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
)

// A Note says which write the next ops of a message come from, and what is known of its rows.
// The ops are enough without it, and formats 1 and 2 ignore it.
type Note struct {
	// Covered has a byte for each of those ops, which is 1 if a fact says more exactly what the op drops.
	Covered string
	// Write and Fact are encoded. Either may be empty.
	Write, Fact string
}

// NewMessage encodes ops and their notes. Each note starts with the hash of the ops that it is about.
func NewMessage(ops []Op, notes []Note) Message {
	message, text := make([]byte, 0, OpBytes*len(ops)), make([]byte, 0, 256)
	for _, op := range ops {
		message = op.Append(message)
	}
	rest := message
	for _, n := range notes {
		end := OpBytes * len(n.Covered)
		text, rest = binary.BigEndian.AppendUint64(text, xxhash.Sum64(rest[:end])), rest[end:]
		for _, part := range [...]string{n.Covered, n.Write, n.Fact} {
			text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
		}
	}
	return Message{Ops: string(message), Notes: string(text)}
}

// readNotes returns none unless all fit the message. An instance of format 2 joins messages, but not their notes.
func readNotes(text, message string) (notes []Note) {
	for len(text) >= 8 {
		var n Note
		sum := binary.BigEndian.Uint64([]byte(text[:8]))
		text = text[8:]
		for _, part := range [...]*string{&n.Covered, &n.Write, &n.Fact} {
			length, size := binary.Uvarint([]byte(text[:min(len(text), binary.MaxVarintLen32)]))
			if size <= 0 || length > uint64(len(text)-size) {
				return nil
			}
			*part, text = text[size:][:length], text[size:][length:]
		}
		end := OpBytes * len(n.Covered)
		if end > len(message) || xxhash.Sum64String(message[:end]) != sum {
			return nil
		}
		notes, message = append(notes, n), message[end:]
	}
	if text != "" || message != "" {
		return nil
	}
	return notes
}
