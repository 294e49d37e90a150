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
	// Windows takes these for devices, whatever follows a dot.
	device = regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
)

// extensionByType give a file an extension when its URL has none, or only that of the script behind it.
var extensionByType = map[string]string{
	"image/jpeg": ".jpg", "image/png": ".png", "image/gif": ".gif", "image/webp": ".webp", "image/avif": ".avif",
	"image/svg+xml": ".svg", "application/pdf": ".pdf", "application/zip": ".zip", "application/json": ".json",
	"text/csv": ".csv", "text/plain": ".txt", "text/html": ".html", "video/mp4": ".mp4", "audio/mpeg": ".mp3",
}

var scriptExtension = regexp.MustCompile(`^(|\.php|\.aspx?|\.ashx|\.jsp|\.cgi|\.do)$`)

// filePath is a file's path below the destination, as in example.com/logo-1a2b3c4d5e6f7a8b.png.
// It is built from letters and digits alone, so nothing that a site sends can lead
// out of the folder; and it has the request's key, so no two files share it.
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
