package template

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Request is a template for requests. Its URL, key, header values and body may contain ${name} references.
type Request struct {
	URL, Method, Label, Key string
	Priority                int
	Headers                 map[string]string
	Secrets                 map[string]string
	NotBefore               time.Time
	Download                bool
	// Body may refer to arguments but not to crawled data, because its format, and so the way to escape for it, is unknown.
	Body []byte
	JSON []byte
	Form url.Values
	// Literal turns references off, so that ${name} is sent as it is.
	Literal bool
}

// Check returns an error if the template cannot make a valid request, whatever values it is filled with.
func (t *Request) Check() (err error) {
	if t.Method != "" && !httpguts.ValidHeaderFieldName(t.Method) { // both are HTTP tokens
		return fmt.Errorf("%.40q is not an HTTP method", t.Method)
	}
	if len(slices.DeleteFunc([]bool{t.Body != nil, t.JSON != nil, t.Form != nil}, func(has bool) bool { return !has })) > 1 {
		return errors.New("a request has one body; give it as it is, as JSON or as a form")
	}
	for name := range t.Secrets {
		err = cmp.Or(err, fetch.CheckHeader(name, ""))
	}
	return err
}

// HasBody reports whether the template has a body, in any of its three forms.
func (t *Request) HasBody() bool { return t.Body != nil || t.JSON != nil || t.Form != nil }

// Names returns the names that the template refers to.
func (t *Request) Names() []string {
	texts := slices.AppendSeq([]string{t.URL, t.Key, string(t.Body), string(t.JSON)}, maps.Values(t.Headers))
	for _, values := range t.Form {
		texts = append(texts, values...)
	}
	return Names(strings.Join(texts, "\n"))
}

// Fill makes a request for u from the template, with v.Data as its data. It does not read t.URL: the caller fills that in
// with [Values.URL] and resolves it, or takes u from a link.
func (t *Request) Fill(u weburl.URL, v Values) (_ *crawl.Request, err error) {
	text := func(v Values, template string) string {
		if t.Literal {
			return template
		}
		filled, missing := v.Text(template)
		err = cmp.Or(err, missing)
		return filled
	}
	r := &crawl.Request{
		URL: string(u), Method: strings.ToUpper(t.Method), Label: t.Label, Priority: t.Priority,
		Download: t.Download, Data: v.Data, Secrets: t.Secrets,
	}
	if t.NotBefore.After(time.Now()) {
		r.NotBefore = t.NotBefore
	}
	r.CustomKey = t.Key != ""
	if r.CustomKey {
		r.Key = weburl.CustomKey(text(v, t.Key))
	}
	switch {
	case t.JSON != nil:
		r.Header, r.Body = contentTypeHeader("application/json"), t.JSON
		if !t.Literal {
			var missing error
			r.Body, missing = v.JSON(nil, gjson.ParseBytes(t.JSON))
			err = cmp.Or(err, missing)
		}
		r.Header.Set("Accept", "application/json, */*;q=0.8")
	case t.Form != nil:
		form := url.Values{}
		for name, values := range t.Form {
			for _, value := range values {
				form.Add(name, text(v, value))
			}
		}
		r.Header, r.Body = contentTypeHeader(fetch.FormType), []byte(form.Encode())
	case t.Body != nil:
		r.Body = []byte(text(Values{Args: v.Args}, string(t.Body)))
	}
	if r.Method == "" && r.Body != nil {
		r.Method = http.MethodPost
	}
	if r.Header == nil && len(t.Headers) > 0 {
		r.Header = http.Header{}
	}
	for name, value := range t.Headers {
		value = text(v, value)
		r.Header.Set(name, value)
		err = cmp.Or(err, fetch.CheckHeader(name, value))
	}
	return r, err
}

func contentTypeHeader(contentType string) http.Header {
	return http.Header{"Content-Type": {contentType}}
}

// CheckSize returns a [crawl.LimitError] if the request's data is longer than maxData bytes.
func CheckSize(r *crawl.Request, maxData int) error {
	if len(r.Data) > maxData {
		return crawl.Limitf("its data takes %d bytes and the limit is %d (--max-data)", len(r.Data), maxData)
	}
	return nil
}
