package journal

import (
	"encoding/binary"

	"github.com/cachewright/cachewright/runtime/internal/local"
)

// Action is what an Op does. Its values are stored in Redis.
type Action byte

// The actions.
const (
	DropKey       Action = 'k' // Subject is a key
	DropTag       Action = 't' // Subject is a tag; Detail is a field to spare, or zero
	FilterAdd     Action = '+' // Subject is a filter; Detail is an item
	FilterRemove  Action = '-' // the item's row was deleted
	FilterChanged Action = 'f' // the filter has a new version
)

// Op is one step of an invalidation. It holds hashes, never a key's text.
type Op struct {
	Action          Action
	Subject, Detail uint64
}

// OpBytes is the length of an op in a message.
const OpBytes = 17

// Append adds the op to a message, which is nothing but ops.
func (op Op) Append(message []byte) []byte {
	message = append(message, byte(op.Action))
	message = binary.BigEndian.AppendUint64(message, op.Subject)
	return binary.BigEndian.AppendUint64(message, op.Detail)
}

// State is what follows the log.
type State interface {
	// Apply is given a message's ops, and the notes beside them. It reports false for an action that it does not know.
	Apply(ops []Op, notes []Note) bool
	// Forget drops all that the state holds and all that is in flight.
	Forget()
	// Sweep is told that a member has fallen silent.
	Sweep(local.Sweep)
}

// apply forgets everything on a message that it cannot read whole, such as a later release's.
func apply(state State, message, notes string) {
	ops := make([]Op, len(message)/OpBytes)
	for i := range ops {
		op := []byte(message[i*OpBytes:][:OpBytes])
		ops[i] = Op{Action(op[0]), binary.BigEndian.Uint64(op[1:]), binary.BigEndian.Uint64(op[9:])}
	}
	if len(message)%OpBytes != 0 || !state.Apply(ops, readNotes(notes, message)) {
		state.Forget()
	}
}
