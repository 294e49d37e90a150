package dogged_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged"
)

// flakySink commits its first batch, and reports an error all the same.
type flakySink struct {
	cursor string
	keys   []string
}

func (s *flakySink) Cursor(context.Context) (string, error) { return s.cursor, nil }

func (s *flakySink) Write(_ context.Context, batch dogged.Batch) error {
	if batch.After != s.cursor {
		return errors.New("the batch does not follow the cursor")
	}
	for _, item := range batch.Items {
		s.keys = append(s.keys, item.Key)
	}
	if s.cursor = batch.Cursor; batch.After == "" {
		return errors.New("the reply to the commit was lost")
	}
	return nil
}

func TestASinkHasEachItemOnce(t *testing.T) {
	site, options, remove := sampleSite(map[string]string{"/": "x"})
	defer remove()
	var want []string
	for i := range 1200 {
		want = append(want, strconv.Itoa(i))
	}
	sink := &flakySink{}
	spider := &dogged.Spider{Name: "s", Start: []string{site}, Sinks: map[string]dogged.Sink{"own": sink}, Handlers: dogged.Handlers{
		"start": func(_ context.Context, p *dogged.Page) error {
			for _, key := range want {
				_ = p.Emit("item", key, struct{}{})
			}
			return nil
		},
	}}
	for range 2 {
		if _, err := dogged.Run(t.Context(), spider, options); err != nil || !slices.Equal(sink.keys, want) {
			t.Fatalf("the sink has %d items, and the error is %v", len(sink.keys), err)
		}
	}
	options.Store = t.TempDir()
	if _, err := dogged.Run(t.Context(), spider, options); err == nil || !strings.Contains(err.Error(), "another crawl") {
		t.Errorf("a new crawl went on from the old one's cursor: %v", err)
	}
	options.Overwrite = true
	for range 2 {
		if _, err := dogged.Run(t.Context(), spider, options); err != nil || len(sink.keys) != 2*len(want) {
			t.Errorf("with Overwrite the sink has %d items, and the error is %v", len(sink.keys), err)
		}
	}

	restored := dogged.Options{Store: t.TempDir()}
	if err := os.CopyFS(restored.Store, os.DirFS(options.Store)); err != nil {
		t.Fatal(err)
	}
	options.Window, restored.Window = "second", "other"
	_, err := dogged.Run(t.Context(), spider, options)
	if _, restoredErr := dogged.Run(t.Context(), spider, restored); err != nil || restoredErr == nil {
		t.Errorf("a store from a backup went on from a later cursor: %v, %v", err, restoredErr)
	}
}

func TestANodeThatIsKeptNeverChanges(t *testing.T) {
	pages := map[string]string{}
	spider := &dogged.Spider{Name: "s"}
	for i := range 20 {
		pages[fmt.Sprint("/", i)] = fmt.Sprintf("<h1>/%d</h1>%s", i, strings.Repeat("<p>text", 3000))
	}
	site, options, remove := sampleSite(pages)
	defer remove()
	for path := range pages {
		spider.Start = append(spider.Start, site+path)
	}
	texts := map[string]func() string{}
	spider.Handlers = dogged.Handlers{"start": func(_ context.Context, p *dogged.Page) error {
		node := p.All("h1")[0].Node()
		texts[p.URL] = func() string { return node.FirstChild.Data }
		return nil
	}}
	if _, err := dogged.Run(t.Context(), spider, options); err != nil || len(texts) != len(pages) {
		t.Fatal(err)
	}
	for url, text := range texts {
		if site+text() != url {
			t.Errorf("the node of %s now has %q", url, text())
		}
	}
}

// retryingSink retries the crawl's pages when it is first given an item. By then a crawl of one page has nothing left to fetch.
type retryingSink struct {
	dogged.SweepOptions
	cursor string
}

func (s *retryingSink) Cursor(context.Context) (string, error) { return s.cursor, nil }

func (s *retryingSink) Write(ctx context.Context, batch dogged.Batch) (err error) {
	if s.cursor = batch.Cursor; batch.After == "" {
		_, err = dogged.Sweep(ctx, s.SweepOptions, func(dogged.StoredRequest) dogged.Decision { return dogged.Decision{Retry: true} })
	}
	return err
}

func TestRequestsThatComeAsARunEndsAreFetched(t *testing.T) {
	site, options, remove := sampleSite(map[string]string{"/": "x"})
	defer remove()
	handled := 0
	result, err := dogged.Run(t.Context(), &dogged.Spider{
		Name: "s", Start: []string{site},
		Sinks: map[string]dogged.Sink{"own": &retryingSink{SweepOptions: dogged.SweepOptions{Store: options.Store, Name: "s", Reason: "late"}}},
		Handlers: dogged.Handlers{"start": func(_ context.Context, p *dogged.Page) error {
			handled++
			return p.Emit("item", "a", struct{}{})
		}},
	}, options)
	if err != nil || result.Pending != 0 || handled != 2 {
		t.Errorf("the page was handled %d times: %+v, %v", handled, result, err)
	}
}
