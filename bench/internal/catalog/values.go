// Package catalog holds the values, the annotated interfaces and the origins that the benchmark uses.
package catalog

import (
	"slices"
	"strconv"
	"time"
)

// Product is the usual entity: about 290 bytes as JSON.
type Product struct {
	ID          int64     `json:"id"`
	Version     int64     `json:"version"`
	SKU         string    `json:"sku"`
	Name        string    `json:"name"`
	Description string    `json:"description"`
	InStock     bool      `json:"in_stock"`
	Tags        []string  `json:"tags"`
	Created     time.Time `json:"created"`
	Updated     time.Time `json:"updated"`
}

// NewProduct returns the first version of a row.
func NewProduct(id int64) *Product {
	return &Product{
		ID: id, Version: 1, SKU: SKU(id), InStock: true,
		Name:        "Walnut desk organiser",
		Description: "Five compartments and a felt-lined drawer, oiled by hand.",
		Tags:        []string{"office", "wood", "storage"},
		Created:     time.Unix(1_700_000_000, 123_456_000).UTC(),
		Updated:     time.Unix(1_750_000_000, 654_321_000).UTC(),
	}
}

// Equal compares every field.
func (p *Product) Equal(q *Product) bool {
	return p.ID == q.ID && p.Version == q.Version && p.SKU == q.SKU && p.Name == q.Name &&
		p.Description == q.Description && p.InStock == q.InStock && slices.Equal(p.Tags, q.Tags) &&
		p.Created.Equal(q.Created) && p.Updated.Equal(q.Updated)
}

const skuPrefix = "SKU-"

// skus are made ahead, so that a hit by string key does not time the making of its argument.
var skus = func() (made [1 << 14]string) {
	for id := range made {
		made[id] = skuPrefix + strconv.Itoa(id)
	}
	return made
}()

// SKU returns a row's second unique key.
func SKU(id int64) string {
	if uint64(id) < uint64(len(skus)) {
		return skus[id]
	}
	return skuPrefix + strconv.FormatInt(id, 10)
}

// Page is a list of rows.
type Page struct {
	Rows []Product `json:"rows"`
}

// Blob is a value of any size.
type Blob struct {
	ID   int64  `json:"id"`
	Data []byte `json:"data"`
}

// Query is a struct key.
type Query struct {
	Shop     int64
	Category string
	InStock  bool
	After    int64
}

// Account has fields that reflective codecs lose.
type Account struct {
	ID     int64
	Hash   string `json:"-"`
	secret string
}

// Secret returns the unexported field.
func (a *Account) Secret() string { return a.secret }
