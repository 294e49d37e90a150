package fetch

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/dogged-crawler/dogged/internal/weburl"
)

func wireURL(u weburl.URL) *url.URL {
	raw, query, hasQuery := strings.Cut(u.PathAndQuery(), "?")
	path, err := url.PathUnescape(raw)
	if err != nil {
		path = raw
	}
	return &url.URL{
		Scheme: u.Scheme(), Host: u.Authority(), Path: path, RawPath: raw,
		RawQuery: query, ForceQuery: hasQuery && query == "",
	}
}

// withVerbatimPath keeps net/url from escaping a path again that a browser would send
// as it is, such as one with a | or a lone %.
func withVerbatimPath(request *http.Request, viaHTTPProxy bool) *http.Request {
	u := *request.URL
	if u.RawPath == "" || u.EscapedPath() == u.RawPath {
		return request
	}
	if path, err := url.PathUnescape(u.RawPath); u.Path != u.RawPath && (err != nil || path != u.Path) {
		return request // middleware gave it another path
	}
	u.Opaque = u.RawPath
	if viaHTTPProxy && u.Scheme == "http" || strings.HasPrefix(u.RawPath, "//") {
		u.Opaque = "//" + u.Host + u.RawPath
	}
	request = request.WithContext(request.Context())
	request.URL = &u
	return request
}
