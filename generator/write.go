package generator

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// current reports whether the file on disk needs no change. A checkout with
// CRLF line ends or a byte order mark counts as the same text.
func (f File) current() bool { return f.New != nil && bytes.Equal(plain(f.Old), f.New) }

func plain(content []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(content, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}

// Diff returns a unified diff from the files on disk to the generated ones. It is empty if they are current.
func (r *Result) Diff() string {
	var diff strings.Builder
	for _, file := range r.Files {
		if !file.current() {
			name := filepath.ToSlash(r.shorten(file.Path))
			diff.WriteString(udiff.Unified(name, name+" (generated)", string(plain(file.Old)), string(file.New)))
		}
	}
	return diff.String()
}

// Write brings the files on disk up to date. It replaces none of them until all
// are written out beside their places, so a full disk leaves the old ones.
func (r *Result) Write() error {
	staged := map[string]string{}
	defer func() {
		for _, temporary := range staged {
			_ = os.Remove(temporary)
		}
	}()
	for _, file := range r.Files {
		if file.New == nil || file.current() {
			continue
		}
		// The go command ignores a name that starts with a dot.
		temporary, err := os.CreateTemp(filepath.Dir(file.Path), ".cachewright-*")
		if err != nil {
			return err
		}
		staged[file.Path] = temporary.Name()
		_, err = temporary.Write(file.New)
		if err := errors.Join(err, temporary.Chmod(0o644), temporary.Close()); err != nil {
			return err
		}
	}

	for _, file := range r.Files {
		if temporary, ok := staged[file.Path]; ok {
			if err := os.Rename(temporary, file.Path); err != nil {
				return err
			}
			delete(staged, file.Path)
		} else if file.New == nil {
			if err := os.Remove(file.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}
