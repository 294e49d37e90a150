package crawl

import "net/http"

// Response is a whole answer, with its content codings removed.
type Response struct {
	Request *Request
	URL     string
	Status  int
	Header  http.Header
	Body    []byte
	Private bool  // it came from a private address, so what it links to may be private too
	File    *File // in place of Body, for a download
}

// File is a finished download, as its item records it.
type File struct {
	URL         string `json:"url"`
	Path        string `json:"path"`
	Size        int64  `json:"size"`
	SHA256      string `json:"sha256"`
	ContentType string `json:"content_type"`
	Page        string `json:"page"`
}

// FileType is the type of a download's item, unless the spider names another.
const FileType = "file"

// FileFields are the names of File's fields in an item.
var FileFields = []string{"url", "path", "size", "sha256", "content_type", "page"}

// Cached is a response as a store keeps it.
type Cached struct {
	Request int64 // the ID of the request that last had it; the store sets this
	URL     string
	Status  int
	Private bool
	// Unchanged says that the store has this already, and a 304 has confirmed it.
	Unchanged bool
	Packed    []byte // the header and body; see package cache
}
