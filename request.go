package dogged

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Request describes a page to fetch. Only URL is required.
type Request struct {
	// URL may be relative to the page.
	URL string
	// Label names the handler. The default is the label of the current page.
	Label string
	// Method is GET by default, or POST if there is a body.
	Method string
	// Body is sent unchanged. JSON and Form are encoded as the body, and set the content type. Set at most one of the three.
	Body []byte
	JSON any
	Form url.Values
	// Headers are stored with the request. A header whose name suggests a credential is not sent after a redirect to
	// another host.
	Headers map[string]string
	// Secrets maps header names to environment variables, which are read when the request is sent. Only the names are
	// stored, and the values are sent only to the host of URL.
	Secrets map[string]string
	// Data is stored as JSON for the handler, which reads it with [Page.Data].
	Data any
	// Priority puts the request ahead of requests with a lower priority.
	Priority int
	// NotBefore is the earliest time at which the request may be sent.
	NotBefore time.Time
	// Key identifies the request, instead of its method, URL and body. A request whose key the window already has is not
	// fetched again.
	Key string
	// Download saves the body under [Options.Files] and calls no handler. Label is then the type of the [File] item that
	// records the download, and defaults to "file".
	Download bool
}

// File is the value of the item that records a download. The item has the same key as the download's request.
type File struct {
	// URL is the URL that was requested, before any redirect.
	URL string `json:"url"`
	// Path is the file's location relative to [Options.Files], with forward slashes.
	Path        string `json:"path"`
	Size        int64  `json:"size"`
	SHA256      string `json:"sha256"`
	ContentType string `json:"content_type"`
	// Page is the URL of the page that first linked to the file.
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
	u, err := p.resolve(r.URL)
	if err != nil {
		return err
	}
	if !r.Download && p.builder.Env.Render[cmp.Or(r.Label, p.Label)] != nil {
		u += weburl.URL(weburl.Route(r.URL))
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

// Submit queues the request that a browser would send for each match: a form, a form's submit button, or a link of ASP.NET that
// posts back. The form's hidden fields are sent too. r.Form has the values to enter first, and r has no URL, method or
// other body. A button that is disabled is passed over. Any other match fails the page.
func (p *Page) Submit(selector string, r Request) error {
	if r.URL+r.Method != "" || r.Body != nil || r.JSON != nil {
		return p.fail(errors.New("submit: the form says what is sent, and where; give values in Form"))
	}
	fill := r.Form
	r.Form = nil
	t, data, err := r.template(p.spider, p.Label)
	t.Literal = true
	root := p.root().lock()
	defer root.unlock()
	for _, match := range root.matches(selector) {
		if err == nil {
			err = p.builder.Submit(&t, match, fill, template.Values{Data: data})
		}
	}
	return p.fail(err)
}

// template converts r to the internal form, and returns its Data as JSON. It copies the values that the caller might
// change later. The label is used if r has none.
func (r Request) template(s *Spider, label string) (t template.Request, data []byte, err error) {
	t = template.Request{
		URL: r.URL, Method: r.Method, Label: cmp.Or(r.Label, label), Key: r.Key, Priority: r.Priority, Headers: r.Headers,
		Secrets: maps.Clone(r.Secrets), NotBefore: r.NotBefore, Download: r.Download, Body: bytes.Clone(r.Body), Form: r.Form,
	}
	if r.JSON != nil {
		t.JSON, err = rawjson.Marshal(r.JSON)
	}
	if r.Data != nil && err == nil {
		data, err = rawjson.Marshal(r.Data)
	}
	if r.Download {
		t.Label = cmp.Or(r.Label, crawl.FileType)
	} else {
		err = cmp.Or(err, s.checkLabel(t.Label))
	}
	return t, data, cmp.Or(err, t.Check())
}
