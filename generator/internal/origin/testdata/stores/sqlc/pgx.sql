-- name: AddUsers :copyfrom
INSERT INTO users (org, name) VALUES ($1, $2);

-- name: DeleteUsers :batchexec
DELETE FROM users WHERE id = $1;
