package migrations

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var digitsOrNot = regexp.MustCompile(`\d+|\D+`)

// compareNumbers orders texts with their numbers taken as numbers, so that 9_a comes before 10_b.
func compareNumbers(a, b string) int {
	return slices.CompareFunc(digitsOrNot.FindAllString(a, -1), digitsOrNot.FindAllString(b, -1), comparePieces)
}

func comparePieces(a, b string) int {
	if !isDigit(a[0]) || !isDigit(b[0]) {
		return cmp.Compare(a, b)
	}
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// byNumber puts a step with no number last. Steps that tie stay in the order of their names.
func byNumber(a, b step) int {
	if a.version == "" || b.version == "" {
		return cmp.Compare(b.version, a.version)
	}
	return compareNumbers(a.version, b.version)
}

func byName(a, b step) int { return cmp.Compare(a.name, b.name) }

func byVersionText(a, b step) int { return cmp.Compare(a.version, b.version) }

func byDieselVersion(a, b step) int {
	return cmp.Compare(strings.ReplaceAll(a.version, "-", ""), strings.ReplaceAll(b.version, "-", ""))
}

var trailingZeros = regexp.MustCompile(`(\.0+)+$`)

// byDottedNumber takes 1_2 for 1.2, and 1.0 for 1.
func byDottedNumber(a, b step) int {
	dotted := func(s step) string {
		return trailingZeros.ReplaceAllString(strings.ReplaceAll(s.version, "_", "."), "")
	}
	return compareNumbers(dotted(a), dotted(b))
}

// byTimestamp reads a version of 17 digits as a date, and any other as milliseconds.
func byTimestamp(a, b step) int {
	milliseconds := func(s step) string {
		if len(s.version) != 17 {
			return s.version
		}
		date, err := time.Parse("20060102150405.000", s.version[:14]+"."+s.version[14:])
		if err != nil {
			return s.version
		}
		return strconv.FormatInt(date.UnixMilli(), 10)
	}
	return compareNumbers(milliseconds(a), milliseconds(b))
}

// prismaOrder refuses names that Prisma's releases sort differently: by their bytes, or as a dictionary does.
func prismaOrder(_ *folder, steps []step) ([]step, error) {
	entry := func(s step) string { return strings.ToLower(strings.ReplaceAll(s.version, "_", " ")) }
	for i := 1; i < len(steps); i++ {
		if entry(steps[i-1]) > entry(steps[i]) {
			return nil, fmt.Errorf("whether Prisma runs %s before %s depends on its release",
				steps[i-1].name, steps[i].name)
		}
	}
	return steps, nil
}

var checkpoint = regexp.MustCompile(`^-- atlas:checkpoint\b`)

// fromCheckpoint leaves out what atlas's last checkpoint restates.
func fromCheckpoint(_ *folder, steps []step) ([]step, error) {
	for i, s := range slices.Backward(steps) {
		if s.marker(checkpoint) >= 0 {
			return steps[i:], nil
		}
	}
	return steps, nil
}

// popPlan leaves out a step for any database, if its version also has one for this one.
func popPlan(d *folder, steps []step) ([]step, error) {
	own := map[string]int{}
	for _, s := range steps {
		if d.owns(s.name) {
			own[s.version]++
		}
	}
	for i, s := range steps {
		if d.database == mysql && own[s.version] > 1 { // one may be for MySQL, and one for MariaDB
			steps[i].kind = Conditional
		}
	}
	return slices.DeleteFunc(steps, func(s step) bool { return own[s.version] > 0 && !d.owns(s.name) }), nil
}
