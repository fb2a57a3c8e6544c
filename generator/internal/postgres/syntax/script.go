package syntax

import (
	"regexp"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
)

// A Command is one statement of a script.
type Command struct {
	Offset int
	Node   *ast.Node
}

// The comments with which goose, sql-migrate, dbmate, tern and atlas divide a migration.
var (
	upMarker   = regexp.MustCompile(`(?i)^--\s*(\+goose\s+up\b|\+migrate\s+up\b|migrate:up\b|migration\.sql --)`)
	downMarker = regexp.MustCompile(`(?i)^--\s*(\+goose\s+down\b|\+migrate\s+down\b|migrate:down\b|down\.sql --|-- create above / drop below ----)`)
)

// Script returns the commands of a migration or a dump. It leaves out down steps, rows and psql's own commands.
func Script(text string) (commands []Command, problems []*Error) {
	s := &script{scanner: scanner{text: text}}
	for {
		switch t := s.next(); {
		case t.kind == end:
			s.finish(t.start)
			return s.commands, s.problems
		case t.kind == comment:
			if downMarker.MatchString(t.text) {
				s.finish(t.start)
				s.skipUntil(upMarker.MatchString)
			}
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

type script struct {
	scanner
	commands []Command
	problems []*Error
	statement
}

// statement is what is known of the one being read.
type statement struct {
	first, last      token
	brackets, blocks int
	rowsFollow       bool
}

func (s *script) take(t token) {
	if s.first.kind == end {
		s.first = t
	}
	switch {
	case t.is("atomic") && s.last.is("begin"), t.is("case") && s.blocks > 0:
		s.blocks++
	case t.is("end") && s.blocks > 0:
		s.blocks--
	case t.is("stdin") && s.last.is("from") && s.first.is("copy"):
		s.rowsFollow = true
	}
	s.last, s.brackets = t, s.brackets+t.depth()
}

func (s *script) finish(at int) {
	done := s.statement
	s.statement = statement{}
	if done.rowsFollow {
		s.skipRows()
	}
	// Rows define nothing, and may be many. One whose quote or bracket is left open would hide what follows it.
	if done.first.kind == end || done.first.is("insert", "copy") && done.brackets == 0 && done.last.end() < len(s.text) {
		return
	}
	nodes, problem := Parse(s.text[done.first.start:at])
	if problem != nil {
		s.problems = append(s.problems, &Error{done.first.start + problem.Offset, problem.Message})
	}
	for _, node := range nodes {
		s.commands = append(s.commands, Command{done.first.start, node})
	}
}

func (s *script) psql(backslash token) {
	line := strings.ToLower(s.line())
	switch name, _, _ := strings.Cut(line, " "); name {
	case "i", "ir", "include", "include_relative", "gexec", "if":
		s.problems = append(s.problems, &Error{backslash.start, `\` + name + " runs statements that only psql can see"})
	case "copy":
		if strings.Contains(line, "from stdin") {
			s.skipRows()
		}
	}
}

func (s *script) skipRows() { s.skipUntil(func(line string) bool { return line == `\.` }) }

func (s *script) skipUntil(last func(line string) bool) {
	for s.at < len(s.text) && !last(strings.TrimSpace(s.line())) {
	}
}
