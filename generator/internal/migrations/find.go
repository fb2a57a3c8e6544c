package migrations

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
)

var (
	// usualDump and usualFolder match the names that people give to what has no number to know it by.
	usualDump   = regexp.MustCompile(`(?i)^(\w+[._-])?(schema|structure|dump|init)\.sql$`)
	usualFolder = regexp.MustCompile(`(?i)^(migrat(e|ions?)|schemas?)$`)
	// usualDialect matches a folder in such a folder.
	usualDialect = regexp.MustCompile(`(?i)^(postgres(ql)?|pg|pgsql|psql|mysql|mariadb)$`)
	// period matches a subfolder that only groups migrations, such as 2026 or v1.2.
	period = regexp.MustCompile(`^[vV]?\d`)
)

// Find returns the folders and files among these that look like a set of migrations or a dump. Folders come
// first, since a dump may be behind them. It reads only the names, so that [Read] may still refuse a root.
func Find(files []string) []string {
	folders, dumps, nesting := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, path := range files {
		if !sqlName.MatchString(filepath.Ext(path)) {
			continue
		}
		dir, base := filepath.Dir(path), filepath.Base(path)
		parent, inParent := filepath.Dir(dir), filepath.Base(dir)+"/"+base
		own, parents := toolByName(base), toolByName(inParent)
		switch {
		case own != nil && own.deep:
			for period.MatchString(filepath.Base(dir)) {
				dir = filepath.Dir(dir)
			}
			folders[dir], nesting[dir] = true, true
		case parents != nil:
			folders[parent] = true
		case own != nil, isDigit(base[0]):
			folders[dir] = true
		case usualDump.MatchString(base):
			dumps[path] = true
		case usualFolder.MatchString(filepath.Base(dir)),
			usualDialect.MatchString(filepath.Base(dir)) && usualFolder.MatchString(filepath.Base(parent)):
			folders[dir] = true
		}
	}
	maps.DeleteFunc(folders, func(dir string, _ bool) bool { return isInside(dir, nesting) })
	return append(slices.Sorted(maps.Keys(folders)), slices.Sorted(maps.Keys(dumps))...)
}

func toolByName(name string) *tool {
	for _, t := range tools {
		if matches(t.signName, name) {
			return t
		}
	}
	return nil
}

// isInside reports whether dir is below one of these roots.
func isInside(dir string, roots map[string]bool) bool {
	parent := filepath.Dir(dir)
	return parent != dir && (roots[parent] || isInside(parent, roots))
}
