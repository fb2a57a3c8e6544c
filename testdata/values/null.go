package values

import (
	"database/sql"
	"database/sql/driver"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"
)

// Nulls holds each way of being NULL that has one key.
type Nulls struct {
	Int      sql.NullInt64
	Generic  sql.Null[string]
	Embedded struct{ sql.NullString }
	List     []pgtype.Int8
	Range    pgtype.Range[pgtype.Int4]
	UUID     uuid.NullUUID
	Deleted  gorm.DeletedAt
}

// Coupon has a field Valid, but is never NULL.
type Coupon struct {
	Code  string
	Valid bool
}

func (c Coupon) Value() (driver.Value, error) { return c.Code, nil }

// Optional is NULL both when it is unset and when it is set to nothing, which an origin may tell apart.
type Optional struct {
	Text      string
	Set, Some bool
}

func (o *Optional) Value() (driver.Value, error) {
	if !o.Some {
		return nil, nil
	}
	return o.Text, nil
}

// Parent is NULL unless it is positive.
type Parent int64

func (p Parent) Value() (driver.Value, error) {
	if p <= 0 {
		return nil, nil
	}
	return int64(p), nil
}

// Words is NULL when it is empty.
type Words []string

func (w Words) Value() (driver.Value, error) {
	if len(w) == 0 {
		return nil, nil
	}
	return strings.Join(w, " "), nil
}
