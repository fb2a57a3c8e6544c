package migrations

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxDepth bounds the nesting of folders, which a link can make endless.
const maxDepth = 16

// sqlName matches the files that may hold SQL. golang-migrate takes any extension.
var sqlName = regexp.MustCompile(`(?i)\.((p|pg)?sql|ddl)$|\.up\.sql\.\w+$`)

// A folder is all the files under a root.
type folder struct {
	database
	root  string
	files []*file
}

// A file is a file in a folder. Only one that may hold SQL has a text.
type file struct {
	database
	// name is its path from the root, with slashes.
	name, path string
	isSQL      bool
	text       string
	// comments are the lines that have "--" in them. A tool finds its markers by line, even inside a quote.
	comments []line
}

// A line is a line of a file, without its end.
type line struct {
	start int
	text  string
}

func (f *file) base() string { return path.Base(f.name) }

func (f *file) isNested() bool { return strings.Contains(f.name, "/") }

// marker returns the offset of the first match in a comment, or -1.
func (f *file) marker(pattern *regexp.Regexp) int {
	for _, comment := range f.comments {
		if at := find(pattern, comment.text); at >= 0 {
			return comment.start + at
		}
	}
	return -1
}

// errorAt returns an error that names the line of a byte.
func (f *file) errorAt(offset int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", f.name, 1+strings.Count(f.text[:offset], "\n"), fmt.Sprintf(format, args...))
}

// find returns the offset of the first match, or -1. A nil pattern matches nothing.
func find(pattern *regexp.Regexp, text string) int {
	if pattern == nil {
		return -1
	}
	if match := pattern.FindStringIndex(text); match != nil {
		return match[0]
	}
	return -1
}

func matches(pattern *regexp.Regexp, text string) bool { return find(pattern, text) >= 0 }

// load reads these files, and all that are in these folders.
func (db database) load(root string, paths []string) (*folder, error) {
	d := &folder{database: db, root: root}
	for _, path := range paths {
		if len(paths) > 1 && strings.HasPrefix(filepath.Base(path), ".") {
			continue // unlike a shell's, Go's patterns match hidden files
		}
		if err := d.add(path, 0); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (d *folder) add(path string, depth int) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) && !sqlName.MatchString(path) {
		return nil // a link to nothing
	}
	if err != nil {
		return err
	}
	if !info.IsDir() {
		name, err := filepath.Rel(d.root, path)
		if err != nil {
			return err
		}
		f := &file{database: d.database, name: filepath.ToSlash(name), path: path}
		d.files = append(d.files, f)
		if !sqlName.MatchString(name) {
			return nil
		}
		return f.load()
	}
	if depth == maxDepth {
		return fmt.Errorf("%s is more than %d folders deep", path, maxDepth)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); name[0] == '.' || name == "testdata" || name == "node_modules" || name == "vendor" {
			continue
		}
		if err := d.add(filepath.Join(path, entry.Name()), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) load() error {
	content, err := os.ReadFile(f.path)
	if err != nil {
		return err
	}
	f.isSQL = true
	f.text = strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
	f.comments = commentsOf(f.text)
	return nil
}

func commentsOf(text string) (comments []line) {
	start := 0
	for text := range strings.Lines(text) {
		if strings.Contains(text, "--") {
			comments = append(comments, line{start, strings.TrimSuffix(text, "\n")})
		}
		start += len(text)
	}
	return comments
}

// scripts returns the files that may hold SQL.
func (d *folder) scripts() []*file {
	return slices.DeleteFunc(slices.Clone(d.files), func(f *file) bool { return !f.isSQL })
}

// file returns the file with this name, or nil.
func (d *folder) file(name string) *file {
	if i := slices.IndexFunc(d.files, func(f *file) bool { return f.name == name }); i >= 0 {
		return d.files[i]
	}
	return nil
}

// innermost returns the one subfolder that holds all the SQL, as db/migrations does for db, or else d.
func (d *folder) innermost() *folder {
	scripts := d.scripts()
	if len(scripts) == 0 || !scripts[0].isNested() {
		return d
	}
	sub, _, _ := strings.Cut(scripts[0].name, "/")
	isOutside := func(f *file) bool { return !strings.HasPrefix(f.name, sub+"/") }
	if numbered.MatchString(sub) || slices.ContainsFunc(scripts, isOutside) {
		return d
	}
	inner := &folder{database: d.database, root: filepath.Join(d.root, sub)}
	for _, f := range d.files {
		if !isOutside(f) {
			moved := *f
			moved.name = f.name[len(sub)+1:]
			inner.files = append(inner.files, &moved)
		}
	}
	return inner.innermost()
}

// signed returns the tools whose markers or file names are in the folder.
func (d *folder) signed() (found []*tool) {
	for _, t := range tools {
		if slices.ContainsFunc(d.files, t.signs) {
			found = append(found, t)
		}
	}
	return found
}

// unsigned returns the tool of a folder with no such sign. A configuration file says less than they do:
// atlas also writes its own beside the migrations of other tools.
func (d *folder) unsigned() *tool {
	for _, t := range tools {
		if t.config == "" {
			continue
		}
		if _, err := os.Stat(filepath.Join(d.root, t.config)); err == nil {
			return t
		}
	}
	if areNumbered(d.scripts()) {
		return plain
	}
	return unnumbered
}
