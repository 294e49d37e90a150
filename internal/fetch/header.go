package fetch

import (
	"fmt"
	"net/http"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Trusts reports whether credentials given for one host may go to another: only
// the same one, or its own https port.
func Trusts(given, host string) bool {
	name, plain := strings.CutSuffix(given, ":80")
	return host == given || plain && host == name+":443"
}

// CheckHeader says what keeps a header from being sent. It never quotes the value.
func CheckHeader(name, value string) error {
	if !httpguts.ValidHeaderFieldName(name) {
		return fmt.Errorf("%.40q is not a header name", name)
	}
	if !httpguts.ValidHeaderFieldValue(value) {
		return fmt.Errorf("the value of header %s has a line break or a control character", name)
	}
	return nil
}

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
			header[name] = values[:len(values):len(values)]
		}
	}
	trusted := r.Hop == nil || Trusts(weburl.URL(r.URL).Host(), to.Host())
	for name, values := range r.Header {
		bodyDropped := r.Hop != nil && r.Hop.Get && strings.HasPrefix(name, "Content-")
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

// referrer follows a browser's default policy: another origin learns only ours,
// and a plain page learns nothing of a secure one.
func referrer(from, to weburl.URL) string {
	switch {
	case from == "" || from.Scheme() == "https" && to.Scheme() == "http":
		return ""
	case from.Origin() == to.Origin() && len(from) <= 4096:
		return string(from)
	}
	return from.Origin() + "/"
}
