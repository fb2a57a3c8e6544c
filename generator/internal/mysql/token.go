package mysql

import (
	"regexp"
	"strconv"
	"strings"
)

type tokenKind uint8

const (
	end     tokenKind = iota
	word              // a keyword, a name or a number
	quoted            // a name in backticks
	literal           // a string
	symbol
	parameter // ? or $1
	delimiter // what a script has put in the place of the semicolon
	unclosed  // a quote or a comment that has no end
)

type token struct {
	kind  tokenKind
	start int
	text  string
	// isGlued says that nothing parts it from the token before.
	isGlued bool
	// isVersioned says that it is in a comment which only some servers run.
	isVersioned bool
	// n is the number of a parameter's argument.
	n int
}

// is reports whether t is one of these keywords or symbols.
func (t token) is(texts ...string) bool {
	for _, text := range texts {
		if (t.kind == word || t.kind == symbol) && strings.EqualFold(t.text, text) {
			return true
		}
	}
	return false
}

// name returns what t spells, in lower case and without its quotes.
func (t token) name() string { return strings.ToLower(strings.Trim(t.text, "`'\"")) }

// depth says how t changes the nesting of brackets.
func (t token) depth() int {
	switch {
	case t.is("("):
		return 1
	case t.is(")"):
		return -1
	}
	return 0
}

type tokens []token

// at returns a token, or past either end one of no kind.
func (ts tokens) at(i int) token {
	if 0 <= i && i < len(ts) {
		return ts[i]
	}
	return token{}
}

// has reports whether these keywords or symbols follow each other from the place i.
func (ts tokens) has(i int, texts ...string) bool {
	for j, text := range texts {
		if !ts.at(i + j).is(text) {
			return false
		}
	}
	return true
}

// find returns the place of the first of these words that is outside brackets, or -1.
func (ts tokens) find(words ...string) int {
	depth := 0
	for i, t := range ts {
		if depth == 0 && t.is(words...) && !ts.at(i-1).is(".", "@") {
			return i
		}
		if depth += t.depth(); depth < 0 {
			break
		}
	}
	return -1
}

// nameEnd returns the place after the name that starts at i, which may have a qualifier.
func (ts tokens) nameEnd(i int) int {
	if ts.at(i + 1).is(".") {
		return i + 3
	}
	return i + 1
}

// canonical returns a text that two statements share only if they differ in nothing but comments and spacing.
func (ts tokens) canonical() string {
	var text strings.Builder
	isApart := func(t token) bool { return t.kind == symbol && !t.is(".", "@") }
	for i, t := range ts {
		if i > 0 && (!t.isGlued || isApart(t) || isApart(ts[i-1])) {
			text.WriteByte(' ')
		}
		text.WriteString(t.text)
	}
	return text.String()
}

// A scanner finds where tokens begin and end. It reads what is in a version comment as code.
type scanner struct {
	text string
	at   int
	// delimiter is "" while that is the semicolon.
	delimiter string
	// inComment says that a version comment is open, and isVersioned that some servers skip that one.
	inComment, isVersioned bool
}

// scan returns all the tokens of a text.
func scan(text string) (all tokens) {
	s := scanner{text: text}
	for t := s.next(); t.kind != end; t = s.next() {
		all = append(all, t)
	}
	return all
}

func (s *scanner) next() token {
	before := s.at
	for s.skip() {
	}
	kind, size := s.measure(s.text[s.at:])
	t := token{
		kind: kind, start: s.at, text: s.text[s.at : s.at+size], isGlued: s.at == before, isVersioned: s.isVersioned,
	}
	s.at += size
	return t
}

var versionComment = regexp.MustCompile(`^/\*(M?)!(\d{5,6})?`)

const (
	// MariaDB skips the comments for MySQL's versions from firstOwnVersion on.
	firstOwnVersion = 50700
	// A dump gives noVersion to a comment that is meant for the client.
	noVersion = 999999
)

// skip passes over a space or a comment, and reports whether there was one.
func (s *scanner) skip() bool {
	switch rest := s.text[s.at:]; {
	case rest == "":
		return false
	case isSpace(rest[0]):
		s.at++
	case rest[0] == '#', strings.HasPrefix(rest, "--") && (len(rest) == 2 || rest[2] <= ' '):
		s.line()
	case s.inComment && strings.HasPrefix(rest, "*/"):
		s.at, s.inComment, s.isVersioned = s.at+2, false, false
	case strings.HasPrefix(rest, "/*"):
		return s.skipComment(rest)
	default:
		return false
	}
	return true
}

func (s *scanner) skipComment(rest string) bool {
	if match := versionComment.FindStringSubmatch(rest[:min(len(rest), 16)]); match != nil {
		if version, _ := strconv.Atoi(match[2]); version != noVersion {
			s.at, s.inComment, s.isVersioned = s.at+len(match[0]), true, match[1] != "" || version >= firstOwnVersion
			return true
		}
	}
	size := strings.Index(rest[2:], "*/")
	if size >= 0 {
		s.at += size + len("/**/")
	}
	return size >= 0
}

// line consumes the rest of the current line, and returns it.
func (s *scanner) line() string {
	line, _, _ := strings.Cut(s.text[s.at:], "\n")
	s.at += len(line)
	return line
}

func (s *scanner) measure(text string) (tokenKind, int) {
	switch {
	case text == "":
		return end, 0
	case s.startsDelimiter(text):
		return delimiter, len(s.delimiter)
	case strings.HasPrefix(text, "/*"):
		return unclosed, len(text)
	case text[0] == '`':
		return measureQuoted(text, quoted)
	case text[0] == '\'', text[0] == '"':
		return measureQuoted(text, literal)
	case text[0] == '?':
		return parameter, 1
	case !inWord(text[0]):
		return symbol, 1
	}
	size := 1
	for size < len(text) && inWord(text[size]) && !s.startsDelimiter(text[size:]) {
		size++
	}
	if text[0] == '$' && size > 1 && strings.Trim(text[1:size], "0123456789") == "" {
		return parameter, size
	}
	return word, size
}

func (s *scanner) startsDelimiter(text string) bool {
	return s.delimiter != "" && strings.HasPrefix(text, s.delimiter)
}

func measureQuoted(text string, kind tokenKind) (tokenKind, int) {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && kind == literal, text[i] == text[0] && i+1 < len(text) && text[i+1] == text[0]:
			i++
		case text[i] == text[0]:
			return kind, i + 1
		}
	}
	return unclosed, len(text)
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func inWord(c byte) bool {
	return c >= 0x80 || c == '_' || c == '$' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
