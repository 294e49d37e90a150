package dogged

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// Request is a page to fetch. Only URL is needed.
type Request struct {
	// URL may be relative to the page.
	URL string
	// Label names the handler. The default is that of the page.
	Label string
	// Method is GET by default, or POST if there is a body.
	Method string
	// Body is sent as it is. JSON and Form are encoded, and set the content type. Give one at most.
	Body []byte
	JSON any
	Form url.Values
	// Headers are stored with the request. One whose name suggests a credential
	// does not follow a redirect to another host.
	Headers map[string]string
	// Secrets are headers whose values are read, when the request is sent, from
	// the environment variables named here. Only the names are stored, and the
	// values go only to the URL's own host.
	Secrets map[string]string
	// Data is kept as JSON for the handler, which reads it with [Page.Data].
	Data any
	// Priority puts the request ahead of those with a lower one.
	Priority int
	// NotBefore holds the request back until then.
	NotBefore time.Time
	// Key tells requests apart in place of their method, URL and body. A request
	// whose key the crawl has already seen is not fetched again.
	Key string
	// Download saves the body under [Options.Files] and calls no handler. Label is
	// then the type of the [File] item that records it: "file" by default.
	Download bool
}

// File is the value of a download's item, whose key is its request's.
type File struct {
	// URL is the one that was asked for, before any redirect.
	URL string `json:"url"`
	// Path is where the file is, below [Options.Files], with forward slashes.
	Path        string `json:"path"`
	Size        int64  `json:"size"`
	SHA256      string `json:"sha256"`
	ContentType string `json:"content_type"`
	// Page is the page that first linked to it.
	Page string `json:"page"`
}

// Enqueue queues a request, unless it is out of scope or already known. A
// request that cannot be sent is an error, and fails the page.
func (p *Page) Enqueue(r Request) error {
	if err := p.enqueue(r); err != nil {
		return p.fail(fmt.Errorf("enqueue a request: %w", err))
	}
	return nil
}

func (p *Page) enqueue(r Request) error {
	u, err := p.builder.Document.Resolve(r.URL)
	if err != nil {
		return err
	}
	if len(u) > p.builder.Env.MaxURL {
		return fmt.Errorf("its URL has %d bytes and the limit is %d (--max-url)", len(u), p.builder.Env.MaxURL)
	}
	t, data, err := r.template(p.spider, p.builder.Response.Request.Label)
	if err != nil {
		return err
	}
	t.Literal = true
	return p.builder.Enqueue(&t, u, template.Values{Data: data})
}

// template copies what the caller may go on to change. Label is the default.
func (r Request) template(s *Spider, label string) (b template.Request, data []byte, err error) {
	b = template.Request{
		URL: r.URL, Method: r.Method, Label: cmp.Or(r.Label, label), Key: r.Key, Priority: r.Priority, Headers: r.Headers,
		Secrets: maps.Clone(r.Secrets), NotBefore: r.NotBefore, Download: r.Download, Body: bytes.Clone(r.Body), Form: r.Form,
	}
	if r.JSON != nil {
		b.JSON, err = rawjson.Marshal(r.JSON)
	}
	if r.Data != nil && err == nil {
		data, err = rawjson.Marshal(r.Data)
	}
	if r.Download {
		b.Label = cmp.Or(r.Label, crawl.FileType)
	} else {
		err = cmp.Or(err, s.checkLabel(b.Label))
	}
	return b, data, cmp.Or(err, b.Check())
}
