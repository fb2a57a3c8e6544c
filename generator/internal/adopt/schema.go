package adopt

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/origin"
)

// findSchema looks for the schema of the origin's statements, and returns the line that names it.
// Without one every write drops every read, which is only slower. With a wrong one, a write would drop too little.
func (s *store) findSchema() line {
	var code []*origin.Method
	var statements []*origin.Statement
	orm := ""
	for _, m := range s.methods {
		for _, own := range m.code {
			code, statements = append(code, own), slices.Concat(statements, own.Statements, standIns(own))
			if own.ORM != "" {
				orm = own.ORM
			}
		}
	}
	if statements == nil && orm == "" || len(s.origins) != 1 || s.says("schema") {
		return line{}
	}
	if s.moduleFiles == nil {
		s.moduleFiles = slices.Collect(s.module.Files())
	}
	if l, isGenerated := s.sqlcSchema(statements); isGenerated {
		return l
	}
	fitting := s.fitting(statements)
	if orm != "" && (fitting == nil || s.hasSource(migratesModels)) {
		return s.useModels(orm, code)
	} else if fitting == nil {
		s.lacksSchema = true
		return line{}
	}
	l := s.useSchema(fitting[0])
	if len(fitting) > 1 || len(s.databases()) > 1 || s.hasSource(otherDriver) {
		l.cause, l.question = s.whichSchema(fitting)
	}
	return l
}

func (s *store) whichSchema(fitting []schema) (cause, question string) {
	var titles, names, paths []string
	for _, db := range s.databases() {
		titles, names = append(titles, drivers[db.Name].title), append(names, "//cache:schema "+db.Name)
	}
	for _, candidate := range fitting {
		paths = include(paths, s.spell(candidate))
	}
	cause = diag.Choices(paths)
	return cause, fmt.Sprintf("Is the store's database %s, with the schema in %s? Replace this line with "+
		"%s and the path of its schema, or remove it if there is none",
		diag.Choices(titles), cause, diag.Choices(names))
}

func (s *store) useSchema(files schema) line {
	replayed := s.replay(files)
	if !replayed.HasSchema() {
		s.noteUnreadable(files)
		return line{}
	}
	s.dialect = replayed
	return line{directive: "schema " + files.db.Name + " " + s.spell(files)}
}

const addsChanges = `\bcreate\s+(or\s+replace\s+)?(\S+\s*=\s*\S+\s+|sql\s+security\s+\w+\s+|constraint\s+)*` +
	`(trigger|view|rule)\b|\bon\s+(delete|update)\s+(cascade|set)\b`

var (
	migratesModels = regexp.MustCompile(`(?m)^[^/\n]*\.(AutoMigrate|Schema\.Create)\(`)
	// These match what makes one table's rows follow another's. mysqldump puts a comment's end before the word.
	sqlAddsChanges = regexp.MustCompile(`(?i)` + addsChanges + `|/\*!\d+\s+(trigger|view)\b`)
	goAddsChanges  = regexp.MustCompile(`(?im)^[^/\n]*(` + addsChanges + `)`)
)

// useModels takes an ORM's models for the schema. It asks if the module has SQL that may add to what they show.
func (s *store) useModels(orm string, code []*origin.Method) line {
	models, err := dialect.Models(orm, s.reader, code)
	if err != nil {
		s.notes = append(s.notes, fmt.Sprintf("The models of %s are not used as the schema: %v.", orm, err))
		s.lacksSchema = true
		return line{}
	}
	s.dialect = models
	l := line{directive: "schema " + orm}
	file := s.beyondModels()
	if file == "" {
		s.notes = append(s.notes, "The models are taken for the schema. If the database has a trigger, a view or a "+
			"cascade that they do not show, name a dump of it in //cache:schema instead.")
		return l
	}
	var dumps []string
	for _, db := range dialect.Databases {
		if used := s.databases(); used == nil || slices.ContainsFunc(used, hasName(db.Name)) {
			dumps = append(dumps, "//cache:schema "+db.Name+" and the path of its migrations or of a dump")
		}
	}
	l.cause, _ = filepath.Rel(s.module.Dir, file)
	l.question = fmt.Sprintf("%s has a trigger, a view or a cascade. Do the models show all that the store's database "+
		"has? If so, replace this line with //cache:%s. Otherwise replace it with %s",
		filepath.ToSlash(l.cause), l.directive, strings.Join(dumps, ", or with "))
	return l
}

// beyondModels returns a file of the module whose SQL makes a trigger, a view or a cascade, or "".
func (s *store) beyondModels() string {
	for _, file := range s.moduleFiles {
		if !strings.EqualFold(filepath.Ext(file), ".sql") {
			continue
		} else if content, err := os.ReadFile(file); err != nil || sqlAddsChanges.Match(content) {
			return file
		}
	}
	for file, content := range s.module.Sources() {
		if goAddsChanges.Match(content) {
			return file
		}
	}
	return ""
}
