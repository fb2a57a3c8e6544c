package origin

import (
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// separators are all that may be cut off a list, whose own length then makes no difference.
const separators = ", \t\n"

// edit spells the functions of package strings that lists of placeholders are made with.
func (x *speller) edit(c *call) []text {
	if c.fn == nil {
		return anyText
	}
	switch fullName(c.fn) {
	case "strings.Repeat":
		return x.repeat(c)
	case "strings.Replace", "strings.ReplaceAll":
		return x.replace(c)
	case "strings.TrimSuffix":
		return x.trim(c, strings.TrimSuffix)
	case "strings.TrimPrefix":
		return x.trim(c, strings.TrimPrefix)
	case "strings.TrimRight":
		return x.trim(c, strings.TrimRight)
	case "strings.TrimLeft":
		return x.trim(c, strings.TrimLeft)
	case "strings.Trim":
		return x.trim(c, strings.Trim)
	case goZero + "stores/builder.PostgreSqlJoin":
		return x.assignments(c)
	}
	return anyText
}

func (x *speller) repeat(c *call) []text {
	count := x.amountOf(c.args[1].term)
	unit, ok := x.repeated(x.texts(c.args[0].term), count.of)
	if !ok || count.plus < -1 || count.plus > maxPieces {
		return anyText
	}
	return []text{{s: strings.Repeat(unit, sample+count.plus)}}
}

// word returns the one constant that a term is.
func (x *speller) word(t term) (_ string, ok bool) {
	texts := x.texts(t)
	if len(texts) != 1 || texts[0].finished().open {
		return "", false
	}
	return texts[0].s, true
}

func (x *speller) replace(c *call) (all []text) {
	old, ok := x.word(c.args[1].term)
	count := amount{plus: -1}
	if len(c.args) > 3 {
		count = x.amountOf(c.args[3].term)
	}
	// What could be a part of a list is there another number of times.
	if !ok || !count.isConstant() || strings.Trim(old, separators+"()?") == "" {
		return anyText
	}
	replacement := c.args[2].term
	replacement.at = c.point
	for _, t := range x.texts(c.args[0].term) {
		for _, with := range x.texts(replacement) {
			inList := marked.MatchString(t.s) && !strings.Contains(old, "/*")
			if t.open || with.open || inList || len(t.s)+strings.Count(t.s, old)*len(with.s) > maxText {
				return anyText
			}
			all = append(all, text{s: strings.Replace(t.s, old, with.s, count.plus)})
		}
	}
	return all
}

// null spells a NULL that stands in for the list of an empty slice as that list.
func (x *speller) null(leaf term) []text {
	length := x.zeroAt(leaf.at)
	if length.value == nil {
		return []text{{s: "NULL"}}
	}
	unit, _ := x.repeated([]text{{s: ",?"}}, length)
	return []text{{s: strings.Repeat(unit, sample)[1:]}}
}

func (x *speller) trim(c *call, trim func(s, cut string) string) []text {
	cut, ok := x.word(c.args[1].term)
	texts := x.texts(c.args[0].term)
	if !ok || strings.Trim(cut, separators) != "" || slices.ContainsFunc(texts, func(t text) bool { return t.open }) {
		return anyText
	}
	return mapTexts(texts, func(s string) string { return trim(s, cut) })
}

// cut spells s[1:] and s[:len(s)-1], where they take off a separator.
func (x *speller) cut(f *frame, v *ssa.Slice) (all []text) {
	var start, end amount
	whole := x.identity(f.term(v.X)).to(lengthStep)
	if v.Low != nil {
		start = x.amountOf(f.term(v.Low))
	}
	if end.of = whole; v.High != nil {
		end = x.amountOf(f.term(v.High))
	}
	for _, t := range x.texts(f.term(v.X)) {
		low, high := start.plus, len(t.s)+end.plus
		if t.open || !start.isConstant() || end.of != whole || low < 0 || low > high || high > len(t.s) ||
			strings.Trim(t.s[:low]+t.s[high:], separators) != "" {
			return anyText
		}
		all = append(all, text{s: t.s[low:high]})
	}
	return all
}

// elements returns the strings that a call joins, with a run of placeholders at its sample length.
func (x *speller) elements(join *call) (all [][]text, known bool) {
	slice := join.args[0].term
	if names, ok := x.fieldNames(slice); ok {
		for _, name := range names {
			all = append(all, []text{{s: name}})
		}
		return all, true
	}
	pieces, known := x.pieces(slice, join.point)
	for _, p := range pieces {
		if !p.repeats {
			all = append(all, x.texts(p.values[0]))
			continue
		} else if !p.exact {
			p.length = term{}
		}
		unit, ok := x.repeated(x.texts(p.values[0]), p.length)
		separator, _ := x.word(join.args[1].term)
		if !ok || len(p.values) > 1 || strings.TrimSpace(separator) != "," {
			return nil, false
		}
		all = append(all, slices.Repeat([][]text{{{s: unit}}}, sample)...)
	}
	return all, known
}
