package dogged

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Request is a page to fetch. Only URL is needed.
type Request struct {
	// URL may be relative to the page.
	URL string
	// Label names the handler. The default is that of the page.
	Label string
	// Method is GET by default.
	Method string
	Body   []byte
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
	link, err := p.link(r)
	if err != nil {
		return p.note(fmt.Errorf("enqueue a request: %w", err))
	}
	p.yield.Links = append(p.yield.Links, link)
	return nil
}

func (p *Page) link(r Request) (*crawl.Request, error) {
	u, err := p.document.Resolve(r.URL)
	if err != nil {
		return nil, err
	}
	link := &crawl.Request{
		URL: string(u), Label: cmp.Or(r.Label, p.request.Label), Method: strings.ToUpper(r.Method),
		Body: bytes.Clone(r.Body), Header: http.Header{}, Secrets: maps.Clone(r.Secrets),
		Priority: r.Priority, NotBefore: r.NotBefore,
	}
	if link.OwnKey = r.Key != ""; link.OwnKey {
		link.Key = weburl.OwnKey(r.Key)
	}
	if !r.NotBefore.After(time.Now()) {
		link.NotBefore = time.Time{}
	}
	if r.Method != "" && !httpguts.ValidHeaderFieldName(r.Method) { // both are HTTP tokens
		return nil, fmt.Errorf("%.40q is not an HTTP method", r.Method)
	}
	for name, value := range r.Headers {
		link.Header.Set(name, value)
		err = cmp.Or(err, fetch.CheckHeader(name, value))
	}
	for name := range r.Secrets {
		err = cmp.Or(err, fetch.CheckHeader(name, ""))
	}
	if r.Data != nil && err == nil {
		if link.Data, err = crawl.Marshal(r.Data); len(link.Data) > p.env.MaxData {
			err = fmt.Errorf("its data takes %d bytes and the limit is %d (--max-data)", len(link.Data), p.env.MaxData)
		}
	}
	if len(u) > p.env.MaxURL {
		err = fmt.Errorf("its URL has %d bytes and the limit is %d (--max-url)", len(u), p.env.MaxURL)
	}
	if link.Download = r.Download; r.Download {
		link.Label = cmp.Or(r.Label, crawl.FileType)
		return link, err
	}
	return link, cmp.Or(err, p.spider.checkLabel(link.Label))
}
