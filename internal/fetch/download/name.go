package download

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

var (
	unsafeChars = regexp.MustCompile(`[^\pL\pN\pM_-]+`)
	extension   = regexp.MustCompile(`(?i)(\.tar)?\.[a-z0-9]{1,8}$`)
	// Windows treats these names as devices, with or without an extension.
	device = regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
)

// extensionByType supplies the extension when a URL has none, or has that of a server script such as .php.
var extensionByType = map[string]string{
	"image/jpeg": ".jpg", "image/png": ".png", "image/gif": ".gif", "image/webp": ".webp", "image/avif": ".avif",
	"image/svg+xml": ".svg", "application/pdf": ".pdf", "application/zip": ".zip", "application/json": ".json",
	"text/csv": ".csv", "text/plain": ".txt", "text/html": ".html", "video/mp4": ".mp4", "audio/mpeg": ".mp3",
}

var scriptExtension = regexp.MustCompile(`^(|\.php|\.aspx?|\.ashx|\.jsp|\.cgi|\.do)$`)

// filePath returns a file's path below the destination, such as example.com/logo-1a2b3c4d5e6f7a8b.png. Unsafe characters
// are replaced, so a site cannot make the path leave the folder. The name includes the request's key, so two files never
// share it.
func filePath(r *crawl.Request, contentType string) string {
	u := weburl.URL(r.URL)
	labels := strings.FieldsFunc(u.Name(), func(r rune) bool { return r == '.' })
	for i := range labels {
		labels[i] = unsafeChars.ReplaceAllString(labels[i], "-")
	}
	host := cmp.Or(strings.Trim(fmt.Sprintf("%.100s", strings.Join(labels, ".")), ".-"), "host")
	if device.MatchString(host) {
		host = "_" + host
	}
	base := path.Base(u.Path())
	if plain, err := url.PathUnescape(base); err == nil {
		base = plain
	}
	ext := extension.FindString(base)
	stem := strings.Trim(unsafeChars.ReplaceAllString(strings.TrimSuffix(base, ext), "-"), "-")
	if ext = strings.ToLower(ext); scriptExtension.MatchString(ext) {
		ext = cmp.Or(extensionByType[contentType], ext)
	}
	return fmt.Sprintf("%s/%.50s-%x%s", host, cmp.Or(stem, "file"), r.Key[:8], ext)
}
