package directive

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cachewright/cachewright/generator/internal/diag"
)

// An attempt is a line of a comment, cut up as if it were a directive.
type attempt struct {
	prefix, separator, word, rest string
	// spaced says that a space follows the slashes, as it does in prose.
	spaced bool
	// decorated says that punctuation comes first, as in "// @cache:get".
	decorated bool
	capitals  bool
}

// nearMiss says what is wrong with a line that is not a directive, or returns "" for prose.
func nearMiss(line string, at Place) string {
	line = strings.TrimLeft(strings.Map(plainRune, line), "/*")
	if strings.HasPrefix(strings.TrimSpace(line), "//") { // commented out
		return ""
	}
	if a := cutAttempt(line); resemblesCache(a.prefix) {
		if problem := a.problem(at); problem != "" {
			return problem
		}
	}
	if at == OnAnInterface {
		return buried(line)
	}
	return ""
}

func cutAttempt(line string) attempt {
	isLetter := unicode.IsLetter
	notLetter := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	take := func(while func(rune) bool) string {
		rest := strings.TrimLeftFunc(line, while)
		taken := line[:len(line)-len(rest)]
		line = rest
		return taken
	}
	a := attempt{spaced: take(unicode.IsSpace) != ""}
	a.decorated = take(func(r rune) bool { return notLetter(r) && !strings.ContainsRune("`\"'(", r) }) != ""
	line = strings.TrimPrefix(line, "go:")
	a.prefix = take(isLetter)
	if word, ok := strings.CutPrefix(a.prefix, "cache"); ok && slices.Contains(names, word) {
		a.prefix, a.word = "cache", word
	} else {
		a.separator, a.word = take(notLetter), take(isLetter)
	}
	a.rest = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(line), "*/"))
	written := a.prefix + a.word
	a.prefix, a.word = strings.ToLower(a.prefix), strings.ToLower(a.word)
	a.capitals = written != a.prefix+a.word
	return a
}

// problem weighs how much a looks like a directive against how likely prose is where it stands.
func (a attempt) problem(at Place) string {
	name := closestName(a.word)
	colon, sentence := strings.Contains(a.separator, ":"), isSentence(a.rest)
	suspect, exact := at == OnAnInterface || !a.spaced, a.isExact()
	switch {
	case a.decorated && sentence:
		return ""
	case exact && name != a.word && (suspect && !a.capitals || !a.spaced):
		return fmt.Sprintf("unknown directive cache:%s: use %s", a.word, diag.Choices(names))
	case name != "" && (name == a.word && (exact || colon && suspect) || !sentence && a.resembles(name, at)):
		return fmt.Sprintf("this is nearly a directive: write //cache:%s, or reword the comment", name)
	case at == OnAnInterface && a.startsAsOne():
		return "no directive follows //cache: directly: use " + diag.Choices(names)
	}
	return ""
}

// startsAsOne reports whether the comment starts as a directive does, whatever follows.
func (a attempt) startsAsOne() bool {
	return a.prefix == "cache" && !a.spaced && (strings.Contains(a.separator, ":") || a.word == "")
}

// isExact reports whether a word follows "cache:" at once.
func (a attempt) isExact() bool { return a.prefix == "cache" && a.separator == ":" && a.word != "" }

// resembles reports whether what is no sentence has enough of a directive's form for its place.
func (a attempt) resembles(name string, at Place) bool {
	if strings.Contains(a.separator, ":") && (at == OnAnInterface || at == AtTopLevel || !a.spaced) {
		return true
	}
	return at != InCode && a.lacksOnlyColon(name)
}

// lacksOnlyColon tells "// cache write ByID(id)" from "// Cache key" and "// cache.Get(key)".
func (a attempt) lacksOnlyColon(name string) bool {
	hasArguments := a.separator == " " && strings.ContainsAny(a.rest, "(=")
	return !a.spaced || a.prefix == "cache" && a.word == name && (!a.capitals || hasArguments)
}

var midLine = regexp.MustCompile(
	`(?:\s|//)cache:([a-z]+)(?:\s*$|\s+(?:[^a-z\s]|shared\b|nil\b|none\b|[a-z]\w*[=.(]\S))`)

// buried reports a directive that follows other text, where a formatter that joins long lines may put it.
func buried(text string) string {
	if !strings.Contains(text, "cache:") {
		return ""
	}
	for _, m := range midLine.FindAllStringSubmatch(text, -1) {
		if slices.Contains(names, m[1]) {
			return fmt.Sprintf("cache:%s is not at the start of its comment: "+
				"give it a line of its own, or put it in `quotes` if it is prose", m[1])
		}
	}
	return ""
}

var (
	onlyArguments = regexp.MustCompile(`^// ?(?:(?:&&|\|\|) |[a-z]+=\S+(?:\s+(?:[a-z]+=\S+|shared))*\s*$)`)
	moreOptions   = regexp.MustCompile(`^(?:(?:shared\s+)?[a-z]+ ?=(?:[^=]|$)|shared(?:\s*$|\s+[^a-z\s]))`)
	moreOfRule    = regexp.MustCompile(`^(?:else\b|if(?:\s*$|\s+\S*[^\pL\s]|\s+\S+\s+[=!<>&|]))`)
	moreCode      = regexp.MustCompile(`^(?:&&|\|\||,|[=!<>]=|[-+*/%<>&|=] |-?\pL[\pL\pN_.]*\()`)
)

// continues reports whether a comment holds arguments that were wrapped off a directive. previous is
// the directive on the line above, if any: gofmt moves a declaration's directives below its other lines.
func continues(comment string, previous *Directive) bool {
	if onlyArguments.MatchString(comment) {
		return true
	}
	if previous == nil {
		return false
	}
	text := strings.TrimSpace(strings.TrimPrefix(comment, "//"))
	if previous.Name == "require" || previous.Name == "notfound" {
		if moreOfRule.MatchString(text) {
			return true
		}
	} else if moreOptions.MatchString(text) {
		return true
	}
	words := strings.Fields(text)
	return moreCode.MatchString(text) && !isSentence(strings.Join(words[:min(4, len(words))], " "))
}

// isSentence tells prose from arguments, in which no two plain words stand side by side.
func isSentence(text string) bool {
	if strings.HasPrefix(text, ":") || strings.HasSuffix(text, ".") || strings.ContainsFunc(text, isIdeograph) {
		return true
	}
	afterWord := false
	for word := range strings.FieldsSeq(text) {
		bare := strings.TrimRight(word, ",;:.")
		plain := bare != "" &&
			!strings.ContainsFunc(bare, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' }) &&
			!slices.Contains([]string{"if", "else", "nil", "none", "shared"}, bare)
		if plain && afterWord || strings.HasSuffix(word, ":") {
			return true
		}
		afterWord = plain && !strings.HasSuffix(word, ",")
	}
	return false
}

// isIdeograph reports whether r is of a script that puts no spaces between words.
func isIdeograph(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// plainRune maps a character to the ASCII one that it looks like, and an invisible one to nothing.
func plainRune(r rune) rune {
	const fullWidth = '！' - '!'
	switch {
	case r <= unicode.MaxASCII:
		return r
	case '！' <= r && r <= '～':
		return r - fullWidth
	case unicode.In(r, unicode.Cf, unicode.Mn, unicode.Other_Default_Ignorable_Code_Point):
		return -1
	}
	for plain, alike := range lookalikes {
		if strings.ContainsRune(alike, r) {
			return plain
		}
	}
	return r
}

var lookalikes = map[rune]string{':': "﹕︓︰∶꞉ː˸։׃፡᛬⁚", 'a': "аɑα", 'c': "сϲ", 'e': "е", 'h': "һ", 'C': "СϹ"}

func resemblesCache(word string) bool {
	return oneEditApart(word, "cache") || word == "caching" || word == "cachewright" ||
		len(word) == len("cache") && string(slices.Sorted(slices.Values([]byte(word)))) == "acceh"
}

// closestName returns the directive that word is or is a typo of, or "".
func closestName(word string) string {
	if slices.Contains(names, word) {
		return word
	}
	for _, name := range names {
		if len(name) > 2 && oneEditApart(word, name) {
			return name
		}
	}
	return ""
}

// oneEditApart allows one letter to be added, lost, changed, or swapped with the next.
func oneEditApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
