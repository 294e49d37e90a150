// Command colly is the supplier crawl in Colly, all in memory: colly URL STATE_DIR OUT.jsonl CONCURRENCY.
// With the fifth argument "all" it follows every link on the host and writes one line a page. With "fields" it takes five
// fields from each page that the first links to.
package main

import (
	"bufio"
	"encoding/json"
	"log"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/gocolly/colly/v2"
)

func main() {
	start, err := url.Parse(os.Args[1])
	check(err)
	file, err := os.Create(os.Args[3])
	check(err)
	concurrency, err := strconv.Atoi(os.Args[4])
	check(err)

	var mu sync.Mutex
	out := bufio.NewWriter(file)
	emit := func(item any) {
		mu.Lock()
		defer mu.Unlock()
		check(json.NewEncoder(out).Encode(item))
	}
	follow := func(e *colly.HTMLElement) {
		href, _, _ := strings.Cut(e.Attr("href"), "#")
		if href != "" {
			_ = e.Request.Visit(href) // fails for links already seen or off the host
		}
	}

	c := colly.NewCollector(colly.Async())
	check(c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: concurrency}))
	switch os.Args[len(os.Args)-1] {
	case "fields":
		c.AllowedDomains = []string{start.Hostname()}
		c.OnHTML("html", func(e *colly.HTMLElement) {
			if e.Request.URL.Path == start.Path {
				e.ForEach("a.page", func(_ int, a *colly.HTMLElement) { follow(a) })
				return
			}
			emit(map[string]any{
				"url":         e.Request.URL.String(),
				"title":       e.DOM.Find("title").First().Text(),
				"h1":          e.DOM.Find("h1").First().Text(),
				"description": e.ChildAttr(`meta[name="description"]`, "content"),
				"headings":    e.ChildTexts("h2"),
				"links":       e.ChildAttrs("a[href]", "href"),
			})
		})
	case "all":
		c.AllowedDomains = []string{start.Hostname()}
		c.OnHTML("a[href]", follow)
		c.OnHTML("head > title", func(e *colly.HTMLElement) {
			emit(map[string]string{"url": e.Request.URL.String(), "title": e.Text})
		})
	default:
		c.OnHTML("a.category, a.next, a.supplier", func(e *colly.HTMLElement) {
			if !strings.HasPrefix(e.Request.URL.Path, "/supplier/") {
				follow(e)
			}
		})
		c.OnHTML("article.supplier", func(e *colly.HTMLElement) {
			emit(map[string]string{"id": e.Attr("data-id"), "name": e.ChildText("h1"), "phone": e.ChildText(".phone")})
		})
	}
	check(c.Visit(start.String()))
	c.Wait()
	check(out.Flush())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
