-- name: GetProduct :one
SELECT * FROM products WHERE id = $1;

-- name: ListReviews :many
SELECT * FROM reviews WHERE product_id = $1 ORDER BY id;

-- name: Discount :exec
UPDATE products SET cents = cents * 9 / 10 WHERE id = $1;

-- name: DeleteProduct :exec
DELETE FROM products WHERE id = $1;
