package migrations

import (
	"regexp"
)

// A tool is the rules by which one program runs a folder. Patterns for files match their paths from the root.
type tool struct {
	name string

	// A folder is the tool's if a file has a name like signName, or a comment like signText.
	signName, signText *regexp.Regexp
	// config is a file of its own that it keeps among the migrations.
	config string

	// step matches the files that it runs, and captures their versions. undo matches its down steps.
	step, undo *regexp.Regexp
	// deep says that it looks into subfolders.
	deep bool
	// hasDialects says that a file's name may say which database it is for.
	hasDialects bool
	// order sorts the steps. With unique, no two may have one version.
	order  func(a, b step) int
	unique bool
	// plan, if there is one, picks from the sorted steps and adds to them.
	plan func(d *folder, steps []step) ([]step, error)

	// up and down match the comments that start the parts of a file, and end one that ends a statement.
	up, down, end *regexp.Regexp
	// needsUp says that a file with no such comment is not run.
	needsUp bool
	// expand, if there is one, fills in a step's templates. It marks what is known only when the tool runs.
	expand func(d *folder, f *file, text string) (string, error)

	// ledger is the table in which it records what has run.
	ledger string
}

// A step is a file that runs.
type step struct {
	*file
	version string
	kind    Certainty
}

var re = regexp.MustCompile

var tools = []*tool{
	{
		name:     "goose",
		signText: re(`(?i)^\s*--\s*\+goose\s+up\b`),
		step:     re(`^(\d+)_[^/]*\.(?:sql|go)$`),
		order:    byNumber, unique: true,
		up:     re(`(?i)^\s*--\s*\+goose\s+up\b`),
		down:   re(`(?i)^\s*--\s*\+goose\s+down\b`),
		end:    re(`(?i)^\s*--\s*\+goose\s+StatementEnd\b`),
		expand: gooseVariables, needsUp: true,
		ledger: "goose_db_version",
	},
	{
		// bun names its files in the same way.
		name:     "golang-migrate",
		signName: re(`^\d+_[^/]*\.up\.[^/]+$`),
		step:     re(`^(\d+)_[^/]*\.(?:up\.[^/]+|go)$`),
		undo:     re(`\.down\.[^/]+$`),
		order:    byNumber, unique: true,
		end:    re(`^--bun:split\b`),
		ledger: "schema_migrations",
	},
	{
		name:        "pop",
		signName:    re(`^\d+_[^./]+\.(postgres|mysql|mariadb)(\.autocommit)?\.up\.sql$`),
		step:        re(`(?:^|/)(\d+)_[^./]+(?:\.(?:postgres|mysql|mariadb))?(?:\.autocommit)?\.up\.(?:sql|fizz)$`),
		undo:        re(`\.down\.[^/]+$`),
		hasDialects: true,
		deep:        true,
		order:       byVersionText, plan: popPlan,
		expand: goTemplate,
		ledger: "schema_migration",
	},
	{
		name:     "Flyway",
		signName: re(`(^|/)([VB]\d[\d._]*|R)__[^/]*\.sql$`),
		step:     re(`(?:^|/)(?:[VB](\d+(?:[._]\d+)*)|R|` + flywayEvent + `)(?:__[^/]*)?\.sql$`),
		undo:     re(`(^|/)U\d[\d._]*__[^/]*$`),
		deep:     true,
		order:    byDottedNumber, plan: flywayPlan,
		expand: flywayPlaceholders,
		ledger: "flyway_schema_history",
	},
	{
		name:     "atlas",
		signText: re(`^-- atlas:(checkpoint|txtar|delimiter)\b`), config: "atlas.sum",
		step:  re(`^([^/]+)\.sql$`),
		order: byName, plan: fromCheckpoint,
		up:     re(`^-- migration\.sql --`),
		down:   re(`^-- \S+\.sql --`),
		expand: atlasDelimiter,
	},
	{
		name:     "dbmate",
		signText: re(`^--\s*migrate:up\b`),
		step:     re(`^(\d+)[^/]*\.sql$`),
		order:    byName,
		up:       re(`^--\s*migrate:up\b`),
		down:     re(`^--\s*migrate:down\b`),
		needsUp:  true,
		ledger:   "schema_migrations",
	},
	{
		name:     "tern",
		signText: re(`---- create above / drop below ----|^---- tern: `), config: "tern.conf",
		step:  re(`^(\d+)_[^/]+\.sql$`),
		undo:  re(`/`), // what subfolders hold is run only where a step includes it
		order: byNumber, unique: true,
		down:   re(`---- create above / drop below ----`),
		expand: goTemplate,
		ledger: "schema_version",
	},
	{
		name:     "sql-migrate",
		signText: re(`^-- \+migrate +Up\b`),
		step:     re(`^(\d*)[^/]*\.sql$`),
		order:    byNumber,
		up:       re(`^-- \+migrate +Up\b`),
		down:     re(`^-- \+migrate +Down\b`),
		end:      re(`^-- \+migrate +StatementEnd\b`),
		needsUp:  true,
		ledger:   "gorp_migrations",
	},
	{
		name:     "Diesel",
		signName: re(`^\d[^/]*/up\.sql$`),
		step:     re(`^([^/_]+)[^/]*/up\.sql$`),
		undo:     re(`/down\.sql$`),
		deep:     true,
		order:    byDieselVersion, unique: true,
		ledger: "__diesel_schema_migrations",
	},
	{
		name:     "Prisma",
		signName: re(`^\d[^/]*/migration\.sql$`), config: "migration_lock.toml",
		step:  re(`^([^/]+)/migration\.sql$`),
		undo:  re(`/down\.sql$`),
		deep:  true,
		order: byVersionText, plan: prismaOrder,
		ledger: "_prisma_migrations",
	},
	{
		name:     "node-pg-migrate",
		signText: re(`(?i)^\s*--[\s-]*up\s+migration`),
		step:     re(`^(\d+)[^/]*\.sql$`),
		order:    byTimestamp, unique: true,
		up:     re(`(?i)^\s*--[\s-]*up\s+migration`),
		down:   re(`(?i)^\s*--[\s-]*down\s+migration`),
		ledger: "pgmigrations",
	},
	plain,
	unnumbered,
}

// These two are for a folder that shows no tool. One file, such as a dump, is the simplest case.
var (
	plain = &tool{
		name: "a runner of numbered files",
		step: re(`^(.*\.(?i:(?:p|pg)?sql|ddl)|\d+[_-][^/]*\.go)$`),
		undo: plainUndo, deep: true,
		order: byNumber, plan: plainPlan,
		expand: refuseUnknownMarker,
	}
	unnumbered = &tool{
		name: "a runner of schema files",
		step: re(`^(.*\.(?i:(?:p|pg)?sql|ddl))$`),
		undo: plainUndo, deep: true,
		order: byNumber, plan: unnumberedPlan,
		expand: refuseUnknownMarker,
	}
	plainUndo = re(`(?i)(^|[./])down\.sql$`)
)
