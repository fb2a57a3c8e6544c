// Package listings caches a repository over MongoDB, with ObjectID keys and documents that have no schema.
package listings

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
)

//go:generate go tool cachewright

// Listing is a document with a few fixed fields.
type Listing struct {
	ID      bson.ObjectID `bson:"_id,omitempty"`
	Seller  bson.ObjectID `bson:"seller"`
	Posted  time.Time     `bson:"posted"`
	Details bson.M        `bson:"details"`
}

// Listings stores what is for sale.
//
//cache:repository
//cache:notfound mongo.ErrNoDocuments
//cache:context none
//cache:holds bson.M, bson.D, bson.A, bson.ObjectID, bson.DateTime, bson.Decimal128, bson.Binary
type Listings interface {
	//cache:get
	ByID(ctx context.Context, id bson.ObjectID) (*Listing, error)

	// Document returns the listing as it is stored.
	//
	//cache:get
	Document(ctx context.Context, id bson.ObjectID) (bson.M, error)

	//cache:get
	Find(ctx context.Context, filter bson.M) ([]Listing, error)

	//cache:write ByID(result), Document(result)
	Insert(ctx context.Context, listing Listing) (bson.ObjectID, error)

	//cache:update ByID(id), Document(id)
	Set(ctx context.Context, id bson.ObjectID, fields bson.M) error

	//cache:delete ByID(id), Document(id)
	Delete(ctx context.Context, id bson.ObjectID) error
}

type store struct{ collection *mongo.Collection }

// NewStore returns the origin.
func NewStore(db *mongo.Database) Listings { return store{db.Collection("listings")} }

func (s store) ByID(ctx context.Context, id bson.ObjectID) (listing *Listing, err error) {
	err = s.collection.FindOne(ctx, bson.M{"_id": id}).Decode(&listing)
	return listing, err
}

func (s store) Document(ctx context.Context, id bson.ObjectID) (document bson.M, err error) {
	err = s.collection.FindOne(ctx, bson.M{"_id": id}).Decode(&document)
	return document, err
}

func (s store) Find(ctx context.Context, filter bson.M) (found []Listing, err error) {
	cursor, err := s.collection.Find(ctx, filter)
	if err != nil {
		return nil, err
	}
	err = cursor.All(ctx, &found)
	return found, err
}

func (s store) Insert(ctx context.Context, listing Listing) (bson.ObjectID, error) {
	listing.ID = bson.NewObjectID()
	_, err := s.collection.InsertOne(ctx, listing)
	return listing.ID, err
}

func (s store) Set(ctx context.Context, id bson.ObjectID, fields bson.M) error {
	_, err := s.collection.UpdateByID(ctx, id, bson.M{"$set": fields})
	return err
}

func (s store) Delete(ctx context.Context, id bson.ObjectID) error {
	_, err := s.collection.DeleteOne(ctx, bson.M{"_id": id})
	return err
}
