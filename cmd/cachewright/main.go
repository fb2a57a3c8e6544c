// Cachewright generates caching wrappers for annotated repository interfaces.
//
// Usage:
//
//	cachewright [flags] [packages]
//	cachewright init [-type T] [package]
//	cachewright redis [flags] status|mode|invalidate
//
// For each source file with an interface marked //cache:repository, it writes
// <file>_cache.go beside it. The default is the package in the current
// directory, which suits a line such as
//
//	//go:generate go tool cachewright
//
// The flags are:
//
//	-check
//		Write nothing. Print a diff and exit with 1 if the output is stale.
//	-explain
//		Write nothing. Print each read's key and guards, and what each write drops.
//	-tags list
//		Apply these comma-separated build tags. Under go generate, the default is
//		the tags that the file with the go:generate line needs.
//
// All problems are reported in one run, as path:line:col: message. Then no file
// changes, and the exit status is 1. The directives are described in docs/directives.md.
//
// The init command writes a store's first directives, from what its code shows. It
// annotates an interface, or writes one for a concrete type, and asks what it cannot tell.
//
// The command redis operates a running fleet. Its -help explains it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator"
	// So that "go get -tool" also adds the modules that generated code needs.
	_ "github.com/cachewright/cachewright/runtime"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	// A run is short and most of what it allocates stays in use.
	debug.SetGCPercent(400)
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(args []string, stdout, stderr io.Writer) int {
	if len(args) > 0 && args[0] == "init" {
		return runInit(args[1:], stdout, stderr)
	}
	if len(args) > 0 && args[0] == "redis" {
		return runRedis(args[1:], stdout, stderr)
	}
	flags := flag.NewFlagSet("cachewright", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintln(stderr, "usage: cachewright [flags] [packages]\n       cachewright init [-type T] [package]")
		fmt.Fprintln(stderr, "       cachewright redis [flags] status|mode|invalidate")
		flags.PrintDefaults()
	}
	check := flags.Bool("check", false, "write nothing; print a diff and exit with 1 if the output is stale")
	explain := flags.Bool("explain", false,
		"write nothing; print each read's key and guards, and what each write drops")
	tags := flags.String("tags", "", "comma-separated build `tags`")
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return exitUsage
	}
	if slices.ContainsFunc(flags.Args(), func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
		fmt.Fprintln(stderr, "cachewright: put the flags before the packages")
		return exitUsage
	}

	config := generator.Config{Patterns: flags.Args(), Tags: *tags, GoFile: os.Getenv("GOFILE")}
	result, err := generator.Generate(config)
	if err == nil && !*check && !*explain {
		err = result.Write()
	}
	if err != nil {
		return fail(stderr, err)
	}

	for _, warning := range result.Warnings {
		fmt.Fprintf(stderr, "%s: warning: %s\n", warning.Pos, warning.Message)
	}
	for _, note := range result.Notes {
		fmt.Fprintf(stderr, "%s: %s\n", note.Pos, note.Message)
	}
	if len(result.Files) == 0 && len(result.Warnings) == 0 {
		fmt.Fprintln(stderr, "cachewright: warning: no interface in this build is marked //cache:repository")
	}
	if *explain {
		fmt.Fprint(stdout, result.Explain())
	}
	if *check {
		if diff := result.Diff(); diff != "" {
			fmt.Fprint(stdout, diff)
			fmt.Fprintln(stderr, "cachewright: the generated files are stale: run go generate")
			return exitFailed
		}
	}
	return 0
}

// fail prints err, and returns the exit status for it.
func fail(stderr io.Writer, err error) int {
	if problems, ok := errors.AsType[generator.Problems](err); ok {
		fmt.Fprintln(stderr, problems)
	} else {
		fmt.Fprintln(stderr, "cachewright:", err)
	}
	return exitFailed
}
