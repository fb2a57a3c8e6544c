package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/cachewright/cachewright/example/tutorial/db"
)

func newAPI(store db.Store) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /products/{id}", handle(store.GetProduct))
	mux.Handle("GET /products/{id}/reviews", handle(store.ListReviews))
	mux.Handle("DELETE /products/{id}", handle(func(ctx context.Context, id int64) (string, error) {
		return "deleted", store.DeleteProduct(ctx, id)
	}))
	mux.Handle("POST /products/{id}/discount", handle(func(ctx context.Context, id int64) (string, error) {
		return "discounted", store.Discount(ctx, id)
	}))
	return mux
}

// handle answers with the JSON of what call returns for the path's ID.
func handle[T any](call func(context.Context, int64) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
		if err != nil {
			http.Error(w, "the ID must be a number", http.StatusBadRequest)
			return
		}
		switch result, err := call(r.Context(), id); {
		case errors.Is(err, pgx.ErrNoRows):
			http.Error(w, "no such product", http.StatusNotFound)
		case err != nil:
			log.Print(err)
			http.Error(w, "internal error", http.StatusInternalServerError)
		default:
			_ = json.NewEncoder(w).Encode(result) // it fails only if the client has gone
		}
	}
}
