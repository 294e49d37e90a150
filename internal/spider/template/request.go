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

// Request describes requests. Its URL, key, headers, and body of whichever kind may refer to values.
type Request struct {
	URL, Method, Label, Key string
	Priority                int
	Headers                 map[string]string
	Secrets                 map[string]string
	NotBefore               time.Time
	Download                bool
	// Body can refer only to arguments, since nothing says how to escape for it.
	Body []byte
	JSON []byte
	Form url.Values
	// Literal says that nothing in it is a reference.
	Literal bool
}

// Check says what keeps requests from being made, whatever the values.
func (b *Request) Check() (err error) {
	if b.Method != "" && !httpguts.ValidHeaderFieldName(b.Method) { // both are HTTP tokens
		return fmt.Errorf("%.40q is not an HTTP method", b.Method)
	}
	if len(slices.DeleteFunc([]bool{b.Body != nil, b.JSON != nil, b.Form != nil}, func(has bool) bool { return !has })) > 1 {
		return errors.New("a request has one body; give it as it is, as JSON or as a form")
	}
	for name := range b.Secrets {
		err = cmp.Or(err, fetch.CheckHeader(name, ""))
	}
	return err
}

// Names returns the names that it refers to.
func (b *Request) Names() []string {
	texts := slices.AppendSeq([]string{b.URL, b.Key, string(b.Body), string(b.JSON)}, maps.Values(b.Headers))
	for _, values := range b.Form {
		texts = append(texts, values...)
	}
	return Names(strings.Join(texts, "\n"))
}

// Fill makes a request for u, which carries the data of the values.
func (b *Request) Fill(u weburl.URL, v Values) (_ *crawl.Request, err error) {
	text := func(v Values, template string) string {
		if b.Literal {
			return template
		}
		filled, missing := v.Text(template)
		err = cmp.Or(err, missing)
		return filled
	}
	r := &crawl.Request{
		URL: string(u), Method: strings.ToUpper(b.Method), Label: b.Label, Priority: b.Priority,
		Download: b.Download, Data: v.Data, Secrets: b.Secrets,
	}
	if b.NotBefore.After(time.Now()) {
		r.NotBefore = b.NotBefore
	}
	r.CustomKey = b.Key != ""
	if r.CustomKey {
		r.Key = weburl.CustomKey(text(v, b.Key))
	}
	switch {
	case b.JSON != nil:
		r.Header, r.Body = bodyOf("application/json"), b.JSON
		if !b.Literal {
			var missing error
			r.Body, missing = v.JSON(nil, gjson.ParseBytes(b.JSON))
			err = cmp.Or(err, missing)
		}
		r.Header.Set("Accept", "application/json, */*;q=0.8")
	case b.Form != nil:
		form := url.Values{}
		for name, values := range b.Form {
			for _, value := range values {
				form.Add(name, text(v, value))
			}
		}
		r.Header, r.Body = bodyOf(FormType), []byte(form.Encode())
	case b.Body != nil:
		r.Body = []byte(text(Values{Args: v.Args}, string(b.Body)))
	}
	if r.Method == "" && r.Body != nil {
		r.Method = http.MethodPost
	}
	if r.Header == nil && len(b.Headers) > 0 {
		r.Header = http.Header{}
	}
	for name, value := range b.Headers {
		value = text(v, value)
		r.Header.Set(name, value)
		err = cmp.Or(err, fetch.CheckHeader(name, value))
	}
	return r, err
}

// FormType is the content type of a form.
const FormType = "application/x-www-form-urlencoded"

func bodyOf(contentType string) http.Header { return http.Header{"Content-Type": {contentType}} }

// CheckSize refuses a request that carries too much.
func CheckSize(r *crawl.Request, maxData int) error {
	if len(r.Data) > maxData {
		return crawl.Limitf("its data takes %d bytes and the limit is %d (--max-data)", len(r.Data), maxData)
	}
	return nil
}
