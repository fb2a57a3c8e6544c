package drive

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
)

// rows is how many each table starts with.
const rows = 4

// words starts with the zero, and then has the key of each row.
var words = []string{"", "a", "b", "c", "d", "users", "posts"}

type dice struct{ *rand.Rand }

// value returns an argument. It is often zero, nil or empty. depth counts the associations that lead to it.
func (r dice) value(t reflect.Type, depth int) reflect.Value {
	v := reflect.New(t).Elem()
	if r.IntN(5) == 0 && (t.Kind() != reflect.Pointer || t.Elem().Kind() != reflect.Struct || r.IntN(4) == 0) {
		return v
	}
	switch t.Kind() {
	case reflect.Bool:
		v.SetBool(r.IntN(3) > 0)
	case reflect.Int, reflect.Int64:
		v.SetInt(r.Int64N(4))
	case reflect.Uint:
		v.SetUint(1 + r.Uint64N(rows) + r.Uint64N(8)/7*2)
	case reflect.String:
		v.SetString(words[r.IntN(len(words))])
	case reflect.Pointer:
		v.Set(r.value(t.Elem(), depth).Addr())
	case reflect.Slice:
		for range 1 + r.IntN(2) {
			if element := r.value(t.Elem(), depth); element.Kind() != reflect.Pointer || !element.IsNil() {
				v.Set(reflect.Append(v, element))
			}
		}
	case reflect.Struct:
		r.fill(v, depth)
	}
	return v
}

func (r dice) fill(row reflect.Value, depth int) {
	for field, v := range row.Fields() {
		switch {
		case isTime(field.Type):
		case !isAssociation(field):
			v.Set(r.value(field.Type, depth))
		case depth < 2 && r.IntN(4) == 0:
			v.Set(r.value(field.Type, depth+1))
		}
	}
}

func isTime(t reflect.Type) bool {
	return t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[gorm.DeletedAt]()
}

func isAssociation(field reflect.StructField) bool {
	t := field.Type
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct && !field.Anonymous && field.Name != "Home"
}

// row returns one to start with, whose foreign keys hold.
func (r dice) row(t reflect.Type, id int) any {
	row := reflect.New(t)
	r.fill(row.Elem(), 2)
	for _, field := range reflect.VisibleFields(t) {
		v, key := row.Elem().FieldByIndex(field.Index), uint(1+r.IntN(rows))
		if field.Name == "ParentID" {
			key = uint(1 + r.IntN(id))
		}
		switch {
		case field.Name == "ID":
			v.SetUint(uint64(id))
		case field.Name == "Code":
			v.SetString(words[id])
		case field.Name == "OwnerType":
			v.SetString(words[rows+1+r.IntN(2)])
		case field.Name == "DeletedAt" && r.IntN(6) == 0:
			v.Set(reflect.ValueOf(gorm.DeletedAt{Time: time.Unix(1e9, 0).UTC(), Valid: true}))
		case field.Name == "Badge" && !v.IsNil(), field.Name == "UserID":
			v.Set(reflect.ValueOf(new(uint(id))))
		case field.Type.Kind() == reflect.Uint:
			v.SetUint(uint64(key))
		case field.Type == reflect.TypeFor[*uint]() && !v.IsNil():
			v.Set(reflect.ValueOf(&key))
		}
	}
	return row.Interface()
}

// tree returns an argument as maps and slices. Unlike in JSON, an embedded struct is a step of its own.
func tree(v reflect.Value, inList bool) any {
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() && inList && v.Type().Elem().Kind() == reflect.Uint {
			return 0 // a NULL counts as zero
		} else if v.IsNil() {
			return nil
		}
		return tree(v.Elem(), inList)
	case reflect.Slice:
		elements := []any{}
		for i := range v.Len() {
			elements = append(elements, tree(v.Index(i), true))
		}
		return elements
	case reflect.Struct:
		fields := map[string]any{}
		for field, part := range v.Fields() {
			if !isTime(field.Type) && (!isAssociation(field) || !part.IsZero()) {
				fields[field.Name] = tree(part, inList)
			}
		}
		return fields
	}
	return v.Interface()
}

// canonical spells some results. Each list is sorted, but for the outermost if the query has ordered that.
func canonical(results []reflect.Value, isOrdered bool) string {
	if err := results[len(results)-1]; !err.IsNil() {
		return fmt.Sprint("error: ", err)
	}
	var tree any
	text, err := json.Marshal(results[0].Interface())
	if err != nil || json.Unmarshal(text, &tree) != nil {
		panic(fmt.Sprint("cannot encode ", results[0].Type()))
	}
	return spell(tree, isOrdered)
}

func spell(tree any, isOrdered bool) string {
	var parts []string
	switch tree := tree.(type) {
	case nil:
	case []any:
		for _, element := range tree {
			parts = append(parts, spell(element, false))
		}
	case map[string]any:
		for name, v := range tree {
			if text := spell(v, false); text != "{}" && text != "" && text != "0" && !strings.HasPrefix(text, "0001-") {
				parts = append(parts, name+":"+text)
			}
		}
		isOrdered = false
	default:
		return fmt.Sprint(tree)
	}
	if !isOrdered {
		slices.Sort(parts)
	}
	return "{" + strings.Join(parts, " ") + "}"
}
