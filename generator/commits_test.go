package generator_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator"
	"github.com/cachewright/cachewright/internal/testenv"
)

// TestCommits has a module for each case, since every commit of a module counts. A line that must be refused
// ends in a comment with the first words of the error. Without the folder bad, none is refused.
func TestCommits(t *testing.T) {
	t.Parallel()
	for _, c := range archives(t, "commits") {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			dir := newModule(t, testenv.BuildDir(t))
			config := generator.Config{Dir: dir, Patterns: []string{"."}}
			c.extract(t, dir)
			c.expectRefusals(t, config)

			must(t, os.RemoveAll(filepath.Join(dir, "bad")))
			result, err := generator.Generate(generator.Config{Dir: dir, Patterns: []string{"./..."}})
			must(t, err)
			must(t, result.Write())

			c.extract(t, dir)
			run(t, dir, nil, "go", "vet", "./...")
			c.expectRefusals(t, config)
		})
	}
}

func (a archive) expectRefusals(t *testing.T, config generator.Config) {
	t.Helper()
	_, err := generator.Generate(config)
	problems, ok := errors.AsType[generator.Problems](err)
	if !ok {
		t.Fatalf("generation ended with %v", err)
	}
	var got []string
	for _, p := range problems {
		got = append(got, fmt.Sprintf("%s:%d: %s", filepath.ToSlash(p.Pos.Filename), p.Pos.Line, p.Message))
	}
	for _, file := range a.Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			_, words, refused := strings.Cut(line, "// refused: ")
			want, before := fmt.Sprintf("%s:%d: %s", file.Name, i+1, words), len(got)
			got = slices.DeleteFunc(got, func(text string) bool { return refused && strings.HasPrefix(text, want) })
			if refused && len(got) != before-1 {
				t.Errorf("want one error that starts with %s", want)
			}
		}
	}
	for _, text := range got {
		t.Errorf("unexpected: %s", text)
	}
}
