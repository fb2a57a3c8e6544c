package generator

import (
	"errors"
	"path/filepath"

	"github.com/cachewright/cachewright/generator/internal/adopt"
	"github.com/cachewright/cachewright/generator/internal/load"
)

// InitConfig says which store [Init] annotates.
type InitConfig struct {
	// Dir and Tags are as in [Config].
	Dir, Tags string
	// Package is a pattern that matches one package. The default is ".".
	Package string
	// Type is an interface, or a concrete type to write one for. The default is the package's only store.
	Type string
}

// Init writes a store's first directives into its package, and returns a report of them with the next steps.
func Init(config InitConfig) (report string, err error) {
	dir, err := filepath.Abs(config.Dir)
	if err != nil {
		return "", err
	}
	if config.Package == "" {
		config.Package = "."
	}
	program, err := load.Load(dir, config.Tags, []string{config.Package})
	if err != nil {
		return "", err
	}
	result := &Result{dir: dir}
	plan, err := adopt.New(program, config.Package, config.Type)
	if problems, ok := errors.AsType[Problems](err); ok {
		return "", result.relative(problems)
	} else if err != nil {
		return "", err
	}
	if plan.New != nil {
		result.Files = []File{{Path: plan.Path, Old: plan.Old, New: plan.New}}
		// A link must stay one.
		if target, err := filepath.EvalSymlinks(plan.Path); err == nil {
			result.Files[0].Path = target
		}
	}
	return plan.Report(result.shorten(plan.Path)), result.Write()
}
