package oracle

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	exists = regexp.MustCompile(`EXISTS \(SELECT (\S+) (FROM \S+(?: AS \S+)? WHERE \(*)` +
		`("\S+\."\w+") = ("\S+\."\w+")`)
	joinedOn  = regexp.MustCompile(`^ AS "\w+" ON (\S+) = "\w+"\."\w+"`)
	insertion = regexp.MustCompile(`^INSERT INTO \S+ \((.*?)\) VALUES \([^)]*\) ON CONFLICT`)
)

// plainly respells three of ent's forms as others that mean the same, and in which the SQL reader sees what is fixed.
func plainly(sql string) string {
	// EXISTS (SELECT b FROM t WHERE a = b ...) is a IN (SELECT b FROM t WHERE ...).
	sql = exists.ReplaceAllStringFunc(sql, func(text string) string {
		m := exists.FindStringSubmatch(text)
		if m[3] == m[1] {
			m[3] = m[4]
		}
		return fmt.Sprintf("%s IN (SELECT %s %s1 = 1", m[3], m[1], m[2])
	})
	// In the upsert of one row, excluded has the arguments.
	if m := insertion.FindStringSubmatch(sql); m != nil {
		for i, column := range strings.Split(m[1], ", ") {
			sql = strings.ReplaceAll(sql, `"excluded".`+column, fmt.Sprint("$", i+1))
		}
	}
	// A join with a query of one column finds only rows that are IN it.
	for rest := sql; strings.Contains(rest, "JOIN (SELECT"); {
		start := strings.LastIndex(rest, "JOIN (SELECT") + len("JOIN ")
		end := closing(sql, start)
		if m := joinedOn.FindStringSubmatch(sql[end:]); m != nil && !strings.HasSuffix(sql[:start], "LEFT JOIN ") {
			sql = sql[:end] + m[0] + " AND " + m[1] + " IN " + sql[start:end] + sql[end+len(m[0]):]
		}
		rest = sql[:start]
	}
	return sql
}

var innerList = regexp.MustCompile(`\(SELECT .*? IN \((\$\d+(?:, \$\d+)+)\)`)

// split returns a statement for each value of a list after a subquery's start. Together they find the same rows,
// and the SQL reader carries only a single value out of a subquery.
func split(sql string) (statements []string) {
	m := innerList.FindStringSubmatch(sql)
	if m == nil {
		return []string{sql}
	}
	for value := range strings.SplitSeq(m[1], ", ") {
		statements = append(statements, split(strings.ReplaceAll(sql, "("+m[1]+")", "("+value+")"))...)
	}
	return statements
}

// closing returns the place after the bracket that closes the one at start.
func closing(sql string, start int) int {
	end := start + 1
	for strings.Count(sql[start:end], "(") > strings.Count(sql[start:end], ")") {
		end++
	}
	return end
}
