package extract

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/charset"
	"github.com/dogged-crawler/dogged/internal/text/metatag"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

const (
	// A page that stays longer than this many seconds is there to be read.
	maxRefreshDelay = 10
	// A page that only sends its reader on says so early.
	refreshScanBytes = 16 << 10
)

var refreshContent = regexp.MustCompile(`(?is)^\s*(\d+)[\d.]*[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))`)

// Refresh returns where a page sends a browser on to, by a Refresh header or <meta>.
func Refresh(response *crawl.Response) (weburl.URL, bool) {
	content := response.Header.Get("Refresh")
	head := response.Body[:min(len(response.Body), refreshScanBytes)]
	// Nearly every page is ruled out by a search that is far quicker than tokenising.
	if content == "" && mayRefresh(head) && IsHTML(response.Header, head) {
		text, _ := charset.DecodePage(response.Header.Get("Content-Type"), head)
		for tag := range metatag.All(text, 0) {
			if strings.EqualFold(tag["http-equiv"], "refresh") {
				content = tag["content"]
				break
			}
		}
	}
	if content == "" {
		return "", false
	}
	seconds, ref := ParseRefresh(content)
	if seconds > maxRefreshDelay || ref == "" {
		return "", false
	}
	target, err := New(response).Resolve(ref)
	return target, err == nil && string(target) != response.URL
}

// mayRefresh looks first for the rarest letter of http-equiv, since a search goes by its first.
func mayRefresh(head []byte) bool {
	has := func(word string) bool { return bytes.Contains(head, []byte(word)) }
	return (has("quiv") || has("QUIV")) && (has("efresh") || has("EFRESH"))
}

// ParseRefresh reads the content of a refresh. The link is empty if it has none.
func ParseRefresh(content string) (seconds int, ref string) {
	match := refreshContent.FindStringSubmatch(content)
	if match == nil {
		return 0, ""
	}
	seconds, _ = strconv.Atoi(match[1]) // a number that is too large comes back as the largest
	return seconds, strings.Join(match[2:], "")
}
