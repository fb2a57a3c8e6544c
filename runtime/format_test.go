package runtime_test

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/wrap"
)

// recording is what the first release of format 1 left in Redis. It must never be
// made anew: later releases have to read it, and to invalidate as it did.
type recording struct {
	Strings map[string][]byte
	Hashes  map[string]map[string]string
	// Message is the log's entry for a write of row 1.
	Message []byte
}

var recorded = setup{
	shape: "recorded", bloom: &wrap.Filter{N: 100}, policy: lives(30*365*24*time.Hour, 0),
	Options: runtime.Options{Settle: time.Hour, FilterRebuild: 30 * 365 * 24 * time.Hour},
}

func TestFormat1(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/format1.json")
	must(t, err)
	var old recording
	must(t, json.Unmarshal(data, &old))

	addr, ctx := testenv.Redis(t).Addr, t.Context()
	client := testenv.Client(t, addr)
	newCache(t, runtime.Options{Redis: client}) // starts the log, which would otherwise void the recording
	for key, value := range old.Strings {
		must(t, client.Set(ctx, key, value, 0).Err())
	}
	for key, fields := range old.Hashes {
		must(t, client.HSet(ctx, key, fields).Err())
	}

	db := newTable()
	in := onNode(t, addr)(db, recorded).ready()
	in.trusting("stored")
	in.expect(2, "")
	equal(t, "absent keys that pass the filter", in.passes(1000), 0)
	equal(t, "loads and scans", db.loads.Load()+db.scans.Load(), 0)

	db.set(3, "in the filter")
	in.expect(3, "in the filter")

	in.put(1, "new")
	messages := client.XRevRangeN(ctx, logKey, "+", "-", 1).Val()
	equal(t, "the log's message", messages[0].Values["m"], any(string(old.Message)))
	equal(t, "the entry's key holds a mark", len(client.Get(ctx, entryKey).Val()), len("1"+"1798000000000"+"||||"))
}
