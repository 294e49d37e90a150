package spider

import (
	"context"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/spider/template"
)

// ForFetching returns a spider that fetches one page and extracts nothing, for a caller that reads the response itself.
func ForFetching(url string, render bool) *Spider {
	s := &Spider{
		Name: "page", Version: "1", Seeds: []seed.Source{{Request: template.Request{URL: url, Literal: true}}},
		Labels: []string{crawl.StartLabel},
		Handler: func(Env) crawl.Handler {
			return func(context.Context, *crawl.Response) (crawl.Yield, error) { return crawl.Yield{}, nil }
		},
	}
	if render {
		s.RenderAll()
	}
	return s
}

// savedHost stands for the folder of a saved page. No name server knows a name that ends in .invalid.
const savedHost = "saved.invalid"

// ForRenderingFile is ForFetching for a saved page. As in a browser, the page can load the scripts and styles in its folder,
// and cannot read other files.
func ForRenderingFile(name string) *Spider {
	page := url.URL{Scheme: "http", Host: savedHost, Path: "/" + filepath.Base(name)}
	s := ForFetching(page.String(), true)
	s.Options.Delay = options.Zero
	s.Middleware = []fetch.Middleware{func(next http.RoundTripper) http.RoundTripper {
		return fetch.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
			if r.URL.Host != savedHost {
				return next.RoundTrip(r)
			}
			response := &http.Response{StatusCode: http.StatusNotFound, Header: http.Header{}, Body: http.NoBody, Request: r}
			mediaType := savedTypes[path.Ext(r.URL.Path)]
			if r.URL.Path == page.Path {
				mediaType = "text/html"
			}
			if mediaType == "" {
				return response, nil
			}
			if file, err := os.OpenInRoot(filepath.Dir(name), filepath.FromSlash(r.URL.Path[1:])); err == nil {
				response.StatusCode, response.Body, response.ContentLength = http.StatusOK, file, -1
				response.Header.Set("Content-Type", mediaType)
			}
			return response, nil
		})
	}}
	return s
}

var savedTypes = map[string]string{".js": "text/javascript", ".mjs": "text/javascript", ".css": "text/css"}
