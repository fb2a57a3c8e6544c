// Package values holds the types on which generated codecs, copies and keys are tested.
// The tests of generator/internal/shapes generate code for each field of Values and Keys, then run the tests here.
package values

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"
	"go.mongodb.org/mongo-driver/v2/bson"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/known/wrapperspb"
	"gorm.io/gorm"

	"example.com/values/ent"
	"example.com/values/foreign"
)

// These would be hidden by careless names in generated code.
type (
	wire  struct{}
	proto struct{}
	v     int
	i     = v
)

type Values struct {
	Entity   *Entity
	Entities []Entity
	Rows     []*Entity
	Int      int64
	Scalars  Scalars
	Nested   Nested
	Hollow   Hollow
	Node     *Node
	List     List
	Index    Index
	Page     Page[foreign.Stamped]
	Times    []time.Time
	Any      any
	Document Document
	Standard *Standard
	Postgres Postgres
	Model    Model
	Messages *Messages
	Record   foreign.Record
	Opaque   Opaque
	Counts   map[string]int64
	Private  *foreign.Private
	Noted    []foreign.Noted
	Shelves  foreign.Shelves
	Carts    []*foreign.Cart
	Product  *foreign.Product
	Results  struct {
		Rows  []*Entity
		Total int `json:"total"`
	}

	// These are not filled at random.
	Guarded   *Guarded
	Secret    foreign.Token
	Point     foreign.Point
	Receipt   foreign.Receipt
	User      *ent.User
	Faulty    foreign.Faulty
	Forgetful foreign.Forgetful
}

type Keys struct {
	Int      int64
	String   string
	Strings  []string
	Float    float32
	Bytes    []byte
	Pointers **string
	Lists    [][]*string
	Pair     struct{ A, B string }
	Sets     map[string]map[string]bool
	Scalars  Scalars
	Nested   Nested
	Hollow   Hollow
	Empty    struct{}
	Node     *Node
	List     List
	Time     time.Time
	Any      any
	UUID     uuid.UUID
	Email    foreign.Email
	Token    foreign.Token
	Coupon   Coupon
	Standard *Standard
	Postgres Postgres
	Record   foreign.Record
	Opaque   Opaque
	Message  *structpb.Value

	// These are not filled at random.
	Filter    *Filter
	Point     foreign.Point
	Nulls     Nulls
	Optional  Optional
	Parent    Parent
	Words     Words
	Faulty    foreign.Faulty
	Forgetful foreign.Forgetful
}

// Mongo lists what its first field may hold.
type Mongo struct {
	Document bson.M
	D        bson.D
	A        bson.A
	ID       bson.ObjectID
	At       bson.DateTime
	Price    bson.Decimal128
}

// Entity is a typical row.
type Entity struct {
	ID, Price              int64
	SKU, Name, Description string
	Active                 bool
	Tags                   []string
	Created, Updated       time.Time
}

type Scalars struct {
	Bool       bool
	Int        int
	Int8       int8
	Rune       rune
	Uint16     uint16
	Uint64     uint64
	Uintptr    uintptr
	Float32    float32
	Float64    float64
	Complex64  complex64
	Complex128 complex128
	Duration   time.Duration
	Named      i
	Hidden     string `json:"-"`
	unexported string
	Digest     [4]byte
}

type (
	octet    byte
	bytesRef *[]byte
	emailRef *foreign.Email
)

type Nested struct {
	*Scalars
	Octets   []octet
	Ref      bytesRef
	Email    emailRef
	Grid     [2][]*[2]string
	Twice    **[]int
	ByFloat  map[float64][]byte
	ByStruct map[struct{ A, B string }]map[int8]*string
	ByAddr   map[netip.Addr]bool
}

// Hollow is made of types that hold nothing.
type Hollow struct {
	List    []struct{}
	Set     map[string]struct{}
	Lone    map[struct{}]int
	Void    map[[0]int]struct{}
	Pointer *struct{}
	Arrays  [][0]string
	Shadows []struct {
		wire
		proto
	}
}

type Node struct {
	Name        string
	Left, Right *Node
}

type List []List

type Index map[string]*Entry

type Entry struct{ Children Index }

type Page[T any] struct {
	Rows []T
	Next *Page[T]
}

type Payload interface{}

type Document struct {
	Fields  map[string]any
	Payload Payload
	Raw     json.RawMessage
}

type Standard struct {
	Null     sql.Null[time.Time]
	String   sql.NullString
	Int      sql.NullInt64
	Time     sql.NullTime
	Big      big.Int
	BigRef   *big.Int
	Rat      *big.Rat
	Addr     netip.Addr
	Prefix   netip.Prefix
	IP       net.IP
	URL      *url.URL
	Location *time.Location
}

type Postgres struct {
	Text     pgtype.Text
	Numeric  pgtype.Numeric
	At       pgtype.Timestamptz
	UUID     pgtype.UUID
	Interval pgtype.Interval
	Array    pgtype.Array[pgtype.Int8]
	Range    pgtype.Range[pgtype.Date]
	Hstore   pgtype.Hstore
}

type Price decimal.Decimal

type Model struct {
	gorm.Model
	UUID     uuid.UUID
	Parent   uuid.NullUUID
	Amount   decimal.Decimal
	Discount decimal.NullDecimal
	Price    Price
	Sizes    foreign.Column[[2]int]
}

type Messages struct {
	Value   *structpb.Value
	Stamps  []*timestamppb.Timestamp
	Double  *wrapperspb.DoubleValue
	Partial *descriptorpb.UninterpretedOption_NamePart
	ByValue wrapperspb.BytesValue
	Wrapper struct {
		*timestamppb.Timestamp
		Note string
	}
}

type Opaque struct {
	Account  foreign.Account
	Accounts []foreign.Account
	Email    foreign.Email
	Blob     foreign.Blob
	Money    *foreign.Money
	Label    fmt.Stringer
}

type label string

func (l label) String() string { return string(l) }

func encodeLabel(s fmt.Stringer) ([]byte, error) {
	if s.String() == "hunter2" {
		return nil, errors.New("hunter2 is a bad label")
	}
	return []byte(s.String()), nil
}

func decodeLabel(data []byte) (fmt.Stringer, error) { return label(data), nil }

// Guarded is generated with mu and OnSave skipped.
type Guarded struct {
	mu     sync.Mutex
	OnSave func()
	Name   string
}

// Filter is generated with Trace.Log left out of the key.
type Filter struct {
	Name  string
	Trace struct {
		Log   func(string, ...any)
		Depth int
	}
}
