package mysql

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/parser"

	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// parsed is one statement as a tree.
type parsed struct {
	node ast.StmtNode
	// returning is the list of MariaDB's RETURNING, or nil.
	returning *ast.FieldList
	// arguments holds the number of each parameter, by its offset in the tree.
	arguments map[int]int
}

// Names that no schema has, which stand for what the parser lacks.
const (
	listFunction = "#list" // the ANY or ALL of a list argument
	uuidElement  = "#uuid" // the one element of an ENUM that is MariaDB's uuid
)

// standIns holds what the parser is given instead of a word that it stops at: one of MariaDB's,
// or one that starts a statement which it does not take in a body.
var standIns = map[string]string{
	"uuid": "ENUM('" + uuidElement + "')", "inet4": "BIT(32)", "inet6": "BIT(64)",
	"persistent": "STORED", "online": "", "nowait": "", "compressed": "",
	"call": "SELECT", "do": "SELECT", "start": "COMMIT", "transaction": "",
}

// maxStandIns bounds how often one statement is parsed.
const maxStandIns = 200

// parse reads one statement.
func parse(ts tokens) (parsed, error) {
	if err := checkLimits(ts); err != nil {
		return parsed{}, err
	}
	ts = respell(ts)
	returning := ts.find("returning")
	hasReturning := returning >= 0 && ts[0].is("insert", "replace", "delete")
	if hasReturning {
		ts[returning].text = "; SELECT "
	}
	for attempt := 0; ; attempt++ {
		text, arguments := layOut(ts)
		nodes, err := parseText(text)
		switch {
		case err == nil && hasReturning && len(nodes) == 2:
			if list, ok := nodes[1].(*ast.SelectStmt); ok && list.From == nil {
				return parsed{nodes[0], list.Fields, arguments}, nil
			}
			return parsed{}, errors.New("syntax error after RETURNING")
		case err == nil && len(nodes) == 1:
			return parsed{node: nodes[0], arguments: arguments}, nil
		case err == nil:
			return parsed{}, errors.New("it is not one statement")
		}
		i := stoppedAt(ts, text, err)
		standIn, ok := standIns[strings.ToLower(ts.at(i).text)]
		switch {
		case i < 0 && remainder.MatchString(err.Error()):
			return parsed{}, errors.New("syntax error at the end of the statement")
		case i < 0:
			return parsed{}, fmt.Errorf("%.200s", strings.Join(strings.Fields(err.Error()), " "))
		case !ok || attempt == maxStandIns:
			return parsed{}, fmt.Errorf("syntax error at or near %.40q", ts[i].text)
		}
		ts.replace(i, standIn)
	}
}

// replace puts a stand-in at a place. What was the name of a procedure must stay a call, so it needs its brackets.
func (ts tokens) replace(i int, standIn string) {
	if name := ts.nameEnd(i + 1); ts[i].is("call") && name <= len(ts) && !ts.at(name).is("(") {
		ts[name-1].text += "()"
	}
	ts[i].text = standIn
}

func checkLimits(ts tokens) error {
	if ts.at(len(ts)-1).kind == unclosed {
		return errors.New("a quote, a comment or a block has no end")
	}
	// The limits are those of package syntax, which would read quotes in its own way.
	var outline strings.Builder
	for _, t := range ts {
		if !t.isGlued {
			outline.WriteByte(' ')
		}
		switch {
		case t.is("interval"):
			outline.WriteString(" overlay") // the parser reads what is in its brackets twice too
		case t.kind == word && !strings.Contains(t.text, "$"), t.depth() != 0:
			outline.WriteString(t.text)
		default:
			outline.WriteString(strings.Repeat(",", len(t.text)))
		}
	}
	if problem := syntax.CheckLimits(outline.String()); problem != nil {
		return problem
	}
	return nil
}

// respell returns a copy of ts in which lists, collations and character sets are as the parser takes them.
func respell(ts tokens) tokens {
	ts = slices.Clone(ts)
	for i, t := range ts {
		value := i + 1
		if ts.at(value).is("=") {
			value++
		}
		switch isCharset := t.is("charset") || t.is("set") && ts.at(i-1).is("character", "char"); {
		case value >= len(ts) || ts.at(i-1).is("."):
		case t.is("any", "all") && ts.at(i+1).is("(") && ts.at(i+2).kind == parameter && ts.at(i+3).is(")") &&
			(t.is("any") && ts.at(i-1).is("=") || t.is("all") && ts.has(i-2, "<", ">")):
			ts[i].text = "`" + listFunction + "`"
		case t.is("collate"):
			ts[value].text = knownCollation(ts[value].name())
		case isCharset && words()["charsets"][ts[value].name()]:
			ts[value].text = "utf8mb4"
		}
	}
	return ts
}

// layOut returns the parser's text, and the arguments by their offsets. It gives each token its place in that text.
func layOut(ts tokens) (string, map[int]int) {
	var text strings.Builder
	arguments := map[int]int{}
	for i, t := range ts {
		if !t.isGlued {
			text.WriteByte(' ')
		}
		ts[i].start = text.Len()
		if t.kind == parameter {
			arguments[text.Len()], t.text = t.n, "?"
		}
		text.WriteString(t.text)
	}
	return text.String(), arguments
}

func parseText(text string) (nodes []ast.StmtNode, err error) {
	defer func() {
		if fault := recover(); fault != nil { // as for a number with too many digits
			err = fmt.Errorf("the parser fails: %v", fault)
		}
	}()
	nodes, _, err = parser.New().ParseSQL(text)
	return nodes, err
}

// remainder matches the end of a syntax error: the text that was left, and its length if that is cut.
var remainder = regexp.MustCompile(`(?s)^line \d+ column \d+ near "(.*)"[^"]*?(?:\(total length (\d+)\))?\s*$`)

// stoppedAt returns the place of the token that a syntax error is at, or -1.
func stoppedAt(ts tokens, text string, err error) int {
	match := remainder.FindStringSubmatch(err.Error())
	if match == nil {
		return -1
	}
	left, _ := strconv.Atoi(match[2])
	offset := len(text) - max(left, len(match[1]))
	return slices.IndexFunc(ts, func(t token) bool { return t.start >= offset && t.text != "" })
}
