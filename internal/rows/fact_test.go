package rows

import (
	"math/rand/v2"
	"reflect"
	"testing"
)

// fill sets everything in v, so that a field which is added and not encoded fails the round trip.
func fill(v reflect.Value, random *rand.Rand) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name != "Part" { // only a read has it
				fill(value, random)
			}
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), random)
		fill(v.Index(1), random)
	case reflect.String:
		v.SetString(string(rune('a' + random.IntN(1000))))
	case reflect.Bool:
		v.SetBool(random.IntN(2) == 0)
	default:
		v.Set(reflect.ValueOf(1 + random.IntN(200)).Convert(v.Type()))
	}
}

func someWrite(seed uint64) *Write {
	w := new(Write)
	fill(reflect.ValueOf(w).Elem(), rand.New(rand.NewPCG(seed, 0)))
	return w
}

func someFact() *Fact {
	f := &Fact{Stage: Unsure, Tenant: 1 << 63}
	f.Int(1, -7)
	f.Text(3, "ann")
	f.UUID(3, [16]byte{1})
	return f
}

func TestWhatIsEncodedIsDecoded(t *testing.T) {
	for seed := range uint64(20) {
		want := someWrite(seed)
		if got, ok := DecodeWrite(want.Encode()); !ok || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v\nwant %+v", got, ok, want)
		}
	}
	for _, want := range []*Fact{{}, someFact()} {
		if got, ok := DecodeFact(want.Encode()); !ok || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v\nwant %+v", got, ok, want)
		}
	}
}

func TestWhatWasNotEncodedIsRefused(t *testing.T) {
	write, fact := someWrite(0).Encode(), someFact().Encode()
	const huge = "\xff\xff\xff\xff\x03"
	for name, test := range map[string]struct {
		text    string
		decodes func(string) bool
		garbage []string
	}{
		"write": {write, func(text string) bool { _, ok := DecodeWrite(text); return ok }, []string{
			"\x02" + write[1:], write[:1] + huge + write[2:], (&Write{Changes: make([]Change, 1)}).Encode(),
		}},
		"fact": {fact, func(text string) bool { _, ok := DecodeFact(text); return ok }, []string{
			(&Fact{Stage: Stages}).Encode(), "\x80\x02" + fact[1:], fact[:9] + huge + fact[10:],
		}},
	} {
		garbage := append(test.garbage, test.text+"\x00")
		for end := range len(test.text) {
			garbage = append(garbage, test.text[:end])
		}
		for _, text := range garbage {
			if test.decodes(text) {
				t.Errorf("%q is taken for a %s", text, name)
			}
		}
		// A changed byte may well make another sound text, so this looks only for a panic.
		for i := range len(test.text) {
			for _, b := range []string{"\x00", "\x01", "\x7f", "\x80", "\xff"} {
				test.decodes(test.text[:i] + b + test.text[i+1:])
			}
		}
	}
}

func TestEqualValuesHaveOneHash(t *testing.T) {
	var v Values
	v.Int(1, 42)
	v.Uint(1, 42)
	v.Bool(2, true)
	for slot, want := range map[int]Value{1: "42", 2: "true"} {
		for _, got := range v.Hashes(slot) {
			if got != want.Hash() {
				t.Errorf("a value in slot %d is not hashed as the constant %s is", slot, want)
			}
		}
	}
}
