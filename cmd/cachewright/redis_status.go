package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/cachewright/cachewright/runtime/operator"
)

func printStatus(to io.Writer, s operator.Status) error {
	var instances, repositories, reads, overrides, delays [][]any
	for _, in := range s.Instances {
		up, heard := in.Uptime.Round(time.Second), in.Silence.Round(time.Second).String()+" ago"
		instances = append(instances, []any{in.Name, in.Program, in.Release, up, heard, in.Breaker, in.Trust})
	}
	for _, r := range s.Repositories {
		repositories = append(repositories, []any{r.Name, len(r.Reads), tallied(r.Shapes)})
		for _, m := range r.Reads {
			mode := tallied(m.Modes)
			if m.Overridden > 0 {
				mode += ", overridden"
			}
			reads = append(reads, []any{r.Name + "." + m.Name, mode, tallied(m.Filter)})
		}
	}
	for _, o := range s.Overrides {
		overrides = append(overrides, []any{o.Name, o.Mode, o.Since.Format(time.RFC3339)})
	}
	for _, d := range s.Delays {
		mean, sum := d.Mean().Round(10*time.Microsecond), d.Sum.Round(time.Millisecond)
		delays = append(delays, []any{d.Instance, d.Writes, mean, sum})
	}

	w := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s: %s\n", s.Namespace, counted(len(s.Instances), "live instance"))
	printTable(w, "INSTANCE\tPROGRAM\tCACHEWRIGHT\tUP\tHEARD\tBREAKER\tTRUST", instances)
	printTable(w, "REPOSITORY\tREADS\tSHAPE (INSTANCES)", repositories)
	printTable(w, "READ\tMODE (INSTANCES)\tFILTER (INSTANCES)", reads)
	printTable(w, "OVERRIDE\tMODE\tSINCE", overrides)
	printTable(w, "WRITES WAITED FOR\tWRITES\tMEAN\tIN ALL", delays)
	return w.Flush()
}

func printTable(w io.Writer, head string, rows [][]any) {
	if len(rows) > 0 {
		fmt.Fprintf(w, "\n%s\n", head)
	}
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(printable(fmt.Sprint(cell)), "-")
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
}

func tallied(tally operator.Tally) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(tally)) {
		parts = append(parts, fmt.Sprintf("%s (%d)", name, tally[name]))
	}
	return strings.Join(parts, ", ")
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// printable keeps text that came from Redis from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, text)
}
