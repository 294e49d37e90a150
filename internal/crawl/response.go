package crawl

import "net/http"

// Response is a complete HTTP response. Content codings such as gzip have been removed from its body.
type Response struct {
	Request *Request
	URL     string // where the response came from, after any redirects
	Status  int
	Header  http.Header
	Body    []byte
	Private bool  // the response came from a private address, so its links may lead to private addresses too
	File    *File // set instead of Body for a download
	// Failed says that there is no page: the request has failed for good, with its Category and Reason.
	Failed bool
}

// The browser tells handlers what it has done by these headers of a rendered page, which the cache keeps.
const (
	// ShownURLHeader has the URL that the browser showed in the end.
	ShownURLHeader = "Dogged-Shown-Url"
	// ScreenshotHeader has the [File] of a screenshot as JSON, and is there once for each.
	ScreenshotHeader = "Dogged-Screenshot"
	// StorageHeader has what a login by steps has left in the browser's storage. No handler sees it.
	StorageHeader = "Dogged-Storage"
)

// LoginLabel is the label under which the page of a login by steps is rendered. No spider file can have it.
const LoginLabel = "\x00login"

// ScreenshotType is the type of a screenshot's item.
const ScreenshotType = "screenshot"

// File describes a finished download. Its fields become the fields of the download's item.
type File struct {
	URL         string `json:"url"`  // as requested, before any redirect
	Path        string `json:"path"` // relative to the folder or S3 prefix for downloads
	Size        int64  `json:"size"`
	SHA256      string `json:"sha256"`
	ContentType string `json:"content_type"`
	Page        string `json:"page"` // the URL of the page that first linked to the file
}

// FileType is the type of a download's item, unless the spider names another.
const FileType = "file"

// FileFields are the JSON names of the fields of [File], in order.
var FileFields = []string{"url", "path", "size", "sha256", "content_type", "page"}

// CachedResponse is a response as it is kept in the store's cache.
type CachedResponse struct {
	Request int64 // the ID of the latest request that got this response; set by the store
	URL     string
	Status  int
	Private bool // as in [Response]
	// Unchanged means that the store already has this response, and a 304 has confirmed that it is still current.
	Unchanged bool
	Packed    []byte // the header and body, compressed by package cache
}
