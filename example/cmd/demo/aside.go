package main

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/example/catalog"
	"github.com/cachewright/cachewright/runtime"
)

// cacheAside is the usual hand-written cache. It remembers absences, and survives a dead Redis.
type cacheAside struct {
	db  *database
	rdb *redis.Client
	ttl time.Duration
}

func (c cacheAside) ByID(ctx context.Context, id int64) (*catalog.Product, error) {
	data, err := c.rdb.Get(ctx, key(id)).Bytes()
	var p *catalog.Product
	if err == nil && json.Unmarshal(data, &p) == nil {
		if p == nil {
			return nil, catalog.ErrNotFound
		}
		return p, nil
	}
	if err != nil && !errors.Is(err, redis.Nil) {
		return c.db.ByID(ctx, id) // a SET would only fail too
	}

	p, err = c.db.ByID(ctx, id)
	life := c.ttl
	if errors.Is(err, catalog.ErrNotFound) {
		life = absenceTTL
	} else if err != nil {
		return nil, err
	}
	data, _ = json.Marshal(p) // null for an absence
	c.rdb.Set(ctx, key(id), data, life)
	return p, err
}

func (c cacheAside) WarmByID(ctx context.Context, plan runtime.Warm[int64]) error {
	pipe := c.rdb.Pipeline()
	for ids := range slices.Chunk(plan.Keys, catalog.MaxPage) {
		products, err := c.db.ByIDs(ctx, ids)
		if err != nil {
			return err
		}
		for _, p := range products {
			data, _ := json.Marshal(p)
			pipe.Set(ctx, key(p.ID), data, c.ttl)
		}
	}
	_, err := pipe.Exec(ctx)
	return err
}

func key(id int64) string { return "product:" + strconv.FormatInt(id, 10) }
