package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"time"

	"github.com/cachewright/cachewright/generator"
)

// quietTime is how long init runs before it shows its steps.
const quietTime = 2 * time.Second

func runInit(args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("cachewright init", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintln(stderr, "usage: cachewright init [-type T] [package]")
		flags.PrintDefaults()
	}
	var config generator.InitConfig
	flags.StringVar(&config.Type, "type", "",
		"the interface to annotate, or the concrete `type` to write one for (default: all the package's stores)")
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

	steps, done := make(chan string), make(chan struct{})
	config.Progress = func(step string) { steps <- step }
	go func() {
		defer close(done)
		showProgress(stderr, steps, time.After(quietTime))
	}()
	report, err := generator.Init(config)
	close(steps)
	<-done
	if err != nil {
		return fail(stderr, err)
	}
	fmt.Fprint(stdout, report)
	return 0
}

// showProgress prints the step that is under way when the run gets late, and each one after that.
func showProgress(w io.Writer, steps <-chan string, late <-chan time.Time) {
	for current := "starting"; ; {
		select {
		case <-late:
			late = nil
		case step, more := <-steps:
			if !more {
				return
			}
			current = step
		}
		if late == nil {
			fmt.Fprintln(w, "cachewright:", current)
		}
	}
}
