// Command run makes random writes through the wrapper, and fails if a read is then stale.
// It prints the schema and each kind of call, with the statements that ent has sent for it.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"github.com/google/uuid"
	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/cachewright/cachewright/runtime"

	"shop/ent"
	_ "shop/ent/runtime"
	"shop/store"
)

var (
	url    = flag.String("url", "", "")
	seed   = flag.Uint64("seed", 1, "")
	rounds = flag.Int("rounds", 1, "")

	ctx    = context.Background()
	random *rand.Rand
	sent   []statement
	report struct {
		Schema                        string
		Calls                         []*call
		Writes, Failed, Hits, Changed int
	}
)

type statement struct {
	SQL  string
	Args any
}

type call struct {
	Method string
	Args   []any
	Sent   []statement
	last   string
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A tap notes each statement.
type tap struct{ entsql.ExecQuerier }

type driver struct {
	*entsql.Driver
	db *sql.DB
}

func (t tap) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	sent = append(sent, statement{query, args})
	return t.ExecQuerier.ExecContext(ctx, query, args...)
}

func (t tap) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	sent = append(sent, statement{query, args})
	return t.ExecQuerier.QueryContext(ctx, query, args...)
}

func (d driver) Tx(ctx context.Context) (dialect.Tx, error) {
	tx, err := d.db.BeginTx(ctx, nil)
	return &entsql.Tx{Conn: entsql.Conn{ExecQuerier: tap{tx}}, Tx: tx}, err
}

const rows = `
TRUNCATE users, posts, plastic RESTART IDENTITY CASCADE;
INSERT INTO users (name, code, rank, active, stamp)
	SELECT chr(97 + n % 2), nullif(n, 3), nullif(n % 3, 2), n <> 2, 0 FROM generate_series(1, 4) n;
UPDATE users SET user_spouse = 3 - id WHERE id < 3;
INSERT INTO posts (name, rank, written_by, active, post_replies)
	SELECT chr(97 + n % 2), nullif(n % 3, 2), nullif(n % 3, 0), n <> 2, nullif(n / 2, 0) FROM generate_series(1, 4) n;
INSERT INTO plastic (id, name, code, rank, active, user_card)
	SELECT lpad(n::text, 32, '0')::uuid, 'a', n, n % 2, n <> 2, nullif(n, 3) FROM generate_series(1, 3) n;
INSERT INTO user_friends VALUES (1, 2), (2, 1), (1, 3), (3, 1);
INSERT INTO likes (user_id, post_id, rank) VALUES (1, 1, 1), (1, 2, 2), (2, 1, 1), (3, 4, 0);
INSERT INTO post_cards (post_id, card_id) SELECT p.id, c.id FROM posts p, plastic c WHERE (p.id + c.code) % 3 = 0`

func main() {
	flag.Parse()
	random = rand.New(rand.NewPCG(*seed, 0))
	db := must(sql.Open("pgx", *url))
	var schema strings.Builder
	migrator := ent.NewClient(ent.Driver(entsql.OpenDB(dialect.Postgres, db)))
	must(0, migrator.Schema.WriteTo(ctx, &schema))
	must(0, migrator.Schema.Create(ctx))
	report.Schema = schema.String()

	tapped := driver{entsql.NewDriver(dialect.Postgres, entsql.Conn{ExecQuerier: tap{db}}), db}
	origin := store.New(ent.NewClient(ent.Driver(tapped)))
	for range *rounds {
		must(db.Exec(rows))
		cache := must(runtime.New(runtime.Options{Namespace: "oracle"}))
		round(origin, must(store.NewCachedStore(origin, cache)))
		must(0, cache.Close())
	}
	must(0, json.NewEncoder(os.Stdout).Encode(report))
}

func round(origin, cached store.Store) {
	var reads []*call
	var writes []reflect.Method
	for method := range reflect.TypeFor[store.Store]().Methods() {
		if strings.HasPrefix(method.Name, "Write") {
			writes = append(writes, method)
		} else if random.IntN(2) == 0 {
			reads = append(reads, newCall(method), newCall(method))
		}
	}
	for _, read := range reads {
		read.last, _ = read.on(cached)
		report.Calls = append(report.Calls, &call{Method: read.Method, Args: read.Args, Sent: sent})
	}
	for range 15 {
		write := newCall(writes[random.IntN(len(writes))])
		if _, failed := write.on(cached); failed {
			report.Failed++
		}
		write.Sent = sent
		report.Calls, report.Writes = append(report.Calls, write), report.Writes+1
		for _, read := range reads {
			got, _ := read.on(cached)
			if sent == nil {
				report.Hits++
				if want, _ := read.on(origin); got != want {
					log.Fatalf("%s%v is stale after %s%v:\n got %s\nwant %s\n%v\n%v",
						read.Method, text(read.Args), write.Method, text(write.Args), got, want, sent, write.Sent)
				}
			} else if got != read.last {
				report.Changed++
			}
			read.last = got
		}
	}
}

func text(v any) string { return string(must(json.Marshal(v))) }

func newCall(method reflect.Method) *call {
	c := &call{Method: method.Name, Args: []any{nil}}
	for i := 1; i < method.Type.NumIn(); i++ {
		c.Args = append(c.Args, value(method.Type.In(i)).Interface())
	}
	return c
}

// on makes the call, and spells its results.
func (c *call) on(s store.Store) (_ string, failed bool) {
	args := []reflect.Value{reflect.ValueOf(ctx)}
	for _, arg := range c.Args[1:] {
		args = append(args, reflect.ValueOf(arg))
	}
	sent = nil
	results := reflect.ValueOf(s).MethodByName(c.Method).Call(args)
	if err, _ := results[len(results)-1].Interface().(error); err != nil {
		return fmt.Sprint("missing: ", ent.IsNotFound(err)), true
	}
	return text(results[0].Interface()), false
}

// value returns one of few, so that calls meet. Zero, nil and an empty list are among them.
func value(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	switch t.Kind() {
	case reflect.Int:
		v.SetInt([]int64{0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5}[random.IntN(11)])
	case reflect.Bool:
		v.SetBool(random.IntN(2) == 0)
	case reflect.String:
		v.SetString([]string{"", "a", "b"}[random.IntN(3)])
	case reflect.Array:
		v.Set(reflect.ValueOf(uuid.UUID{15: byte(random.IntN(5))}))
	case reflect.Pointer:
		if random.IntN(3) > 0 {
			v.Set(value(t.Elem()).Addr())
		}
	case reflect.Slice:
		for range random.IntN(3) {
			v.Set(reflect.Append(v, value(t.Elem())))
		}
	}
	return v
}
