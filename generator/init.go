package generator

import (
	"errors"
	"path/filepath"

	"github.com/cachewright/cachewright/generator/internal/adopt"
	"github.com/cachewright/cachewright/generator/internal/load"
)

// InitConfig says which stores [Init] annotates.
type InitConfig struct {
	// Dir and Tags are as in [Config].
	Dir, Tags string
	// Package is a pattern that matches one package. The default is ".".
	Package string
	// Type is an interface, or a concrete type to write one for. The default is all the package's stores.
	Type string
	// Progress is told of each step as it starts. It may be nil.
	Progress func(step string)
}

// Init writes the first directives of stores into their package, and returns a report of them with the next steps.
func Init(config InitConfig) (report string, err error) {
	dir, err := filepath.Abs(config.Dir)
	if err != nil {
		return "", err
	}
	if config.Package == "" {
		config.Package = "."
	}
	if config.Progress == nil {
		config.Progress = func(string) {}
	}
	program, err := load.Load(dir, config.Tags, []string{config.Package})
	if err != nil {
		return "", err
	}
	result := &Result{dir: dir}
	plan, err := adopt.New(program, config.Package, config.Type, config.Progress)
	if problems, ok := errors.AsType[Problems](err); ok {
		return "", result.relative(problems)
	} else if err != nil {
		return "", err
	}
	for _, file := range plan.Files {
		// A link must stay one.
		if target, err := filepath.EvalSymlinks(file.Path); err == nil {
			file.Path = target
		}
		result.Files = append(result.Files, File(file))
	}
	return plan.Report(result.shorten), result.Write()
}
