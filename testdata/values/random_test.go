package values

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"net/url"
	"reflect"
	"time"
	_ "time/tzdata"
	"unsafe"

	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"example.com/values/foreign"
)

// random draws values from few choices, so that near misses are common.
type random struct {
	*rand.Rand
	depth int
}

func seeded(seed int) *random { return &random{Rand: rand.New(rand.NewPCG(uint64(seed), 1))} }

func draw[T any](r *random) (v T) {
	r.fill(reflect.ValueOf(&v).Elem())
	return v
}

func pick[T any](r *random, choices ...T) T { return choices[r.IntN(len(choices))] }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var locations = []*time.Location{
	time.UTC, time.Local, must(time.LoadLocation("Europe/Paris")), must(time.LoadLocation("CET")), must(time.LoadLocation("Etc/GMT+5")),
	time.FixedZone("CET", 3600), time.FixedZone("", 0), time.FixedZone("", -1), time.FixedZone("UTC", 0), time.FixedZone("a:b c", 19800),
}

func (r *random) text() (s string) {
	for range r.IntN(3) {
		s += pick(r, "a", "A", ":", ",", "(", ")", "~", `"`, "%", "%3A", "{", "}", " ", "\x00", "\n", "\x7f", "\xff", "é")
	}
	return s
}

func (r *random) integer() int64 {
	return pick(r, 0, 1, -1, 127, 128, 1<<53+1, math.MaxInt64, math.MinInt64, int64(r.Uint64()))
}

func (r *random) float() float64 {
	return pick(r, 0, math.Copysign(0, -1), 1, 0.1, math.Inf(-1), math.NaN(), math.Float64frombits(0xfff8<<48), r.NormFloat64())
}

func (r *random) time() time.Time {
	instant := pick(r, time.Time{}, time.Unix(0, 0), time.Unix(-1, 5), time.Unix(1e9, 5e8), time.Unix(1<<40, 0), time.Unix(r.Int64N(2e9), r.Int64N(1e9)))
	return instant.In(pick(r, locations...))
}

func (r *random) bigInt() *big.Int {
	return new(big.Int).Lsh(big.NewInt(r.integer()), pick[uint](r, 0, 0, 70))
}

func (r *random) decimal() decimal.Decimal {
	return pick(r, decimal.Decimal{}, decimal.New(10, -1), decimal.New(100, -2), decimal.NewFromBigInt(r.bigInt(), r.Int32N(9)-4))
}

func (r *random) addr() netip.Addr {
	return pick(r, netip.Addr{}, netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("::ffff:192.0.2.1"), netip.MustParseAddr("fe80::1%eth0"))
}

func (r *random) dynamic() any {
	switch r.IntN(12) {
	case 0:
		return nil
	case 1, 2:
		return draw[[]any](r)
	case 3, 4:
		return draw[map[string]any](r)
	case 5:
		return pick[any](r, draw[[]string](r), draw[[]byte](r), draw[json.RawMessage](r), draw[map[string]string](r), draw[[]map[string]any](r))
	default:
		return pick[any](r, r.text(), r.float(), true, 1, int64(1), uint8(1), float32(1), "1", json.Number("1"), r.integer(), r.time())
	}
}

// special makes the values that cannot be filled field by field.
func (r *random) special(target any) bool {
	switch p := target.(type) {
	case *time.Time:
		*p = r.time()
	case *foreign.Date:
		*p = foreign.Date(r.time())
	case *foreign.Day:
		*p = foreign.Day(r.time())
	case **time.Location:
		*p = pick(r, nil, pick(r, locations...))
	case *big.Int:
		p.Set(r.bigInt())
	case *big.Rat:
		p.SetFrac64(r.integer(), 3)
	case *decimal.Decimal:
		*p = r.decimal()
	case *Price:
		*p = Price(r.decimal())
	case *netip.Addr:
		*p = r.addr()
	case *netip.Prefix:
		*p = pick(r, netip.Prefix{}, netip.MustParsePrefix("192.0.2.1/24"))
	case *url.Userinfo:
		*p = *pick(r, url.User(r.text()), url.UserPassword(r.text(), r.text()))
	case *foreign.Blob:
		*p = foreign.NewBlob([]byte("x" + r.text()))
	case *structpb.Value:
		p.Kind = must(structpb.NewValue(pick[any](r, nil, 1.5, "a", map[string]any{"a": 1, "b": []any{true, "c"}, "d": nil, "e": "f"}))).Kind
	case *timestamppb.Timestamp:
		p.Seconds = r.integer()
		p.ProtoReflect().SetUnknown(pick(r, nil, protowire.AppendVarint(protowire.AppendTag(nil, 99, protowire.VarintType), 7)))
	case *wrapperspb.DoubleValue:
		p.Value = r.float()
	case *wrapperspb.BytesValue:
		p.Value = []byte(r.text())
	case *descriptorpb.UninterpretedOption_NamePart: // its required fields stay unset
		p.IsExtension = draw[*bool](r)
	case *fmt.Stringer:
		*p = pick[fmt.Stringer](r, nil, label(r.text()))
	default:
		return false
	}
	return true
}

// exposed is an addressable v without the restrictions on unexported fields.
func exposed(v reflect.Value) reflect.Value {
	return reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
}

func (r *random) fill(v reflect.Value) {
	if v = exposed(v); r.special(v.Addr().Interface()) {
		return
	}
	r.depth++
	defer func() { r.depth-- }()
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case reflect.String:
		v.SetString(r.text())
	case reflect.Float32, reflect.Float64:
		v.SetFloat(r.float())
	case reflect.Complex64, reflect.Complex128:
		v.SetComplex(complex(r.float(), r.float()))
	case reflect.Struct:
		for i := range v.NumField() {
			r.fill(v.Field(i))
		}
	case reflect.Array:
		for i := range v.Len() {
			r.fill(v.Index(i))
		}
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		if r.depth < 9 && r.IntN(5) > 0 {
			r.fillReference(v)
		}
	default:
		if v.CanInt() {
			v.SetInt(r.integer())
		} else {
			v.SetUint(uint64(r.integer()))
		}
	}
}

func (r *random) fillReference(v reflect.Value) {
	n := r.IntN(4)
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		r.fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			r.fill(v.Index(i))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range n {
			key, elem := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			r.fill(key)
			r.fill(elem)
			v.SetMapIndex(key, elem)
		}
	default:
		if held := r.dynamic(); held != nil {
			v.Set(reflect.ValueOf(held))
		}
	}
}
