package main

import (
	"fmt"
	"slices"
	"strings"
)

// limit checks 300 links on two hosts, one of which has a rate limit of ten requests a second.
func limit(w *workspace) error {
	url, stop, err := w.site("-hosts", "2", "-rate", "10")
	if err != nil {
		return err
	}
	defer stop()
	var list strings.Builder
	for i := range 300 {
		fmt.Fprintf(&list, "%ssupplier/%d\n", strings.Replace(url, "127.0.0.1", fmt.Sprint("127.0.0.", 1+i%2), 1), i+1)
	}
	if err := w.write("links.txt", list.String()); err != nil {
		return err
	}
	report, took, err := w.runChecker("dogged", "check", "links.txt", "--delay", "0", "--format", "json")
	if err != nil {
		return err
	}
	results, err := readLinkResults(report)
	if err != nil {
		return err
	}
	stats, err := statsOf(url)
	working := len(slices.DeleteFunc(results, func(r linkResult) bool { return r.Status != "working" }))
	free := stats.Hosts[strings.Trim(strings.TrimPrefix(url, "http:"), "/")]
	fmt.Printf("%d of 300 working in %.1f s; %d answers of 429, %d requests too early; the free host was done in %.2f s\n",
		working, took.Seconds(), stats.Throttled, stats.Early, free.Last)
	return err
}
