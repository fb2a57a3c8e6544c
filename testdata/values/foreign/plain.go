package foreign

import (
	"math/big"
	"time"

	"example.com/values/foreign/internal/secret"
)

// Day is for the tests. No field is declared with it, so generated code has no name for day.
type Day = day

type (
	day   time.Time
	octet byte
	note  any
)

type item struct {
	sku   string
	count *int
	_     [0]func()
}

type slot struct {
	shelf status
	row   int8
	level secret.Level
}

// grade would lose its points by its own marshalling.
type grade struct{ points int }

func (grade) MarshalText() ([]byte, error) { return nil, nil }
func (*grade) UnmarshalText([]byte) error  { return nil }

type audit struct {
	By    string
	times []time.Time
}

type origin struct{ Host string }

// Private has unexported fields of every plain kind, and no marshalling.
type Private struct {
	audit
	*origin
	base
	ID       string // hides that of base
	flag     bool
	ratio    float32
	status   status
	at       *time.Time
	days     [2]day
	total    *big.Int
	data     []byte
	octets   []octet
	items    []*item
	slots    map[slot][]item
	levels   map[status]secret.Level
	detail   *secret.Detail
	email    Email
	money    Money
	grade    grade
	note     note
	size     struct{ w, h uint16 }
	optional Optional[[]string]
	parts    []part
	Inner    inner
	Keyed    map[Code]bool
}

type part struct {
	name  string
	whole *Private
}

type inner struct{ words []string }

type Optional[T any] struct{ value *T }

type Code struct {
	kind status
	n    int
}

// Noted has time.Time's marshallers by promotion, and they would lose note.
type Noted struct {
	time.Time
	note string
}

// Shelves is read by keys of a type that only this package can name.
type Shelves struct{ counts map[slot]int }

func NewShelves(n int) Shelves {
	s := Shelves{map[slot]int{}}
	for i := range n {
		s.counts[slot{"top", int8(i), 1}] = i
	}
	return s
}

func (s Shelves) Count(i int) int { return s.counts[slot{"top", int8(i), 1}] }

// Cart can be made to share memory between its fields.
type Cart struct {
	Left, Right *int
	items       []item
	current     *item
	first, last map[string]int
	gift        *int
}

func NewCart(sharing string) *Cart {
	c := &Cart{new(int), new(int), make([]item, 2), new(item), map[string]int{}, map[string]int{}, new(int)}
	switch sharing {
	case "element":
		c.current = &c.items[1]
	case "map":
		c.last = c.first
	case "half exported":
		c.gift = c.Left
	case "exported":
		c.Right = c.Left
	}
	return c
}

// Product is the twin of the tests' Entity.
type Product struct {
	id, price              int64
	sku, name, description string
	active                 bool
	tags                   []string
	created, updated       time.Time
}

func NewProduct(id, price int64, sku, name, description string, tags []string, created, updated time.Time) *Product {
	return &Product{id, price, sku, name, description, true, tags, created, updated}
}
