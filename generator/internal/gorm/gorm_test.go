package gorm_test

import (
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/origin"
)

const models = `package stores

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

type Team struct {
	ID    uint
	Users []User
}

type User struct {
	ID        uint
	Name      string
	TeamID    uint
	DeletedAt gorm.DeletedAt
}

type Store struct{ db *gorm.DB }

var _ clause.Expr
`

// A scene is a chain, and the statements that it is spelt as or the reason that the user is given.
type scene struct{ chain, want string }

var spelt = []scene{
	{`Take(&Team{}, id)`, `SELECT teams.id FROM teams WHERE (teams.id = $1) LIMIT 1`},
	{`Model(&User{}).Where("name = ?", text).Count(new(int64))`,
		`SELECT count(*) FROM users WHERE ((name = $1)) AND (users.deleted_at IS NULL)`},
	// A zero makes gorm leave the condition out.
	{`Where(&Team{ID: id}).Find(&[]Team{})`, `SELECT teams.id FROM teams WHERE coalesce((teams.id = $1), true)`},
	{`Model(&Team{}).Where("id IN ?", ids).Pluck("id", &ids)`, `SELECT id FROM teams WHERE (id = ANY($1))`},
	{`Unscoped().Model(&User{ID: id}).Update("Name", text)`, `UPDATE users SET name = $1 WHERE (users.id = $2)`},
	{`Unscoped().Where("name = ''").Delete(&User{ID: id})`,
		`DELETE FROM users WHERE (name = '') AND coalesce((users.id = $1), true); ` +
			`DELETE FROM users WHERE (name = '') AND (users.id = $1)`},
	{`Delete(&User{}, id)`,
		`UPDATE users SET deleted_at = now() WHERE ((users.id = $1)) AND (users.deleted_at IS NULL)`},
	{`Model(&Team{}).Where(map[string]any{"id": id}).Count(new(int64))`,
		`SELECT count(*) FROM teams WHERE (teams.id = $1)`},
	{`Unscoped().Model(&User{}).Where(id).Updates(map[string]any{"TeamId": id})`,
		`UPDATE users SET team_id = $1 WHERE (users.id = $2)`},
	{`Create(&Team{})`, `INSERT INTO teams (id) VALUES ($1) RETURNING id`},
	{`Model(&Team{ID: id}).Association("Users").Clear()`, `UPDATE users SET team_id = $1 WHERE team_id = $2`},
	{`Exec("DELETE FROM teams WHERE id = @id", map[string]any{"id": id})`, `DELETE FROM teams WHERE id = $1`},
	{`Exec("DELETE FROM teams WHERE id = $1", id)`, `DELETE FROM teams WHERE id = $1`},
}

const built, unknown = "gives gorm SQL that it builds, or is given", ", which is not understood"

const numbered = "gives gorm a numbered placeholder in the place of ?" + unknown

var refused = []scene{
	{`Where("team_id = $1", ids[0]).Delete(&User{}, id)`, numbered},
	{`Where("id = ?1", id).Find(&[]Team{})`, numbered},
	{`Exec("DELETE FROM users WHERE id = $1 AND name = ?", id, text)`, numbered},
	{`Joins("JOIN teams ON teams.id = $1", id).Where("name = ?", text).Find(&[]User{})`, numbered},
	{`Select("id = $1").Where("name = ?", text).Find(&[]User{})`, numbered},
	{`Order("name = $1").Where("id = ?", id).Find(&[]User{})`, numbered},
	{`Where(text).Find(&[]User{})`, built},
	{`First(&User{}, text)`, built},
	{`Order(text).Find(&[]User{})`, built},
	{`Where("id = ?", args...).Find(&[]User{})`, "gives gorm a list of arguments that it builds, or is given"},
	{`Scopes(scope).Find(&[]User{})`, "uses a scope that cannot be followed"},
	{`First(&User{}, "7")`, "gives gorm a key as a string" + unknown},
	{`Where("id = ?", ids).Find(&[]User{})`, "gives gorm a list outside an IN" + unknown},
	{`Where(clause.IN{}).Find(&[]User{})`, "gives gorm a clause.IN" + unknown},
	{`Order("2").Find(&[]User{})`, "sorts or groups by a column's number" + unknown},
	{`Table("users AS u, teams").Find(&[]User{})`, "gives Table other than one table" + unknown},
	{`Preload(text).Find(&[]Team{})`, "preloads an association that it is given" + unknown},
	{`Preload("Name").Find(&[]User{})`, "names Name, which is not one association of User"},
	{`Preload("Users", func(db *gorm.DB) *gorm.DB { return db.Or("id = 1") }).Find(&[]Team{})`,
		"preloads with an Or" + unknown},
	{`Unscoped().Session(&gorm.Session{NewDB: true}).Delete(&User{}, id)`,
		"begins a new session within a query" + unknown},
	{`Model(&User{}).Joins("JOIN teams ON true").Update("name", text)`, "uses Joins, Raw or Set in a write" + unknown},
	{`Model(&Team{ID: id}).Or("id = 1").Association("Users").Clear()`,
		"changes an association under conditions" + unknown},
}

func TestSpelling(t *testing.T) { check(t, "", spelt) }

func TestRefusals(t *testing.T) { check(t, "", refused) }

func TestSettingsOfTheModule(t *testing.T) {
	const settings = "var _ = gorm.Config{AllowGlobalUpdate: true, PropagateUnscoped: true, FullSaveAssociations: true}"
	const where = ` WHERE ((users.id = $1)) AND coalesce((users.deleted_at IS NULL), true)`
	check(t, settings, []scene{
		{`Delete(&Team{ID: id})`,
			`DELETE FROM teams WHERE coalesce((teams.id = $1), true); DELETE FROM teams WHERE (teams.id = $1)`},
		{`Delete(&User{}, id)`, `UPDATE users SET deleted_at = now()` + where + `; DELETE FROM users` + where},
		{`Model(&Team{}).Association("Users").Append(&User{})`,
			`UPDATE teams SET #any = $1 WHERE true; INSERT INTO users DEFAULT VALUES ON CONFLICT DO NOTHING; ` +
				`UPDATE users SET #any = $1`},
	})
}

// A constraint's error does not show that such a call has written nothing.
func TestCallsThatCanFailAfterAChange(t *testing.T) {
	const association = `Model(&Team{ID: id}).Association("Users").Replace(&User{})`
	whole := []string{
		`Create(&Team{})`, `Save(&User{ID: id})`, `Delete(&Team{}, id)`,
		`Transaction(func(tx *gorm.DB) error { return tx.Create(&Team{Users: []User{{}}}).Error })`,
	}
	several := []string{
		`Create(&Team{Users: []User{{}}})`, `Save(&Team{ID: id, Users: []User{{}}})`,
		`CreateInBatches([]User{{}, {}}, 1)`, `Select("Users").Delete(&Team{ID: id})`,
	}
	chains := slices.Concat(whole, several, []string{association})
	for settings, want := range map[string][]string{
		"": {association},
		"var _ = gorm.Config{SkipDefaultTransaction: true}": chains[len(whole):],
	} {
		var got []string
		for i, m := range read(t, settings, chains) {
			if slices.ContainsFunc(m.Statements, func(s *origin.Statement) bool { return s.Followed }) {
				got = append(got, chains[i])
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("with the settings %q:\n got %q\nwant %q", settings, got, want)
		}
	}
}

// noise matches what only the reader of SQL needs.
var noise = regexp.MustCompile(` AS "(output|part) \d+"|"|true AND `)

func check(t *testing.T, settings string, scenes []scene) {
	t.Parallel()
	var chains []string
	for _, s := range scenes {
		chains = append(chains, s.chain)
	}
	for i, m := range read(t, settings, chains) {
		var got []string
		for _, statement := range m.Statements {
			got = append(got, noise.ReplaceAllString(statement.SQL, ""))
		}
		if refusal := m.First(origin.ORMReads); refusal != nil {
			got = []string{refusal.What}
		}
		if got := strings.Join(got, "; "); got != scenes[i].want {
			t.Errorf("%s:\n got %s\nwant %s", chains[i], got, scenes[i].want)
		}
	}
}

// read returns a method for each chain, in a module that has some settings.
func read(t *testing.T, settings string, chains []string) (methods []*origin.Method) {
	code := models + settings + "\n"
	for i, chain := range chains {
		code += fmt.Sprintf("func (s *Store) M%d(id uint, ids []uint, text string, args []any, "+
			"scope func(*gorm.DB) *gorm.DB) { s.db.%s }\n", i, chain)
	}
	program := loadStore(t, code)
	reader := origin.NewReader(program)
	store := types.NewPointer(program.Code("example.com/stores").Types.Scope().Lookup("Store").Type())
	for i := range chains {
		methods = append(methods, reader.Method(store, library.Method(store, fmt.Sprint("M", i)), nil))
	}
	return methods
}

// loadStore borrows the go.mod of other test cases, since this module does not require gorm.
func loadStore(t *testing.T, code string) *load.Program {
	dir, files := t.TempDir(), map[string][]byte{"store.go": []byte(code)}
	var err error
	for _, name := range []string{"go.mod", "go.sum"} {
		if files[name], err = os.ReadFile(filepath.Join("../origin/testdata/stores", name)); err != nil {
			t.Fatal(err)
		}
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	program, err := load.Load(dir, "", []string{"."})
	if err == nil {
		_, err = program.Packages(".")
	}
	if err != nil {
		t.Fatal(err)
	}
	return program
}
