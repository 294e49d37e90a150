// Command fetch gives an upper bound on any crawler's speed: it only downloads a given list of pages, and discards the
// bodies. Its arguments are URL FILE OUT CONCURRENCY. FILE has a path on each line, and OUT is unused.
package main

import (
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
)

func main() {
	list, err := os.ReadFile(os.Args[2])
	check(err)
	concurrency, err := strconv.Atoi(os.Args[4])
	check(err)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: concurrency}}
	paths := make(chan string, concurrency)
	var workers sync.WaitGroup
	for range concurrency {
		workers.Go(func() {
			for path := range paths {
				response, err := client.Get(os.Args[1] + path)
				check(err)
				_, err = io.Copy(io.Discard, response.Body)
				check(err)
				check(response.Body.Close())
			}
		})
	}
	for path := range strings.FieldsSeq(string(list)) {
		paths <- path
	}
	close(paths)
	workers.Wait()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
