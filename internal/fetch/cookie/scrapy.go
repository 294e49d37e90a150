package cookie

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// isScrapyRow reports whether a row is from the Scrapy add-on. The cookies of a host that is really named "scrapy" have a URL.
func isScrapyRow(row crawl.Cookie) bool { return row.Site == crawl.ScrapyCookieSite && row.URL == "" }

// fromScrapy reads the fields of Python's http.cookiejar.Cookie, as the add-on's cookies.py has stored them.
func fromScrapy(row crawl.Cookie) (_ Stored, ok bool) {
	var line struct {
		Cookie struct {
			Name, Value, Domain, Path string
			Secure                    bool
			Expires                   float64 // in Unix seconds
			Rest                      map[string]any
		}
	}
	// A cookie that Python could store only as a pickle has no fields here, and must be kept all the same.
	ok = json.Valid([]byte(row.Line))
	_ = json.Unmarshal([]byte(row.Line), &line)
	python := line.Cookie
	c := Cookie{Name: python.Name, Value: python.Value, Domain: python.Domain, Path: python.Path, Secure: python.Secure}
	if python.Expires > 0 {
		c.Expires = time.Unix(int64(min(python.Expires, lastSecond)), 0)
	}
	for name := range python.Rest {
		c.HTTPOnly = c.HTTPOnly || strings.EqualFold(name, "HttpOnly")
	}
	return Stored{c, row, Site(strings.TrimPrefix(c.Domain, "."))}, ok
}

// lastSecond is that of the year 9999, after which a time has no JSON. Python sets no limit to a cookie's life.
const lastSecond = 253402300799
