package check

import (
	"go/token"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/model"
)

// A naming is a key of a read as one directive gives it.
type naming struct {
	by    *method
	text  directive.Text
	parts []directive.Text
}

// namings returns the keys that directives give for each read.
func (r *repository) namings() map[string][]naming {
	named := map[string][]naming{}
	for _, m := range r.methods {
		for _, d := range m.Directives {
			if !slices.Contains([]string{"write", "update", "delete", "batch", "scan", "via"}, d.Name) {
				continue
			}
			items, _ := d.Args.List()
			for _, item := range items {
				name, rest, _ := item.Cut(token.LPAREN)
				parts, _ := rest.Slice(0, max(len(rest.Source)-1, 0)).List()
				named[name.Source] = append(named[name.Source], naming{m, item, parts})
			}
		}
	}
	return named
}

// takesOrder decides between the order in which a read declares its key and the best one, which -explain shows.
// A write's directive may use either, so its types decide, or else its SQL.
func takesOrder(read *derive.Method, best []model.KeyPart, namings []naming) bool {
	declared := read.Read.Key
	var undecided *naming
	fitsBest, fitsDeclared := true, true
	for _, n := range namings {
		if !n.by.IsWrite() || n.by.broken {
			return false // the others give arguments
		}
		values, isPrefix := n.values()
		fitsBest = fitsBest && fits(values, isPrefix, best)
		fitsDeclared = fitsDeclared && fits(values, isPrefix, declared)
		if !fitsBest || !fitsDeclared || slices.Equal(best[:len(values)], declared[:len(values)]) {
			continue
		}
		switch sql := n.by.sql; {
		case sql.Confirms(values, read, declared):
			fitsBest = false
		case sql.Confirms(values, read, best):
			fitsDeclared = false
		default:
			undecided = &n
		}
	}
	if undecided != nil && fitsBest && fitsDeclared {
		undecided.by.errorf(undecided.text.Pos, "names %s, which fits the key of %s in two orders: "+
			`say which on that read, with "//cache:key %s" or "//cache:key %s"`,
			undecided.text, read.Name, spellKey(declared), spellKey(best))
	}
	return fitsBest || !fitsDeclared
}

// values returns the parts before any _. One that has a problem is nil, and is reported later.
func (n naming) values() (values []*model.Expr, isPrefix bool) {
	for _, part := range n.parts {
		if part.Source == "_" {
			return values, true
		}
		value, _ := n.by.scope.Value(part)
		values = append(values, value)
	}
	return values, false
}

func fits(values []*model.Expr, isPrefix bool, key []model.KeyPart) bool {
	if len(values) > len(key) || len(values) < len(key) && !isPrefix {
		return false
	}
	for i, value := range values {
		if value == nil || !fitsPart(value, key[i].Shape.Type) {
			return false
		}
	}
	return true
}

func spellKey(key []model.KeyPart) string {
	var parts []string
	for _, part := range key {
		parts = append(parts, part.Expr.Source)
	}
	return strings.Join(parts, ", ")
}
