package cachetest

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/runtime/internal/read"
)

// maxSuspects is how many different writes a failure names.
const maxSuspects = 8

// explain words a failure. It has several suspects after a transaction, or after writes that overlapped.
func explain(r *reading, found finding, suspects []write) string {
	var names, advice []string
	seen := map[string]bool{}
	for _, w := range suspects {
		name := w.Repository.Name + "." + w.Name
		if !seen[name] {
			seen[name], names, advice = true, append(names, name+w.line), append(advice, blame(w.Claims, r.Method))
		}
	}
	if len(names) > maxSuspects {
		names, advice = append(names[:maxSuspects], "others"), advice[:maxSuspects]
	}
	if len(names) == 0 {
		names = []string{"a transaction" + testLine()}
		advice = []string{"It made no write through a wrapper: make them so, or call an Invalidate method in it."}
	}
	if len(found.unlisted) > 0 {
		advice = []string{fmt.Sprintf("The origin's answer depends on the context's value under %s, "+
			"which cache:context does not list: add tenant=F if it can change a result, or ignore=F if it cannot, "+
			"where F is the function that takes it from there.", spellKeys(found.unlisted))}
	} else if len(suspects) > 0 {
		advice = append(advice, "If the test changed the row around the wrapper, have it call InvalidateAll.")
	}
	return fmt.Sprintf("cachewright: after %s, %s: the cache and the origin differ in %s, "+
		"for the key that was read%s.\n\t%s",
		strings.Join(names, " and "), r.FullName(), found.field, r.line, strings.Join(advice, "\n\t"))
}

// blame names the directive by which an entry of m has survived a write.
func blame(w read.Claims, m *read.Method) string {
	var writeGroups, readGroups []string
	for _, c := range w.Changes {
		writeGroups = appendGroup(writeGroups, c.Table)
	}
	for _, d := range m.Depends {
		readGroups = appendGroup(readGroups, d.Table)
	}
	shared := func(group string) bool { return slices.Contains(readGroups, group) }
	haveTables := len(rows.TablesChanged(w.Changes)) > 0 && len(m.Tables()) > 0
	switch {
	case w.Repository != m.Of() && !haveTables:
		return fmt.Sprintf(`%s is a write of another repository: if it changes what %s reads, `+
			`add "//cache:on %s" to that.`, w.Name, m.Name, w.Repository.Declared)
	case slices.Contains(w.Names, m):
		return blameKeys(w, m)
	case slices.Contains(w.Keeps, m):
		return fmt.Sprintf(`%s claims not to change %s: remove its "//cache:keep %[2]s".`, w.Name, m.Name)
	case slices.ContainsFunc(w.Drops, m.GoesWith) && m.Tenant != nil:
		return fmt.Sprintf(`%s drops %s for its caller's tenant alone: `+
			`if it changes other tenants' rows, give it a "//cache:context" without tenant=.`, w.Name, m.Name)
	case slices.ContainsFunc(w.Drops, m.GoesWith):
		return fmt.Sprintf(`%s drops %s whole, `+
			`so it is to blame only if it is a "//cache:%s" that creates rows.`, w.Name, m.Name, w.Verb)
	case len(writeGroups) > 0 && len(readGroups) > 0 && !slices.ContainsFunc(writeGroups, shared):
		return fmt.Sprintf(`%s shares no group with %s: `+
			`add %s to its "//cache:group %s".`, w.Name, m.Name, readGroups[0], strings.Join(writeGroups, ", "))
	case w.Claimed || m.Claimed:
		return fmt.Sprintf(`%s is said to change %s, and %s to read %s: correct their "//cache:tables", `+
			`which must list every table, and only values that all the rows have both before and after.`,
			w.Name, strings.Join(rows.TablesChanged(w.Changes), ", "), m.Name, strings.Join(m.Tables(), ", "))
	}
	return fmt.Sprintf(`%s spares %s: bring the "//cache:schema" up to date with the database.`, w.Name, m.Name)
}

func blameKeys(w read.Claims, m *read.Method) string {
	advice := fmt.Sprintf(`%s drops only the keys of %s that it names: `+
		`correct or remove %[2]s(...) in its "//cache:%s".`, w.Name, m.Name, w.Verb)
	if m.Loose {
		advice += " If the database takes two spellings for one key, add fold=."
	}
	if m.Tenant != nil {
		advice += " It names them for its caller's tenant= alone."
	}
	return advice
}

func appendGroup(groups []string, table rows.Table) []string {
	isNamed := table.Scope == rows.Group && table.Name != rows.NoGroup && table.Name != rows.EveryGroup
	if !isNamed || slices.Contains(groups, table.Name) {
		return groups
	}
	return append(groups, table.Name)
}

func spellKeys(keys []any) string {
	var spelled []string
	for _, key := range keys {
		spelled = append(spelled, fmt.Sprintf("%T(%[1]v)", key))
	}
	return strings.Join(spelled, " or ")
}

// testLine returns " (file:line)" for the innermost call in a test's own file, or "".
func testLine() string {
	callers := make([]uintptr, 128)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	for {
		frame, more := frames.Next()
		if strings.HasSuffix(frame.File, "_test.go") && !strings.HasSuffix(frame.File, "_cache_test.go") {
			return fmt.Sprintf(" (%s:%d)", filepath.Base(frame.File), frame.Line)
		}
		if !more {
			return ""
		}
	}
}
