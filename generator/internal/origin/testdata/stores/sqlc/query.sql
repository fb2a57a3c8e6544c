-- name: GetUser :one
SELECT * FROM users WHERE id = $1;

-- name: ListUsers :many
SELECT id, name FROM users WHERE org = $1 AND id = ANY(@ids::bigint[]);

-- name: DeleteOrg :many
DELETE FROM users WHERE org = $1 RETURNING id;

-- name: Rename :execrows
UPDATE users SET name = $2 WHERE id = $1;
