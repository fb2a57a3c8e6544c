package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/cachewright/cachewright/runtime"
)

// API serves the catalogue as JSON.
func API(products Products) http.Handler {
	a, mux := api{products}, http.NewServeMux()
	mux.Handle("GET /products/{id}", endpoint(http.StatusOK, a.byID))
	mux.Handle("GET /products", endpoint(http.StatusOK, a.byIDs))
	mux.Handle("GET /skus/{sku}", endpoint(http.StatusOK, a.bySKU))
	mux.Handle("GET /categories/{category}", endpoint(http.StatusOK, a.list))
	mux.Handle("POST /products", endpoint(http.StatusCreated, a.create))
	mux.Handle("PUT /products/{id}", endpoint(http.StatusOK, a.update))
	mux.Handle("DELETE /products/{id}", endpoint(http.StatusOK, a.delete))
	return http.MaxBytesHandler(mux, 16<<10)
}

type api struct{ products Products }

type listing struct {
	Products []*Product `json:"products,omitempty"`
	Total    int        `json:"total"`
}

func (a api) byID(r *http.Request) (*Product, error) {
	id, err := integer("id", r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	return a.products.ByID(r.Context(), id)
}

func (a api) bySKU(r *http.Request) (*Product, error) {
	return a.products.BySKU(r.Context(), r.PathValue("sku"))
}

func (a api) byIDs(r *http.Request) (listing, error) {
	var ids []int64
	for _, text := range r.URL.Query()["id"] {
		id, err := integer("id", text)
		if err != nil {
			return listing{}, err
		}
		ids = append(ids, id)
	}
	rows, err := a.products.ByIDs(r.Context(), ids)
	return listing{rows, len(rows)}, err
}

func (a api) list(r *http.Request) (listing, error) {
	offset, badOffset := integer("offset", cmp.Or(r.FormValue("offset"), "0"))
	limit, badLimit := integer("limit", cmp.Or(r.FormValue("limit"), "20"))
	if err := cmp.Or(badOffset, badLimit); err != nil {
		return listing{}, err
	}
	rows, total, err := a.products.List(r.Context(), r.PathValue("category"), Page{int(offset), int(limit)})
	return listing{rows, total}, err
}

func (a api) create(r *http.Request) (*Product, error) {
	p, err := decode(r.Body, 0)
	if err != nil {
		return nil, err
	}
	return p, a.products.Create(r.Context(), p)
}

func (a api) update(r *http.Request) (*Product, error) {
	id, badID := integer("id", r.PathValue("id"))
	p, badBody := decode(r.Body, id)
	if err := cmp.Or(badID, badBody); err != nil {
		return nil, err
	}
	return p, a.products.Update(r.Context(), p)
}

func (a api) delete(r *http.Request) (struct{}, error) {
	id, err := integer("id", r.PathValue("id"))
	if err != nil {
		return struct{}{}, err
	}
	return struct{}{}, a.products.Delete(r.Context(), id)
}

func integer(name, text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, InvalidError(fmt.Sprintf("%s must be an integer, not %q", name, text))
	}
	return n, nil
}

// decode reads a product, and gives it the ID in place of any that the body has.
func decode(body io.Reader, id int64) (*Product, error) {
	decoder, p := json.NewDecoder(body), new(Product)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(p); err != nil {
		return nil, InvalidError("reading the product: " + err.Error())
	}
	p.ID = id
	return p, nil
}

func endpoint[T any](success int, handle func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		result, err := handle(r)
		if err != nil {
			fail(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(success)
		_ = json.NewEncoder(w).Encode(result) // fails only if the client has gone
	}
}

func fail(w http.ResponseWriter, r *http.Request, err error) {
	var invalid InvalidError
	switch {
	case errors.As(err, &invalid):
		http.Error(w, invalid.Error(), http.StatusBadRequest)
	case errors.Is(err, runtime.ErrInvalidArgument):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case errors.Is(err, runtime.ErrOverloaded):
		w.Header().Set("Retry-After", "1")
		http.Error(w, "overloaded", http.StatusServiceUnavailable)
	case errors.Is(err, ErrNotFound):
		http.Error(w, err.Error(), http.StatusNotFound)
	case errors.Is(err, ErrDuplicateSKU):
		http.Error(w, err.Error(), http.StatusConflict)
	default:
		slog.ErrorContext(r.Context(), "request failed", "route", r.Pattern, "error", err)
		http.Error(w, "internal error", http.StatusInternalServerError)
	}
}
