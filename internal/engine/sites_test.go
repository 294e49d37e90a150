package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

type storeWithoutCookies struct{ Store }

func (storeWithoutCookies) Cookies(string) ([]crawl.Cookie, error) { return nil, nil }

func TestJarsInMemoryAreBoundedInAll(t *testing.T) {
	var lines []string
	for i := range 25 {
		lines = append(lines, fmt.Sprintf("c=%s; Path=/%d", strings.Repeat("x", 4000), i))
	}
	s := newSites(storeWithoutCookies{}, "")
	for i := range 2 * measureJarsEvery {
		u := weburl.URL(fmt.Sprintf("http://s%d.test/", i))
		jar, err := s.jar(u)
		if err != nil {
			t.Fatal(err)
		}
		jar.Accept(u, lines)
	}
	if s.jars.Len() > maxCachedCookieBytes/(25*4000)+1 || s.jars.Contains("s0.test") || !s.jars.Contains("s400.test") {
		t.Errorf("%d jars are kept", s.jars.Len())
	}
}
