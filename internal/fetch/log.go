package fetch

import (
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// HeadersLevel is the level at which headers are logged. Requests are logged at [slog.LevelDebug].
const HeadersLevel = slog.LevelDebug - 4

// logExchange logs a request that was sent, and what came of it. The response is nil if none came.
func (c *Client) logExchange(call Call, sent *http.Request, response *http.Response, result Result, began time.Time) {
	ctx := sent.Context()
	url := secret.Mask("url", call.Request.Target().URL)
	fields := []any{"method", sent.Method, "url", url}
	if response != nil {
		fields = append(fields, "status", response.StatusCode)
		if to := response.Header.Get("Location"); to != "" {
			fields = append(fields, "location", maskURL(to))
		}
	}
	if result.Err != nil {
		fields = append(fields, "error", secret.Mask("error", result.Err.Reason))
	} else if result.Response != nil && result.Response.Body != nil {
		fields = append(fields, "bytes", len(result.Response.Body))
	}
	c.Log.DebugContext(ctx, "request", append(fields, "ms", time.Since(began).Milliseconds())...)
	if !c.Log.Enabled(ctx, HeadersLevel) {
		return
	}
	fields = []any{"url", url, slog.Group("sent", c.maskedHeaders(call, sent.Header)...)}
	if response != nil {
		fields = append(fields, slog.Group("received", c.maskedHeaders(call, response.Header)...))
	}
	c.Log.DebugContext(ctx, "headers", fields...)
}

// maskURL also takes a URL that is relative, and hides a token in its fragment.
func maskURL(ref string) string {
	var prefix string
	if strings.HasPrefix(ref, "//") {
		prefix = "http:"
	} else if !weburl.HasScheme(ref) {
		prefix = "http://base.invalid/"
	}
	page, fragment, hasFragment := strings.Cut(ref, "#")
	masked := strings.TrimPrefix(secret.Mask("url", prefix+page), prefix)
	if hasFragment {
		masked += "#" + strings.TrimPrefix(maskURL("?"+strings.ReplaceAll(fragment, "#", "%23")), "?")
	}
	return masked
}

func (c *Client) maskedHeaders(call Call, header http.Header) (fields []any) {
	fromEnvironment := slices.AppendSeq(slices.Clone(c.SecretHeaders), maps.Keys(call.Request.Secrets))
	for _, name := range slices.Sorted(maps.Keys(header)) {
		value := strings.Join(header[name], ", ")
		isThis := func(other string) bool { return strings.EqualFold(other, name) }
		if secret.IsName(name) || slices.ContainsFunc(fromEnvironment, isThis) {
			value = "***"
		}
		fields = append(fields, name, maskURL(value))
	}
	return fields
}
