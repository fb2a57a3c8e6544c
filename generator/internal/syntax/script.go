package syntax

import (
	"iter"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
)

// A Command is one statement of a script.
type Command struct {
	Offset int
	// Node is nil for rows, which may be many. Their Text is worth parsing only for the functions in Calls.
	Node  *ast.Node
	Text  string
	Calls []string
}

// Script returns the commands of a migration or a dump. It leaves out psql's own commands.
func Script(text string) (commands []Command, problems []*Error) {
	s := &script{scanner: scanner{text: text}}
	for {
		switch t := s.code(); {
		case t.kind == end:
			s.finish(t.start)
			return s.commands, s.problems
		case t.is(`\`):
			s.finish(t.start)
			s.psql(t)
		case t.is(";") && s.brackets <= 0 && s.blocks == 0:
			s.finish(t.start)
		default:
			s.take(t)
		}
	}
}

// CommentsBetweenStatements gives the offset of each comment that directly follows the end of a statement.
func CommentsBetweenStatements(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		s, ended := scanner{text: text}, false
		for t := s.next(); t.kind != end; t = s.next() {
			if t.kind != comment {
				ended = t.is(";")
			} else if ended && !yield(t.start) {
				return
			}
		}
	}
}

type script struct {
	scanner
	commands []Command
	problems []*Error
	statement
	// database is what the last \connect named.
	database string
}

// statement is what is known of the one being read.
type statement struct {
	first, last      token
	brackets, blocks int
	rowsFollow       bool
	// isRows says that it is an INSERT or a COPY, and no other statement seems to have run into it.
	isRows bool
	calls  []string
}

func (s *script) take(t token) {
	if s.first.kind == end {
		s.first, s.isRows = t, t.is("insert", "copy")
	}
	switch {
	case t.is("atomic") && s.last.is("begin"), t.is("case") && s.blocks > 0:
		s.blocks++
	case t.is("end") && s.blocks > 0:
		s.blocks--
	case t.is("stdin") && s.last.is("from") && s.first.is("copy"):
		s.rowsFollow = true
	case s.isRows && s.brackets == 0 && t.is("create", "alter", "drop"):
		s.isRows = false
	case s.isRows && t.is("(") && s.last.kind != symbol && !slices.Contains(s.calls, s.last.name()):
		s.calls = append(s.calls, s.last.name())
	}
	s.last, s.brackets = t, s.brackets+t.depth()
}

func (s *script) finish(at int) {
	done := s.statement
	s.statement = statement{}
	if done.rowsFollow {
		s.skipRows()
	}
	start, text := done.first.start, s.text[done.first.start:at]
	if done.first.kind == end || done.brackets == 0 && isHarmless(text) {
		return
	}
	// Rows whose quote or bracket is left open would hide what follows them.
	if done.isRows && done.brackets == 0 && done.last.end() < len(s.text) {
		s.commands = append(s.commands, Command{Offset: start, Text: text, Calls: done.calls})
		return
	}
	nodes, problem := Parse(text)
	if problem != nil {
		s.problems = append(s.problems, &Error{start + problem.Offset, problem.Message})
	}
	for _, node := range nodes {
		s.commands = append(s.commands, Command{Offset: start, Node: node})
	}
}

func (s *script) psql(backslash token) {
	words := strings.Fields(s.line() + " ;")
	refuse := func(why string) { s.problems = append(s.problems, &Error{backslash.start, `\` + words[0] + why}) }
	switch name := strings.TrimSuffix(words[0], ";"); name {
	case "restrict", "unrestrict", "set", "unset", "echo", "qecho", "warn", "pset", "timing", "encoding",
		"g", "gset", "x":
	case "copy":
		if strings.Contains(strings.ToLower(strings.Join(words, " ")), "from stdin") {
			s.skipRows()
		}
	case "c", "connect":
		database := strings.Join(words[1:], " ")
		isTable := func(c Command) bool { return c.Node.GetCreateStmt() != nil }
		if database != s.database && words[1] != "-" && slices.ContainsFunc(s.commands, isTable) {
			refuse(" goes on in another database")
		}
		s.database = database
	default:
		refuse(" runs statements that only psql can see")
	}
}

func (s *script) skipRows() {
	for s.at < len(s.text) && strings.TrimSpace(s.line()) != `\.` {
	}
}
