package listings

import (
	"context"
	"errors"
	"reflect"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/internal/testenv/check"
)

func TestListings(t *testing.T) {
	client, err := mongo.Connect(options.Client().ApplyURI(testenv.MongoDB(t)))
	check.OK(t, err)
	t.Cleanup(func() { check.OK(t, client.Disconnect(context.Background())) })
	ctx, origin := t.Context(), NewStore(client.Database("shop"))

	cache, otherCache := check.Fleet(t)
	listings, err := NewCachedListings(origin, cache)
	check.OK(t, err)
	other, err := NewCachedListings(origin, otherCache)
	check.OK(t, err)

	seller := bson.NewObjectID()
	// agree compares each read with the database's: as loaded, from Redis, and from memory.
	agree := func(id bson.ObjectID) {
		t.Helper()
		reads := []func(Listings) (any, error){
			func(r Listings) (any, error) { return r.ByID(ctx, id) },
			func(r Listings) (any, error) { return r.Document(ctx, id) },
		}
		for _, filter := range []bson.M{
			{"seller": seller},
			{"seller": seller.Hex()}, // a string, which matches nothing
			{"details.wheels": bson.M{"$in": bson.A{2, 3}}},
		} {
			reads = append(reads, func(r Listings) (any, error) { return r.Find(ctx, filter) })
		}
		for i, read := range reads {
			want, wantErr := read(origin)
			loads := check.Loads(otherCache)
			for _, reader := range []Listings{listings, other, other} {
				if got, err := read(reader); err != wantErr || !reflect.DeepEqual(got, want) {
					t.Errorf("read %d = %#v, %v; want %#v, %v", i, got, err, want, wantErr)
				}
			}
			if check.Loads(otherCache) > loads {
				t.Errorf("read %d: the other instance loaded what the first had cached", i)
			}
		}
	}

	agree(bson.NewObjectID())
	price, err := bson.ParseDecimal128("149.90")
	check.OK(t, err)
	id, err := listings.Insert(ctx, Listing{Seller: seller, Posted: time.Now(), Details: bson.M{
		"wheels": 2, "serial": int64(1) << 60, "weight": 11.5, "price": price, "sold": false, "note": nil,
		"maker": bson.NewObjectID(), "serviced": time.Now(), "photo": []byte{0, 255},
		"frame": bson.M{"size": "M", "colours": bson.A{"red", bson.M{"trim": "white"}}},
	}})
	check.OK(t, err)
	agree(id)

	check.OK(t, listings.Set(ctx, id, bson.M{"details.wheels": 4}))
	agree(id)
	if listing, err := other.ByID(ctx, id); err != nil || listing.Details["wheels"] != int32(4) {
		t.Errorf("after the update: %+v, %v", listing, err)
	}

	check.OK(t, listings.Delete(ctx, id))
	agree(id)
	if check.Hits(otherCache) == 0 {
		t.Error("no read was answered by the cache")
	}
	if _, err := other.ByID(ctx, id); !errors.Is(err, mongo.ErrNoDocuments) {
		t.Errorf("after the delete: %v", err)
	}
}
