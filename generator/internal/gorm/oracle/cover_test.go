package oracle

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/gorm/oracle/drive"
	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/orm/ormtest"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// readCode reads the stores' methods as the generator does.
func readCode(t *testing.T, dir string, stores []*store) {
	program, err := load.Load(dir, "", []string{"./stores/..."})
	must(t, err)
	reader := origin.NewReader(program)
	for _, s := range stores {
		typ := types.NewPointer(program.Code(module + "/stores/" + s.name).Types.Scope().Lookup("Store").Type())
		s.code, s.dialect = map[string]*origin.Method{}, s.servers[0].dialect
		for name := range s.methods {
			s.code[name] = reader.Method(typ, library.Method(typ, name), nil)
		}
		if s.schema == "gorm" {
			s.dialect, err = dialect.Models("gorm", reader, slices.Collect(maps.Values(s.code)))
			must(t, err)
		}
	}
}

var (
	// doesNothing matches how gorm says so to MySQL.
	doesNothing = regexp.MustCompile("ON DUPLICATE KEY UPDATE (`\\w+`)=(`\\w+`)")
	// choice matches an OR, or a list of several constants.
	choice     = regexp.MustCompile(`\bOR\b|IN \([^()]*,`)
	longList   = regexp.MustCompile(`(\w+)\W? IN \([^(),]*,[^(),]*,`)
	pairInList = regexp.MustCompile(`\(([^\s(,]+),([^\s,]+)\) IN \(\((\d+),(\d+)\)\)`)
	upsert     = regexp.MustCompile(`^(INSERT INTO \S+ \((\S+)\) VALUES )\((.*?)\)( ON (?:CONFLICT|DUPLICATE) .*)$`)
)

// maxChoices is how many the SQL reader is sure to follow. It follows none in a subquery.
const maxChoices = 2

// mayContradict reports whether a long list is for a column that the condition compares again. Some way through it
// then gives the column two values, and matches no row. The SQL reader keeps one of those, which need not be claimed.
func mayContradict(sql string) bool {
	_, where, _ := strings.Cut(sql, " WHERE ")
	return slices.ContainsFunc(longList.FindAllStringSubmatch(where, -1), func(match []string) bool {
		return len(regexp.MustCompile(`\b`+match[1]+`\W? (=|IN) `).FindAllString(where, 2)) == 2
	})
}

// plainly returns statements that do the same as one, and in which the SQL reader sees each value.
func plainly(sql string) (list []string) {
	if match := doesNothing.FindStringSubmatch(sql); match != nil && match[1] == match[2] {
		return []string{strings.Replace(sql, match[0], "", 1)}
	}
	sql = pairInList.ReplaceAllString(sql, "$1 = $3 AND $2 = $4")
	_, subquery, _ := strings.Cut(sql, "(SELECT ")
	if len(choice.FindAllString(sql, -1)) > maxChoices || choice.MatchString(subquery) || mayContradict(sql) {
		sql += " -- FALSE" // its values are then not compared
	}
	match := upsert.FindStringSubmatch(sql)
	if match == nil {
		return []string{sql}
	}
	for row := range strings.SplitSeq(match[3], "),(") {
		// A NULL counts as zero.
		ending, values := match[4], strings.Split(strings.ReplaceAll(row, "NULL", "0"), ",")
		for i, column := range strings.Split(match[2], ",") {
			ending = strings.ReplaceAll(ending, `"excluded".`+column, values[i])
			ending = strings.ReplaceAll(ending, "VALUES("+column+")", values[i])
		}
		list = append(list, match[1]+"("+row+")"+ending)
	}
	return list
}

// covers requires that what is derived for a method claims all that gorm has sent for one call.
func (s *store) covers(call drive.Call, on *server) error {
	for _, sql := range call.Sent {
		if strings.Contains(s.methods[call.Method], "var out []Brief") {
			sql = strings.Replace(sql, "SELECT * ", "SELECT name, score ", 1) // the struct lacks the others
		}
		for _, plain := range plainly(sql) {
			if err := cmp.Or(s.coversOne(call, on, plain), s.coversTests(call.Method, on, plain)); err != nil {
				return err
			}
		}
	}
	return nil
}

// coversOne also tries each row of a list by itself, since a claim's condition may hold for just that one.
func (s *store) coversOne(call drive.Call, on *server, sql string) error {
	covers := func(args []any) error {
		checked := ormtest.Call{Method: call.Method, Args: args, Sent: []ormtest.Statement{{SQL: sql}}}
		return ormtest.Covers(s.code[call.Method], s.dialect, on.dialect, checked)
	}
	err := covers(call.Args)
	for i, arg := range call.Args {
		rows, _ := arg.([]any)
		for _, row := range rows {
			if err == nil || covers(slices.Concat(call.Args[:i], []any{[]any{row}}, call.Args[i+1:])) == nil {
				return nil
			}
		}
	}
	return err
}

// coversTests requires that a read tests each column that gorm's statement does, and takes no other for NULL.
func (s *store) coversTests(method string, on *server, sql string) error {
	if !strings.HasPrefix(method, "Get") {
		return nil
	}
	var claims []*summary.Access
	for _, statement := range s.code[method].Statements {
		claims = append(claims, s.dialect.Summarize(statement).Accesses...)
	}
	for _, sent := range on.dialect.Summarize(&origin.Statement{SQL: sql}).Accesses {
		isCovered := slices.ContainsFunc(claims, func(claim *summary.Access) bool {
			return claim.Table == sent.Table && claim.Tests.Holds(sent.Tests) &&
				summary.Columns{}.With(sent.Null...).Holds(summary.Columns{}.With(claim.Null...))
		})
		if !isCovered {
			return fmt.Errorf("nothing covers the tests of %v in %s, with NULL in %v, of %s",
				sent.Tests, sent.Table.Name, sent.Null, sql)
		}
	}
	return nil
}
