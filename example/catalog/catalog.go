// Package catalog is a product catalogue: an annotated interface, its SQL
// implementation, and an HTTP API that works on either that or the wrapper.
//
//cache:on none
package catalog

import (
	"context"
	"errors"
	"iter"
	"strings"
	"unicode/utf8"
)

//go:generate go tool cachewright

// Products stores the catalogue.
//
//cache:repository ttl=30m
//cache:notfound ErrNotFound
//cache:context none
type Products interface {
	//cache:get
	//cache:require id > 0
	//cache:bloom p=0.001
	ByID(ctx context.Context, id int64) (*Product, error)

	//cache:get
	//cache:require isText(sku)
	//cache:via ByID(result.ID)
	BySKU(ctx context.Context, sku string) (*Product, error)

	//cache:batch ByID(each(result).ID)
	//cache:require len(ids) <= MaxPage
	ByIDs(ctx context.Context, ids []int64) ([]*Product, error)

	//cache:get ttl=1m stale=5m
	//cache:require isText(category) && page.valid()
	List(ctx context.Context, category string, page Page) (rows []*Product, total int, err error)

	//cache:write ByID(p.ID)
	//cache:require p.Validate()
	Create(ctx context.Context, p *Product) error

	//cache:update ByID(p.ID)
	//cache:require p.Validate()
	Update(ctx context.Context, p *Product) error

	//cache:delete ByID(id)
	Delete(ctx context.Context, id int64) error

	//cache:scan ByID(each(result))
	AllIDs(ctx context.Context) iter.Seq2[int64, error]
}

// Errors of [Products].
var (
	ErrNotFound     = errors.New("no such product")
	ErrDuplicateSKU = errors.New("another product has that SKU")
)

// InvalidError says what is wrong with a caller's input.
type InvalidError string

func (e InvalidError) Error() string { return string(e) }

// Product is a row of the catalogue. The database assigns its ID.
type Product struct {
	ID       int64  `json:"id"`
	SKU      string `json:"sku"`
	Name     string `json:"name"`
	Category string `json:"category"`
	Cents    int64  `json:"cents"`
}

// Validate returns an [InvalidError] if the product cannot be stored.
func (p *Product) Validate() error {
	switch {
	case !isText(p.SKU) || !isText(p.Name) || !isText(p.Category):
		return InvalidError("sku, name and category must each be 1 to 200 bytes of text")
	case p.Cents < 0:
		return InvalidError("cents must not be negative")
	}
	return nil
}

// isText reports whether s fits a text column. PostgreSQL takes no NUL.
func isText(s string) bool {
	return s != "" && len(s) <= 200 && utf8.ValidString(s) && !strings.ContainsRune(s, 0)
}

// MaxPage is the most products that one call returns.
const MaxPage = 100

// Page selects part of a list.
type Page struct{ Offset, Limit int }

func (p Page) valid() bool { return p.Offset >= 0 && p.Limit > 0 && p.Limit <= MaxPage }
