-- name: GetOwner :one
SELECT * FROM owners WHERE id = $1;

-- name: GetOwnerByEmail :one
SELECT * FROM owners WHERE email = $1;

-- name: GetHoldings :one
SELECT o.name, count(a.id) AS accounts, coalesce(sum(a.balance), 0)::bigint AS total
FROM owners o LEFT JOIN accounts a ON a.owner_id = o.id
WHERE o.id = $1 GROUP BY o.id;

-- name: CreateOwner :one
INSERT INTO owners (email, name) VALUES ($1, $2) RETURNING *;

-- name: ChangeEmail :exec
UPDATE owners SET email = $2 WHERE id = $1;

-- name: DeleteOwner :exec
DELETE FROM owners WHERE id = $1;

-- name: GetAccount :one
SELECT * FROM accounts WHERE id = $1;

-- name: CreateAccount :one
INSERT INTO accounts (owner_id, balance) VALUES ($1, $2) RETURNING *;

-- name: AddToBalance :one
UPDATE accounts SET balance = balance + @amount WHERE id = @id RETURNING *;

-- name: ListTransfers :many
SELECT * FROM transfers WHERE from_id = @account OR to_id = @account ORDER BY id DESC LIMIT 50;

-- name: GetSpending :one
SELECT total FROM spending WHERE account_id = $1;

-- name: CreateTransfer :exec
INSERT INTO transfers (from_id, to_id, amount) VALUES ($1, $2, $3);
