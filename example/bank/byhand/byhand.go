// Package byhand caches the bank's queries with no schema, and with the narrowest directives
// that are right. The bank's test measures the derived wrapper against this one.
package byhand

import (
	"context"

	_ "github.com/jackc/pgx/v5" // for notfound

	"github.com/cachewright/cachewright/example/bank/db"
)

//go:generate go tool cachewright

// Queries is db.Querier, annotated.
//
//cache:repository fold=exact
//cache:notfound pgx.ErrNoRows
//cache:context none
//cache:on none
type Queries interface {
	//cache:get
	GetOwner(ctx context.Context, id int64) (db.Owner, error)

	//cache:get
	//cache:via GetOwner(result.ID)
	GetOwnerByEmail(ctx context.Context, email string) (db.Owner, error)

	//cache:get
	GetHoldings(ctx context.Context, id int64) (db.GetHoldingsRow, error)

	//cache:get
	GetAccount(ctx context.Context, id int64) (db.Account, error)

	//cache:get
	ListTransfers(ctx context.Context, account int64) ([]db.Transfer, error)

	//cache:get
	GetSpending(ctx context.Context, accountID int64) (int64, error)

	//cache:write GetOwner(result.ID), GetOwnerByEmail(arg.Email), GetHoldings(result.ID)
	//cache:keep GetAccount, ListTransfers, GetSpending
	CreateOwner(ctx context.Context, arg db.CreateOwnerParams) (db.Owner, error)

	//cache:update GetOwner(arg.ID), GetOwnerByEmail(arg.Email)
	//cache:keep GetHoldings, GetAccount, ListTransfers, GetSpending
	ChangeEmail(ctx context.Context, arg db.ChangeEmailParams) error

	//cache:delete GetOwner(id), GetHoldings(id)
	//cache:keep GetOwnerByEmail
	DeleteOwner(ctx context.Context, id int64) error

	//cache:write GetAccount(result.ID), GetHoldings(arg.OwnerID)
	//cache:keep GetOwner, GetOwnerByEmail, ListTransfers, GetSpending
	CreateAccount(ctx context.Context, arg db.CreateAccountParams) (db.Account, error)

	//cache:update GetAccount(arg.ID), GetHoldings(result.OwnerID)
	//cache:keep GetOwner, GetOwnerByEmail, ListTransfers, GetSpending
	AddToBalance(ctx context.Context, arg db.AddToBalanceParams) (db.Account, error)

	//cache:write ListTransfers(arg.FromID), ListTransfers(arg.ToID), GetSpending(arg.FromID)
	//cache:keep GetOwner, GetOwnerByEmail, GetHoldings, GetAccount
	CreateTransfer(ctx context.Context, arg db.CreateTransferParams) error
}
