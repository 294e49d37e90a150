package fetch

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/dogged-crawler/dogged/internal/weburl"
)

// wireURL converts u for net/http, keeping the path and query escaped exactly as they are in u.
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

// withVerbatimPath stops net/url from escaping a path that a browser would send unchanged, such as a path that contains |
// or a lone %.
func withVerbatimPath(request *http.Request, viaHTTPProxy bool) *http.Request {
	u := *request.URL
	if u.RawPath == "" || u.EscapedPath() == u.RawPath {
		return request
	}
	if path, err := url.PathUnescape(u.RawPath); u.Path != u.RawPath && (err != nil || path != u.Path) {
		return request // middleware changed the path, so RawPath is stale
	}
	u.Opaque = u.RawPath
	if viaHTTPProxy && u.Scheme == "http" || strings.HasPrefix(u.RawPath, "//") {
		u.Opaque = "//" + u.Host + u.RawPath
	}
	request = request.WithContext(request.Context())
	request.URL = &u
	return request
}
