package migrations

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// flywayEvent matches the name of any callback.
const flywayEvent = `createSchema|(?:before|after)(?:Each)?` +
	`(?:Migrate|Clean|Undo|Validate|Baseline|Repair|Info|Connect|Repeatables|Versioned|CreateSchema)[A-Za-z]*`

// The callbacks that "flyway migrate" runs when nothing fails, in order. The others belong to other commands.
var (
	beforeAll = []string{
		"afterConnect", "beforeValidate", "afterValidate", "createSchema", "beforeCreateSchema", "beforeMigrate",
	}
	beforeEach = []string{"beforeEachMigrate", "beforeEachMigrateStatement"}
	afterEach  = []string{"afterEachMigrateStatement", "afterEachMigrate"}
	between    = []string{"afterVersioned", "beforeRepeatables"}
	afterAll   = []string{"afterMigrateApplied", "afterMigrate", "afterMigrateOperationFinish"}
)

// flywayPlan runs the last baseline, the later versions, and then the repeatable steps, with callbacks around them.
func flywayPlan(d *folder, steps []step) ([]step, error) {
	if err := checkJavaMigrations(d); err != nil {
		return nil, err
	}
	// The kind of a step is its name up to the version or the description: V, B, R or an event.
	kinds := map[string][]step{}
	for _, s := range steps {
		kind, _, _ := strings.Cut(strings.TrimSuffix(s.base(), ".sql"), "__")
		if s.version != "" {
			kind = kind[:1]
		}
		if isConditional(s) {
			s.kind = Conditional
		}
		kinds[kind] = append(kinds[kind], s)
	}
	named := func(names ...string) (found []step) {
		for _, name := range names {
			found = append(found, slices.SortedStableFunc(slices.Values(kinds[name]), byDescription)...)
		}
		return found
	}
	wrapped := func(steps []step) (all []step) {
		for _, s := range steps {
			all = append(all, slices.Concat(named(beforeEach...), []step{s}, named(afterEach...))...)
		}
		return all
	}

	versioned := kinds["V"]
	if baselines := kinds["B"]; baselines != nil {
		last := baselines[len(baselines)-1]
		versioned = slices.DeleteFunc(versioned, func(s step) bool { return byDottedNumber(s, last) <= 0 })
		versioned = slices.Insert(versioned, 0, last)
	}
	for i := 1; i < len(versioned); i++ {
		if byDottedNumber(versioned[i-1], versioned[i]) == 0 {
			return nil, sameVersion(versioned[i-1], versioned[i], "Flyway")
		}
	}
	return slices.Concat(
		flywaySchemas(d), named(beforeAll...), wrapped(versioned),
		named(between...), wrapped(named("R")), named(afterAll...),
	), nil
}

func byDescription(a, b step) int {
	description := func(s step) string { return strings.ReplaceAll(strings.TrimSuffix(s.base(), ".sql"), "_", " ") }
	return cmp.Compare(description(a), description(b))
}

// isConditional reports whether a step's own configuration file may keep it from running.
func isConditional(s step) bool {
	config, err := os.ReadFile(s.path + ".conf")
	return err == nil && strings.Contains(string(config), "shouldExecute")
}

// checkJavaMigrations looks where Maven and Gradle keep the classes that share a location with the SQL.
func checkJavaMigrations(d *folder) error {
	const resources = "/src/main/resources/"
	absolute, err := filepath.Abs(d.root)
	if err != nil {
		return err
	}
	project, location, found := strings.Cut(filepath.ToSlash(absolute), resources)
	if !found {
		return nil
	}
	for _, language := range []string{"java", "kotlin"} {
		// Most projects have no such folder.
		entries, _ := os.ReadDir(filepath.Join(project, "src", "main", language, location))
		for _, entry := range entries {
			if program.MatchString(entry.Name()) {
				return notSQL(&file{name: "src/main/" + language + "/" + location + "/" + entry.Name()})
			}
		}
	}
	return nil
}

var schemaOption = regexp.MustCompile(`(?m)^\s*(?:flyway\.)?(?:defaultSchema|schemas)\s*=[\s\["']*(\w+)`)

// flywaySchemas returns a step for each schema that the nearest configuration file may put first in the search path.
func flywaySchemas(d *folder) (steps []step) {
	const levels = 3
	for dir, level := d.root, 0; level < levels && steps == nil; dir, level = filepath.Join(dir, ".."), level+1 {
		for _, name := range []string{"flyway.toml", "flyway.conf"} {
			path := filepath.Join(dir, name)
			config, _ := os.ReadFile(path) // it need not exist
			for _, match := range schemaOption.FindAllStringSubmatch(string(config), -1) {
				text := `ALTER ROLE CURRENT_USER SET search_path = "` + match[1] + `", public`
				steps = append(steps, step{file: &file{name: name, path: path, isSQL: true, text: text}})
			}
		}
	}
	return steps
}
