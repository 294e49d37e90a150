package spider

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/extract/content"
	"github.com/dogged-crawler/dogged/internal/fetch/browser"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

var (
	description = extract.MustCSS(`meta[name="description" i]`)
	scripts     = extract.MustCSS("script:not([type*=json])")
	siteLinks   = extract.MustCSS(extract.Hyperlinks.String() + ", frame[src], iframe[src]")
)

// ForURL returns the spider for a bare URL: it follows every link and frame at or below the
// URL's folder, and gives an item for each HTML page. With a format, the item has the page's content and metadata too.
func ForURL(url string, format content.Format) *Spider {
	fields := []string{"url", "status", "title", "description"}
	if format != "" {
		fields = slices.Concat(fields, extract.MetadataNames, []string{"content"})
	}
	return &Spider{
		Name: "site", Version: "1", Seeds: []seed.Source{{Request: template.Request{URL: url, Literal: true}}},
		Types:  []crawl.ItemType{{Name: "page", Fields: fields}},
		Labels: []string{crawl.StartLabel}, Definition: string(format),
		Handler: func(env Env) crawl.Handler {
			return func(ctx context.Context, response *crawl.Response) (crawl.Yield, error) {
				b := NewBuilder(ctx, env, response)
				defer b.Document.Release()
				if extract.IsHTML(response.Header, response.Body) {
					readSitePage(b, format)
				}
				return b.Yield(), b.Err()
			}
		},
		NeedsBody: func(_ *crawl.Request, h http.Header) bool {
			return extract.MediaType(h) == "" || extract.IsHTML(h, nil)
		},
		KeepsNoBody: true, isBareURL: true, content: format,
	}
}

// RenderAll makes the spider of a bare URL render its pages.
func (s *Spider) RenderAll() { s.Render = map[string]*browser.Page{crawl.StartLabel: {}} }

func readSitePage(b *Builder, format content.Format) {
	b.Document.OmitText = format == ""
	root, response := b.Document.Root(), b.Response
	b.Follow(siteLinks.All(root), crawl.StartLabel)
	if len(b.yield.Links) == 0 && response.Request.Depth == 0 && b.Env.Render == nil && scripts.Matches(root) {
		b.Note(crawl.NoteShell, 1)
	}
	titleNode, _ := extract.Title.First(root)
	descriptionNode, _ := description.First(root)
	summary, _ := descriptionNode.Attr("content")
	fields := rawjson.AppendString([]byte(`{"url":`), b.PageURL())
	fields = strconv.AppendInt(append(fields, `,"status":`...), int64(response.Status), 10)
	fields = rawjson.AppendString(append(fields, `,"title":`...), titleNode.Text())
	fields = rawjson.AppendString(append(fields, `,"description":`...), extract.Collapse(summary))
	var digest []byte
	if format != "" {
		fields, digest = appendContent(b, fields, format, titleNode.Text())
	}
	if b.Fail(b.Emit("page", weburl.URL(b.PageURL()).Canonical(nil), append(fields, '}'))) == nil {
		b.yield.Items[0].Digest = digest
	}
}

// appendContent appends the fields of a page's metadata and content. Pages with no content are not copies of each other, and
// get no digest.
func appendContent(b *Builder, fields []byte, format content.Format, title string) (_, digest []byte) {
	for _, name := range extract.MetadataNames {
		fields = append(rawjson.AppendString(append(fields, ','), name), ':')
		if value := b.Document.Metadata().Get(name); value == "" {
			fields = append(fields, "null"...)
		} else {
			fields = rawjson.AppendString(fields, value)
		}
	}
	main, err := b.Document.Root().Content()
	if b.Fail(err) != nil {
		return fields, nil
	}
	text := main.Render(format)
	if text != "" {
		digest = main.Digest(title)
	}
	return rawjson.AppendString(append(slices.Grow(fields, len(text)+len(text)/8), `,"content":`...), text), digest
}
