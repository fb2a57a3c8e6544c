// Package migrations finds the SQL that a migration tool would run, in its order.
package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/postgres/schema"
)

var (
	// Flyway's undo steps start with U and a version.
	downStep    = regexp.MustCompile(`(^|[._-])(?i:down)\.(?i:sql)$|^U\d[\d._]*__`)
	goMigration = regexp.MustCompile(`^\d+_.*\.go$`)
	definition  = regexp.MustCompile(`(?i)\b(create|alter)\s+(or\s+replace\s+)?(table|view|trigger|function|rule)\b`)
	digitsOrNot = regexp.MustCompile(`\d+|\D+`)
)

// Read reads a file, the matches of a pattern, or the migrations in a folder, in the order in which they run.
func Read(path string) ([]schema.File, error) {
	paths := []string{path}
	if _, err := os.Stat(path); err != nil {
		if paths, _ = filepath.Glob(path); len(paths) == 0 {
			return nil, errors.New("there is no such file or folder")
		}
	}
	files, err := readAll(paths)
	if err == nil && len(files) == 0 {
		err = errors.New("it holds no .sql file but down steps")
	}
	return files, err
}

func readAll(paths []string) (files []schema.File, err error) {
	slices.SortFunc(paths, byVersion)
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if info.IsDir() {
			inside, err := readFolder(path)
			if err != nil {
				return nil, err
			}
			files = append(files, inside...)
		} else if !downStep.MatchString(filepath.Base(path)) {
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			files = append(files, schema.File{Path: path, Text: string(text)})
		}
	}
	return files, nil
}

// readFolder reads a folder's .sql files or, if it has none, its folders: some tools give each migration its own.
func readFolder(dir string) ([]schema.File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var scripts, folders []string
	for _, entry := range entries {
		switch name, path := entry.Name(), filepath.Join(dir, entry.Name()); {
		case strings.HasPrefix(name, "."):
		case entry.IsDir():
			folders = append(folders, path)
		case strings.EqualFold(filepath.Ext(name), ".sql"):
			scripts = append(scripts, path)
		case goMigration.MatchString(name):
			if text, err := os.ReadFile(path); err != nil || definition.Match(text) {
				return nil, fmt.Errorf("%s changes the schema from Go, which cannot be replayed", name)
			}
		}
	}
	if len(scripts) == 0 {
		return readAll(folders)
	}
	return readAll(scripts)
}

// byVersion orders names with their numbers taken as numbers, so that 9_a.sql comes before 10_b.sql.
func byVersion(a, b string) int {
	// Flyway's V1__a comes before V1.1__b.
	pieces := func(name string) []string { return digitsOrNot.FindAllString(strings.ReplaceAll(name, "__", " "), -1) }
	return cmp.Or(slices.CompareFunc(pieces(a), pieces(b), func(a, b string) int {
		if a[0]-'0' > 9 || b[0]-'0' > 9 {
			return cmp.Compare(a, b)
		}
		a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	}), cmp.Compare(a, b))
}
