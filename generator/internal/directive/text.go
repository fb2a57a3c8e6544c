package directive

import (
	"go/scanner"
	"go/token"
	"regexp"
	"strings"
	"unicode"
)

// Text is a piece of a directive that remembers where it stands.
type Text struct {
	Pos    token.Pos
	Source string
}

func (t Text) String() string { return t.Source }

// Slice returns the bytes from i to j, without the spaces around them.
func (t Text) Slice(i, j int) Text {
	s := strings.TrimLeftFunc(t.Source[i:j], unicode.IsSpace)
	return Text{t.Pos + token.Pos(j-len(s)), strings.TrimRightFunc(s, unicode.IsSpace)}
}

// lexeme is a Go token outside all brackets. An opening bracket counts as one.
type lexeme struct {
	token      token.Token
	start, end int
}

// lex returns the outermost tokens, and reports whether the brackets balance.
// Lexical errors are left to the parser: options such as 10m are not Go.
func (t Text) lex() (outer []lexeme, balanced bool) {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(t.Source))
	s.Init(file, []byte(t.Source), nil, scanner.ScanComments)
	depth := 0
	for {
		pos, tok, literal := s.Scan()
		if tok == token.EOF || depth < 0 {
			return outer, depth == 0
		}
		if depth == 0 && literal != "\n" {
			start := file.Offset(pos)
			outer = append(outer, lexeme{tok, start, start + len(tok.String())})
		}
		switch tok {
		case token.LPAREN, token.LBRACK, token.LBRACE:
			depth++
		case token.RPAREN, token.RBRACK, token.RBRACE:
			depth--
		}
	}
}

// uncommented cuts off a trailing // comment.
func (t Text) uncommented() (Text, error) {
	outer, balanced := t.lex()
	end := len(t.Source)
	for _, l := range outer {
		if l.token == token.COMMENT && strings.HasPrefix(t.Source[l.start:], "//") {
			end = l.start
			break
		}
	}
	t = t.Slice(0, end)
	if !balanced {
		return t, Errorf(t.Pos, "the brackets in %q do not balance: a directive must fit on one line", t.Source)
	}
	return t, nil
}

// Cut splits t around the first sep that is outside all brackets and strings.
func (t Text) Cut(sep token.Token) (before, after Text, found bool) {
	outer, _ := t.lex()
	for _, l := range outer {
		if l.token == sep {
			return t.Slice(0, l.start), t.Slice(l.end, len(t.Source)), true
		}
	}
	return t, Text{}, false
}

// List splits t at its outermost commas. Empty text is an empty list.
func (t Text) List() ([]Text, error) {
	if t.Source == "" {
		return nil, nil
	}
	outer, _ := t.lex()
	var items []Text
	start := 0
	for _, l := range append(outer, lexeme{token.COMMA, len(t.Source), len(t.Source)}) {
		if l.token != token.COMMA {
			continue
		}
		item := t.Slice(start, l.start)
		if item.Source == "" {
			return nil, Errorf(item.Pos, "an item is missing from the list %q: remove the stray comma", t.Source)
		}
		items, start = append(items, item), l.end
	}
	return items, nil
}

// An Option is name=value, or a bare name.
type Option struct {
	Name, Value Text
	Bare        bool
}

// Options splits t into options. Spaces separate them, except around = and commas.
func (t Text) Options() ([]Option, error) {
	outer, _ := t.lex()
	glues := func(l lexeme) bool { return l.token == token.ASSIGN || l.token == token.COMMA }
	var options []Option
	seen := map[string]bool{}
	for first, i := 0, 1; i <= len(outer); i++ {
		end := len(t.Source)
		if i < len(outer) {
			end = outer[i].start
			if glues(outer[i-1]) || glues(outer[i]) || !strings.ContainsAny(t.Source[end-1:end], " \t") {
				continue
			}
		}
		word := t.Slice(outer[first].start, end)
		name, value, found := word.Cut(token.ASSIGN)
		switch {
		case name.Source == "" || found && value.Source == "":
			return nil, Errorf(word.Pos, "%q is not an option: write name=value", word.Source)
		case seen[name.Source]:
			return nil, Errorf(word.Pos, "option %s is given twice: remove one", name)
		}
		seen[name.Source] = true
		options, first = append(options, Option{name, value, !found}), i
	}
	return options, nil
}

var plainName = regexp.MustCompile(`^[\pL\pN_$.-]+$`)

// IsPlainName reports whether the name of a table or a column needs no quotes.
func IsPlainName(name string) bool { return plainName.MatchString(name) }
