package oracle

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/cachewright/cachewright/generator/internal/analysis"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/internal/rows"
	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/wrap"
	"github.com/cachewright/cachewright/runtime/wrap/wire"
)

var errNoRows, errDropped = errors.New("no rows"), errors.New("the entry was dropped")

// A wrapper has a trial's reads as generated code would give them to the runtime. An argument is the place of a call.
type wrapper struct {
	name  string
	repo  *wrap.Repository
	reads []*wrap.Read[int]
}

// openWrappers opens the one that writes. With Redis there is also another repository beside it,
// another release in another process, and an instance that has its entries only in Redis.
func (t *trial) openWrappers() {
	addr := ""
	if t.seed%16 == 2 {
		addr = t.redis
	}
	here := t.newCache(addr)
	t.open(here, "Store", "", 0)
	if addr != "" {
		t.open(here, "Other", "", wrap.TierRedis)
		t.open(t.newCache(addr), "Store", "next", 0)
		t.open(t.newCache(addr), "Store", "", wrap.TierRedis)
	}
}

func (t *trial) newCache(addr string) *runtime.Cache {
	// Nothing may expire, or it would pass for a drop.
	options := runtime.Options{Settle: time.Hour, AbsenceRate: 1e9, Logger: slog.New(slog.DiscardHandler)}
	if addr != "" {
		options.Redis, options.Namespace = testenv.Client(t, addr), fmt.Sprint("seed", t.seed)
		options.RedisTimeout, options.Window, options.MaxLag = time.Minute, time.Millisecond, 2*time.Hour
	}
	cache, err := runtime.New(options)
	t.must(err)
	t.caches = append(t.caches, cache)
	return cache
}

func (t *trial) open(cache *runtime.Cache, name, shape string, tier wrap.Tier) {
	w := &wrapper{name: fmt.Sprint(name, " ", shape, " in tier ", tier), repo: wrap.NewRepository(name, shape, nil)}
	for table, definition := range analysis.Definitions(t.schema) {
		w.repo.Define(table, definition)
	}
	for i, r := range t.reads {
		spec := t.specOf(r)
		spec.Policy.Name, spec.Policy.Tier = fmt.Sprint("Read", i), tier
		w.reads = append(w.reads, wrap.NewRead(w.repo, spec))
	}
	for i, write := range t.statements {
		if name != "Store" {
			break
		}
		spec := wrap.WriteSpec{Name: fmt.Sprint("Write", i), Changes: write.changes}
		if write.summary.WritesAny != "" {
			spec.Changes = []wrap.Change{rows.Unseen(rows.NoGroup),
				{Table: wrap.Table{Scope: wrap.OfAny}, Op: wrap.Insert}}
		} else if write.summary.Lone {
			spec.Unmatched = errNoRows
		}
		if method := wrap.NewWrite(w.repo, spec); len(t.wrappers) == 0 {
			write.method = method
		}
	}
	t.must(w.repo.Open(cache))
	t.wrappers = append(t.wrappers, w)
}

var textCodec = wire.Erase(&wire.Codec[string]{
	Encode: wire.PutString[string],
	Decode: func(d *wire.Decoder) (text string) {
		wire.String(d, &text)
		return text
	},
})

func (t *trial) specOf(r *read) wrap.ReadSpec[int] {
	depends := append([]wrap.Dependency{{Table: wrap.Table{Scope: wrap.OfGroup}}}, r.dependencies...)
	return wrap.ReadSpec[int]{
		Policy: wrap.Policy{TTL: time.Hour, Null: time.Hour, Depends: depends, KeyParts: len(r.key)},
		Codec:  textCodec,
		Key: func(k *wire.Key, call int) {
			for _, part := range r.key {
				k.Text(fmt.Sprint(r.calls[call][part.N-1]))
			}
		},
		Load: func(_ context.Context, call int) (any, error) {
			if t.answers == nil {
				return nil, errDropped
			} else if answer := t.answers[r.first+call]; answer != noRows || !r.needsRow {
				return answer, nil
			}
			return nil, errNoRows
		},
		Absent:   func(_ int, _ any, err error) bool { return err == errNoRows },
		NotFound: func(int) error { return errNoRows },
		Values: func(v *wrap.Values, call int, result any) {
			var found [][]any
			if v.OfResult {
				found = t.parse(result.(string))
			}
			list(v, r.slots, r.calls[call], found)
		},
	}
}

// list gives the runtime the values of a call.
func list(v *wrap.Values, slots summary.Slots, arguments []any, found [][]any) {
	for i, slot := range slots {
		var values []any
		switch {
		case slot.Returned() != v.OfResult:
		case slot.Source == summary.Argument:
			values = arguments[slot.N-1:][:1]
		case slot.Source == summary.Element:
			for _, element := range arguments[slot.N-1].([]int) {
				values = append(values, element)
			}
		default:
			for _, row := range found {
				values = append(values, row[slot.N])
			}
		}
		for _, value := range values {
			v.Text(i+1, spell(value, slot))
		}
	}
}

func spell(value any, slot summary.Slot) string {
	switch {
	case value == nil && slot.Kind == summary.Integer:
		return "0"
	case slot.Kind == summary.Boolean:
		return fmt.Sprint(value != nil && value != false && value != "0")
	case value == nil:
		return ""
	case slot.Limit > 0:
		return wrap.Cut(fmt.Sprint(value), slot.Limit)
	}
	return fmt.Sprint(value)
}

// parse reads the rows of a result, whose columns may share names.
func (t *trial) parse(result string) (found [][]any) {
	var objects []json.RawMessage
	t.must(json.Unmarshal([]byte(result), &objects))
	for _, object := range objects {
		var row []any
		decoder := json.NewDecoder(bytes.NewReader(object))
		for _, err := decoder.Token(); err == nil && decoder.More(); {
			var value any
			_, _ = decoder.Token() // its name
			t.must(decoder.Decode(&value))
			row = append(row, value)
		}
		found = append(found, row)
	}
	return found
}

// get returns an entry. Unless the trial has answers, it reports false for one that is not cached.
func (t *trial) get(w *wrapper, read, call int) (result string, ok bool) {
	result, err := wrap.Get[string](t.Context(), w.reads[read], call)
	if err == errNoRows {
		return noRows, true
	}
	return result, err == nil
}

// fill loads the entries that are missing.
func (t *trial) fill(answers []string) {
	t.answers = answers
	for _, w := range t.wrappers {
		for i, r := range t.reads {
			for call := range r.calls {
				t.get(w, i, call)
			}
		}
	}
	t.answers = nil
}

// publish has the runtime follow a write that the server has made.
func (t *trial) publish(w *write, made outcome) {
	// As in a wrapper, a method that scans one row sees just the first, and fails if there is none.
	// It never has the values of a statement with several rows. A name that may mean two tables can give both kinds.
	has := func(source summary.Source) bool {
		return slices.ContainsFunc(w.slots, func(s summary.Slot) bool { return s.Source == source })
	}
	var err error
	if has(summary.OnlyRow) && !has(summary.SomeRow) {
		made.returned = made.returned[:min(len(made.returned), 1)]
		if len(made.returned) == 0 {
			err = errNoRows
		}
	}
	values := func(v *wrap.Values) {
		v.Unmatched = w.summary.Lone && made.affected == 0
		list(v, w.slots, made.arguments, made.returned)
	}
	if got := w.method.Run(t.Context(), wrap.Scope{}, func(context.Context) error { return err }, values); got != err {
		t.Fatal(got)
	}
}
