// Command scratchdb runs a throwaway PostgreSQL with its default settings, for
// the benchmarks. It prints the URL, and cleans up when it is interrupted.
package main

import (
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

func main() {
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt)
	server, err := pgtest.Start()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(server.URL())
	<-interrupted
	if err := server.Stop(); err != nil {
		log.Fatal(err)
	}
}
