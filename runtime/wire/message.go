package wire

// Messages carries protobuf messages. Generated code supplies protobuf's functions and types, so that only
// programs with messages link it: proto.Message, and protoreflect's Message, FieldDescriptor, MapKey and Value.
type Messages[M interface{ ProtoReflect() R }, R interface{ Range(func(F, V) bool) }, F, K any, V interface{ Interface() any }] struct {
	Append    func([]byte, M) ([]byte, error)
	Unmarshal func([]byte, M) error
	Fields    func(R) int // how many the message declares
}

// survey is the state of a walk over a message.
type survey struct {
	depth
	room int // encoded bytes still allowed
	heap int
}

// What generated message structs weigh, roughly: their state, and the average field.
const messageBytes, messageFieldBytes, mapEntryBytes = 40, 14, 16

// walk fails on a cycle or a huge message, on which protobuf would overflow the stack or never finish.
// It returns the size of the value's slot in a list.
func (p *Messages[M, R, F, K, V]) walk(s *survey, value any) (slot int) {
	slot = 8
	switch v := value.(type) {
	case string:
		s.room, s.heap, slot = s.room-len(v), s.heap+allocated(len(v)), 16
	case []byte:
		s.room, s.heap, slot = s.room-len(v), s.heap+allocated(len(v)), 24
	case R:
		s.Enter()
		s.heap += allocated(messageBytes + messageFieldBytes*p.Fields(v))
		v.Range(func(_ F, field V) bool {
			p.walk(s, field.Interface())
			return true
		})
		s.Leave()
	case interface {
		Len() int
		Get(int) V
	}:
		size := 0
		for i := range v.Len() {
			size += p.walk(s, v.Get(i).Interface())
		}
		s.heap += allocated(size)
	case interface {
		Len() int
		Range(func(K, V) bool)
	}:
		v.Range(func(_ K, elem V) bool {
			slot = p.walk(s, elem.Interface())
			s.heap += mapEntryBytes
			return true
		})
		s.heap += mapAllocated(v.Len(), 16, slot)
	}
	if s.room--; s.room < 0 {
		fail(ErrTooLarge)
	}
	return slot
}

// Put writes a message.
func (p *Messages[M, R, F, K, V]) Put(e *Encoder, m M) {
	p.walk(&survey{depth: e.depth, room: e.limit - (len(e.buf) - e.start)}, m.ProtoReflect())
	e.Marshalled(p.Append(nil, m))
}

// Read reads into a message.
func (p *Messages[M, R, F, K, V]) Read(d *Decoder, m M) {
	data := d.text()
	d.Check(p.Unmarshal([]byte(data), m))
	s := survey{depth: d.depth, room: 2 * len(d.data)}
	p.walk(&s, m.ProtoReflect())
	d.heap += s.heap - allocated(messageBytes+messageFieldBytes*p.Fields(m.ProtoReflect())) // whoever made m counted it
}

// Key appends a message.
func (p *Messages[M, R, F, K, V]) Key(k *Key, m M) {
	codec := Codec[M]{Encode: p.Put}
	k.Marshalled(codec.Marshal(nil, m, MaxKeyBytes))
}

// CopyMessage points *p, unless it is nil, at a copy made by clone, which is proto.Clone.
func CopyMessage[P ~*T, T, M any](p *P, clone func(M) M) {
	if *p != nil {
		*p = any(clone(any((*T)(*p)).(M))).(*T)
	}
}

// CopyMessageValue is CopyMessage for a message that is not held by pointer.
func CopyMessageValue[T, M any](v *T, clone func(M) M) {
	copied := v
	CopyMessage(&copied, clone)
	*v = *copied
}
