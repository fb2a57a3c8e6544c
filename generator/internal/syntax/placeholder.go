package syntax

import (
	"regexp"
	"strings"
)

// A placeholder is a part of a statement that is filled in only when it runs. To the parser it is a name, as in «role».
var (
	placeholder = regexp.MustCompile(`«[^»]*»?`) // PostgreSQL cuts a long name
	notInName   = regexp.MustCompile(`\W+`)

	harmless = regexp.MustCompile(`(?i)^\s*(grant|revoke|comment|insert|update|delete|truncate|analyze|vacuum|` +
		`reindex|refresh|notify|lock|cluster|security\s+label|` +
		`select\s+((pg_catalog\.)?setval|count|max|min|exists|1)|` +
		`create\s+(index|extension|role|user|sequence|publication|subscription|server|statistics)|` +
		`drop\s+(role|user|sequence|publication)|` +
		`alter\s+(role|user|database|sequence|publication|default\s+privileges|\w+\s+\S+\s+owner))\b`)
)

// Anything is the placeholder of a value that may be another each time.
const Anything = "«»"

// Placeholder returns the name that stands for a value which is not known. Equal descriptions give equal names.
func Placeholder(description string) string {
	return "«" + strings.ToLower(strings.Trim(notInName.ReplaceAllString(description, "_"), "_")) + "»"
}

// HasPlaceholder reports whether a text has a part that is not known.
func HasPlaceholder(text string) bool { return strings.Contains(text, "«") }

// Matcher returns a test for the names that one with placeholders may turn out to be.
func Matcher(name string) func(string) bool {
	parts := placeholder.Split(name, -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(strings.ToValidUTF8(part, ""))
	}
	return regexp.MustCompile("(?s)^" + strings.Join(parts, ".*") + "$").MatchString
}

// isHarmless reports whether a statement defines nothing that a schema keeps, whatever its placeholders hold.
func isHarmless(text string) bool {
	return HasPlaceholder(text) && harmless.MatchString(text) && !strings.Contains(text, "search_path")
}
