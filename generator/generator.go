// Package generator turns annotated interfaces into caching wrappers.
//
// [Generate] only returns bytes. [Result.Write] and [Result.Diff] are the separate last step.
package generator

import (
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/cachewright/cachewright/generator/internal/check"
	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
)

// Config says what to generate.
type Config struct {
	// Dir is where patterns are resolved, and what reported paths are relative to.
	// The default is the current directory.
	Dir string
	// Patterns are package patterns, as for the go command. The default is ".".
	Patterns []string
	// Tags is a comma-separated list of build tags.
	Tags string
	// GoFile is the file in Dir whose //go:generate line started this run, if any.
	// With no Tags, it gets those that it needs.
	GoFile string
}

// A Result is what a run would leave on disk.
type Result struct {
	// Files are sorted by path.
	Files []File
	// Repositories are the interfaces that the files wrap.
	Repositories []*model.Repository
	// Warnings are about what may be a mistake. Notes count the reads that patterns have left uncached.
	Warnings, Notes diag.List

	dir string
}

// A File is one output.
type File struct {
	Path string
	// Old is nil if there is no such file yet, and New if there should be none.
	Old, New []byte
}

// Generate loads, checks and renders. If the source has problems, the error is a [diag.List] of them all.
func Generate(config Config) (*Result, error) {
	dir, err := filepath.Abs(config.Dir)
	if err != nil {
		return nil, err
	}
	if len(config.Patterns) == 0 {
		config.Patterns = []string{"."}
	}
	if config.Tags == "" && config.GoFile != "" {
		config.Tags = strings.Join(load.TagsFor(filepath.Join(dir, config.GoFile)), ",")
	}
	program, err := load.Load(dir, config.Tags, config.Patterns)
	if err != nil {
		return nil, err
	}

	checker := check.New(program, origin.NewReader(program))
	var units []*unit
	for _, pkg := range program.Roots {
		taken := names.NewPackage(pkg.Types)
		u := &unit{program: program, pkg: pkg, names: taken, sources: checker.Package(pkg, taken)}
		u.makeRoom()
		units = append(units, u)
	}
	checker.Finish()
	result := &Result{dir: dir}
	result.Warnings = result.relative(slices.Concat(checker.Warnings, program.Warnings))
	result.Notes = result.relative(checker.Notes)
	if problems := slices.Concat(program.Problems, checker.Problems, problemsOf(units)); len(problems) > 0 {
		return nil, result.relative(problems)
	}

	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, u := range units {
		group.Go(u.render)
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if problems := problemsOf(units); len(problems) > 0 {
		return nil, result.relative(problems)
	}
	result.collect(program, units)
	return result, nil
}

// collect pairs the new outputs with the old, and marks those that have lost their interfaces for removal.
func (r *Result) collect(program *load.Program, units []*unit) {
	old := maps.Clone(program.Outputs)
	for _, u := range units {
		for i, source := range u.sources {
			file := u.outputs[i]
			delete(old, file.Path)
			r.Files, r.Repositories = append(r.Files, file), append(r.Repositories, source.Repositories...)
		}
	}
	for path, content := range old {
		// A source under other build tags keeps its output, and an empty file may not be ours.
		if !program.Excluded[load.SourceOf(path)] && strings.Contains(string(content), load.Header) {
			r.Files = append(r.Files, File{Path: path, Old: content})
		}
	}
	slices.SortFunc(r.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

func (r *Result) relative(list diag.List) diag.List {
	for i := range list {
		list[i].Pos.Filename = r.shorten(list[i].Pos.Filename)
	}
	return list.Sorted()
}

func (r *Result) shorten(path string) string {
	if short, err := filepath.Rel(r.dir, path); err == nil && filepath.IsLocal(short) {
		return short
	}
	return path
}
