package values

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	codec "github.com/cachewright/cachewright/runtime/wrap/wire"
	"google.golang.org/protobuf/types/known/structpb"

	"example.com/values/foreign"
)

func codecOf[V any](name string) *codec.Codec[V] { return valueCases[name].(valueOf[V]).Codec }

func marshalError[V any](name string, value V) error {
	_, err := codec.Marshal(codecOf[V](name), nil, value, 4<<20)
	return err
}

// keyText returns a key, or "failed".
func keyText[K any](cases map[string]keyCase, name string, value K) string {
	if text, ok := cases[name].(keyOf[K]).text(value); ok {
		return text
	}
	return "failed"
}

func chain(length int) (head *Node) {
	for range length {
		head = &Node{Left: head}
	}
	return head
}

func unfitValues() (ring, doubling *Node, loop map[string]any, message, doublingMessage *structpb.Value) {
	ring = &Node{}
	ring.Left, ring.Right = ring, ring
	doublingMessage = structpb.NewNullValue()
	for range 100 {
		doubling = &Node{Left: doubling, Right: doubling}
		doublingMessage = structpb.NewListValue(&structpb.ListValue{Values: []*structpb.Value{doublingMessage, doublingMessage}})
	}
	loop = map[string]any{}
	loop["a"], loop["b"] = loop, loop
	list := &structpb.ListValue{}
	message = structpb.NewListValue(list)
	list.Values = append(list.Values, message)
	return ring, doubling, loop, message, doublingMessage
}

func TestUnfitValues(t *testing.T) {
	ring, doubling, loop, message, doublingMessage := unfitValues()
	list := make(List, 1)
	list[0] = list
	// One zone named ABC, an hour east, in the format of a zone file.
	const zoneFile = "TZif\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" +
		"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x04" + "\x00\x00\x0e\x10\x00\x00ABC\x00"
	customZone := func(name string) []time.Time {
		return []time.Time{time.Unix(0, 0).In(must(time.LoadLocationFromTZData(name, []byte(zoneFile))))}
	}
	for name, c := range map[string]struct{ got, want error }{
		"cycle":                     {marshalError("Node", ring), codec.ErrTooDeep},
		"cycle of slices":           {marshalError("List", list), codec.ErrTooDeep},
		"cycle in any":              {marshalError[any]("Any", loop), codec.ErrTooDeep},
		"cycle in a message":        {marshalError("Messages", &Messages{Value: message}), codec.ErrTooDeep},
		"deepest":                   {marshalError("Node", chain(codec.MaxDepth)), nil},
		"too deep":                  {marshalError("Node", chain(codec.MaxDepth+1)), codec.ErrTooDeep},
		"exponential":               {marshalError("Node", doubling), codec.ErrTooLarge},
		"exponential message":       {marshalError("Messages", &Messages{Value: doublingMessage}), codec.ErrTooLarge},
		"endless empty structs":     {marshalError("Hollow", Hollow{List: make([]struct{}, math.MaxInt)}), codec.ErrTooLarge},
		"struct in any":             {marshalError[any]("Any", []any{Entity{}}), codec.ErrUnsupported},
		"marshaller's error":        {marshalError("Faulty", foreign.NewFaulty(1)), foreign.ErrFaulty},
		"marshaller's panic":        {marshalError("Faulty", foreign.NewFaulty(2)), codec.ErrUnsupported},
		"field lost by marshalling": {marshalError("Forgetful", foreign.NewForgetful("a")), codec.ErrUnsupported},
		"nothing to lose":           {marshalError("Forgetful", foreign.NewForgetful("")), nil},
		"unknown zone":              {marshalError("Times", customZone("Nowhere/Town")), codec.ErrUnsupported},
		"zone with other rules":     {marshalError("Times", customZone("Asia/Tokyo")), codec.ErrUnsupported},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
	if _, ok := codec.Detach(codecOf[*Node]("Node"))(ring); ok {
		t.Error("detached a cycle")
	}
}

func TestHostileInput(t *testing.T) {
	// Every level claims as many elements as the rest of the input has bytes.
	const size = 100_000
	var nested []byte
	for range 900 {
		nested = binary.AppendUvarint(nested, size-3000)
	}
	valueCases["List"].survive(t, append(nested, make([]byte, size-len(nested))...))

	if _, _, err := codec.Unmarshal(codecOf[List]("List"), strings.Repeat("\x02", 1<<20)); !errors.Is(err, codec.ErrTooDeep) {
		t.Errorf("endless nesting: %v", err)
	}
	if _, _, err := codec.Unmarshal(codecOf[int64]("Int"), "\x02\x02"); !errors.Is(err, codec.ErrCorrupt) {
		t.Errorf("trailing byte: %v", err)
	}
	if _, _, err := codec.Unmarshal(codecOf[foreign.Faulty]("Faulty"), "\x01\x00"); !errors.Is(err, codec.ErrUnsupported) {
		t.Errorf("unmarshaller's panic: %v", err)
	}
}

func TestSkippedFieldsAreZero(t *testing.T) {
	c := codecOf[*Guarded]("Guarded")
	original := &Guarded{Name: "a", OnSave: func() {}}
	original.mu.Lock()
	got, _, err := codec.Unmarshal(c, string(must(codec.Marshal(c, nil, original, noLimit))))
	if err != nil || !reflect.DeepEqual(got, &Guarded{Name: "a"}) {
		t.Errorf("got %v, %v", got, err)
	}
	if valueCases["Guarded"].(valueOf[*Guarded]).detacher != nil {
		t.Error("arguments with skipped fields must not be detached")
	}
}

func TestTimesCompareEqual(t *testing.T) {
	c := codecOf[[]time.Time]("Times")
	want := []time.Time{{}, time.Now().Round(0), time.Now().UTC()}
	got, _, err := codec.Unmarshal(c, string(must(codec.Marshal(c, nil, want, noLimit))))
	if err != nil || got[0] != want[0] || got[1] != want[1] || got[2] != want[2] {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestKeyText(t *testing.T) {
	ring, doubling, loop, message, _ := unfitValues()
	filter := &Filter{Name: "a"}
	filter.Trace.Log, filter.Trace.Depth = t.Logf, 2
	for _, c := range []struct{ got, want string }{
		{keyText(keyCases, "Int", int64(-42)), ":-42"},
		{keyText(keyCases, "String", "a-b_c.é@d/E"), ":a-b_c.é@d/E"},
		{keyText(keyCases, "String", "a:{b} %"), ":a%3A%7Bb%7D%20%25"},
		{keyText(keyCases, "Strings", []string(nil)), ":~"},
		{keyText(keyCases, "Strings", []string{}), ":()"},
		{keyText(keyCases, "Strings", []string{""}), `:("")`},
		{keyText(keyCases, "Pair", struct{ A, B string }{"a,b", "c"}), ":(a%2Cb,c)"},
		{keyText(keyCases, "Sets", map[string]map[string]bool{"b": nil, "a": {"c": true}}), ":((a((c,true)))(b,~))"},
		{keyText(keyCases, "UUID", uuid.UUID{0: 0xab, 15: 1}), ":ab000000000000000000000000000001"},
		{keyText(keyCases, "Time", time.Unix(1e9, 5).In(locations[2])), ":1000000000.000000005@7200@Europe/Paris"},
		{keyText(keyCases, "Filter", filter), ":(a(2))"},
		{keyText(foldedKeyCases, "String", "FOO"), ":foo"},
		{keyText(foldedKeyCases, "Email", foreign.NewEmail("A@b")), ":a@b"},
		{keyText(foldedKeyCases, "Sets", map[string]map[string]bool{"B": nil, "a": {"C": true}}), ":((a((c,true)))(b,~))"},
		{keyText[any](foldedKeyCases, "Any", []any{"A"}), keyText[any](keyCases, "Any", []any{"a"})},
		{keyText(keyCases, "String", strings.Repeat("a", codec.MaxKeyBytes)), "failed"},
		{keyText(keyCases, "String", strings.Repeat(":", codec.MaxKeyBytes/2)), "failed"},
		{keyText(keyCases, "Node", ring), "failed"},
		{keyText(keyCases, "Node", doubling), "failed"},
		{keyText[any](keyCases, "Any", loop), "failed"},
		{keyText[any](keyCases, "Any", Entity{}), "failed"},
		{keyText(keyCases, "Message", message), "failed"},
		{keyText(keyCases, "Forgetful", foreign.NewForgetful("a")), "failed"},
		{keyText(keyCases, "Faulty", foreign.NewFaulty(1)), ":1"}, // its marshaller plays no part
	} {
		if c.got != c.want {
			t.Errorf("got %.100q, want %q", c.got, c.want)
		}
	}
}

func entity() *Entity {
	return &Entity{
		ID: 1234567, Price: 129900, SKU: "KB-87-BRN-0042", Name: "Mechanical keyboard, 87 keys", Active: true,
		Description: "A compact keyboard with brown switches and a detachable cable.", Tags: []string{"input", "office", "wired"},
		Created: time.Date(2024, 3, 1, 9, 30, 0, 123456000, time.UTC), Updated: time.Date(2025, 6, 2, 17, 0, 5, 654321000, time.UTC),
	}
}

func TestAllocations(t *testing.T) {
	c, row := codecOf[*Entity]("Entity"), entity()
	row.Updated = row.Updated.In(locations[2])
	row.Created = row.Created.In(locations[5])
	buf := must(codec.Marshal(c, nil, row, noLimit))
	data := string(buf)
	rows := []*Entity{{}, nil, {}, {}}
	var k codec.Key
	intKey, pairKey := keyCases["Int"].(keyOf[int64]), keyCases["Pair"].(keyOf[struct{ A, B string }])
	for name, c := range map[string]struct {
		want float64
		run  func()
	}{
		"encode":    {0, func() { buf, _ = codec.Marshal(c, buf[:0], row, noLimit) }},
		"decode":    {2, func() { row, _, _ = codec.Unmarshal(c, data) }}, // the struct and its tags
		"copy":      {2, func() { row = c.Copy(row) }},
		"copy rows": {2, func() { rows = codecOf[[]*Entity]("Rows").Copy(rows) }},
		"key":       {0, func() { k.Truncate(0); intKey(&k, 42); pairKey(&k, struct{ A, B string }{"a:", "b"}) }},
	} {
		if got := testing.AllocsPerRun(100, c.run); got != c.want {
			t.Errorf("%s: %v allocations, want %v", name, got, c.want)
		}
	}
	if codecOf[Scalars]("Scalars").Copy != nil || codecOf[Model]("Model").Copy != nil {
		t.Error("a type with nothing to copy has a Copy")
	}
}

func BenchmarkEntity(b *testing.B) {
	c, row := codecOf[*Entity]("Entity"), entity()
	buf, text := must(codec.Marshal(c, nil, row, noLimit)), must(json.Marshal(row))
	data := string(buf)
	b.Logf("%d bytes, %d as JSON", len(data), len(text))
	var k codec.Key
	intKey := keyCases["Int"].(keyOf[int64])
	bench(b, "encode", func() { buf, _ = codec.Marshal(c, buf[:0], row, noLimit) })
	bench(b, "encode-json", func() { text, _ = json.Marshal(row) })
	bench(b, "decode", func() { row, _, _ = codec.Unmarshal(c, data) })
	bench(b, "decode-json", func() { row = new(Entity); _ = json.Unmarshal(text, row) })
	bench(b, "copy", func() { row = c.Copy(row) })
	bench(b, "copy-by-hand", func() {
		copied := *row
		copied.Tags = append([]string(nil), row.Tags...)
		row = &copied
	})
	bench(b, "key", func() { k.Truncate(0); intKey(&k, 1234567) })
}

func BenchmarkScale(b *testing.B) {
	c := codecOf[[]Entity]("Entities")
	lists := map[string][]Entity{"1MB": {{Description: strings.Repeat("a", 1<<20)}}}
	for _, n := range []int{10, 1000, 10_000} {
		for range n {
			lists[fmt.Sprint(n)] = append(lists[fmt.Sprint(n)], *entity())
		}
	}
	for _, name := range []string{"10", "1000", "10000", "1MB"} {
		rows := lists[name]
		buf := must(codec.Marshal(c, nil, rows, noLimit))
		data := string(buf)
		bench(b, "encode-"+name, func() { buf, _ = codec.Marshal(c, buf[:0], rows, noLimit) })
		bench(b, "decode-"+name, func() { rows, _, _ = codec.Unmarshal(c, data) })
		bench(b, "copy-"+name, func() { rows = c.Copy(rows) })
	}
}

func bench(b *testing.B, name string, run func()) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			run()
		}
	})
}
