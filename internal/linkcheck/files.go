package linkcheck

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/extract/sitemap"
	"github.com/dogged-crawler/dogged/internal/linkcheck/generator"
	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/text/charset"
)

// fileCache stats and reads each local file at most once, whether it is a source, a target or both. It is safe for concurrent
// use.
type fileCache struct {
	ctx     context.Context // the check's
	maxSize int64
	sites   *generator.Finder
	mu      sync.Mutex
	byPath  map[string]*file
}

type file struct {
	path    string
	stat    func() (fs.FileInfo, error)
	read    func() (*document, error)
	anchors func() anchors
	// page is nil for a file that no generator makes a page of, unless it is reStructuredText.
	page func() (*generator.Page, error)
}

// document is the parsed content of a source.
type document struct {
	*markup.Document
	// For a sitemap, the URLs of the pages and further sitemaps that it lists. They are checked as links, and also read as
	// sources.
	pages, sitemaps []string
}

func (all *fileCache) get(path string) *file {
	all.mu.Lock()
	defer all.mu.Unlock()
	f := all.byPath[path]
	if f == nil {
		f = &file{path: path, stat: sync.OnceValues(func() (fs.FileInfo, error) { return os.Stat(path) })}
		f.read = sync.OnceValues(func() (*document, error) {
			opened, err := os.Open(path)
			if err != nil {
				return nil, err
			}
			defer opened.Close()
			var size int64
			if info, err := f.stat(); err == nil {
				size = info.Size()
			}
			return all.scan(opened, size, markup.ByName(filepath.ToSlash(path)), markup.Text)
		})
		f.anchors = sync.OnceValue(func() anchors {
			d, _ := f.read() // the caller has already checked that read succeeds
			return anchorsOf(d.Document)
		})
		f.page = sync.OnceValues(func() (*generator.Page, error) { return all.readPage(path) })
		all.byPath[path] = f
	}
	return f
}

func (all *fileCache) readPage(path string) (*generator.Page, error) {
	site := all.sites.SiteOf(path)
	if site == nil && markup.ByName(path) == markup.RST {
		site = generator.Plain()
	} else if site == nil || !site.IsPage(path) {
		return nil, nil
	}
	return site.Read(all.ctx, path, all.text)
}

// text is a [generator.Loader].
func (all *fileCache) text(path string) (string, error) {
	opened, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer opened.Close()
	body, err := all.readAll(opened, 0)
	text := charset.DecodeFile(body)
	return text, cmp.Or(err, checkIsText(text))
}

func (all *fileCache) readAll(r io.Reader, size int64) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, min(size, all.maxSize)+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(r, all.maxSize+1)); err != nil {
		return nil, err
	}
	if int64(buffer.Len()) > all.maxSize {
		return nil, fmt.Errorf("it is larger than %d bytes; raise --max-body to read it", all.maxSize)
	}
	return buffer.Bytes(), nil
}

// checkIsText keeps other files from passing as documents with no links.
func checkIsText(text string) error {
	if strings.Contains(text[:min(len(text), 1024)], "\x00") {
		return errors.New("it is not text, or it is UTF-16 with no BOM; save it as UTF-8")
	}
	return nil
}

// scan reads and parses a document. If format is empty, the content decides: a sitemap, HTML, or else the fallback format.
func (all *fileCache) scan(r io.Reader, size int64, format, fallback markup.Format) (*document, error) {
	body, err := all.readAll(r, size)
	if err != nil {
		return nil, err
	}
	if format == "" && sitemap.IsXML(body) {
		return scanSitemap("", body, all.maxSize)
	}
	var text string
	switch {
	case format == markup.HTML && !utf8.Valid(body):
		text = charset.DecodeFile(extract.New(&crawl.Response{Body: body}).Text())
	case format == markup.HTML && bytes.IndexByte(body, '\r') < 0 && bytes.IndexByte(body, 0) < 0: // the common case
		text = string(body)
	default:
		text = charset.DecodeFile(body)
	}
	if err := checkIsText(text); err != nil {
		return nil, err
	}
	if format == "" {
		format = fallback
		if looksLikeHTML(text) {
			format = markup.HTML
		}
	}
	scanned, err := markup.Scan(all.ctx, format, text)
	return &document{Document: scanned}, err
}

// looksLikeHTML guesses whether text is HTML. Starting with a tag is not enough, because many Markdown READMEs do.
func looksLikeHTML(text string) bool {
	head := strings.ToLower(text[:min(len(text), 1024)])
	return strings.HasPrefix(strings.TrimSpace(head), "<") &&
		(strings.Contains(head, "<!doctype html") || strings.Contains(head, "<html")) ||
		extract.IsHTML(http.Header{}, []byte(head)) && !strings.Contains(text, "](") && !strings.Contains(text, "]: ")
}

func scanSitemap(contentType string, body []byte, limit int64) (*document, error) {
	d := &document{Document: &markup.Document{}}
	return d, sitemap.Read(contentType, body, limit, func(e sitemap.Entry) {
		d.Links = append(d.Links, markup.Link{Ref: e.URL, Line: e.Line})
		if e.IsSitemap {
			d.sitemaps = append(d.sitemaps, e.URL)
		} else {
			d.pages = append(d.pages, e.URL)
		}
	})
}
