package main

import (
	"strings"
	"testing"
	"time"
)

func TestProgressShowsOnlyOnceARunIsLate(t *testing.T) {
	var out strings.Builder
	steps, late := make(chan string), make(chan time.Time)
	go func() {
		steps <- "first"
		steps <- "second"
		late <- time.Time{}
		steps <- "third"
		close(steps)
	}()
	showProgress(&out, steps, late)
	if want := "cachewright: second\ncachewright: third\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}
