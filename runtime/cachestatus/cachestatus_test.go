package cachestatus_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/runtime/cachestatus"
	"github.com/cachewright/cachewright/runtime/internal/metrics/metricstest"
	"github.com/cachewright/cachewright/runtime/stats"
)

func request(cache stats.Source, method, target string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	cachestatus.Handler(cache).ServeHTTP(response, httptest.NewRequest(method, target, nil))
	return response
}

func TestOnlyReads(t *testing.T) {
	for method, want := range map[string]int{"GET": 200, "HEAD": 200, "POST": 405, "PUT": 405, "DELETE": 405} {
		if got := request(metricstest.Shop(), method, "/").Code; got != want {
			t.Errorf("%s: status %d, want %d", method, got, want)
		}
	}
}

func TestAllowsNoOutsideAssets(t *testing.T) {
	page := request(metricstest.Shop(), http.MethodGet, "/any/prefix")
	if policy := page.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") {
		t.Errorf("policy = %q", policy)
	}
	if strings.Contains(page.Body.String(), "://") {
		t.Error("the page holds an absolute URL")
	}
}

func TestJSONIsTheSnapshot(t *testing.T) {
	var got stats.Snapshot
	err := json.Unmarshal(request(metricstest.Shop(), http.MethodGet, "/any/prefix/?json").Body.Bytes(), &got)
	if want := metricstest.Shop().Stats(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}
