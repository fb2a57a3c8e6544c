package foreign

import (
	"encoding/json"
	"fmt"
	"math/big"
	"time"
)

// Token keeps itself out of logs.
type Token struct{ value string }

func NewToken(value string) Token { return Token{value} }

func (Token) MarshalText() ([]byte, error) { return []byte("***"), nil }

func (t *Token) UnmarshalText(text []byte) error {
	t.value = string(text)
	return nil
}

// Point rounds to two places.
type Point struct{ x, y float64 }

func NewPoint(x, y float64) Point { return Point{x, y} }

func (p Point) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.2f %.2f", p.x, p.y), nil }

func (p *Point) UnmarshalText(text []byte) error {
	_, err := fmt.Sscan(string(text), &p.x, &p.y)
	return err
}

// Receipt comes back with the same meaning, in other bits.
type Receipt struct {
	at    time.Time
	total *big.Int
	notes map[string]any
}

func NewReceipt(notes map[string]any) Receipt {
	return Receipt{time.Now(), new(big.Int).Sub(big.NewInt(1), big.NewInt(1)), notes}
}

func (r Receipt) MarshalBinary() ([]byte, error) { return json.Marshal([]any{r.at, r.total, r.notes}) }

func (r *Receipt) UnmarshalBinary(data []byte) error {
	return json.Unmarshal(data, &[]any{&r.at, &r.total, &r.notes})
}

// Column is a JSON column, as gorm's datatypes declares one.
type Column[T any] struct{ data T }

func (c Column[T]) MarshalJSON() ([]byte, error) { return json.Marshal(c.data) }

func (c *Column[T]) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &c.data) }
