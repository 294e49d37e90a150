package spider

import (
	"context"
	"net/http"
	"strconv"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

var (
	description = extract.MustCSS(`meta[name="description" i]`)
	siteLinks   = extract.MustCSS(extract.Hyperlinks.String() + ", frame[src], iframe[src]")
)

// ForURL returns the spider for a bare URL: it follows every link and frame at or below the
// URL's folder, and gives an item for each HTML page.
func ForURL(url string) *Spider {
	return &Spider{
		Name: "site", Version: "1", Seeds: []seed.Source{{Request: template.Request{URL: url, Literal: true}}},
		Types:  []crawl.ItemType{{Name: "page", Fields: []string{"url", "status", "title", "description"}}},
		Labels: []string{crawl.StartLabel},
		Handler: func(env Env) crawl.Handler {
			return func(ctx context.Context, response *crawl.Response) (crawl.Yield, error) {
				b := NewBuilder(ctx, env, response)
				defer b.Document.Release()
				if extract.IsHTML(response.Header, response.Body) {
					readSitePage(b)
				}
				return b.Yield(), b.Err()
			}
		},
		NeedsBody: func(_ *crawl.Request, h http.Header) bool {
			return extract.MediaType(h) == "" || extract.IsHTML(h, nil)
		},
		KeepsNoBody: true, isBareURL: true,
	}
}

func readSitePage(b *Builder) {
	b.Document.OmitText = true
	root, response := b.Document.Root(), b.Response
	b.Follow(siteLinks.All(root), crawl.StartLabel)
	titleNode, _ := extract.Title.First(root)
	descriptionNode, _ := description.First(root)
	content, _ := descriptionNode.Attr("content")
	fields := rawjson.AppendString([]byte(`{"url":`), response.URL)
	fields = strconv.AppendInt(append(fields, `,"status":`...), int64(response.Status), 10)
	fields = rawjson.AppendString(append(fields, `,"title":`...), titleNode.Text())
	fields = rawjson.AppendString(append(fields, `,"description":`...), extract.Collapse(content))
	_ = b.Fail(b.Emit("page", weburl.URL(response.URL).Canonical(nil), append(fields, '}')))
}
