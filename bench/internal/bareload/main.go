// Bareload type-checks packages with go/packages and prints how many: the least that a generator can do.
package main

import (
	"fmt"
	"log"
	"os"

	"golang.org/x/tools/go/packages"
)

func main() {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, os.Args[1:]...)
	if err != nil {
		log.Fatal(err)
	}
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			log.Fatal(pkg.Errors[0])
		}
	}
	fmt.Print(len(loaded))
}
