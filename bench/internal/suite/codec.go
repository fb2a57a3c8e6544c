package suite

import (
	"bytes"
	"encoding/json"

	"github.com/cachewright/cachewright/bench/internal/catalog"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

type codec struct {
	name   string
	encode func(dst []byte, p *catalog.Product) ([]byte, error)
	// decode gets the same data twice, and takes the form that it would get from Redis.
	decode func(data []byte, text string) (*catalog.Product, error)
}

var codecs = []codec{
	{
		name: us,
		encode: func(dst []byte, p *catalog.Product) ([]byte, error) {
			return wire.Marshal(catalog.ProductCodec, dst, p, 1<<20)
		},
		decode: func(_ []byte, text string) (*catalog.Product, error) {
			p, _, err := wire.Unmarshal(catalog.ProductCodec, text)
			return p, err
		},
	},
	{
		name:   "encoding/json",
		encode: func(_ []byte, p *catalog.Product) ([]byte, error) { return json.Marshal(p) },
		decode: func(data []byte, _ string) (*catalog.Product, error) {
			p := new(catalog.Product)
			return p, json.Unmarshal(data, p)
		},
	},
	{
		name: "hand-written binary",
		encode: func(dst []byte, p *catalog.Product) ([]byte, error) {
			return catalog.BinaryProduct.Encode(dst, p), nil
		},
		decode: func(_ []byte, text string) (*catalog.Product, error) {
			return catalog.BinaryProduct.Decode(text), nil
		},
	},
}

func codecRows(s *suite) {
	row := catalog.NewProduct(firstID)
	s.row("Codec, encode", func(st *stage) {
		var lanes []*lane
		for _, c := range codecs {
			want, buffer := must(c.encode(nil, row)), make([]byte, 0, 1024)
			lanes = append(lanes, &lane{name: c.name, do: func(int64, bool) error {
				if got, err := c.encode(buffer, row); err != nil || !bytes.Equal(got, want) {
					return wrong(row.ID, err)
				}
				return nil
			}})
		}
		st.race(race{}, lanes...)
	})
	s.row("Codec, decode", func(st *stage) {
		var lanes []*lane
		for _, c := range codecs {
			data := must(c.encode(nil, row))
			text := string(data)
			lanes = append(lanes, &lane{name: c.name, do: func(_ int64, warming bool) error {
				if got, err := c.decode(data, text); err != nil || !isProduct(got, row.ID, warming) {
					return wrong(row.ID, err)
				}
				return nil
			}})
		}
		st.race(race{}, lanes...)
	})
}
