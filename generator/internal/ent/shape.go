package ent

import (
	"go/ast"
	"go/scanner"
	"go/token"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// code spells the body as [function.spell] does, without its braces.
func (f *function) code() string {
	if f == nil {
		return ""
	} else if f.body == "" {
		f.body = strings.TrimSuffix(strings.TrimPrefix(f.spell(f.Body), "{ "), "} ")
	}
	return f.body
}

// spell returns a part of the body in the form that shapes match, which differs little between ent's releases.
// The receiver is r, and the parameters are p0, p1. A constant is its text, and a list of them is one, with commas.
func (f *function) spell(node ast.Node) string {
	names := map[string]string{}
	if f.Recv != nil && len(f.Recv.List[0].Names) > 0 {
		names[f.Recv.List[0].Names[0].Name] = "r"
	}
	n := 0
	for _, field := range f.Type.Params.List {
		for _, name := range field.Names {
			names[name.Name] = "p" + strconv.Itoa(n)
			n++
		}
	}
	file := f.fset.File(node.Pos())
	words := wordsOf(f.content[file.Offset(node.Pos()):file.Offset(node.End())])
	var spelt strings.Builder
	for i := 0; i < len(words); i++ {
		word := words[i]
		if i > 0 && words[i-1] == "." {
			spelt.WriteString(word + " ")
		} else if names[word] != "" {
			spelt.WriteString(names[word] + " ")
		} else {
			word, length := f.constant(words[i:])
			spelt.WriteString(word + " ")
			i += length - 1
		}
	}
	return spelt.String()
}

// constant returns the constant that words start with and how many of them it takes, or else the first word.
func (f *function) constant(words []string) (word string, length int) {
	owner, length := f.source, 1
	if imported := f.imports[words[0]]; strings.HasPrefix(imported, f.path+"/") && len(words) > 2 && words[1] == "." {
		owner, length = f.reader.source(imported), 3
	}
	texts := owner.texts(owner.values[words[length-1]])
	if texts == nil {
		return words[0], 1
	}
	if rest := words[length:]; len(rest) > 2 && rest[0] == "[" {
		if i, err := strconv.Atoi(rest[1]); err == nil && i < len(texts) {
			return strconv.Quote(texts[i]), length + 3
		}
	}
	return strconv.Quote(strings.Join(texts, ",")), length
}

// wordsOf returns the tokens of some Go, less the commas and semicolons that only its layout calls for.
func wordsOf(code []byte) (words []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), code, nil, 0)
	for {
		_, kind, text := s.Scan()
		closes := kind == token.RBRACE || kind == token.RPAREN || kind == token.EOF
		if last := len(words) - 1; closes && last >= 0 && (words[last] == "," || words[last] == ";") {
			words = words[:last]
		}
		if kind == token.EOF {
			return words
		} else if !kind.IsLiteral() {
			text = kind.String()
		}
		words = append(words, text)
	}
}

var holes = map[string]string{
	"NAME": `(\w+) `, "TEXT": `"([^"]*)" `, "_": `\w+ `, "ANY": `.*?`,
	"MAYBE": `(?:`, "DONE": `)?`, "START": `^`, "END": `$`,
}

// shape compiles Go with holes in it. NAME and TEXT capture a word and a string. _ stands for any word, and ANY for
// any code. What is between MAYBE and DONE may be missing. START and END are those of the code.
func shape(code string) pattern {
	return sync.OnceValue(func() *regexp.Regexp {
		var text strings.Builder
		for _, word := range wordsOf([]byte(strings.Join(strings.Fields(code), " "))) {
			if hole, ok := holes[word]; ok {
				text.WriteString(hole)
			} else {
				text.WriteString(regexp.QuoteMeta(word + " "))
			}
		}
		return regexp.MustCompile(text.String())
	})
}

// match returns what a shape captures in the body, from index 1, or nil.
func (f *function) match(p pattern) []string { return p.in(f.code()) }

// A pattern is compiled when it is first used, since most runs of the generator meet no ent.
type pattern func() *regexp.Regexp

func (p pattern) in(code string) []string { return p().FindStringSubmatch(code) }

func (p pattern) all(code string) [][]string { return p().FindAllStringSubmatch(code, -1) }
