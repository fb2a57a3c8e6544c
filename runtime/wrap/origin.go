package wrap

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

// Settings spells some fields of the origin, each named as in "config.Limit". A read's results depend on them, so
// origins that were built with other values share none of its entries. The fields may be unexported.
func Settings(origin any, fields ...string) string {
	var text strings.Builder
	for _, field := range fields {
		v := reflect.ValueOf(origin)
		for name := range strings.SplitSeq(field, ".") {
			if inside := contents(v); inside.Kind() == reflect.Struct {
				v = inside.FieldByName(name)
			}
		}
		text.WriteString(" " + spellSetting(v))
	}
	return text.String()
}

// addresses matches that of a time's zone, which is the one pointer that plain data can hold.
var addresses = regexp.MustCompile(`loc:\(\*time\.Location\)\(0x[0-9a-f]+\)`)

// contents follows pointers and interfaces. It returns the zero Value at a nil.
func contents(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}

// spellSetting leaves out addresses, which differ between instances. Of a reference, only its presence is a setting.
func spellSetting(v reflect.Value) string {
	switch v.Kind() {
	case reflect.Invalid:
		return "none"
	case reflect.Interface:
		if !v.IsNil() {
			return v.Elem().Type().String()
		}
		return "nil"
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Func, reflect.Chan:
		return fmt.Sprint(v.IsNil())
	default:
		return addresses.ReplaceAllString(fmt.Sprintf("%#v", v), "")
	}
}

// Cut returns what a column of type varchar(limit) keeps of a text.
func Cut(text string, limit int) string {
	for i := range text {
		if limit == 0 {
			return text[:i]
		}
		limit--
	}
	return text
}
