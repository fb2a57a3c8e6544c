package cachestatus_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/cachestatus"
	"github.com/cachewright/cachewright/runtime/internal/metrics/metricstest"
)

var screenshot = flag.String("screenshot", "", "a PNG file for the page under traffic")

// render returns the document of page after it has polled so many times. The browser's
// clock is virtual and stops during a request, so nothing here waits for real seconds.
func render(t *testing.T, page http.Handler, polls int, flags ...string) string {
	t.Helper()
	chromium := testenv.Program(t, "chromium", "chromium-browser", "google-chrome")
	mux := http.NewServeMux()
	mux.Handle("/admin/cache", page)
	mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the page asked for %s", r.URL) })
	server := httptest.NewServer(mux)
	defer server.Close()

	flags = append(flags,
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir="+t.TempDir(),
		"--window-size=1280,1330", "--enable-logging=stderr",
		fmt.Sprint("--virtual-time-budget=", 1000*polls-500), "--dump-dom")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var log strings.Builder
	cmd := exec.CommandContext(ctx, chromium, append(flags, server.URL+"/admin/cache")...)
	cmd.Stderr, cmd.WaitDelay = &log, 10*time.Second
	document, err := cmd.Output()
	if err != nil || strings.Contains(log.String(), ":CONSOLE") {
		t.Fatalf("chromium: %v\n%s", err, &log)
	}
	markup, _, _ := strings.Cut(string(document), "<template")
	return markup
}

// beforePoll calls work before each poll, which fails if work returns false.
func beforePoll(page http.Handler, work func(poll int) bool) http.Handler {
	var polls atomic.Int32
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("json") && !work(int(polls.Add(1))) {
			http.Error(w, "down", http.StatusBadGateway)
			return
		}
		page.ServeHTTP(w, r)
	})
}

var tags = regexp.MustCompile(`(\s*<[^>]*>\s*)+`)

// wantText looks in the document's text, where each run of tags has become one "|".
func wantText(t *testing.T, document string, wants ...string) {
	t.Helper()
	text := tags.ReplaceAllString(document, "|")
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestPageUnderTraffic(t *testing.T) {
	const polls = 20
	ctx := t.Context()
	addr := testenv.AnyRedis(t)
	products := metricstest.NewProducts(t, runtime.Options{Redis: testenv.Client(t, addr)})
	other := metricstest.NewProducts(t, runtime.Options{Redis: testenv.Client(t, addr)})
	var flags []string
	if *screenshot != "" {
		flags = append(flags, "--screenshot="+*screenshot)
	}
	document := render(t, beforePoll(cachestatus.Handler(products.Cache), func(poll int) bool {
		for i := range 20 {
			products.ByID(ctx, i)
			products.ByID(ctx, poll)
			products.Stock(ctx, i%poll)
		}
		for i := range 2 * poll {
			products.ByID(ctx, metricstest.Rows+100*poll+i)
		}
		for range 3 {
			other.ByID(ctx, metricstest.Rows-1)
		}
		products.Save(ctx, poll)
		return true
	}), polls, flags...)

	// In order of name: ByID, Save, Stock. Every count is below the 1,000 that takes a comma.
	methods := products.Cache.Stats().Methods
	for _, m := range []int{0, 2} {
		m := methods[m]
		row := fmt.Sprintf("|Products.%s|on|%d|%d|%d|%d|0|", m.Name, m.Rejections, m.LocalHits, m.RedisHits, m.Misses)
		wantText(t, document, row)
	}
	wantText(t, document,
		"|Cache|shop|Live|", "|closed|0|0|", "|Products.Save|20|20|0|0|0|0|", "|Products.ByID|ready|", "|4,000|25")
	if strings.Contains(document, metricstest.Secret) {
		t.Error("the page shows a key or a value")
	}
	for _, end := range []string{"filter", "local", "redis", "origin"} {
		_, figure, _ := strings.Cut(document, `<figure class="`+end+`">`)
		_, line, _ := strings.Cut(figure, `<polyline points="`)
		line, _, _ = strings.Cut(line, `"`)
		if len(strings.Fields(line)) != polls || !strings.Contains(line, ",0.00") {
			t.Errorf("the %s plot is %q, want %d points and a peak", end, line, polls)
		}
	}
}

func TestPageShowsFiguresAndNamesAsText(t *testing.T) {
	shop := metricstest.Shop()
	shop.Namespace, shop.Methods[0].Repository = "<i>shop", "<b>"
	shop.Delays[0].Instance, shop.WriterWaits = "<u>", shop.Methods[0].Loads
	wantText(t, render(t, cachestatus.Handler(shop), 2),
		"|&lt;i&gt;shop|", "|&lt;b&gt;.ByID|on (override)|1|2|3|4|5|", "|open|", "|0/s|",
		"|lease|20%|3|6|1.25 s|1 ms|over 5 s|", "|&lt;u&gt;|4|250 ms|1 s|", "|Product|",
		"|Products.Save|7|8|10|11|9|0|", "|&lt;b&gt;.ByID|Products.Save|3|75%|")
}

func TestPageOfAnEmptyCacheSaysWhenItIsStale(t *testing.T) {
	cache, err := runtime.New(runtime.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer cache.Close()
	page := beforePoll(cachestatus.Handler(cache), func(poll int) bool { return poll == 1 })
	wantText(t, render(t, page, 2), "|no Redis|", "|Not updating: HTTP 502|")
}
