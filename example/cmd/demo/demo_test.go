package main

import (
	"context"
	"encoding/xml"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachewright/cachewright/example/catalog"
	"github.com/cachewright/cachewright/example/internal/embedded"
	"github.com/cachewright/cachewright/internal/testenv/check"
	"github.com/cachewright/cachewright/runtime"
)

// A baseline that did not cache, or failed with Redis, would flatter the wrapper.
func TestBaselineIsFair(t *testing.T) {
	db, err := embedded.SQLite()
	check.OK(t, err)
	defer db.Close()
	store, err := seed(t.Context(), db)
	check.OK(t, err)
	f, err := startFleet(t.Context(), plain(time.Hour), store, miniredis)
	check.OK(t, err)

	r, err := f.replay(t.Context(), incident{warm: 1, traffic: func(f *fleet) {
		ask := func(ids ...int64) {
			f.send(len(ids), 0, func(call int) int64 { return ids[call] })
			f.open.Wait()
		}
		ask(1, 2, rows+1) // two queries
		ask(1, 2, rows+1) // none
		f.killRedis()
		ask(1) // one
	}})
	if err != nil || len(r.latencies) != 7 || len(r.queries) != 3 || r.failed != 0 {
		t.Errorf("want 7 good calls and 3 queries: %+v, %v", r, err)
	}
}

type answer struct {
	reader
	product *catalog.Product
	err     error
}

func (a answer) ByID(context.Context, int64) (*catalog.Product, error) { return a.product, a.err }

func TestWrongAnswersCountAsFailed(t *testing.T) {
	var f fleet
	for _, a := range []answer{
		{product: &catalog.Product{ID: 1}},
		{err: runtime.ErrOverloaded},
		{product: &catalog.Product{ID: 2}}, {err: catalog.ErrNotFound}, {err: errors.New("broken")},
	} {
		f.call(a, 1, time.Now())
	}
	if f.calls.shed != 1 || f.calls.failed != 3 {
		t.Errorf("%d shed and %d failed, want 1 and 3", f.calls.shed, f.calls.failed)
	}
}

func TestReport(t *testing.T) {
	r := result{contender: plain(time.Hour), began: time.Now()}
	for _, after := range []time.Duration{0, 2 * step, 2*step + 1} {
		r.queries = append(r.queries, r.began.Add(after))
	}
	for i := range 100 {
		r.latencies = append(r.latencies, time.Duration(100-i)*time.Millisecond)
	}
	if got := r.rates(); !slices.Equal(got, []int{10, 0, 20}) {
		t.Errorf("rates = %v", got)
	}
	o := outcome{incident{title: "a < b"}, []result{r}}
	if table := o.table(); !strings.Contains(table, " 50.000 ms") || !strings.Contains(table, " 99.0 ms") {
		t.Errorf("want a median of 50 ms and a p99 of 99 ms:\n%s", table)
	}
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	check.OK(t, xml.Unmarshal(chart([]outcome{o}, miniredis), &svg))
	if !slices.Contains(svg.Texts, "a < b") || !slices.Contains(svg.Texts, "cache-aside: 3") {
		t.Errorf("the chart says %q", svg.Texts)
	}
}
