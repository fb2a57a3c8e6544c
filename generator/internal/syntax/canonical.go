package syntax

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
)

// Canonical returns sql without its comments, and with one space between tokens. It takes any text.
// Where another dialect would read a quote or a comment differently, it keeps the text as it is.
func Canonical(sql string) string {
	var kept []string
	s := scanner{text: strings.ReplaceAll(strings.TrimPrefix(sql, "\ufeff"), "\r\n", "\n")}
	for t := s.next(); t.kind != end; t = s.next() {
		switch {
		case t.kind == comment && !strings.HasPrefix(t.text, "/*!"): // MySQL runs those
			continue
		case t.is("`"):
			s.at = t.start + closing(s.text[t.start:], false)
		case strings.HasSuffix(t.text, `\'`), strings.HasSuffix(t.text, `\"`):
			s.at = len(s.text) // in MySQL, this quote is still open
		}
		kept = append(kept, s.text[t.start:s.at])
	}
	return strings.TrimSuffix(strings.Join(kept, " "), " ;")
}

// position matches the fields of a tree that only say where its text was.
var position = regexp.MustCompile(`(Location|ListStart|ListEnd|StmtLen)$`)

// Spell returns a text that two trees share only if they differ in nothing but their positions.
func Spell(nodes ...*ast.Node) string {
	var text strings.Builder
	spell(&text, reflect.ValueOf(nodes))
	return text.String()
}

func spell(text *strings.Builder, v reflect.Value) {
	switch v.Kind() {
	case reflect.Invalid:
	case reflect.Pointer, reflect.Interface:
		spell(text, v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			spell(text, v.Index(i))
			text.WriteByte(',')
		}
	case reflect.Struct:
		for i := range v.NumField() {
			value := v.Field(i)
			if !value.CanInterface() || value.IsZero() {
				continue
			}
			name := v.Type().Field(i).Name
			if value.Kind() == reflect.Int32 && position.MatchString(name) {
				continue
			}
			text.WriteString(name + "(")
			spell(text, value)
			text.WriteByte(')')
		}
	case reflect.String:
		fmt.Fprintf(text, "%q", v)
	default:
		fmt.Fprint(text, v)
	}
}
