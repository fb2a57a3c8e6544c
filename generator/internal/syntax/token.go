package syntax

import "strings"

type tokenKind uint8

const (
	end     tokenKind = iota
	word              // a keyword, a name, a number or $1
	quoted            // a name in double quotes
	literal           // a string
	comment
	symbol
)

type token struct {
	kind  tokenKind
	start int
	text  string
}

func (t token) end() int { return t.start + len(t.text) }

// is reports whether t is one of these keywords or symbols.
func (t token) is(texts ...string) bool {
	for _, text := range texts {
		if (t.kind == word || t.kind == symbol) && strings.EqualFold(t.text, text) {
			return true
		}
	}
	return false
}

// name returns the identifier that t spells, or "".
func (t token) name() string {
	switch t.kind {
	case word:
		return strings.Map(func(r rune) rune {
			if 'A' <= r && r <= 'Z' {
				return r + 'a' - 'A'
			}
			return r
		}, t.text)
	case quoted:
		return strings.ReplaceAll(strings.TrimSuffix(t.text[1:], `"`), `""`, `"`)
	}
	return ""
}

// depth says how t changes the nesting of brackets.
func (t token) depth() int {
	switch {
	case t.is("(", "["):
		return 1
	case t.is(")", "]"):
		return -1
	}
	return 0
}

// A scanner finds where tokens begin and end. The parser's own gives up on a whole text at
// its first fault, and a script holds lines that are not SQL.
type scanner struct {
	text string
	at   int
}

func (s *scanner) next() token {
	for s.at < len(s.text) && strings.IndexByte(" \t\r\n\f\v", s.text[s.at]) >= 0 {
		s.at++
	}
	kind, size := measure(s.text[s.at:])
	t := token{kind, s.at, s.text[s.at : s.at+size]}
	s.at += size
	return t
}

// code is next without the comments.
func (s *scanner) code() token {
	for {
		if t := s.next(); t.kind != comment {
			return t
		}
	}
}

// line consumes the rest of the current line, and returns it.
func (s *scanner) line() string {
	line, _, _ := strings.Cut(s.text[s.at:], "\n")
	s.at = min(s.at+len(line)+1, len(s.text))
	return strings.TrimSuffix(line, "\r")
}

// measure finds the token that text starts with. One that is not closed takes the rest.
func measure(text string) (tokenKind, int) {
	if text == "" {
		return end, 0
	}
	switch two := text[:min(2, len(text))]; {
	case two == "--":
		return comment, upTo(text, strings.IndexAny(text, "\r\n"))
	case two == "/*":
		if size := blockComment(text); size > 0 {
			return comment, size
		}
		return symbol, len(text)
	case two == "e'" || two == "E'":
		return literal, 1 + closing(text[1:], true)
	case two == ":=" || two == "::" || two == ".." || two == "<<" || two == ">>":
		return symbol, 2
	case text[0] == '\'':
		return literal, closing(text, false)
	case text[0] == '"':
		return quoted, closing(text, false)
	case text[0] == '$':
		return measureDollar(text)
	case inWord(rune(text[0])):
		return word, upTo(text, strings.IndexFunc(text, func(r rune) bool { return !inWord(r) }))
	}
	return symbol, 1
}

// measureDollar measures a parameter, or a string between two tags.
func measureDollar(text string) (tokenKind, int) {
	size := 1 + upTo(text[1:], strings.IndexFunc(text[1:], func(r rune) bool { return r == '$' || !inWord(r) }))
	if size == len(text) || text[size] != '$' || '0' <= text[1] && text[1] <= '9' {
		return word, size
	}
	tag := text[:size+1]
	if i := strings.Index(text[len(tag):], tag); i >= 0 {
		return literal, i + 2*len(tag)
	}
	return literal, len(text)
}

func upTo(text string, index int) int {
	if index < 0 {
		return len(text)
	}
	return index
}

func inWord(r rune) bool {
	return r >= 0x80 || r == '_' || r == '$' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// closing returns the length of the quoted text that text starts with.
func closing(text string, backslashes bool) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && backslashes, text[i] == text[0] && i+1 < len(text) && text[i+1] == text[0]:
			i++
		case text[i] == text[0]:
			return i + 1
		}
	}
	return len(text)
}

// blockComment returns the length of a comment, which may hold others, or 0 if it has no end.
func blockComment(text string) int {
	for i, depth := 0, 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			depth, i = depth-1, i+1
			if depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}
