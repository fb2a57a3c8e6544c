// Package sample is a generated wrapper for the runtime's examples and for the tests of cachetest.
// The writes whose names start with Bad are annotated wrongly on purpose.
//
//cache:notfound ErrNotFound
//cache:on none
package sample

import (
	"context"
	"errors"
	"iter"
)

//go:generate go run ../../../cmd/cachewright

// ErrNotFound says that there is no such user.
var ErrNotFound = errors.New("no such user")

// User is a row.
type User struct {
	ID          int64
	Email, Name string
	Session     *string
}

type (
	// TenantKey is that of the context's tenant.
	TenantKey struct{}
	// LogKey is that of a function which the context gives the origin.
	LogKey struct{}
	// TxKey is that of the context's connection: "pool" or "transaction".
	TxKey struct{}
)

// Tenant returns the context's tenant.
func Tenant(ctx context.Context) string {
	tenant, _ := ctx.Value(TenantKey{}).(string)
	return tenant
}

// Log panics unless the context has a log.
func Log(ctx context.Context, words ...string) { ctx.Value(LogKey{}).(func([]string))(words) }

// InTx reports whether the context's connection is a transaction.
func InTx(ctx context.Context) bool { return ctx.Value(TxKey{}) == "transaction" }

// Users has one write for each way to leave an entry stale.
//
//cache:repository
//cache:context tx=InTx ignore=Log
//cache:skip User.Session
type Users interface {
	//cache:get
	//cache:group users
	ByID(ctx context.Context, id int64) (*User, error)
	//cache:batch ByID(each(result).ID)
	ByIDs(ctx context.Context, ids []int64) ([]*User, error)
	//cache:get
	//cache:via ByID(result.ID)
	//cache:group users
	ByEmail(ctx context.Context, email string) (*User, error)
	//cache:get
	//cache:bloom
	//cache:group users
	Name(ctx context.Context, id int64) (string, error)
	//cache:scan Name(each(result))
	IDs(ctx context.Context) iter.Seq2[int64, error]
	//cache:get
	//cache:context tenant=Tenant tx=InTx ignore=Log
	//cache:group users, teams
	Count(ctx context.Context) (int, error)

	//cache:write ByID(u.ID), Name(u.ID)
	Save(ctx context.Context, u User) error
	//cache:tx
	Transact(ctx context.Context, work func(context.Context) error) error

	//cache:update Name(u.ID)
	//cache:keep ByID
	BadKeep(ctx context.Context, u User) error
	//cache:update ByID(u.ID), Name(u.ID)
	//cache:keep ByEmail
	BadVia(ctx context.Context, u User) error
	//cache:update ByID(u.ID + 1), Name(u.ID)
	BadKey(ctx context.Context, u User) error
	//cache:update
	//cache:group teams
	BadGroup(ctx context.Context, u User) error
	//cache:update
	BadVerb(ctx context.Context, u User) error
	//cache:write ByID(u.ID), Name(u.ID)
	//cache:context tenant=Tenant tx=InTx ignore=Log
	BadTenant(ctx context.Context, u User) error
}

// Request is a framework's context, which goes back to a pool.
type Request struct {
	context.Context
	Tenant string
}

// TenantOf returns the request's tenant.
func TenantOf(r *Request) string { return r.Tenant }

// Copyable is one that can be kept.
type Copyable Request

// Copy returns a context that outlives the request.
func (c *Copyable) Copy() *Copyable { return new(*c) }

// TenantOfCopyable returns the request's tenant.
func TenantOfCopyable(c *Copyable) string { return c.Tenant }

// Pages is a second repository on the same rows, behind a framework.
//
//cache:repository
//cache:context tenant=TenantOf tx=none
type Pages interface {
	//cache:get
	Title(r *Request, id int64) (string, error)
	//cache:get
	//cache:context tenant=TenantOfCopyable tx=none
	Heading(c *Copyable, id int64) (string, error)

	//cache:update
	//cache:keep Title, Heading
	BadRetitle(r *Request, u User) error
}
