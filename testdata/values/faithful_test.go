package values

import (
	"database/sql"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"entgo.io/ent/dialect"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
	codec "github.com/cachewright/cachewright/runtime/wrap/wire"
	"go.mongodb.org/mongo-driver/v2/bson"
	"gorm.io/gorm"

	"example.com/values/ent"
	"example.com/values/foreign"
)

func TestLayoutsMatchTheirTypes(t *testing.T) {
	for _, construct := range []func() (*int, error){newStore, newMongo} {
		if _, err := construct(); err != nil {
			t.Error(err)
		}
	}
}

func TestLossyMarshallers(t *testing.T) {
	for _, c := range []struct {
		err  error
		want string
	}{
		{marshalError("Secret", foreign.NewToken("hunter2")), "MarshalText of foreign.Token changes or loses the field value"},
		{marshalError("Point", foreign.NewPoint(1, 0.125)), "MarshalText of foreign.Point changes or loses the field y"},
		{marshalError("Receipt", foreign.NewReceipt(map[string]any{"n": 1})), "loses the field notes"}, // it comes back as a float
		{marshalError("Faulty", foreign.NewFaulty(1)), "foreign.Faulty returned an error"},
		{marshalError("Faulty", foreign.NewFaulty(2)), "foreign.Faulty panicked"},
		{marshalError("Opaque", Opaque{Label: label("hunter2")}), "returned a *errors.errorString"},
		{marshalError[any]("Any", Entity{Name: "hunter2"}), "holds a values.Entity: list that type in //cache:holds"},
	} {
		if !errors.Is(c.err, codec.ErrUnsupported) || !strings.Contains(c.err.Error(), c.want) ||
			strings.Contains(c.err.Error(), "hunter2") || strings.Contains(c.err.Error(), "faulty") {
			t.Errorf("got %v, want %q and nothing of the value", c.err, c.want)
		}
	}
	if err := errors.Join(
		marshalError("Point", foreign.NewPoint(1, 0.25)),
		marshalError("Receipt", foreign.NewReceipt(map[string]any{"n": []any{1.5, "a"}})),
	); err != nil {
		t.Errorf("a value that survives was refused: %v", err)
	}
	for _, c := range []struct{ got, want string }{
		{keyText(keyCases, "Token", foreign.NewToken("a")), ":a"},
		{keyText(keyCases, "Token", foreign.NewToken("b")), ":b"},
		{keyText(keyCases, "Point", foreign.NewPoint(1, 0.25)), ":1.00%200.25"},
		{keyText(keyCases, "Point", foreign.NewPoint(1, 0.251)), "failed"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestNullKeys(t *testing.T) {
	stray := Nulls{
		Int: sql.NullInt64{Int64: 7}, Generic: sql.Null[string]{V: "a"}, List: []pgtype.Int8{{Int64: 7}},
		Range: pgtype.Range[pgtype.Int4]{LowerType: pgtype.Inclusive}, UUID: uuid.NullUUID{UUID: uuid.Max}, Deleted: gorm.DeletedAt{Time: time.Now()},
	}
	stray.Embedded.String = "a"
	for _, c := range []struct{ got, want string }{
		{keyText(keyCases, "Nulls", stray), ":(~,~(~)(~)~,~,~)"},
		{keyText(keyCases, "Nulls", Nulls{List: make([]pgtype.Int8, 1)}), ":(~,~(~)(~)~,~,~)"},
		{keyText(keyCases, "Nulls", Nulls{Int: sql.NullInt64{Valid: true}}), ":((0,true)~(~)~,~,~,~)"},
		{keyText(keyCases, "Coupon", Coupon{Code: "a"}), ":(a,false)"},
		{keyText(keyCases, "Optional", Optional{}), `:("",false,false)`},
		{keyText(keyCases, "Optional", Optional{"a", true, true}), ":(a,true,true)"},
		{keyText(keyCases, "Optional", Optional{Set: true}), "failed"},
		{keyText(keyCases, "Parent", Parent(0)), ":0"},
		{keyText(keyCases, "Parent", Parent(1000)), ":1000"},
		{keyText(keyCases, "Parent", Parent(-1)), "failed"},
		{keyText(keyCases, "Words", Words(nil)), ":~"},
		{keyText(keyCases, "Words", Words{}), "failed"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestBorrowedBytesAreHeldOnce(t *testing.T) {
	c, want := codecOf[Document]("Document"), Document{Raw: make([]byte, 1<<16), Payload: []byte("ab")}
	data := string(must(codec.Marshal(c, nil, want, noLimit)))
	borrowed, heap, err := codec.Erase(c).Unmarshal(data, false)
	if err != nil || heap > 100 || !reflect.DeepEqual(borrowed, want) {
		t.Fatalf("heap %d, error %v", heap, err)
	}
	copied := c.Copy(borrowed.(Document))
	copied.Raw[0], copied.Payload.([]byte)[0] = 1, 1
	if again, _, _ := codec.Unmarshal(c, data); !reflect.DeepEqual(again, want) {
		t.Error("changing a copy changed the encoded value")
	}
}

func TestMongoDocuments(t *testing.T) {
	id := bson.NewObjectID()
	var want bson.M
	raw := must(bson.Marshal(bson.M{
		"_id": id, "at": time.Now(), "n": 1, "price": must(bson.ParseDecimal128("1.50")), "none": nil,
		"lines": bson.A{bson.D{{Key: "sku", Value: id}}, 2.5},
	}))
	if err := bson.Unmarshal(raw, &want); err != nil {
		t.Fatal(err)
	}
	want["plain"] = []any{map[string]any{"id": id}}
	got, _, err := codec.Unmarshal(mongoDocument, string(must(codec.Marshal(mongoDocument, nil, want, noLimit))))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %#v, %v\nwant %#v", got, err, want)
	}
	copied := mongoDocument.Copy(got)
	if !reflect.DeepEqual(copied, want) || overlap(inspect(copied).mutable, inspect(got).mutable) {
		t.Errorf("the copy differs or shares memory: %#v", copied)
	}
	want["loop"] = bson.A{want}
	if _, err := codec.Marshal(mongoDocument, nil, want, noLimit); !errors.Is(err, codec.ErrTooDeep) {
		t.Errorf("a cycle: %v", err)
	}

	keys := map[string]bool{}
	for _, value := range []any{nil, id, id.Hex(), bson.NewObjectID(), bson.A{id}, []any{id}, bson.DateTime(1), int64(1)} {
		text, ok := mongoKey.text(bson.M{"a": value})
		if !ok || keys[text] {
			t.Errorf("%#v has the key %q, ok %v", value, text, ok)
		}
		keys[text] = true
	}
}

type namedDriver struct {
	dialect.Driver
	name string
}

func (d *namedDriver) Dialect() string { return d.name }

type entStore struct{ primary, replica *ent.Client }

func newEntStore(name string) *entStore {
	return &entStore{ent.NewClient(&namedDriver{name: name + " primary"}), ent.NewClient(&namedDriver{name: name + " replica"})}
}

func TestEntitiesGetTheClientOfTheProcessThatReadsThem(t *testing.T) {
	first, second := newEntStore("first"), newEntStore("second")
	plain := codecOf[*ent.User]("User")
	writer, reader := codec.Attach(plain, first), codec.Attach(plain, struct{ inner any }{second})
	if _, _, err := codec.Unmarshal(reader, string(must(codec.Marshal(writer, nil, first.replica.User(1), noLimit)))); !errors.Is(err, codec.ErrCorrupt) {
		t.Errorf("an entity of a client that the reader lacks: %v", err)
	}
	reader = codec.Attach(plain, second)
	decoded, _, err := codec.Unmarshal(reader, string(must(codec.Marshal(writer, nil, first.replica.User(1, first.primary.User(2)), noLimit))))
	if err != nil {
		t.Fatal(err)
	}
	got := reader.Copy(decoded)
	friend := got.Edges.Friends[0]
	if got.Dialect() != "second replica" || friend.Dialect() != "second primary" || !got.Edges.Loaded() || friend.Edges.Loaded() ||
		*got.Group() != 1 || got.Group() == decoded.Group() || friend.Value("rank") != int64(2) {
		t.Errorf("got %+v, with the friend %+v", got, friend)
	}
	if _, err := codec.Marshal(writer, nil, second.primary.User(1), noLimit); !errors.Is(err, codec.ErrUnsupported) {
		t.Errorf("an entity of another client: %v", err)
	}
	if got, _, err := codec.Unmarshal(plain, string(must(codec.Marshal(plain, nil, &ent.User{ID: 3}, noLimit)))); err != nil || got.ID != 3 {
		t.Errorf("an entity from a fake origin: %v, %v", got, err)
	}
}
