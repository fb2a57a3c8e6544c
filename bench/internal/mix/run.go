package mix

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/cachewright/cachewright/runtime"
)

// WritePercent is the share of calls that write.
const WritePercent = 4

// A Plan says how much to run, and how fast.
type Plan struct {
	Reads int
	// Gap is the time from one read to the next. An entry that is loaded just after a write is loaded again after
	// Settle, so without a fixed pace a faster machine would count fewer loads.
	Gap  time.Duration
	Seed uint64
}

// Run makes the service's calls one at a time, each on the instance of a random cache.
// It stops at the first read whose answer is not the bare store's.
func Run[S any](ctx context.Context, service Service[S], plan Plan, caches ...*runtime.Cache) (Result, error) {
	r := &run[S]{
		Service: service, dice: &Dice{rand.New(rand.NewPCG(plan.Seed, 0))},
		seen: map[entry]answer{}, counts: newCounts(),
	}
	origin := service.Count(service.Bare, r.counts.loaded)
	for _, cache := range caches {
		instance, err := service.Wrap(origin, cache)
		if err != nil {
			return Result{}, err
		}
		r.instances = append(r.instances, instance)
	}
	result, began := Result{}, time.Now()
	for reads := 0; reads < plan.Reads; {
		time.Sleep(time.Until(began.Add(time.Duration(reads) * plan.Gap)))
		call, count := r.read, &reads
		if r.dice.IntN(100) < WritePercent {
			call, count = r.write, &result.Writes
		}
		if err := call(ctx, r.dice.IntN(len(r.instances))); err != nil {
			return Result{}, fmt.Errorf("after %d reads and %d writes: %w", reads, result.Writes, err)
		}
		*count++
	}
	result.Took = time.Since(began)
	for _, read := range service.Reads {
		result.Tallies = append(result.Tallies, r.counts.tally(read.name))
	}
	return result, result.check()
}

type run[S any] struct {
	Service[S]
	dice      *Dice
	instances []S
	seen      map[entry]answer // what each instance last read
	counts    *counts
}

type entry struct {
	instance  int
	read, key string
}

type answer struct {
	Value  any
	Absent bool
}

func (r *run[S]) write(ctx context.Context, instance int) error {
	write := r.Writes[r.dice.weighted(len(r.Writes), func(i int) int { return r.Writes[i].weight })]
	if err := write.call(ctx, r.instances[instance], r.dice); err != nil {
		return fmt.Errorf("%s: %w", write.name, err)
	}
	return nil
}

func (r *run[S]) read(ctx context.Context, instance int) error {
	read := r.Reads[r.dice.weighted(len(r.Reads), func(i int) int { return r.Reads[i].weight })]
	key, call := read.choose(r.dice)
	got, err := r.answer(call(ctx, r.instances[instance]))
	if err != nil {
		return fmt.Errorf("%s(%s): %w", read.name, key, err)
	}
	want, err := r.answer(call(ctx, r.Bare))
	if err != nil {
		return fmt.Errorf("%s(%s) on the bare store: %w", read.name, key, err)
	}
	if !reflect.DeepEqual(got, want) {
		return fmt.Errorf("%s(%s) is stale on instance %d: got %+v, want %+v", read.name, key, instance, got, want)
	}
	at := entry{instance, read.name, key}
	last, known := r.seen[at]
	r.seen[at] = want
	r.counts.read(read.name, !known || !reflect.DeepEqual(last, want))
	return nil
}

func (r *run[S]) answer(value any, err error) (answer, error) {
	if err != nil && errors.Is(err, r.NotFound) {
		return answer{Absent: true}, nil
	}
	return answer{Value: value}, err
}
