package origin

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A list of placeholders has a length that only the running program knows. A speller writes it out for a sample
// length, with a rune of its own for each question mark, so that Go's ways of trimming it need no rules. In the end
// the whole list becomes one placeholder with a tag. The runes say whose length the list has.
const (
	sample = 3

	firstMark, firstTag     = '\uE000', '\uF000'
	markPattern, tagPattern = `[\x{E000}-\x{EFFF}]`, `[\x{F000}-\x{F8FF}]`
	// These are for the placeholders of a row that is repeated.
	rowMark, rowTag = '\uEFFF', '\uF8FF'

	quotedPattern = `'(?:[^'\\]|\\.)*'|"[^"]*"|` + "`[^`]*`" + `|--[^\n]*|/\*.*?\*/`
	rowPattern    = `\((?:[^()'"]|'\w*'|\([^()'"]*\))*\)`
	inPattern     = `(\s*\bnot)?\s*\bin\s*\(\s*`
	itemPattern   = `(?:\?|` + markPattern + `)`

	wholeList = inPattern + `(` + itemPattern + `(?:\s*,\s*` + itemPattern + `)*)\s*\)`
	allRows   = `(\bvalues?\s*)(` + rowPattern + `(?:\s*,\s*` + rowPattern + `)*)`
)

var (
	marked     = regexp.MustCompile(markPattern)
	unfinished = regexp.MustCompile(markPattern + `|` + tagPattern)
	repeatable = regexp.MustCompile(`^[\s,]*(\?|` + rowPattern + `)[\s,]*$`)
	inserts    = regexp.MustCompile(`(?i)^(\s|--[^\n]*)*(insert|replace)\b`)
	oneRow     = regexp.MustCompile(rowPattern)
	listOrRows = regexp.MustCompile(`(?is)` + quotedPattern + `|` + wholeList + `|` + allRows)
	listOfOne  = regexp.MustCompile(`(?is)` + quotedPattern + `|` + inPattern + `(\?|\$\d+)\s*\)`)
	listOfNone = regexp.MustCompile(`(?i)` + inPattern + `\)`)
	taggedSlot = regexp.MustCompile(`(?s)` + quotedPattern + `|(\?|\$\d+)(` + tagPattern + `)?`)
)

// A template is the text of a statement, with what its placeholders stand for.
type template struct {
	text
	// slots has an entry for each placeholder. It is nil unless one of them is repeated.
	slots []slot
}

// A slot is a placeholder. A list's stands for all its values, and a row's for that column of every row.
type slot struct {
	isList, inRow bool
	// length is that of a list, if it is known.
	length term
}

// templates returns the statements that a string may be.
func (r *run) templates(t term) (all []template) {
	x := r.speller()
	for _, spelt := range mapTexts(x.texts(t), foldLists) {
		all = append(all, x.template(spelt))
	}
	// A list with nothing in it is an error, or one more length.
	isCovered := func(t template) bool {
		full := listOfNone.ReplaceAllStringFunc(t.s, func(list string) string {
			return arrayTest(listOfNone.FindStringSubmatch(list)[1], "?")
		})
		return full != t.s && slices.ContainsFunc(all, func(other template) bool { return other.text == text{s: full} })
	}
	return slices.DeleteFunc(slices.Clone(all), isCovered)
}

func (x *speller) template(spelt text) template {
	if spelt.open || marked.MatchString(spelt.s) || !unfinished.MatchString(spelt.s) {
		return template{text: spelt.finished()}
	}
	var t template
	t.s = taggedSlot.ReplaceAllStringFunc(spelt.s, func(token string) string {
		parts := taggedSlot.FindStringSubmatch(token)
		if parts[1] == "" {
			return token
		}
		n, err := strconv.ParseUint(parts[1][1:], 10, 16)
		if err != nil || n == 0 {
			n = uint64(len(t.slots) + 1)
		}
		t.slots = append(t.slots, make([]slot, max(int(n)-len(t.slots), 0))...)
		for _, tag := range parts[2] {
			t.slots[n-1] = slot{isList: tag != rowTag, inRow: tag == rowTag}
			if i := int(tag - firstTag); i < len(x.lengths) {
				t.slots[n-1].length = x.lengths[i]
			}
		}
		return parts[1]
	})
	t.text = t.finished()
	return t
}

// finished ends a text before its first list, if it still has one.
func (t text) finished() text {
	if at := unfinished.FindStringIndex(t.s); at != nil {
		return text{t.s[:at[0]], true}
	}
	return t
}

// repeated returns a placeholder or a row of them, marked as one that a list of some length is made of.
func (x *speller) repeated(units []text, length term) (unit string, ok bool) {
	if len(units) != 1 || units[0].open || !repeatable.MatchString(units[0].s) || !strings.Contains(units[0].s, "?") {
		return "", false
	} else if strings.Contains(units[0].s, "(") {
		return strings.ReplaceAll(units[0].s, "?", string(rowMark)), true
	}
	if !slices.Contains(x.lengths, length) {
		x.lengths = append(x.lengths, length)
	}
	return strings.ReplaceAll(units[0].s, "?", string(firstMark+rune(slices.Index(x.lengths, length)))), true
}

// foldLists turns each IN of a list into a comparison with an array, and the rows of an INSERT into one.
func foldLists(sql string) string {
	if !marked.MatchString(sql) {
		return sql
	}
	return listOrRows.ReplaceAllStringFunc(sql, func(token string) string {
		parts := listOrRows.FindStringSubmatch(token)
		not, list, values, rows := parts[1], parts[2], parts[3], parts[4]
		if marks := marked.FindAllString(list, -1); marks != nil && !strings.ContainsRune(list, rowMark) {
			tag := firstTag
			if len(slices.Compact(marks)) == 1 && strings.Count(list, ",") == sample-1 {
				tag += []rune(marks[0])[0] - firstMark
			}
			return arrayTest(not, "?"+string(tag))
		}
		different := slices.Compact(oneRow.FindAllString(strings.ReplaceAll(rows, string(rowMark), "?"), -1))
		if len(different) != 1 || !strings.ContainsRune(rows, rowMark) || !inserts.MatchString(sql) {
			return token
		}
		return values + strings.ReplaceAll(different[0], "?", "?"+string(rowTag))
	})
}

// foldIn is foldLists for a text that sqlx.In will expand.
func foldIn(sql string) string {
	return listOfOne.ReplaceAllStringFunc(sql, func(token string) string {
		if parts := listOfOne.FindStringSubmatch(token); parts[2] != "" {
			return arrayTest(parts[1], parts[2]+string(firstTag))
		}
		return token
	})
}

func arrayTest(not, placeholder string) string {
	if not != "" {
		return " <> ALL(" + placeholder + ")"
	}
	return " = ANY(" + placeholder + ")"
}

// bindRepeated finds the arguments of an execution that has lists or rows.
func (r *run) bindRepeated(e *execution, list term) {
	pieces, _ := r.pieces(list, e.point)
	var args []term
	sure, runs, sized := 0, 0, true
	for _, p := range pieces {
		slots := e.slots[len(args):]
		if !p.fits(slots) {
			e.args = args[:sure]
			return
		}
		args = append(args, p.values...)
		if p.repeats {
			runs, sized = runs+1, sized && p.length.value != nil && p.length == slots[0].length
		} else if runs == 0 {
			sure = len(args)
		}
	}
	// A driver refuses a statement that has more or fewer arguments than placeholders. So one run is as long as
	// its list, and so are several if none can be longer.
	if len(args) == len(e.slots) && (runs == 1 || sized) {
		sure = len(args)
	}
	e.args = args[:sure]
}

// fits reports whether a piece has the values of the first of some slots.
func (p piece) fits(slots []slot) bool {
	width := 0
	for width < len(slots) && slots[width].inRow {
		width++
	}
	if len(slots) == 0 || width > 0 {
		return p.repeats && len(p.values) == width
	}
	return len(p.values) == 1 && p.repeats == slots[0].isList
}

// nameLists gives each list the Ref of its slice, if its values are the elements themselves.
func (e *execution) nameLists(refs []*Ref) {
	hasEach := func(ref *Ref) bool { return ref != nil && slices.Contains(ref.Path, Each) }
	for i, ref := range refs {
		if !e.isList(i) || e.expands || ref == nil {
			continue
		} else if !hasEach(ref) {
			refs[i] = nil
		} else if last := len(ref.Path) - 1; ref.Path[last] == Each {
			ref.Path = ref.Path[:last]
		} else {
			ref.Listed = true
		}
	}
	// The values of a list go with those of any other argument, and not only with the same element's.
	for i, ref := range refs {
		if e.isList(i) && hasEach(ref) && slices.ContainsFunc(slices.Concat(refs[:i], refs[i+1:]), hasEach) {
			refs[i] = nil
		}
	}
}

func (e *execution) isList(index int) bool { return index < len(e.slots) && e.slots[index].isList }
