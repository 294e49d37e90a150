package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// fetchedJSON is a request for data that a page has made. Its element is empty unless it was answered with JSON.
type fetchedJSON struct{ element string }

// keepingJSON wraps the fetching of some data so that it is kept, in the order of the requests. The caller holds v.mu.
func (v *visit) keepingJSON(u weburl.URL, get responder) responder {
	kept := &fetchedJSON{}
	v.fetched = append(v.fetched, kept)
	return func(ctx context.Context) (*crawl.Response, error) {
		response, err := get(ctx)
		var data json.RawMessage
		if err != nil || response.Status/100 != 2 || extract.New(response).DecodeJSON(&data) != nil {
			return response, err
		}
		var escaped bytes.Buffer
		json.HTMLEscape(&escaped, data)
		v.mu.Lock()
		defer v.mu.Unlock()
		kept.element = fmt.Sprintf(`<script type="application/json" %s="%s">%s</script>`,
			extract.FetchedAttribute, html.EscapeString(string(u)), &escaped)
		if v.fetchedSize += len(kept.element); v.fetchedSize > v.pool.config.MaxBody {
			return nil, v.tooLarge()
		}
		return response, nil
	}
}

// keptJSON returns the elements to add to the page's HTML.
func (v *visit) keptJSON() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	var all strings.Builder
	for _, kept := range v.fetched {
		all.WriteString(kept.element)
	}
	return all.String()
}
