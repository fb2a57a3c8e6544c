package values

import (
	"errors"
	"strings"
	"testing"

	codec "github.com/cachewright/cachewright/runtime/wrap/wire"

	"example.com/values/foreign"
)

func TestMirroredMapsFindTheirKeys(t *testing.T) {
	const n = 100 // a small map is searched without its hashes
	c := codecOf[foreign.Shelves]("Shelves")
	decoded, _, err := codec.Unmarshal(c, string(must(codec.Marshal(c, nil, foreign.NewShelves(n), noLimit))))
	copied := c.Copy(decoded)
	for i := range n {
		if err != nil || decoded.Count(i) != i || copied.Count(i) != i {
			t.Fatalf("key %d: got %d and %d, %v", i, decoded.Count(i), copied.Count(i), err)
		}
	}
}

func TestHiddenSharingIsUnfit(t *testing.T) {
	for _, sharing := range []string{"element", "map", "half exported"} {
		err := marshalError("Carts", []*foreign.Cart{foreign.NewCart(""), foreign.NewCart(sharing)})
		if !errors.Is(err, codec.ErrUnsupported) || !strings.Contains(err.Error(), "foreign.Cart shares memory") {
			t.Errorf("%s: got %v", sharing, err)
		}
	}
	twice := foreign.NewCart("")
	if err := marshalError("Carts", []*foreign.Cart{twice, twice, foreign.NewCart("exported")}); err != nil {
		t.Errorf("sharing that callers can see: %v", err)
	}
}

func BenchmarkHidden(b *testing.B) {
	e := entity()
	benchCodec(b, "exported", codecOf[*Entity]("Entity"), e)
	benchCodec(b, "hidden", codecOf[*foreign.Product]("Product"),
		foreign.NewProduct(e.ID, e.Price, e.SKU, e.Name, e.Description, e.Tags, e.Created, e.Updated))
}

func benchCodec[V any](b *testing.B, name string, c *codec.Codec[V], row V) {
	buf := must(codec.Marshal(c, nil, row, noLimit))
	data := string(buf)
	bench(b, "copy-"+name, func() { row = c.Copy(row) })
	bench(b, "decode-"+name, func() { row, _, _ = codec.Unmarshal(c, data) })
	bench(b, "encode-"+name, func() { buf, _ = codec.Marshal(c, buf[:0], row, noLimit) })
}
