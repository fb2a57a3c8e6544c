package fleettest

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// database keeps the table for all instances. Its methods use the transaction under txKey, if there is one.
type database interface {
	begin(ctx context.Context) (transaction, error)
	all(ctx context.Context) ([]*Item, error)
	withIDs(ctx context.Context, ids ...int64) ([]*Item, error)
	withCode(ctx context.Context, code string) ([]*Item, error)
	onShelf(ctx context.Context, shelf int) ([]*Item, error)
	insert(ctx context.Context, item Item) (id int64, err error)
	update(ctx context.Context, item Item) error
	delete(ctx context.Context, id int64) error
}

type transaction interface {
	Commit(context.Context) error
	Rollback(context.Context) error
}

var errStrayed = errors.New("the table has strayed from the model")

type (
	txKey   struct{}
	hookKey struct{}
)

// afterQuery makes the origin call hook once the database has answered.
func afterQuery(ctx context.Context, hook func()) context.Context {
	return context.WithValue(ctx, hookKey{}, hook)
}

func runHook(ctx context.Context) {
	if hook, ok := ctx.Value(hookKey{}).(func()); ok {
		hook()
	}
}

// table is one instance's origin of Items.
type table struct {
	database
	loading, peak atomic.Int64           // loads outside transactions
	afterScan     atomic.Pointer[func()] // called with the IDs in hand
}

// load counts a read as under way until its result is called.
func (o *table) load(ctx context.Context) (end func()) {
	if ctx.Value(txKey{}) != nil {
		return func() { runHook(ctx) }
	}
	raise(&o.peak, o.loading.Add(1))
	return func() {
		runHook(ctx)
		o.loading.Add(-1)
	}
}

// dawdle holds back a few answers, so that writes overtake loads.
func dawdle() {
	if rand.IntN(32) == 0 {
		time.Sleep(rand.N(20 * time.Millisecond))
	}
}

func only(items []*Item, err error) (*Item, error) {
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, ErrNoItem
	}
	return items[0], nil
}

func (o *table) ByID(ctx context.Context, id int64) (*Item, error) {
	defer o.load(ctx)()
	return only(o.withIDs(ctx, id))
}

func (o *table) ByCode(ctx context.Context, code string) (*Item, error) {
	defer o.load(ctx)()
	return only(o.withCode(ctx, code))
}

func (o *table) ByIDs(ctx context.Context, ids []int64) ([]*Item, error) {
	defer o.load(ctx)()
	return o.withIDs(ctx, ids...)
}

func (o *table) OnShelf(ctx context.Context, shelf int) ([]*Item, error) {
	defer o.load(ctx)()
	return o.onShelf(ctx, shelf)
}

func (o *table) Create(ctx context.Context, item Item) error {
	_, err := o.Insert(ctx, item)
	return err
}

func (o *table) Insert(ctx context.Context, item Item) (int64, error) {
	defer runHook(ctx)
	return o.insert(ctx, item)
}

func (o *table) Update(ctx context.Context, item Item) error {
	defer runHook(ctx)
	return o.update(ctx, item)
}

func (o *table) Delete(ctx context.Context, id int64) error {
	defer runHook(ctx)
	return o.delete(ctx, id)
}

func (o *table) IDs(ctx context.Context) (ids []int64, err error) {
	if hook := o.afterScan.Load(); hook != nil {
		defer (*hook)()
	}
	rows, err := o.all(ctx)
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	return ids, err
}

func (o *table) Codes(ctx context.Context) (codes []string, err error) {
	rows, err := o.all(ctx)
	for _, row := range rows {
		codes = append(codes, row.Code)
	}
	return codes, err
}

// arithmetic is one instance's origin of Squares.
type arithmetic struct {
	loads   atomic.Int64
	latency time.Duration
}

func (o *arithmetic) Of(ctx context.Context, n int64) (int64, error) {
	o.loads.Add(1)
	time.Sleep(o.latency)
	runHook(ctx)
	return n * n, nil
}

func (o *arithmetic) Brief(ctx context.Context, n int64) (int64, error) { return o.Of(ctx, n) }

func (o *arithmetic) Reset(context.Context) error { return nil }
