package runtime_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/wrap"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

func tableNamed(name string) wrap.Table {
	if name == "*" {
		return wrap.Table{Scope: wrap.OfAny}
	}
	return wrap.Table{Name: name}
}

func on(repository string) []wrap.Dependency {
	return []wrap.Dependency{rows.Unread(rows.NoGroup), {Table: wrap.Table{Name: repository, Scope: wrap.OfRepository}}}
}

func TestRepositoriesDropEachOtherByTable(t *testing.T) {
	everywhere(t, func(t *testing.T, join fleet) {
		here, there := join(newTable(), setup{}).cache, join(newTable(), setup{}).cache
		reader, writer := wrap.NewRepository("Reader", "", nil), wrap.NewRepository("Writer", "", nil)
		var loaded []string
		var reads []*wrap.Read[int64]
		for _, table := range []string{"users", "orders", "*"} {
			depends := []wrap.Dependency{{Table: tableNamed(table)}}
			reads = append(reads, wrap.NewRead(reader, wrap.ReadSpec[int64]{
				Policy: wrap.Policy{Name: table, TTL: time.Hour, Depends: depends}, Codec: wire.Erase(intCodec),
				Key:  (*wire.Key).Int,
				Load: func(context.Context, int64) (any, error) { loaded = append(loaded, table); return 0, nil },
			}))
		}
		write := func(repo *wrap.Repository, table string) func() error {
			spec := wrap.WriteSpec{Name: table, Changes: []wrap.Change{{Table: tableNamed(table), Op: wrap.Delete}}}
			if repo == reader {
				spec.Keeps = []wrap.Reader{reads[0].Reader} // its own reads do not go by the table's tag
			}
			w := wrap.NewWrite(repo, spec)
			return func() error { return w.Do(t.Context(), wrap.Scope{}, nothing) }
		}
		steps := []struct {
			do   func() error
			want string
		}{
			{func() error { return nil }, "[users orders *]"},
			{write(reader, "users"), "[]"},
			{write(writer, "users"), "[users *]"},
			{write(writer, "stock"), "[*]"},
			{write(writer, "*"), "[users orders *]"},
			{func() error { return writer.InvalidateAll(t.Context(), wrap.Scope{}) }, "[users orders *]"},
		}
		must(t, reader.Open(here))
		must(t, writer.Open(there))
		for i, step := range steps {
			must(t, step.do())
			loaded = nil
			for _, r := range reads {
				_, err := wrap.Get[int64](t.Context(), r, 1)
				must(t, err)
			}
			equal(t, fmt.Sprint("loads after step ", i), fmt.Sprint(loaded), step.want)
		}
	})
}

func TestAnotherRepositorysNewKeySuspendsAFilter(t *testing.T) {
	for name, change := range map[string]wrap.Change{
		"Insert": {Table: tableNamed("rows"), Op: wrap.Insert},
		"Rekey":  {Table: tableNamed("rows"), Op: wrap.Update, Rekeys: true},
	} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(t *testing.T, join fleet) {
				db := newTable()
				in := join(db, setup{bloom: &wrap.Filter{}, policy: func(p *wrap.Policy) {
					p.Depends = []wrap.Dependency{{Table: tableNamed("rows")}}
				}}).ready()
				other := wrap.NewRepository("Other", "", nil)
				update := wrap.NewWrite(other, wrap.WriteSpec{
					Name: "Update", Changes: []wrap.Change{{Table: tableNamed("rows"), Op: wrap.Update}},
				})
				add := wrap.NewWrite(other, wrap.WriteSpec{Name: name, Changes: []wrap.Change{change}})
				must(t, other.Open(in.cache))
				must(t, update.Do(t.Context(), wrap.Scope{}, nothing))
				in.expect(1, "")
				equal(t, "rejections", in.stats("ByID").Rejections, 1)
				set := func(context.Context) error { db.set(1, "new"); return nil }
				must(t, add.Do(t.Context(), wrap.Scope{}, set))
				in.expect(1, "new")
			})
		})
	}
}

func TestDropsAreCountedByExtent(t *testing.T) {
	repo := wrap.NewRepository("Rows", "", nil)
	add := func(name string) wrap.Reader { return wrap.NewRead(repo, byText(name, nil)).Reader }
	add("Whole")
	write := wrap.NewWrite(repo, wrap.WriteSpec{
		Name: "Save", Targets: []wrap.Target{{Read: add("Key")}, {Read: add("Prefix"), Prefix: true, Parts: 1}},
	})
	in := &instance{cache: start(t, newTable(), setup{option: runtime.WithName("Other")}).cache}
	must(t, repo.Open(in.cache))
	must(t, write.Do(t.Context(), wrap.Scope{}, nothing, naming(1, 2, 3), naming(1, 2)))
	for _, m := range in.cache.Stats().Methods {
		if m.Repository == "Rows" && m.Name == "Save" {
			equal(t, "keys, prefixes and wholes", fmt.Sprint(m.KeyDrops, m.PrefixDrops, m.WholeDrops), "3 2 1")
		}
	}
}
