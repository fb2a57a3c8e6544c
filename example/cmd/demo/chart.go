package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
)

// The chart is a grid of panels, two across. Sizes are in pixels.
const (
	headerHeight            = 52
	panelWidth, panelHeight = 440, 250
	plotLeft, plotBottom    = 56, 214
	plotWidth, plotHeight   = 360, 136
)

// chart draws the database's queries a second over each incident, as SVG.
// It has no background, and its colours suit both a light and a dark page.
func chart(outcomes []outcome, s server) []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" role="img" `+
		`font-family="sans-serif" font-size="12" fill="#767d87">
<title>Database queries a second during each incident, with cache-aside and with cachewright</title>
<text x="8" y="18" font-size="16" font-weight="bold">Database queries a second</text>
<text x="8" y="36">Two instances on SQLite and %[5]s, with %[3]v added to each query. `+
		`Steps of %[4]v; each legend gives the total.</text>
`, 2*panelWidth, headerHeight+(len(outcomes)+1)/2*panelHeight, queryLatency, step, s.name)
	for i, o := range outcomes {
		fmt.Fprintf(&b, "<g transform=\"translate(%d %d)\">\n", i%2*panelWidth, headerHeight+i/2*panelHeight)
		o.draw(&b)
		b.WriteString("</g>\n")
	}
	b.WriteString("</svg>\n")
	return b.Bytes()
}

func (o outcome) draw(b *bytes.Buffer) {
	text := func(x, y float64, attributes, s string) {
		fmt.Fprintf(b, "<text x=\"%.1f\" y=\"%.1f\" %s>%s</text>\n", x, y, attributes, html.EscapeString(s))
	}
	text(8, 18, `font-size="14" font-weight="bold"`, o.title)
	text(8, 36, "", o.detail)

	steps, peak := 5, 1
	for _, r := range o.results {
		steps, peak = max(steps, len(r.rates())), max(peak, slices.Max(r.rates()))
	}
	seconds := float64(steps) * step.Seconds()
	rateTick, timeTick := tick(float64(peak)), tick(seconds)
	top := math.Ceil(float64(peak)/rateTick) * rateTick
	x := func(t float64) float64 { return plotLeft + plotWidth*t/seconds }
	y := func(rate float64) float64 { return plotBottom - plotHeight*rate/top }
	for rate := 0.0; rate <= top; rate += rateTick {
		fmt.Fprintf(b, "<path d=\"M%d %.1fh%d\" stroke=\"#767d87\" stroke-opacity=\".3\"/>\n",
			plotLeft, y(rate), plotWidth)
		text(plotLeft-8, y(rate)+4, `text-anchor="end"`, fmt.Sprint(rate))
	}
	for t := 0.0; t <= seconds; t += timeTick {
		text(x(t), plotBottom+18, `text-anchor="middle"`, fmt.Sprintf("%.3g s", t))
	}

	for i, r := range o.results {
		legend := fmt.Sprintf("%s: %d", r.name, len(r.queries))
		text(float64(8+i*140), 58, `font-weight="bold" fill="`+r.colour+`"`, legend)
		rates := make([]int, steps)
		copy(rates, r.rates())
		fmt.Fprintf(b, `<path fill="none" stroke-width="2" stroke="%s" d="M%d %.1f`,
			r.colour, plotLeft, y(float64(rates[0])))
		for i, rate := range rates {
			fmt.Fprintf(b, "V%.1fH%.1f", y(float64(rate)), x(float64(i+1)*step.Seconds()))
		}
		b.WriteString("\"/>\n")
	}
}

// tick returns a round distance that cuts an axis into at most five parts.
func tick(length float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(length/5)))
	for _, factor := range []float64{1, 2, 5} {
		if 5*factor*unit >= length {
			return factor * unit
		}
	}
	return 10 * unit
}
