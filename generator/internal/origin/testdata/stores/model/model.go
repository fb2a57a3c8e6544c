// Package model holds what the stores share.
package model

import (
	"context"
	"database/sql/driver"
	"errors"
	"log/slog"
	"strings"
)

var ErrNotFound = errors.New("not found")

type User struct {
	ID    int64
	OrgID int64 `db:"org_id"`
	Name  string
}

type ID int32

// Email is sent in lower case, so two of them can be one value.
type Email string

func (e Email) Value() (driver.Value, error) { return strings.ToLower(string(e)), nil }

// Slug is sent as it is.
type Slug string

func (s Slug) String() string { return string(s) }

type key int

const (
	tenantKey key = iota
	claimsKey
	loggerKey
	requestKey
)

type Claims struct{ Org, User int64 }

func Tenant(ctx context.Context) string {
	tenant, _ := ctx.Value(tenantKey).(string)
	return tenant
}

func MustTenant(ctx context.Context) string { return ctx.Value(tenantKey).(string) }

func ClaimsOf(ctx context.Context) *Claims {
	claims, _ := ctx.Value(claimsKey).(*Claims)
	return claims
}

func Org(ctx context.Context) int64 {
	if claims := ClaimsOf(ctx); claims != nil {
		return claims.Org
	}
	return 0
}

func Logger(ctx context.Context) *slog.Logger {
	if logger, ok := ctx.Value(loggerKey).(*slog.Logger); ok {
		return logger
	}
	return slog.Default()
}

func RequestID(ctx context.Context) string {
	id, _ := ctx.Value(requestKey).(string)
	return id
}
