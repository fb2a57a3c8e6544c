// Package cachestatus serves a live, read-only page about a cache.
//
//	mux.Handle("/debug/cache", cachestatus.Handler(cache))
//
// The page shows counters and the names of repositories, methods and instances, never a key or
// a value. It has no access control of its own.
package cachestatus

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/cachewright/cachewright/runtime/stats"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// Handler returns the status page of cache. It ignores the path, so it works wherever
// it is mounted. With the query "?json" it returns the numbers that the page polls.
func Handler(cache stats.Source) http.Handler {
	style, script := inline(style), inline(script)
	return &handler{
		cache: cache,
		start: time.Now(),
		page:  markup + "<style>" + style + "</style><script>" + script + "</script>",
		policy: "default-src 'none'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; " +
			"style-src " + hashSource(style) + "; script-src " + hashSource(script),
	}
}

// inline returns text as a browser hashes it, even if the file was checked out with CRLF.
func inline(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

type handler struct {
	cache        stats.Source
	start        time.Time
	page, policy string
}

type report struct {
	// Start tells the page that another process answered, after a restart or behind a balancer.
	Start  time.Time
	Uptime time.Duration
	Bounds [12]time.Duration // of the histograms
	stats.Snapshot
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "the status page is read-only", http.StatusMethodNotAllowed)
	case r.URL.Query().Has("json"):
		body, err := json.Marshal(report{h.start, time.Since(h.start), stats.Bounds(), h.cache.Stats()})
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		header.Set("Content-Type", "application/json")
		_, _ = w.Write(body)
	default:
		header.Set("Content-Type", "text/html; charset=utf-8")
		header.Set("Content-Security-Policy", h.policy)
		_, _ = io.WriteString(w, h.page)
	}
}
