package dogged

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Sample is a saved page for [Try]. Only Body is required.
type Sample struct {
	Body []byte
	// URL is the page's URL, against which its links are resolved. The default is "https://example.com/".
	URL string
	// Label names the handler. The default is "start".
	Label  string
	Header http.Header
	// Data is the data of the page's request, which the handler reads with [Page.Data].
	Data any
	// Args override the defaults of the spider's arguments.
	Args map[string]string
}

// Trial is what a handler produced from a [Sample].
type Trial struct {
	// Items have been through the pipeline.
	Items []Item
	// Requests have absolute URLs, and have not been checked against the scope. Their Data is a [json.RawMessage].
	Requests []Request
	// State has the JSON of each value that was set or added to.
	State map[string]json.RawMessage
	// Unmatched are the selectors that matched nothing.
	Unmatched []string
}

// Try runs a handler on a saved page, with no network and no store. It is meant for unit tests. It returns the error that
// would fail the page in a crawl.
func Try(ctx context.Context, spider *Spider, sample Sample) (trial Trial, err error) {
	u, _, err := weburl.Parse(cmp.Or(sample.URL, "https://example.com/"))
	request := &crawl.Request{URL: string(u), Label: cmp.Or(sample.Label, crawl.StartLabel)}
	if err == nil && sample.Data != nil {
		request.Data, err = rawjson.Marshal(sample.Data)
	}
	if err != nil {
		return trial, err
	}
	env := spider.tryEnv(sample.Args)
	var trace extract.Trace
	p := newPage(extract.WithTrace(ctx, &trace), spider, env,
		&crawl.Response{Request: request, URL: request.URL, Status: http.StatusOK, Header: sample.Header, Body: sample.Body})
	p.emitted = &trial.Items
	yield, err := p.handle(nil)
	trial.Unmatched, trial.State = trace.Unmatched(), map[string]json.RawMessage{}
	for _, link := range yield.Links {
		trial.Requests = append(trial.Requests, publicRequest(link))
	}
	for _, change := range yield.StateChanges {
		value, changeErr := change.Apply(trial.State[change.Name])
		trial.State[change.Name], err = value, cmp.Or(err, changeErr)
	}
	return trial, err
}

func publicRequest(link *crawl.Request) Request {
	r := Request{
		URL: link.URL, Label: link.Label, Method: link.Method, Body: link.Body, Secrets: link.Secrets,
		Priority: link.Priority, NotBefore: link.NotBefore, Download: link.Download,
	}
	if link.Data != nil {
		r.Data = json.RawMessage(link.Data)
	}
	for name := range link.Header {
		if r.Headers == nil {
			r.Headers = map[string]string{}
		}
		r.Headers[name] = link.Header.Get(name)
	}
	return r
}
