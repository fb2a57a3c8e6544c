package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An outcome is an incident with each contender's result.
type outcome struct {
	incident
	results []result
}

// step is the period over which a rate is measured.
const step = 100 * time.Millisecond

// rates returns the queries a second in each step, up to the last that has any.
func (r result) rates() []int {
	rates := []int{0}
	for _, at := range r.queries {
		i := int(at.Sub(r.began) / step)
		for len(rates) <= i {
			rates = append(rates, 0)
		}
		rates[i] += int(time.Second / step)
	}
	return rates
}

func (o outcome) table() string {
	var b strings.Builder
	row := func(label string, cell func(result) string) {
		fmt.Fprintf(&b, "  %-28s", label)
		for _, r := range o.results {
			fmt.Fprintf(&b, "%15s", cell(r))
		}
		b.WriteString("\n")
	}
	fmt.Fprintf(&b, "%s: %s\n", o.title, o.detail)
	row("", func(r result) string { return r.name })
	row("database queries", func(r result) string { return strconv.Itoa(len(r.queries)) })
	row("peak queries a second", func(r result) string { return strconv.Itoa(slices.Max(r.rates())) })
	row("peak concurrent queries", func(r result) string { return strconv.Itoa(r.peak) })
	row("median latency", func(r result) string { return fmt.Sprintf("%.3f ms", r.percentile(50).Seconds()*1000) })
	row("p99 latency", func(r result) string { return fmt.Sprintf("%.1f ms", r.percentile(99).Seconds()*1000) })
	row("failed / shed calls", func(r result) string { return fmt.Sprintf("%d / %d", r.failed, r.shed) })
	return b.String()
}
