package analysis

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/internal/rows"
)

// Definitions describes each table by its bare name. Tables of one name, and a tree of partitions, are one.
func Definitions(s *catalog.Catalog) map[string]rows.Definition {
	byName := map[string][]*catalog.Table{}
	for _, t := range s.Tables() {
		if t.View == nil {
			byName[t.Root().Name] = append(byName[t.Root().Name], t)
		}
	}
	definitions := map[string]rows.Definition{}
	for name, tables := range byName {
		definitions[name] = define(s, name, tables)
	}
	return definitions
}

func define(s *catalog.Catalog, name string, tables []*catalog.Table) (d rows.Definition) {
	digest, a := sha256.New(), newAnalysis(s)
	for _, t := range tables {
		// A plain partition is left out, since a new one changes nothing.
		if len(t.Parents) == 0 || len(t.Triggers)+len(t.Rules)+len(t.Referrers) > 0 {
			describeTable(digest, t)
		}
		if len(t.Parents) == 0 {
			a.changeAnyhow(t, nil, summary.Insert, summary.Update, summary.Delete)
		}
	}
	reached := slices.Clone(a.out.Code)
	for _, access := range a.out.Accesses {
		reached = append(reached, fmt.Sprint(access.Table, access.Op, access.Columns))
		if access.Table.Name != name {
			d.Reaches = union(d.Reaches, access.Table.Name)
		}
	}
	slices.Sort(reached)
	slices.Sort(d.Reaches)
	fmt.Fprintf(digest, "%q", slices.Compact(reached))
	d.Digest, d.ReachesAny = hex.EncodeToString(digest.Sum(nil)[:6]), a.out.WritesAny != ""
	return d
}

func describeTable(w io.Writer, t *catalog.Table) {
	var lines []string
	for _, c := range t.Columns {
		lines = append(lines, fmt.Sprint("column ", c.Name, c.Kind(), c.Type.Limit, c.StartsNull,
			catalog.Names(c.Inputs)))
	}
	for _, trigger := range t.Triggers {
		lines = append(lines, fmt.Sprint("trigger ", trigger.Events, trigger.Before, catalog.Names(trigger.Columns)))
	}
	for _, key := range t.Referrers {
		if key.OnDelete.ChangesRows() || key.OnUpdate.ChangesRows() {
			lines = append(lines, fmt.Sprint("cascade ", key.Table, catalog.Names(key.Columns),
				catalog.Names(key.ToColumns)))
		}
	}
	slices.Sort(lines)
	fmt.Fprintf(w, "%s %q\n", t, lines)
}
