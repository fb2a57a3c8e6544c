package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/internal/testenv"
)

const (
	saw      = `{"id":1,"sku":"SAW-1","name":"Saw","category":"tools","cents":1500}`
	cheapSaw = `{"id":1,"sku":"SAW-2","name":"Saw","category":"tools","cents":900}`
	axe      = `{"id":2,"sku":"AXE-1","name":"Axe","category":"tools","cents":4000}`
)

func TestEmbedded(t *testing.T) {
	s := start(t, config{namespace: "test"})
	testAPI(t, s, s)
}

func TestTwoInstancesOnPostgresAndRedis(t *testing.T) {
	c := config{postgres: testenv.Postgres(t), redis: "redis://" + testenv.Redis(t).Addr, namespace: "test"}
	testAPI(t, start(t, c), start(t, c))
}

func TestNewEmbeddedDatabaseSeesNoOldEntries(t *testing.T) {
	c := config{redis: "redis://" + testenv.AnyRedis(t), namespace: "test"}
	first := start(t, c)
	first.expect("POST /products", saw, 201, saw)
	first.expect("GET /products/1", "", 200, saw)
	start(t, c).expect("GET /products/1", "", 404, "no such product")
}

// testAPI fills the reader's cache before each write, and expects the write to show at once.
func testAPI(t *testing.T, writer, reader server) {
	t.Helper()
	reader.expect("GET /products/1", "", 404, "no such product")
	reader.expect("GET /skus/SAW-1", "", 404, "no such product")
	reader.expect("GET /categories/tools", "", 200, `{"total":0}`)

	writer.expect("POST /products", saw, 201, saw)
	writer.expect("POST /products", axe, 201, axe)
	reader.expect("GET /products/1", "", 200, saw)
	reader.expect("GET /skus/SAW-1", "", 200, saw)
	reader.expect("GET /products?id=2&id=7&id=1", "", 200, `{"products":[`+axe+","+saw+`],"total":2}`)
	reader.expect("GET /categories/tools?limit=1", "", 200, `{"products":[`+saw+`],"total":2}`)
	reader.expect("GET /categories/tools?offset=1", "", 200, `{"products":[`+axe+`],"total":2}`)

	writer.expect("PUT /products/1", cheapSaw, 200, cheapSaw)
	reader.expect("GET /skus/SAW-1", "", 404, "no such product")
	reader.expect("GET /skus/SAW-2", "", 200, cheapSaw)
	reader.expect("GET /categories/tools?limit=1", "", 200, cheapSaw)

	writer.expect("DELETE /products/1", "", 200, "{}")
	reader.expect("GET /products/1", "", 404, "no such product")
	reader.expect("GET /skus/SAW-2", "", 404, "no such product")
	reader.expect("GET /categories/tools", "", 200, `{"products":[`+axe+`],"total":1}`)

	writer.expect("POST /products", axe, 409, "another product has that SKU")
	writer.expect("PUT /products/1", saw, 404, "no such product")
	writer.expect("DELETE /products/1", "", 404, "no such product")
	writer.expect("POST /products", `{"sku":"X"}`, 400, "sku, name and category")
	writer.expect("POST /products", `{"price":1}`, 400, `unknown field "price"`)
	writer.expect("POST /products", strings.Repeat(" ", 20<<10), 400, "too large")
	reader.expect("GET /products/0", "", 400, "id > 0")
	reader.expect("GET /products/one", "", 400, "id must be an integer")
	reader.expect("GET /skus/%00", "", 400, "isText(sku)")
	reader.expect("GET /categories/tools?limit=101", "", 400, "page.valid()")

	reader.expect("GET /metrics", "", 200, `method="ByID"`)
	reader.expect("GET /debug/cache", "", 200, "<html")
}

type server struct {
	t   *testing.T
	url string
}

func start(t *testing.T, c config) server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() {
		err := run(ctx, listener, c)
		listener.Close()
		stopped <- err
	}()
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	s := server{t, "http://" + listener.Addr().String()}
	s.expect("GET /products", "", 200, `{"total":0}`) // the table exists from here on
	return s
}

// expect sends a request such as "GET /products/1", and looks for want in the reply.
func (s server) expect(request, body string, status int, want string) {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	got, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != status || !strings.Contains(string(got), want) {
		s.t.Errorf("%s = %d %s, %v; want %d %s", request, resp.StatusCode, got, err, status, want)
	}
}
