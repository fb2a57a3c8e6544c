package origin

import (
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
)

// maxTexts bounds the statements that one call can choose from, and maxText the length of each.
const (
	maxTexts = 16
	maxText  = 1 << 20
)

// A text is a constant string. An open one is any string that starts so.
type text struct {
	s    string
	open bool
}

var anyText = []text{{open: true}}

// constants returns the strings that a term may be, or nil if one of them is not constant.
func (r *run) constants(t term) (list []string) {
	for _, text := range r.texts(t) {
		if text.open {
			return nil
		}
		list = append(list, text.s)
	}
	return list
}

func (r *run) texts(t term) []text { return finish(r.speller().texts(t)) }

func finish(texts []text) (finished []text) {
	for _, t := range texts {
		finished = append(finished, t.finished())
	}
	return finished
}

// A speller works out strings. It keeps each, since a query that is built in branches meets the same ones often.
type speller struct {
	*run
	known map[term][]text
	// lengths holds that of each list of placeholders. The first stands for any that is not known.
	lengths []term
}

func (r *run) speller() *speller { return &speller{r, map[term][]text{}, []term{{}}} }

func (x *speller) texts(t term) (all []text) {
	for _, leaf := range x.trace(t) {
		if x.known[leaf] == nil {
			x.known[leaf] = anyText // for a loop that leads back here
			x.known[leaf] = x.spell(leaf)
		}
		for _, text := range x.known[leaf] {
			if !slices.Contains(all, text) {
				all = append(all, text)
			}
		}
	}
	if len(all) > maxTexts {
		return []text{{all[0].s, true}}
	}
	return all
}

func (x *speller) spell(leaf term) []text {
	switch v := leaf.value.(type) {
	case *ssa.Const:
		if v.Value == nil {
			return []text{{}}
		} else if v.Value.ExactString() == `"NULL"` {
			return x.null(leaf)
		} else if v.Value.Kind() == constant.String {
			return []text{{s: constant.StringVal(v.Value)}}
		}
		return []text{{s: v.Value.ExactString()}}
	case *ssa.BinOp:
		if v.Op == token.ADD && isString(v.Type()) {
			return concat(x.texts(leaf.frame.term(v.X)), x.texts(leaf.frame.term(v.Y)))
		}
	case *ssa.Slice:
		if isString(v.Type()) {
			return x.cut(leaf.frame, v)
		}
	}
	c := leaf.call()
	if leaf.index > 0 || leaf.path != "" {
		return x.setting(leaf)
	}
	switch c.role {
	case library.Sprintf:
		return x.format(c)
	case library.Join:
		return x.join(c)
	case library.In:
		return mapTexts(finish(x.texts(c.find(isString).term)), foldIn)
	case library.Trim:
		return mapTexts(x.texts(c.args[0].term), strings.TrimSpace)
	case library.Rebind:
		return mapTexts(mapTexts(x.texts(c.find(isString).term), foldLists), library.NumberQuestionMarks)
	case library.Named:
		return mapTexts(finish(x.texts(c.find(isString).term)), func(sql string) string {
			sql, _ = library.NumberSqlxNames(sql)
			return sql
		})
	}
	return x.edit(c)
}

func mapTexts(texts []text, change func(string) string) (changed []text) {
	for _, t := range texts {
		changed = append(changed, text{change(t.s), t.open})
	}
	return changed
}

func concat(starts, ends []text) (all []text) {
	for _, start := range starts {
		if start.open || len(starts)*len(ends) > maxTexts || len(start.s) > maxText {
			all = append(all, text{start.s, true})
			continue
		}
		for _, end := range ends {
			all = append(all, text{start.s + end.s, end.open})
		}
	}
	return all
}

func (x *speller) join(c *call) []text {
	items, known := x.elements(c)
	if !known {
		return anyText
	}
	all := []text{{}}
	for i, item := range items {
		if i > 0 {
			all = concat(all, x.texts(c.args[1].term))
		}
		all = concat(all, item)
	}
	return all
}

var formatPiece = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]?|[^%]+`)

// format is Sprintf for strings and integers that are printed as they are.
func (x *speller) format(c *call) []text {
	layouts := x.texts(c.args[0].term)
	items, known := x.items(c.args[1].term)
	if len(layouts) != 1 || layouts[0].open {
		return anyText
	}
	all := []text{{}}
	for _, piece := range formatPiece.FindAllString(layouts[0].s, -1) {
		next := anyText
		if piece[0] != '%' || piece == "%%" {
			next = []text{{s: strings.Replace(piece, "%%", "%", 1)}}
		} else if len(items) > 0 {
			next, items = x.printed(items[0], piece), items[1:]
		}
		all = concat(all, next)
	}
	if len(items) > 0 || !known {
		return concat(all, anyText)
	}
	return all
}

func (x *speller) printed(item term, verb string) []text {
	held, ok := only(x.trace(item)).unboxed()
	if !ok || types.NewMethodSet(held.typ).Len() > 0 {
		return anyText
	} else if isString(held.typ) && (verb == "%s" || verb == "%v") ||
		isInteger(held.typ) && (verb == "%d" || verb == "%v") {
		return x.texts(held.term)
	}
	return anyText
}

// items returns the elements of a slice, if their number is known.
func (r *run) items(slice term) (items []term, known bool) {
	leaf := only(r.trace(slice))
	if c := leaf.call(); c.role == appends && !c.repeats() && len(leaf.memory().writes) == 0 {
		first, knownFirst := r.items(c.args[0].term)
		second, knownSecond := r.items(c.args[1].term)
		return slices.Concat(first, second), knownFirst && knownSecond
	}
	cut, ok := leaf.value.(*ssa.Slice)
	if !ok || leaf.path != "" || cut.Low != nil || !isPointer(cut.X.Type()) {
		return nil, leaf.isZero()
	} else if cut.High != nil {
		return nil, isEmpty(cut)
	}
	array, ok := cut.X.Type().Underlying().(*types.Pointer).Elem().Underlying().(*types.Array)
	for i := int64(0); ok && i < array.Len(); i++ {
		item := leaf.to(deref + constantStep(constant.MakeInt64(i), ""))
		item.at = leaf.point()
		items = append(items, item)
	}
	return items, ok
}
