package fetch

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// FormType is the content type of a submitted form.
const FormType = "application/x-www-form-urlencoded"

// Trusts reports whether credentials given for one host may be sent to another. They may go only to the same host, or from
// port 80 to port 443 of the same name.
func Trusts(given, host string) bool {
	name, plain := strings.CutSuffix(given, ":80")
	return host == given || plain && host == name+":443"
}

// CheckHeader returns an error if a header cannot be sent. The error never quotes the value, which may be a secret.
func CheckHeader(name, value string) error {
	if !httpguts.ValidHeaderFieldName(name) {
		return fmt.Errorf("%.40q is not a header name", name)
	}
	if !httpguts.ValidHeaderFieldValue(value) {
		return fmt.Errorf("the value of header %s has a line break or a control character", name)
	}
	return nil
}

// header builds the headers for sending r to a URL, which differs from r.URL after a redirect. The request's secrets and
// its Host header do not follow a redirect to a host that [Trusts] rejects.
func (c *Client) header(r *crawl.Request, to weburl.URL) (http.Header, error) {
	header := http.Header{
		"Accept":          {"text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"},
		"Accept-Encoding": {acceptEncoding},
	}
	if referrer := referrer(weburl.URL(r.Referrer), to); referrer != "" {
		header["Referer"] = []string{referrer}
	}
	if c.Headers != nil {
		for name, values := range c.Headers(to.Host()) {
			header[name] = slices.Clip(values)
		}
	}
	trusted := r.Hop == nil || Trusts(weburl.URL(r.URL).Host(), to.Host())
	for name, values := range r.Header {
		bodyDropped := r.Hop != nil && r.Hop.Get && (strings.HasPrefix(name, "Content-") || name == "Origin")
		if !bodyDropped && (trusted || !secret.IsName(name) && name != "Host") {
			header[name] = values
		}
	}
	for name, variable := range r.Secrets {
		value, ok := os.LookupEnv(variable)
		if !ok {
			return nil, fmt.Errorf("header %s needs the environment variable %s; set it, then run the same command again",
				name, variable)
		}
		if err := CheckHeader(name, value); err != nil {
			return nil, err
		}
		if trusted {
			header.Set(name, value)
		}
	}
	return header, nil
}

// referrer returns the Referer header under a browser's default policy. A request to another origin gets only the referring
// origin, and a request from https to http gets no header.
func referrer(from, to weburl.URL) string {
	switch {
	case from == "" || from.Scheme() == "https" && to.Scheme() == "http":
		return ""
	case from.Origin() == to.Origin() && len(from) <= 4096:
		return string(from)
	}
	return from.Origin() + "/"
}
