package catalog

import (
	"encoding/binary"
	"time"
	"unsafe"
)

// Binary is a codec as a careful team would write it by hand for the peers and floors.
// Decode trusts its input, and its strings share the input's memory.
type Binary[T any] struct {
	Encode func(dst []byte, v *T) []byte
	Decode func(data string) *T
}

// The hand-written codecs.
var (
	BinaryProduct = Binary[Product]{appendProduct, func(data string) *Product {
		p, r := new(Product), reader(data)
		r.product(p)
		return p
	}}
	BinaryPage = Binary[Page]{
		func(dst []byte, page *Page) []byte {
			dst = binary.AppendVarint(dst, int64(len(page.Rows)))
			for i := range page.Rows {
				dst = appendProduct(dst, &page.Rows[i])
			}
			return dst
		},
		func(data string) *Page {
			r := reader(data)
			page := &Page{Rows: make([]Product, r.int())}
			for i := range page.Rows {
				r.product(&page.Rows[i])
			}
			return page
		},
	}
	BinaryBlob = Binary[Blob]{
		func(dst []byte, b *Blob) []byte { return append(binary.AppendVarint(dst, b.ID), b.Data...) },
		func(data string) *Blob {
			r := reader(data)
			id := r.int()
			return &Blob{ID: id, Data: []byte(r)}
		},
	}
	BinaryAccount = Binary[Account]{
		func(dst []byte, a *Account) []byte {
			return appendText(binary.AppendVarint(dst, a.ID), a.Hash, a.secret)
		},
		func(data string) *Account {
			r := reader(data)
			return &Account{ID: r.int(), Hash: r.text(), secret: r.text()}
		},
	}
)

func appendProduct(dst []byte, p *Product) []byte {
	var inStock int64
	if p.InStock {
		inStock = 1
	}
	numbers := [...]int64{p.ID, p.Version, inStock, p.Created.UnixNano(), p.Updated.UnixNano(), int64(len(p.Tags))}
	for _, n := range numbers {
		dst = binary.AppendVarint(dst, n)
	}
	return appendText(appendText(dst, p.Tags...), p.SKU, p.Name, p.Description)
}

func appendText(dst []byte, texts ...string) []byte {
	for _, text := range texts {
		dst = append(binary.AppendVarint(dst, int64(len(text))), text...)
	}
	return dst
}

type reader string

func (r *reader) product(p *Product) {
	p.ID, p.Version, p.InStock = r.int(), r.int(), r.int() == 1
	p.Created, p.Updated = time.Unix(0, r.int()).UTC(), time.Unix(0, r.int()).UTC()
	p.Tags = make([]string, r.int())
	for i := range p.Tags {
		p.Tags[i] = r.text()
	}
	p.SKU, p.Name, p.Description = r.text(), r.text(), r.text()
}

func (r *reader) int() int64 {
	n, size := binary.Varint(unsafe.Slice(unsafe.StringData(string(*r)), len(*r)))
	*r = (*r)[size:]
	return n
}

func (r *reader) text() string {
	size := r.int()
	text := (*r)[:size]
	*r = (*r)[size:]
	return string(text)
}
