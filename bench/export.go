package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
)

const rowsSpider = `
name: rows
start: %s/0
pages:
  start:
    follow: a
    items: {type: row, css: li, key: id, fields: {id: {attr: id}, name: b, text: p}}
`

// export fills a store with items by running a real crawl, and then measures exporting them in each format.
func export(w *workspace) error {
	const perPage = 2000
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/"))
		for i := page * perPage; i < min(*items, (page+1)*perPage); i++ {
			fmt.Fprintf(out,
				`<li id="%d"><b>Müller &amp; Söhne %d</b><p>Orders placed before noon ship the same day, from depot %x</li>`,
				i, i, i*7919)
		}
		if (page+1)*perPage < *items {
			fmt.Fprintf(out, `<a href="%d">`, page+1)
		}
	}))
	defer site.Close()
	if err := w.write("rows.yaml", fmt.Sprintf(rowsSpider, site.URL)); err != nil {
		return err
	}
	if _, err := w.run("dogged", "crawl", "rows.yaml", "--ignore-robots"); err != nil {
		return err
	}
	fmt.Println("format     time   peak memory  size")
	for format := range strings.FieldsSeq("jsonl json csv tsv xml jsonl.gz jsonl.zst parquet sqlite") {
		c, err := w.run("dogged", "export", "-o", "out."+format)
		if err != nil {
			return err
		}
		file, err := os.Stat(w.path("out." + format))
		if err != nil {
			return err
		}
		fmt.Printf("%-9s  %4.1fs  %8.0f MB  %4d MB\n", format, c.wall.Seconds(), c.peakMB, file.Size()/1e6)
	}
	return nil
}
