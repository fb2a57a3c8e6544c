package wire

// Messages carries protobuf messages. Generated code supplies protobuf's functions and types, so that only
// programs with messages link it: proto.Message, and protoreflect's Message, FieldDescriptor, MapKey and Value.
type Messages[
	M interface{ ProtoReflect() R }, R interface{ Range(func(F, V) bool) }, F any, K, V interface{ Interface() any },
] struct {
	Append    func([]byte, M) ([]byte, error)
	Unmarshal func([]byte, M) error
	Measure   func(R) (declaredFields, unknownBytes int)
}

// survey is the state of a walk over a message.
type survey struct {
	depth
	room int // encoded bytes still allowed
	heap int
}

// structBytes is roughly what a generated message struct weighs: its state, and an average for each field.
func structBytes(fields int) int { return allocated(40 + 14*fields) }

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
		fields, unknown := p.Measure(v)
		s.room, s.heap = s.room-unknown, s.heap+structBytes(fields)+allocated(unknown)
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
		var keySlot int
		v.Range(func(key K, elem V) bool {
			keySlot, slot = p.walk(s, key.Interface()), p.walk(s, elem.Interface())
			return true
		})
		s.heap += mapAllocated(v.Len(), keySlot, slot)
	}
	s.room--
	if s.room < 0 {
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
	fields, _ := p.Measure(m.ProtoReflect())
	d.heap += s.heap - structBytes(fields) // whoever made m counted it
}

// Key appends a message.
func (p *Messages[M, R, F, K, V]) Key(k *Key, m M) {
	k.Marshalled(marshal(nil, MaxKeyBytes, nil, func(e *Encoder) { p.Put(e, m) }))
}

// Recode copies src into the empty dst by encoding it. It is for messages with floats, since proto.Merge,
// and so proto.Clone, turn -0 into 0. Neither step can fail on a message that Read made.
func (p *Messages[M, R, F, K, V]) Recode(dst, src M) {
	data, _ := p.Append(nil, src)
	_ = p.Unmarshal(data, dst)
}

// CopyMessage points *p, unless it is nil, at a copy filled by merge: proto.Merge or Recode.
func CopyMessage[P ~*T, T, M any](p *P, merge func(dst, src M)) {
	if *p != nil {
		copied := new(T)
		merge(any(copied).(M), any((*T)(*p)).(M))
		*p = copied
	}
}

// CopyMessageValue is CopyMessage for a message that is not held by pointer.
func CopyMessageValue[T, M any](v *T, merge func(dst, src M)) {
	copied := v
	CopyMessage(&copied, merge)
	*v = *copied
}
