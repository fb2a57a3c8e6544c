// Package drive makes random calls of a store and of its wrapper, in the program that the oracle builds.
package drive

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/cachewright/cachewright/runtime"
)

// A Report is what the program prints, as JSON.
type Report struct {
	Calls []Call
	// Stale describes each entry that differed from the store's answer.
	Stale []string
	// Writes counts those that succeeded. Of the Entries that were read before one, it left Kept and changed Changed.
	Writes, Entries, Kept, Changed int
}

// A Call is one of a method, and what gorm sent for it.
type Call struct {
	Method string
	// Args starts with a nil for the context.
	Args []any
	Sent []string
}

const (
	// entriesPerWrite are read before and after each write. The tables are filled again after writesPerFill.
	entriesPerWrite, writesPerFill = 16, 12
	// callsPerRead bounds the calls of one read that the report has.
	callsPerRead = 12
)

// Main runs with the store and the wrapper that open returns. The names of their reads start with Get.
func Main(open func(*gorm.DB, *runtime.Cache) (store, wrapper any, err error)) {
	source, seed, writes := flag.String("source", "", ""), flag.Uint64("seed", 1, ""), flag.Int("writes", 0, "")
	flag.Parse()
	db, err := Open(*source)
	check(err)
	db.SkipDefaultTransaction = *seed%2 == 1
	r := &run{dice: dice{rand.New(rand.NewPCG(*seed, 0))}, db: db}
	r.tables, r.calls = map[string][]string{}, map[string]int{}
	for done := 0; done < *writes; {
		check(db.refill(r.dice))
		cache, err := runtime.New(runtime.Options{Logger: slog.New(slog.DiscardHandler)})
		check(err)
		ctx, cancel := context.WithCancel(context.Background())
		store, wrapper, err := open(db.WithContext(ctx), cache)
		check(err)
		r.use(ctx, store, wrapper)
		for range writesPerFill {
			done++
			if r.write(r.writes[done%len(r.writes)]) == panicked {
				break
			}
		}
		cancel() // a panic leaves gorm's transaction open
	}
	check(json.NewEncoder(os.Stdout).Encode(r.Report))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

type run struct {
	Report
	dice
	db             *Database
	ctx            context.Context
	store, wrapper reflect.Value
	reads, writes  []string
	// tables holds those that each method has been seen to use, and calls counts those of each read in the report.
	tables map[string][]string
	calls  map[string]int
}

func (r *run) use(ctx context.Context, store, wrapper any) {
	r.ctx, r.store, r.wrapper = ctx, reflect.ValueOf(store), reflect.ValueOf(wrapper)
	if r.reads != nil {
		return
	}
	for method := range r.store.Type().Methods() {
		if strings.HasPrefix(method.Name, "Get") {
			r.reads = append(r.reads, method.Name)
			r.call(r.store, r.newCall(method.Name))
		} else {
			r.writes = append(r.writes, method.Name)
		}
	}
	r.Shuffle(len(r.writes), reflect.Swapper(r.writes))
}

// A call has the seed of its arguments, so that it can be made again with new copies of them.
type call struct {
	method string
	seed   uint64
}

func (r *run) newCall(method string) call { return call{method, r.Uint64()} }

func (r *run) arguments(c call) []reflect.Value {
	own, signature := dice{rand.New(rand.NewPCG(c.seed, 0))}, r.store.MethodByName(c.method).Type()
	args := []reflect.Value{reflect.ValueOf(r.ctx)}
	for i := 1; i < signature.NumIn(); i++ {
		args = append(args, own.value(signature.In(i), 0))
	}
	return args
}

func (r *run) describe(c call) string {
	var args []string
	for _, arg := range r.arguments(c)[1:] {
		args = append(args, canonical([]reflect.Value{arg, reflect.Zero(reflect.TypeFor[error]())}, true))
	}
	return c.method + "(" + strings.Join(args, ", ") + ")"
}

// call returns the results as text, and whether the database was asked.
func (r *run) call(on reflect.Value, c call) (result string, asked bool) {
	args, noted := r.arguments(c), Call{Method: c.method, Args: []any{nil}}
	for _, arg := range args[1:] {
		noted.Args = append(noted.Args, tree(arg, false))
	}
	r.db.sent, r.db.asked = nil, 0
	result = invoke(on.MethodByName(c.method), args, strings.HasSuffix(c.method, "Sorted"))
	noted.Sent = r.db.sent
	for _, table := range tables {
		if strings.Contains(strings.Join(noted.Sent, " "), table) && !slices.Contains(r.tables[c.method], table) {
			r.tables[c.method] = append(r.tables[c.method], table)
		}
	}
	if noted.Sent != nil && (r.calls[c.method] < callsPerRead || !strings.HasPrefix(c.method, "Get")) {
		r.calls[c.method]++
		r.Calls = append(r.Calls, noted)
	}
	return result, r.db.asked > 0
}

const panicked = "error: panic"

// invoke takes a panic for an error, since gorm and the stores' own code do not take every nil.
func invoke(method reflect.Value, args []reflect.Value, isOrdered bool) (result string) {
	defer func() {
		if recover() != nil {
			result = panicked
		}
	}()
	return canonical(method.Call(args), isOrdered)
}

// write reads some entries, makes a write through the wrapper, and reads them again. It returns the write's result.
func (r *run) write(method string) string {
	var entries []call
	var before []string
	for _, read := range r.readsFor(method) {
		c := r.newCall(read)
		result, _ := r.call(r.wrapper, c)
		entries, before = append(entries, c), append(before, result)
	}
	write := r.newCall(method)
	result, _ := r.call(r.wrapper, write)
	sent := r.db.sent
	if !strings.HasPrefix(result, "error: ") {
		r.Writes++
	}
	for i, c := range entries {
		got, asked := r.call(r.wrapper, c)
		want := got
		if !asked {
			want, _ = r.call(r.store, c)
			r.Kept++
		}
		r.Entries++
		if want != before[i] {
			r.Changed++
		}
		if got != want {
			r.Stale = append(r.Stale, fmt.Sprintf("%s is stale after %s\n got %s\nwant %s\nsent %s",
				r.describe(c), r.describe(write), got, want, strings.Join(sent, "\n     ")))
		}
	}
	// An entry that was not read again could be blamed on a later write.
	check(r.wrapper.Interface().(interface{ InvalidateAll(context.Context) error }).InvalidateAll(r.ctx))
	return result
}

// readsFor picks reads, most of which share a table with a write.
func (r *run) readsFor(write string) (reads []string) {
	isWritten := func(table string) bool { return slices.Contains(r.tables[write], table) }
	for len(reads) < entriesPerWrite {
		read := r.reads[r.IntN(len(r.reads))]
		if slices.ContainsFunc(r.tables[read], isWritten) || r.IntN(12) == 0 {
			reads = append(reads, read)
		}
	}
	return reads
}
