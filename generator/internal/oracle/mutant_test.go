package oracle

import (
	"encoding/json"
	"flag"
	"os"
	osexec "os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var runMutants = flag.Bool("mutants", false, "take out each condition in turn, and require the oracle to fail")

const (
	match      = "../../../internal/rows/match.go"
	labels     = "../../../runtime/internal/read/labels.go"
	describing = "../summary/rows.go"
	query      = "../analysis/query.go"
	modify     = "../analysis/modify.go"
	upsert     = "../analysis/upsert.go"
	held, keys = "../analysis/held.go", "../analysis/keys.go"
)

// A mutant is the code without one of the conditions that keep a narrow drop right.
type mutant struct{ name, file, old, new string }

var mutants = []mutant{
	{"a value holds on its own side of an update", match, "value.When == Throughout || value.When == when", "true"},
	{"a row that is updated also leaves", match, "case c.Op != Insert && d.Plain:",
		"case c.Op == Update:\ncase c.Op != Insert && d.Plain:"},
	{"a tested column can bring a row in", match, "c.Op == Update && !c.Columns.Meets(d.Tests)", "c.Op == Update"},
	{"an upsert knows only its conflict's columns", upsert, "slices.Contains(names, name) &&", "len(names) >= 0 &&"},
	{"a soft delete needs the read's own condition", match, "return slices.Contains(d.Null, column)",
		"return len(column) > 0"},
	{"IS NULL says nothing of a nullable side", "../analysis/condition.go", " && !column.cell.of.mayBeNull", ""},
	{"a trigger can undo a NULL", "../analysis/reach.go", "slices.Clone(c.cleared.Names), byTriggers.Has",
		"slices.Clone(c.cleared.Names), summary.Columns{}.Has"},
	{"an omitted column may have a default", modify, "column.StartsNull &&", ""},
	{"nothing is held under a window", query, "a.windows == windows && a.sets == sets", "a.sets == sets"},
	{"nothing is held beside a function that gives rows", query, "&& a.sets == sets &&", "&& sets >= 0 &&"},
	{"nothing is held under DISTINCT", held, "q.DistinctClause == nil &&", ""},
	{"nothing is held under a set operation", query, "return left.opaque()", "return left"},
	{"nothing is held under an inner LIMIT", query, "return rows.sealed(len(q.LockingClause) > 0)",
		"sealed := *rows\nsealed.flat = own\nreturn &sealed"},
	{"nothing is held on a tested nullable side", held, "true, !isTested(lastTest)", "true, true"},
	{"nor on one with a computed field", held, "side.open || slices.ContainsFunc(side.fields, isComputed)",
		"isComputed == nil"},
	{"a field that is tested tests its inputs", query, "f.use(), inputs: f.inputs}", "f.use()}"},
	{"a lateral query's rows may depend on an outer column", query, "rows.tested() //", "//"},
	{"a whole row tests every column", "../analysis/scope.go",
		"range r.flat {\n\t\t*o.tests = append(*o.tests, cell{of: o})\n\t}\n\tr.tested()", "range r.flat {\n_ = o\n}"},
	{"ORDER BY under a LIMIT tests", held, "if !hasLimit(q) {", "{"},
	{"ORDER BY tests the expression that it names", query, "a.expression(f.source, s)", "_ = f.source"},
	{"a delete needs no OFFSET", held, "o.isPlain = !grouped && q.LimitOffset == nil", "o.isPlain = !grouped"},
	{"a delete needs no aggregate", held, "o.isPlain = !grouped && q.LimitOffset == nil",
		"o.isPlain = q.LimitOffset == nil"},
	{"an attached side must not move rows", held, "keepsPlaces && !isTested", "(keepsPlaces || true) && !isTested"},
	{"an attached side must not be tested", held, "keepsPlaces && !isTested(lastOutsideList)", "keepsPlaces"},
	{"absences need a read that fails without its row", describing, "a.Single && r.NeedsRow", "a.Single"},
	{"absences need the only alternative", held, "len(alternatives) == 1 && o.isSingle", "o.isSingle"},
	{"absences need the condition of a partial index", keys, "&& !slices.ContainsFunc(key.Only, isUnmet)",
		"&& isUnmet != nil"},
	{"a list that lacks a row is an absence", labels, "!isRow || lacksRow(&d, values)", "!isRow"},
	{"a new parent needs a validated key", "../catalog/key.go", "k.Unvalidated ||", ""},
	{"a new parent needs an immediate key", "../catalog/key.go", "k.Lax ||", ""},
	{"a new parent needs a write that deletes none", describing, "!slices.Contains(removed, a.Table)",
		"len(removed) >= 0"},
	{"a lone write has no trigger or rule", modify, "len(t.Triggers)+len(t.Rules) > 0", "t == nil"},
	{"a lone write has no modifying WITH", modify, "a.out.Change() == nil &&", ""},
	{"a subquery's row is one of the same table", keys,
		"row.table != o.table || !slices.Contains(equalCells(e[0].cell, equalities), cell{o, row.key})", "false"},
	{"a subquery that picks one row is not correlated", keys, "&& !isCorrelated", "&& (isCorrelated || true)"},
	{"PostgreSQL's cascades fire triggers", "../analysis/reach.go", "c.silent = a.catalog.CascadesAreSilent",
		"c.silent = true"},
}

var mysqlMutants = []mutant{
	{"an upsert meets a row by any key", upsert, "(key.Weak || !slices.ContainsFunc(key.Columns, isNew))",
		"key.Primary && isNew != nil"},
	{"an ID that is given can conflict", upsert, "!t.lists(insert.Cols, c) &&", ""},
	{"an ID that a trigger sets can conflict", upsert, "&& !byTriggers.Has(c.Name)", ""},
	{"a given ID may ask for a new one", modify, "except(given, t.numbered(insert))", "given"},
	{"an update that counts no row may have matched one", modify,
		"of.set != nil && a.catalog.CountsOnlyChanges", "false"},
	{"ON UPDATE changes a column", "../analysis/trigger.go", "column.SetOnUpdate && event == catalog.OnUpdate",
		"false"},
	{"rows that share a prefix conflict", upsert, "&& !t.Table.Column(name).LooseIndex", ""},
	{"a collation makes texts equal", "../mysql/column.go", "isCollated && !collation.isExact(",
		"false && isCollated && !collation.isExact("},
	{"a _bin collation may pad", "../mysql/column.go", `case exactName, "utf8mb4_nopad_bin":`,
		`case exactName, "utf8mb4_nopad_bin", "utf8mb4_bin":`},
	{"IGNORE stores other values", "../mysql/modify.go", "sources[0], n.IgnoreErr ||", "sources[0],"},
	{"LastInsertId names one row", "../mysql/modify.go", "len(n.Lists) != 1", "len(n.Lists) == 0"},
	{"the last assignment counts", "../mysql/modify.go", "times[set.Column.Name.L] > 1", "false"},
	{"REPLACE deletes", "../mysql/modify.go", "case n.IsReplace:", "case false:"},
}

var caught = regexp.MustCompile(`seed \d+: an entry of .* is stale`)

// TestMutants always checks that each still fits the code. Running them takes minutes.
func TestMutants(t *testing.T) {
	for database, list := range map[string][]mutant{"Postgres": mutants, "MySQL": mysqlMutants} {
		for _, m := range list {
			t.Run(database+"/"+m.name, func(t *testing.T) {
				source, err := os.ReadFile(m.file)
				if err != nil || strings.Count(string(source), m.old) != 1 {
					t.Fatalf("%s must have %q once: %v", m.file, m.old, err)
				}
				if *runMutants {
					t.Parallel()
					m.run(t, database, strings.Replace(string(source), m.old, m.new, 1))
				}
			})
		}
	}
}

func (m mutant) run(t *testing.T, database, source string) {
	original, _ := filepath.Abs(m.file)
	changed, overlay := filepath.Join(t.TempDir(), "mutant.go"), filepath.Join(t.TempDir(), "overlay.json")
	replace, _ := json.Marshal(map[string]map[string]string{"Replace": {original: changed}})
	for path, content := range map[string][]byte{changed: []byte(source), overlay: replace} {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	out, _ := osexec.Command("go", "test", "-count=1", "-vet=off", "-timeout=0", "-overlay="+overlay,
		"-run=Test"+database+"/no_", "-failfast", "-writes="+flag.Lookup("writes").Value.String(), ".").CombinedOutput()
	if found := caught.Find(out); found != nil {
		t.Logf("%s", found)
	} else {
		t.Errorf("the oracle found no stale entry:\n%.2000s", out)
	}
}
