-- name: GetAccount :one
-- cache:get
-- cache:group accounts
SELECT * FROM accounts WHERE id = $1;

-- name: CreateAccount :one
-- cache:write GetAccount(result.ID)
-- cache:group accounts
INSERT INTO accounts (owner, balance) VALUES ($1, $2) RETURNING *;

-- name: AddToBalance :one
-- cache:update GetAccount(arg.ID)
-- cache:group accounts
UPDATE accounts SET balance = balance + @amount WHERE id = @id RETURNING *;

-- name: ListTransfers :many
-- cache:get ttl=1m
-- cache:group transfers
SELECT * FROM transfers WHERE from_id = @account OR to_id = @account ORDER BY id DESC LIMIT 50;

-- name: CreateTransfer :exec
-- cache:write ListTransfers(arg.FromID), ListTransfers(arg.ToID)
-- cache:group transfers
INSERT INTO transfers (from_id, to_id, amount) VALUES ($1, $2, $3);
