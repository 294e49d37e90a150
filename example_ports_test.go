package dogged_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/dogged-crawler/dogged"
	"golang.org/x/net/html"
)

// sampleSite serves pages by path, and returns options with a store of their own.
func sampleSite(pages map[string]string) (url string, options dogged.Options, remove func()) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page, ok := pages[r.URL.Path]; !ok {
			http.NotFound(w, r)
		} else if strings.HasPrefix(page, "/") {
			http.Redirect(w, r, page, http.StatusFound)
		} else {
			fmt.Fprint(w, "<!doctype html>", page)
		}
	}))
	store, _ := os.MkdirTemp("", "store")
	return site.URL, dogged.Options{Store: store, Concurrency: 1}, func() {
		site.Close()
		_ = os.RemoveAll(store)
	}
}

// Every link down to a depth, with the page that it was found on.
func Example_linksToADepth() {
	site, options, remove := sampleSite(map[string]string{
		"/": `<a href=/old>.</a>`, "/old": "/new", "/new": `<a href=/deep>.</a><a href=/deeper>.</a>`,
	})
	defer remove()

	options.MaxDepth = 1
	_, err := dogged.Run(context.Background(), &dogged.Spider{Name: "links", Start: []string{site}, Handlers: dogged.Handlers{
		"start": func(_ context.Context, p *dogged.Page) error {
			line := fmt.Sprintf("%s as %s from [%s], attempt %d: %s", p.URL, p.FirstURL, p.Referrer, p.Attempt, p.Attrs("a", "href"))
			fmt.Println(strings.ReplaceAll(line, site, ""))
			p.Follow("a", "start")
			return nil
		},
	}}, options)
	status, statusErr := dogged.Status(options.Store, "links")
	fmt.Println(status.State, status.Done, err, statusErr)
	// Output:
	// / as / from [], attempt 1: [/old]
	// /new as /old from [/], attempt 1: [/deep /deeper]
	// finished 2 <nil> <nil>
}

// A thread of comments as a tree, which the program then reads back.
func ExampleItems() {
	site, options, remove := sampleSite(map[string]string{"/": `<ul id=thread>
		<li><b>ada</b><p>Tea?<p>Or coffee?<ul><li><b>bob</b><i class=edited></i><p>Tea.</ul></ul>`})
	defer remove()

	type comment struct {
		Author  string
		Text    []string
		Edited  bool
		Replies []comment
	}
	var read func(li dogged.Element) comment
	read = func(li dogged.Element) comment {
		c := comment{Author: li.Text("./b"), Text: li.Texts("./p"), Edited: li.Exists("./i")}
		for _, reply := range li.All("./ul/li") {
			c.Replies = append(c.Replies, read(reply))
		}
		return c
	}
	ctx := context.Background()
	result, err := dogged.Run(ctx, &dogged.Spider{Name: "thread", Start: []string{site}, Handlers: dogged.Handlers{
		"start": func(_ context.Context, p *dogged.Page) error {
			return p.Emit("comment", "", read(p.First("#thread > li")))
		},
	}}, options)
	fmt.Println(result.Items, err)
	for item, err := range dogged.Items[comment](ctx, dogged.View{Store: options.Store, Name: result.Name, Type: "comment"}) {
		fmt.Println(item.Value, err)
	}
	// Output:
	// 1 <nil>
	// {ada [Tea? Or coffee?] false [{bob [Tea.] true []}]} <nil>
}

// A spider file takes a table of prices to CSV, and Go adds what stands around the table.
func ExampleLoadSpider() {
	site, options, remove := sampleSite(map[string]string{"/": `<section id=teas><h2>Teas</h2>
		<table><tr><th>Name<th>Price<tr><td>Green<td>2.50<tr><td>Sold out<td>0</table><p>In euros<!-- net --></section>`})
	defer remove()
	file := filepath.Join(options.Store, "prices.yaml")
	_ = os.WriteFile(file, []byte("name: prices\nstart: "+site+"\npages: {start: {items: {type: price, table: table}}}"), 0o600)

	spider, err := dogged.LoadSpider(file)
	if err != nil {
		fmt.Println(err)
		return
	}
	spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
		table := p.First("table")
		if last := table.Next().Node().LastChild; last.Type == html.CommentNode {
			fmt.Printf("%s %s, %s:%s%v\n", table.Parent().Tag(), table.Previous().Text(""), table.Next().Text(""), last.Data, table.Next().Next().Exists(""))
		}
		return nil
	}
	spider.Pipeline = append(spider.Pipeline, func(_ context.Context, item *dogged.Item) error {
		if item.Value.(map[string]any)["Price"] == "0" {
			return dogged.ErrDrop
		}
		return nil
	})
	output := filepath.Join(options.Store, "out", "prices.csv")
	options.Output = []string{output + "#meta=false"}
	_, err = dogged.Run(context.Background(), spider, options)
	written, _ := os.ReadFile(output)
	fmt.Println(strings.Fields(string(written)), err)
	// Output:
	// section Teas, In euros: net false
	// [Name,Price Green,2.50] <nil>
}
