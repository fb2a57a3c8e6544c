// Package foreign declares types whose names or fields are out of the generated code's reach.
package foreign

import (
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"example.com/values/foreign/internal/secret"
)

type Aliased = secret.Aliased

type Date time.Time

type base struct {
	ID   int64
	Tags []string
}

type status string

type branch struct{ Trees []Tree }

// Tree is recursive through a type that cannot be named.
type Tree struct{ Branch *branch }

type Record struct {
	base
	_       [0]func()
	marker  struct{}
	Status  status
	Detail  *secret.Detail
	Details []secret.Detail
	Aliased Aliased
	Day     Date
	Tree    Tree
}

// Stamped has time.Time's marshallers by promotion, and they would lose Note.
type Stamped struct {
	time.Time
	Note string
}

// Account marshals itself as JSON, which leaves out Roles.
type Account struct {
	Name    string
	Roles   []string `json:"-"`
	balance []int64
}

func (a Account) MarshalBinary() ([]byte, error) { return json.Marshal(a.balance) }

func (a *Account) UnmarshalBinary(data []byte) error { return json.Unmarshal(data, &a.balance) }

// Forgetful has the marshalling that Redis clients ask for, which loses token.
type Forgetful struct {
	Name  string
	token string
}

func NewForgetful(token string) Forgetful { return Forgetful{"name", token} }

func (f Forgetful) MarshalBinary() ([]byte, error) { return json.Marshal(f) }

func (f *Forgetful) UnmarshalBinary(data []byte) error { return json.Unmarshal(data, f) }

// Email refuses to unmarshal its zero value.
type Email struct{ address string }

func NewEmail(address string) Email { return Email{address} }

func (e Email) MarshalText() ([]byte, error) { return []byte(e.address), nil }

func (e *Email) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return errors.New("empty address")
	}
	e.address = string(text)
	return nil
}

// Blob's marshallers share its memory in both directions.
type Blob struct{ data []byte }

func NewBlob(data []byte) Blob { return Blob{data} }

func (b *Blob) GobEncode() ([]byte, error) { return b.data, nil }

func (b *Blob) GobDecode(data []byte) error {
	b.data = data
	return nil
}

// Faulty fails to marshal when it is 1, and panics when it is 2.
type Faulty struct{ mode int }

func NewFaulty(mode int) Faulty { return Faulty{mode} }

var ErrFaulty = errors.New("faulty")

func (f Faulty) MarshalText() ([]byte, error) {
	if f.mode == 2 {
		panic("faulty")
	}
	return nil, ErrFaulty
}

func (f *Faulty) UnmarshalText([]byte) error { panic("faulty") }

// Money has no marshalling: it needs the pair below.
type Money struct{ cents int64 }

func EncodeMoney(m Money) ([]byte, error) { return strconv.AppendInt(nil, m.cents, 10), nil }

func DecodeMoney(data []byte) (Money, error) {
	cents, err := strconv.ParseInt(string(data), 10, 64)
	return Money{cents}, err
}
