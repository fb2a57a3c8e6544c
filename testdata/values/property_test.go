package values

import (
	"bytes"
	"errors"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"

	codec "github.com/cachewright/cachewright/runtime/wrap/wire"
)

const (
	seeds   = 300
	noLimit = 1 << 30
)

// valueCase and keyCase are made by the generated file, one for each field of Values and Keys.
type valueCase interface {
	roundTrip(t *testing.T)
	detach(t *testing.T)
	weigh(t *testing.T)
	sample(seed int) []byte
	survive(t *testing.T, data []byte)
}

type keyCase interface{ injective(t *testing.T) }

type valueOf[V any] struct {
	*codec.Codec[V]
	detacher func(V) (V, bool)
}

type keyOf[K any] func(k *codec.Key, value K)

var notRandom = map[string]bool{
	"Guarded": true, "Faulty": true, "Forgetful": true, "Filter": true, "Secret": true, "Point": true, "Receipt": true, "User": true,
	"Nulls": true, "Optional": true, "Parent": true, "Words": true,
}

func eachCase[C any](t *testing.T, cases map[string]C, test func(C, *testing.T)) {
	for name, c := range cases {
		if !notRandom[name] {
			t.Run(name, func(t *testing.T) { test(c, t) })
		}
	}
}

func TestRoundTripAndCopy(t *testing.T) { eachCase(t, valueCases, valueCase.roundTrip) }
func TestDetach(t *testing.T)           { eachCase(t, valueCases, valueCase.detach) }
func TestHeapEstimate(t *testing.T)     { eachCase(t, valueCases, valueCase.weigh) }
func TestKeysAreInjective(t *testing.T) { eachCase(t, keyCases, keyCase.injective) }

func (c valueOf[V]) sample(seed int) []byte {
	return must(codec.Marshal(c.Codec, nil, draw[V](seeded(seed)), noLimit))
}

func (c valueOf[V]) roundTrip(t *testing.T) {
	for seed := range seeds {
		original := draw[V](seeded(seed))
		want := inspect(original)
		data := must(codec.Marshal(c.Codec, nil, original, noLimit))
		decoded, _, err := codec.Unmarshal(c.Codec, string(data))
		got := inspect(decoded)
		if err != nil || got.text != want.text {
			t.Fatalf("seed %d: error %v\n got %s\nwant %s", seed, err, got.text, want.text)
		}
		if again := must(codec.Marshal(c.Codec, []byte("head"), decoded, len(data))); string(again) != "head"+string(data) {
			t.Fatalf("seed %d: equal values gave %x and %x", seed, data, again[4:])
		}
		if out, err := codec.Marshal(c.Codec, []byte("head"), decoded, len(data)-1); !errors.Is(err, codec.ErrTooLarge) || string(out) != "head" {
			t.Fatalf("seed %d: one byte over the limit gave %q, %v", seed, out, err)
		}
		copied := decoded
		if c.Copy != nil {
			copied = c.Copy(decoded)
		}
		if clone := inspect(copied); clone.text != want.text || overlap(clone.mutable, got.mutable) || overlap(got.mutable, want.mutable) {
			t.Fatalf("seed %d: the copy differs or shares memory\n got %s\nwant %s", seed, clone.text, want.text)
		}
		if after := inspect(decoded); after.text != want.text {
			t.Fatalf("seed %d: copying changed its source", seed)
		}
		runtime.KeepAlive(original)
	}
}

func (c valueOf[V]) detach(t *testing.T) {
	for seed := range seeds / 10 {
		original := draw[V](seeded(seed))
		detached, ok := c.detacher(original)
		want, got := inspect(original), inspect(detached)
		if !ok || got.text != want.text || overlap(got.mutable, want.mutable) || overlap(got.strings, want.strings) {
			t.Fatalf("seed %d: ok %v, or it differs or shares memory\n got %s\nwant %s", seed, ok, got.text, want.text)
		}
		runtime.KeepAlive(original)
	}
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// weigh compares what the local tier would charge for entries with what they hold: the data and the heap.
func (c valueOf[V]) weigh(t *testing.T) {
	const count, noise = 3000, 8 << 10
	encoded, kept := make([]string, count), make([]V, count)
	data := 0
	for seed := range encoded {
		encoded[seed] = string(c.sample(seed % seeds))
		data += len(encoded[seed])
	}
	estimate, before := 0, liveHeap()
	for n := range encoded {
		var heap int
		kept[n], heap, _ = codec.Unmarshal(c.Codec, encoded[n])
		estimate += heap
	}
	actual := liveHeap() - before
	t.Logf("data %d, estimate %d, actual %d", data, estimate, actual)
	if miss := max(estimate-actual, actual-estimate); miss > (data+actual)*15/100+noise {
		t.Errorf("estimated %d bytes beside %d of data, but %d are held", estimate, data, actual)
	}
	runtime.KeepAlive(encoded)
	runtime.KeepAlive(kept)
}

var onePart = regexp.MustCompile(`^:[^:{}\x00-\x20\x7f]*$`)

func (key keyOf[K]) text(value K) (string, bool) {
	var k codec.Key
	key(&k, value)
	return string(k.Bytes()), !k.Failed()
}

func (key keyOf[K]) injective(t *testing.T) {
	values, keys := map[string]string{}, map[string]string{}
	for seed := range 5 * seeds {
		value := draw[K](seeded(seed))
		text, ok := key.text(value)
		if again, _ := key.text(draw[K](seeded(seed))); !ok || again != text || !onePart.MatchString(text) {
			t.Fatalf("seed %d: ok %v, key %q, then %q", seed, ok, text, again)
		}
		clearNulls(reflect.ValueOf(&value).Elem())
		described := inspect(value).text
		if other, seen := values[text]; seen && other != described {
			t.Fatalf("key %q stands for both\n%s\n%s", text, other, described)
		}
		if other, seen := keys[described]; seen && other != text {
			t.Fatalf("%s has the keys %q and %q", described, other, text)
		}
		values[text], keys[described] = described, text
	}
}

// clearNulls zeroes what is left beside a false Valid in the types of database/sql and pgtype.
func clearNulls(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		clearNulls(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			clearNulls(v.Index(i))
		}
	case reflect.Struct:
		home := v.Type().PkgPath()
		if (home == "database/sql" || strings.HasSuffix(home, "/pgtype")) && v.FieldByName("Valid").IsValid() && !v.FieldByName("Valid").Bool() {
			v.SetZero()
		}
		for field, value := range v.Fields() {
			if field.IsExported() && !field.Anonymous {
				clearNulls(value)
			}
		}
	}
}

func allocatedBy(run func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// survive decodes any bytes. What it accepts must be a value that can be copied and encoded.
func (c valueOf[V]) survive(t *testing.T, data []byte) {
	const perByte, fixed = 300, 512 << 10 // a map's first group for each few bytes; a zone and the table of them
	var decoded V
	var err error
	if used := allocatedBy(func() { decoded, _, err = codec.Unmarshal(c.Codec, string(data)) }); used > perByte*len(data)+fixed {
		t.Fatalf("%d bytes of input allocated %d", len(data), used)
	}
	if err != nil {
		// Unmarshal recovers from panics for the sake of users' unmarshallers, and must not need to itself.
		if strings.Contains(err.Error(), "runtime error") {
			t.Fatalf("%x: %v", data, err)
		}
		return
	}
	first, err := codec.Marshal(c.Codec, nil, decoded, noLimit)
	if c.Copy != nil {
		decoded = c.Copy(decoded)
	}
	if second, _ := codec.Marshal(c.Codec, nil, decoded, noLimit); err == nil && !bytes.Equal(first, second) {
		t.Fatalf("%x: the copy differs", data)
	}
}

func TestDamagedInput(t *testing.T) {
	eachCase(t, valueCases, func(c valueCase, t *testing.T) {
		for seed := range seeds {
			r, data := seeded(seed), c.sample(seed)
			at := r.IntN(len(data))
			c.survive(t, data[:at])
			c.survive(t, append(append(data[:at:at], 0xff, 0xff, 0xff, 0x7f), data[at:]...))
			data[at] = byte(r.Uint32())
			c.survive(t, data)
		}
	})
}

func FuzzUnmarshal(f *testing.F) {
	for name, c := range valueCases {
		if !notRandom[name] {
			f.Add(name, c.sample(1))
			f.Add(name, c.sample(2))
		}
	}
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		if c, ok := valueCases[name]; ok {
			c.survive(t, data)
		}
	})
}
