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
	// maxRefreshDelay is in seconds. A page that waits longer is meant to be read, and does not count as a redirect.
	maxRefreshDelay = 10
	// refreshScanBytes is how much of a page is searched. A page that only redirects has its <meta> near the top.
	refreshScanBytes = 16 << 10
)

var refreshContent = regexp.MustCompile(`(?is)^\s*(\d+)[\d.]*[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))`)

// Refresh returns the URL that a page redirects to with a Refresh header or <meta http-equiv=refresh>.
func Refresh(response *crawl.Response) (weburl.URL, bool) {
	content := response.Header.Get("Refresh")
	head := response.Body[:min(len(response.Body), refreshScanBytes)]
	// Nearly every page is ruled out by a search that is far quicker than tokenising.
	if content == "" && mayRefresh(head) && IsHTML(response.Header, head) {
		text, _ := charset.DecodePage(contentType(response.Header), head)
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

// mayRefresh is a quick search for "http-equiv" and "refresh". It looks for "quiv" because bytes.Contains scans for the
// first letter, and q is rare.
func mayRefresh(head []byte) bool {
	has := func(word string) bool { return bytes.Contains(head, []byte(word)) }
	return (has("quiv") || has("QUIV")) && (has("efresh") || has("EFRESH"))
}

// ParseRefresh parses a refresh value such as "5; url=/next". ref is empty if the value has no URL.
func ParseRefresh(content string) (seconds int, ref string) {
	match := refreshContent.FindStringSubmatch(content)
	if match == nil {
		return 0, ""
	}
	seconds, _ = strconv.Atoi(match[1]) // on overflow, Atoi returns the largest int
	return seconds, strings.Join(match[2:], "")
}
