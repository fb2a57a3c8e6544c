package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/internal/testenv/check"
)

// TestDiscount changes rows, so it must never get the database of whoever runs these tests. TestTutorial gives it one.
func TestMain(m *testing.M) {
	if err := os.Unsetenv("DATABASE_URL"); err != nil {
		panic(err)
	}
	m.Run()
}

// TestTutorial takes the tutorial's steps, on two instances.
func TestTutorial(t *testing.T) {
	url := testenv.Postgres(t)
	t.Setenv("DATABASE_URL", url)
	t.Setenv("REDIS_ADDR", testenv.AnyRedis(t))
	schema, err := os.ReadFile("schema.sql")
	check.OK(t, err)
	conn, err := pgx.Connect(t.Context(), url)
	check.OK(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), string(schema))
	check.OK(t, err)

	expect := func(api http.Handler, method, path, want string) {
		t.Helper()
		response := httptest.NewRecorder()
		api.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), method, path, nil))
		if got := strings.TrimSpace(response.Body.String()); got != want {
			t.Errorf("%s %s = %s, want %s", method, path, got, want)
		}
	}
	steps := func(first, second http.Handler) error {
		expect(first, "GET", "/products/1", `{"ID":1,"Name":"Saw","Cents":1500}`)
		expect(second, "POST", "/products/1/discount", `"discounted"`)
		expect(first, "GET", "/products/1", `{"ID":1,"Name":"Saw","Cents":1350}`)

		expect(first, "GET", "/products/1/reviews", `[{"ID":1,"ProductID":1,"Body":"Sharp."}]`)
		expect(second, "DELETE", "/products/1", `"deleted"`)
		expect(first, "GET", "/products/1/reviews", `null`)
		expect(first, "GET", "/products/1", "no such product")
		expect(first, "GET", "/products/one", "the ID must be a number")

		expect(first, "GET", "/products/2", `{"ID":2,"Name":"Drill","Cents":8900}`)
		_, err := conn.Exec(t.Context(), "UPDATE products SET name = 'Hammer' WHERE id = 2")
		expect(first, "GET", "/products/2", `{"ID":2,"Name":"Drill","Cents":8900}`)
		return err
	}
	check.OK(t, run(func(first http.Handler) error {
		return run(func(second http.Handler) error { return steps(first, second) })
	}))
	t.Run("cachetest", TestDiscount)
}
