// Package migrations finds the SQL that a migration tool would run on an empty database, in its order.
//
// The table in tools.go has each tool's rules. A folder that fits none of them is refused, and so is one
// that two tools would run differently.
package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var errEmpty = errors.New("it holds no .sql file but down steps")

// Read reads a file, the matches of a pattern, or the migrations in a folder, in the order in which they run.
// Each text has only the steps that go up, on their own lines. databaseName is as cache:schema has it.
func Read(databaseName, path string) ([]File, error) {
	files, err := database(databaseName).readPath(path)
	if err == nil && len(files) == 0 {
		err = errEmpty
	}
	return files, err
}

func (db database) readPath(path string) ([]File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return db.readPattern(path)
	case info.IsDir():
		return db.read(path, path)
	}
	f := &file{database: db, name: filepath.Base(path), path: path}
	if err := f.load(); err != nil { // whatever its extension
		return nil, err
	}
	return (&folder{database: db, root: filepath.Dir(path), files: []*file{f}}).run()
}

// readPattern reads the matches in each folder as a set of their own, unless one tool spans the folders.
func (db database) readPattern(pattern string) (all []File, err error) {
	matches, _ := filepath.Glob(pattern)
	if len(matches) == 0 {
		return nil, errors.New("there is no such file or folder")
	}
	root := filepath.Dir(pattern)
	for strings.ContainsAny(root, "*?[") {
		root = filepath.Dir(root)
	}
	whole, err := db.load(root, matches)
	if err != nil {
		return nil, err
	}
	spans := func(t *tool) bool { return t.deep }
	if slices.ContainsFunc(whole.signed(), spans) {
		return whole.run()
	}
	sets := map[string][]string{}
	for _, f := range whole.files {
		sets[filepath.Dir(f.path)] = append(sets[filepath.Dir(f.path)], f.path)
	}
	for _, dir := range slices.SortedFunc(maps.Keys(sets), compareNumbers) {
		files, err := db.read(dir, sets[dir]...)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	return all, nil
}

func (db database) read(root string, paths ...string) ([]File, error) {
	d, err := db.load(root, paths)
	if err != nil {
		return nil, err
	}
	return d.run()
}

// run reads the folder as each tool would that it may belong to. Those that can run it must agree.
func (d *folder) run() ([]File, error) {
	d = d.innermost()
	candidates := d.signed()
	if candidates == nil {
		candidates = []*tool{d.unsigned()}
	}
	var chosen *tool
	var files []File
	var failure error
	for _, t := range candidates {
		own, err := t.run(d)
		switch {
		case err != nil:
			failure = cmp.Or(failure, err)
		case chosen == nil:
			chosen, files = t, own
		case !slices.Equal(d.words(files), d.words(own)):
			return nil, fmt.Errorf("it fits both %s and %s, which would run different statements", chosen.name, t.name)
		}
	}
	if chosen == nil {
		return nil, failure
	}
	return files, nil
}

// words returns what is left of some files without their comments and semicolons.
func (db database) words(files []File) (all []string) {
	for _, f := range files {
		all = append(all, strings.Fields(strings.ReplaceAll(db.canonical(f.Text), ";", ""))...)
	}
	return all
}
