package values

import (
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	protobuf "google.golang.org/protobuf/proto"

	"example.com/values/foreign"
)

// inspection is a reflective view of a value, independent of the code under test.
type inspection struct {
	text    string           // equal for equal values, bit for bit
	mutable map[uintptr]bool // what it points to that a caller could change
	strings map[uintptr]bool
}

func inspect[T any](v T) inspection {
	in := inspection{mutable: map[uintptr]bool{}, strings: map[uintptr]bool{}}
	in.text = in.walk(reflect.ValueOf(&v).Elem())
	return in
}

func overlap(a, b map[uintptr]bool) bool {
	for address := range a {
		if b[address] {
			return true
		}
	}
	return false
}

func addressable(v reflect.Value) reflect.Value {
	holder := reflect.New(v.Type()).Elem()
	holder.Set(v)
	return holder
}

func describeTime(t time.Time) string {
	const layout = "2006-01-02 15:04:05.999999999 -07:00:00 MST"
	start, end := t.ZoneBounds()
	return fmt.Sprint(start.Unix(), end.Unix(), t.Format(layout), t.Location(), t.Location() == time.UTC, t.Location() == time.Local, t.AddDate(0, 6, 0).Format(layout))
}

func describeDecimal(d decimal.Decimal) string {
	return fmt.Sprint(d == decimal.Decimal{}, d.Coefficient(), d.Exponent())
}

func (in inspection) special(target any) (string, bool) {
	switch p := target.(type) {
	case *time.Time:
		return describeTime(*p), true
	case *foreign.Date:
		return describeTime(time.Time(*p)), true
	case *foreign.Day:
		return describeTime(time.Time(*p)), true
	case **time.Location:
		if *p == nil {
			return "nil", true
		}
		return describeTime(time.Unix(1e9, 0).In(*p)), true
	case *big.Int:
		in.walk(addressable(reflect.ValueOf(p.Bits())))
		return p.String(), true
	case *big.Rat:
		in.special(p.Num())
		return p.String(), true
	case *decimal.Decimal:
		return describeDecimal(*p), true
	case *Price:
		return describeDecimal(decimal.Decimal(*p)), true
	case *netip.Addr:
		return p.String(), true
	case protobuf.Message:
		t := reflect.TypeOf(p).Elem()
		if t.Name() == "" { // it only embeds a message
			return "", false
		}
		for field, v := range reflect.ValueOf(p).Elem().Fields() {
			if field.IsExported() {
				in.walk(v)
			}
		}
		return fmt.Sprintf("%x", must(protobuf.MarshalOptions{Deterministic: true, AllowPartial: true}.Marshal(p))), true
	}
	return "", false
}

func (in inspection) walk(v reflect.Value) string {
	v = exposed(v)
	if text, ok := in.special(v.Addr().Interface()); ok {
		return text
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		if v.IsNil() {
			return "nil"
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		if t := v.Type().Elem(); t.Size() > 0 && t.Name() != "Userinfo" { // which is immutable
			in.mutable[v.Pointer()] = true
		}
		return "&" + in.walk(v.Elem())
	case reflect.Interface:
		return v.Elem().Type().String() + " " + in.walk(addressable(v.Elem()))
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && v.Len() > 0 && v.Type().Elem().Size() > 0 {
			in.mutable[v.Pointer()] = true
		}
		for i := range v.Len() {
			parts = append(parts, in.walk(v.Index(i)))
		}
	case reflect.Map:
		in.mutable[v.Pointer()] = true
		for key, elem := range v.Seq2() {
			parts = append(parts, in.walk(addressable(key))+": "+in.walk(addressable(elem)))
		}
		slices.Sort(parts)
	case reflect.Struct:
		for field, value := range v.Fields() {
			parts = append(parts, field.Name+": "+in.walk(value))
		}
	case reflect.String:
		if v.Len() > 1 { // the Go runtime shares strings of one byte
			in.strings[uintptr(v.UnsafePointer())] = true
		}
		return fmt.Sprintf("%q", v.String())
	case reflect.Float32, reflect.Float64:
		return fmt.Sprintf("%x", math.Float64bits(v.Float()))
	case reflect.Complex64, reflect.Complex128:
		return fmt.Sprintf("%x+%xi", math.Float64bits(real(v.Complex())), math.Float64bits(imag(v.Complex())))
	default:
		return fmt.Sprintf("%#v", v.Interface())
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
