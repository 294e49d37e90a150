package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
)

// large crawls 64 pages on 32 hosts. Each is some 63 KB of gzip that unpacks to 62 MiB.
func large(w *workspace) error {
	var page bytes.Buffer
	packer := gzip.NewWriter(&page)
	fmt.Fprint(packer, "<html><title>Large</title><p>")
	for range 62 {
		fmt.Fprint(packer, strings.Repeat("a", 1<<20))
	}
	if err := packer.Close(); err != nil {
		return err
	}
	spider := "name: large\npages:\n  start:\n    items: [{type: page, fields: {title: title}}]\nstart:\n"
	for range 32 {
		host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(page.Bytes())
		}))
		defer host.Close()
		spider += fmt.Sprintf("  - %s/1\n  - %[1]s/2\n", host.URL)
	}
	if err := w.write("large.yaml", spider+"expect: {max_failed: 0}\n"); err != nil {
		return err
	}
	for i, args := range [][]string{{"crawl", "--ignore-robots"}, {"crawl", "--ignore-robots", "--cache"}, {"replay"}} {
		m, err := w.run("dogged", append(args, "large.yaml", "--name", fmt.Sprint("large", min(i, 1)))...)
		if err != nil {
			return err
		}
		fmt.Printf("%-32s %.0f MB at most; %.1f s, %.1f s of CPU\n",
			strings.Join(args, " "), m.peakMB, m.wall.Seconds(), m.cpu.Seconds())
	}
	return nil
}
