package cacheprom

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/internal/metrics"
	"github.com/cachewright/cachewright/runtime/internal/metrics/metricstest"
	"github.com/cachewright/cachewright/runtime/stats"
)

const alerts = "../../docs/alerts.yml"

func scrape(t *testing.T, caches ...stats.Source) string {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	for _, cache := range caches {
		registry.MustRegister(NewCollector(cache))
	}
	response := httptest.NewRecorder()
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/", nil))
	if response.Code != http.StatusOK {
		t.Fatal(response.Body)
	}
	return response.Body.String()
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestScrape(t *testing.T) {
	got := scrape(t, metricstest.Shop(), metricstest.Source{Namespace: "a\"b\n", Breaker: stats.BreakerNone})
	const byID = `cache="shop",method="ByID",repository="Products"`
	for _, want := range []string{
		`# TYPE cachewright_reads_total counter`,
		`cachewright_reads_total{` + byID + `,result="filter"} 1`,
		`cachewright_reads_total{` + byID + `,result="local"} 2`,
		`cachewright_reads_total{` + byID + `,result="redis"} 3`,
		`cachewright_reads_total{` + byID + `,result="miss"} 4`,
		`cachewright_reads_total{` + byID + `,result="bypass"} 5`,
		`cachewright_shed_calls_total{` + byID + `} 0`,
		`cachewright_load_duration_seconds_bucket{` + byID + `,le="0.0005"} 2`,
		`cachewright_load_duration_seconds_bucket{` + byID + `,le="0.001"} 5`,
		`cachewright_load_duration_seconds_bucket{` + byID + `,le="5"} 5`,
		`cachewright_load_duration_seconds_bucket{` + byID + `,le="+Inf"} 6`,
		`cachewright_load_duration_seconds_sum{` + byID + `} 7.5`,
		`cachewright_drops_total{cache="shop",method="Save",repository="Products",scope="whole"} 9`,
		`cachewright_drops_total{cache="shop",method="Save",repository="Products",scope="prefix"} 10`,
		`cachewright_drops_total{cache="shop",method="Save",repository="Products",scope="rows"} 11`,
		`cachewright_lost_entries_total{` + byID + `,write="Products.Save"} 3`,
		`cachewright_mode_overridden{` + byID + `} 1`,
		`cachewright_trust{cache="shop",kind="lease"} 1`,
		`cachewright_holders{cache="shop"} 3`,
		`cachewright_delayed_writes_total{cache="shop",holder="web-2:41"} 4`,
		`cachewright_write_delay_seconds_total{cache="shop",holder="web-2:41"} 1`,
		`cachewright_unmatched_names{cache="shop"} 1`,
		`# TYPE cachewright_filter_age_seconds gauge`,
		`cachewright_filter_age_seconds{` + byID + `} 90`,
		`cachewright_breaker_state{cache="shop",state="open"} 1`,
		`cachewright_breaker_state{cache="shop",state="closed"} 0`,
		`cachewright_breaker_state{cache="a\"b\n",state="none"} 1`,
	} {
		if !strings.Contains(got, want+"\n") {
			t.Errorf("no line %s", want)
		}
	}
	if unwanted := `cachewright_reads_total{cache="shop",method="Save"`; strings.Contains(got, unwanted) {
		t.Errorf("a write has the series of a read: %s", unwanted)
	}
}

// monitoring.md gives these figures.
func TestSeriesAreBounded(t *testing.T) {
	shop := metricstest.Shop()
	var got []int
	for _, cache := range []metricstest.Source{
		{}, {Methods: shop.Methods[:1]}, {Methods: shop.Methods[1:]}, {Filters: shop.Filters}, {Delays: shop.Delays},
	} {
		got = append(got, strings.Count(scrape(t, cache), "\ncachewright_"))
	}
	// The read has one more for the one write that has ended its entries.
	if want := []int{30, 30 + 36 + 1, 30 + 6, 30 + 16, 30 + 2}; !slices.Equal(got, want) {
		t.Errorf("series of a cache alone, and with a read, a write, a filter or a holder = %v, want %v", got, want)
	}
}

func TestScrapeOfARealCache(t *testing.T) {
	products := metricstest.NewProducts(t, runtime.Options{})
	products.ByID(t.Context(), 1)
	products.ByID(t.Context(), metricstest.Rows)
	got := scrape(t, products.Cache)
	for _, result := range []string{"miss", "filter"} {
		if want := `method="ByID",repository="Products",result="` + result + `"} 1`; !strings.Contains(got, want+"\n") {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
	if strings.Contains(got, metricstest.Secret) {
		t.Error("a metric holds a key or a value")
	}
}

func TestNamesFollowConventions(t *testing.T) {
	problems, err := testutil.CollectAndLint(NewCollector(metricstest.Shop()))
	if len(problems) > 0 || err != nil {
		t.Error(problems, err)
	}
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	promtool := testenv.Program(t, "promtool")
	for _, args := range [][]string{{"check", "rules", alerts}, {"test", "rules", "testdata/alerts_test.yml"}} {
		if output, err := exec.Command(promtool, args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, output)
		}
	}
}

// A selector is a metric's name and at most one matcher. Recorded series have a colon before the name.
var selector = regexp.MustCompile(`[^:](cachewright_\w+)(?:\{(\w+)[=!~]+"([^"]*)"\})?`)

func TestAlertsAndDocsSelectOnlyExportedSeries(t *testing.T) {
	exported := scrape(t, metricstest.Shop())
	for _, path := range []string{alerts, "../../docs/monitoring.md"} {
		matches := selector.FindAllStringSubmatch(read(t, path), -1)
		if len(matches) == 0 {
			t.Errorf("%s names no metric", path)
		}
		for _, match := range matches {
			name, label, values := match[1], match[2], match[3]
			for value := range strings.SplitSeq(values, "|") {
				series := `(?m)^` + name + `(_count)?\{`
				if label != "" {
					series += `.*\b` + label + `="` + value + `"`
				}
				if !regexp.MustCompile(series).MatchString(exported) {
					t.Errorf("%s: nothing is exported for %s %s=%q", path, name, label, value)
				}
			}
		}
	}
}

func TestDocsListEveryMetric(t *testing.T) {
	docs := read(t, "../../docs/monitoring.md")
	for _, metric := range metrics.All {
		if row := "| `" + name(metric) + "` | `" + metric.Name + "` |"; !strings.Contains(docs, row) {
			t.Errorf("monitoring.md has no row %s", row)
		}
	}
}
