package wire

import (
	"math"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Most of this package is tested through generated code, by the tests in testdata/values.

func TestKeyIntegers(t *testing.T) {
	check := func(v int64) {
		var k Key
		k.Int(v)
		k.Uint(uint64(v))
		if want := ":" + strconv.FormatInt(v, 10) + ":" + strconv.FormatUint(uint64(v), 10); string(k.Bytes()) != want {
			t.Errorf("got %s, want %s", k.Bytes(), want)
		}
	}
	check(math.MinInt64)
	for half := range int64(10000) {
		check(half)
		check(half*10000 + 9999 - half)
	}
	for power := int64(1); power <= 1e17; power *= 10 {
		for _, v := range []int64{power - 1, power, 10*power + 1} {
			check(v)
			check(-v)
		}
	}
	for shift := range 64 {
		check(1<<shift - 1)
		check(1 << shift)
	}
}

func TestTruncateRecoversAKey(t *testing.T) {
	var k Key
	k.Text("Tenant")
	kept := len(k.Bytes())
	k.Fold(strings.ToLower)
	k.Open()
	k.Any(struct{}{})
	if !k.Failed() || k.Open() {
		t.Fatal("a failure must stick")
	}
	k.Truncate(kept)
	k.Text("ID")
	if got := string(k.Bytes()); k.Failed() || got != ":Tenant:ID" {
		t.Errorf("got %q, failed %v", got, k.Failed())
	}
}

func TestRememberedZonesAreBounded(t *testing.T) {
	t.Cleanup(func() { zones.known.Store(nil) })
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			for offset := range 2 * maxZones {
				got, ok := Detach(&timeCodec)(time.Unix(0, 0).In(time.FixedZone("", offset)))
				if _, gotOffset := got.Zone(); !ok || gotOffset != offset {
					t.Errorf("offset %d came back as %v", offset, got)
				}
			}
		})
	}
	workers.Wait()
	if n := len(knownZones()); n > maxZones/4 {
		t.Errorf("%d fixed zones leave no room for named ones", n)
	}
}

func BenchmarkKeyInt(b *testing.B) {
	var k Key
	for b.Loop() {
		k.Truncate(0)
		k.Int(1234567)
	}
}
