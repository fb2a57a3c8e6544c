package main

import (
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/cachewright/cachewright/generator"
)

func runInit(args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("cachewright init", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintln(stderr, "usage: cachewright init [-type T] [package]")
		flags.PrintDefaults()
	}
	var config generator.InitConfig
	flags.StringVar(&config.Type, "type", "", "the interface to annotate, or the concrete `type` to write one for (default: the package's only store)")
	flags.StringVar(&config.Tags, "tags", "", "comma-separated build `tags`")
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return exitUsage
	}
	if flags.NArg() > 1 {
		fmt.Fprintln(stderr, "cachewright: init takes one package, after its flags")
		return exitUsage
	}
	config.Package = flags.Arg(0)

	report, err := generator.Init(config)
	if err != nil {
		return fail(stderr, err)
	}
	fmt.Fprint(stdout, report)
	return 0
}
