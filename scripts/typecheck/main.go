// Command typecheck type-checks the module for each GOOS value that is given as an argument.
package main

import (
	"log"
	"os"

	"golang.org/x/tools/go/packages"
)

func main() {
	for _, system := range os.Args[1:] {
		all, err := packages.Load(&packages.Config{
			Mode: packages.LoadAllSyntax, Env: append(os.Environ(), "GOOS="+system),
		}, "./...")
		if err != nil {
			log.Fatal(err)
		}
		if packages.PrintErrors(all) > 0 {
			log.Fatalf("it would not build for %s", system)
		}
	}
}
