package suite

import (
	"fmt"
	"slices"
	"time"
)

// series holds one figure for each round, or for each call.
type series []float64

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// over divides round by round, so that a slow moment of the machine affects both sides.
func (s series) over(other series) series {
	ratios := make(series, len(s))
	for i := range s {
		ratios[i] = s[i] / other[i]
	}
	return ratios
}

// below counts the times that are shorter than d.
func (s series) below(d time.Duration) (count int) {
	for _, nanos := range s {
		if nanos < float64(d) {
			count++
		}
	}
	return count
}

func (s series) spread() string {
	return fmt.Sprintf("%sx (%s to %s)", digits(s.median()), digits(slices.Min(s)), digits(slices.Max(s)))
}

// digits rounds to about three significant digits.
func digits(x float64) string {
	switch {
	case x >= 100:
		return fmt.Sprintf("%.0f", x)
	case x >= 10:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.2f", x)
}

func scaled(x float64, units ...string) string {
	for ; x >= 1000 && len(units) > 1; units = units[1:] {
		x /= 1000
	}
	return digits(x) + units[0]
}

func duration(ns float64) string { return scaled(ns, " ns", " µs", " ms", " s") }
func size(bytes float64) string  { return scaled(bytes, " B", " kB", " MB", " GB") }
func rate(each float64) string   { return scaled(each, "/s", "k/s", "M/s") }

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// only returns the cell, or an empty one.
func only(shown bool, cell string) string {
	if shown {
		return cell
	}
	return ""
}
