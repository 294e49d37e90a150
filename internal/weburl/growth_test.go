package weburl

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

// modelSite gives the links of the page with a path and query.
type modelSite func(page string) (refs []string)

// walk crawls a model site breadth first, for at most limit pages. It returns the patterns that were named, how many pages
// were visited, and the links that were stopped for repeating themselves.
func walk(g *Growth, start string, site modelSite, limit int) (named []Pattern, pages int, stopped []URL) {
	queue := []Discovery{{Page: URL("http://a.test" + start)}}
	seen := map[string]bool{queue[0].Page.Canonical(nil): true}
	for ; pages < min(len(queue), limit); pages++ {
		d := queue[pages]
		base, repetition := NewBase(d.Page, "", nil), RepetitionOf(d.Page)
		for _, ref := range site(d.Page.PathAndQuery()) {
			link, _ := base.Resolve(ref)
			if seen[link.Canonical(nil)] {
				continue
			}
			seen[link.Canonical(nil)] = true
			if repetition.GrowsInto(link) {
				stopped = append(stopped, link)
				continue
			}
			d.Links, queue = append(d.Links, link), append(queue, Discovery{Page: link, Depth: d.Depth + 1})
		}
		d.Items, d.ThisYear = 1, 2030
		named = append(named, g.Observe(d)...)
	}
	return named, pages, stopped
}

func everyPage(refs ...string) modelSite { return func(string) []string { return refs } }

func TestURLsThatRepeatThemselvesComeToAnEnd(t *testing.T) {
	for name, site := range map[string]modelSite{
		"a segment":       everyPage("a/"),
		"two in turn":     everyPage("a/b/"),
		"two in any mix":  everyPage("a/", "b/"),
		"with a file":     everyPage("img/page.html"),
		"slashes":         everyPage(".//"),
		"a nested query":  func(page string) []string { return []string{"/login?next=" + page} },
		"an escaped one":  func(page string) []string { return []string{"/login?next=" + url.QueryEscape(page)} },
		"a parameter":     func(page string) []string { return []string{page + "&lang=de"} },
		"an entity":       func(page string) []string { return []string{strings.Replace(page, "&", "&amp;", 1)} },
		"an escape alone": func(page string) []string { return []string{strings.ReplaceAll(page, "%", "%25")} },
	} {
		if _, pages, stopped := walk(&Growth{}, "/?q=a%20b&c=1", site, 2000); pages == 2000 || len(stopped) == 0 {
			t.Errorf("%s: %d pages, and %d links stopped", name, pages, len(stopped))
		}
	}
}

func TestRealURLsMayRepeatThemselves(t *testing.T) {
	for page, link := range map[URL]URL{
		"/":                               "/list/0/0/0/0/0/0/0/0/0/0/0/0",
		"/list/0/0/0/0/0/0/0/0/0/0/7/1":   "/list/0/0/0/0/0/0/0/0/0/0/0/1",
		"/list/0/0/0/0/0/0/0/0/0/0/0":     "/list/0/0/0/0/0/0/0/0/0/0/0/page/2",
		"/x/x/tree/x/src/x/x/":            "/x/x/tree/x/src/x/x/x/",
		"/?a=0&b=0&c=0&d=0&e=0&f=0&g=0&h": "/?a=0&b=0&c=0&d=0&e=0&f=0&g=0&h&i=0",
	} {
		if RepetitionOf("http://a.test" + page).GrowsInto("http://a.test" + link) {
			t.Errorf("%s is stopped on %s", link, page)
		}
	}
}

// calendarSite has a page for each month, which links to the months beside it and to its own days.
func calendarSite(month, day func(time.Time) string) (start string, _ modelSite) {
	first := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	dates := map[string]time.Time{month(first): first}
	return month(first), func(page string) (refs []string) {
		if at, isMonth := dates[page]; isMonth {
			for _, other := range []time.Time{at.AddDate(0, 1, 0), at.AddDate(0, -1, 0)} {
				dates[month(other)], refs = other, append(refs, month(other))
			}
			for i := range 4 {
				refs = append(refs, day(at.AddDate(0, 0, 7*i)))
			}
		}
		return refs
	}
}

func TestAnEndlessCalendarIsNamed(t *testing.T) {
	layout := func(text string) func(time.Time) string { return func(at time.Time) string { return at.Format(text) } }
	for want, month := range map[Pattern]func(time.Time) string{
		"/cal/*/*":                     layout("/cal/2006/1"),
		"/cal/*/*/":                    layout("/cal/2006/Jan/"),
		"/index.php?do=cal&m=*&year=*": layout("/index.php?do=cal&m=01&year=2006"),
		"/cal?from=*.*.*":              layout("/cal?from=02.01.2006"),
		"/cal?time=*":                  func(at time.Time) string { return fmt.Sprint("/cal?time=", at.Unix()) },
	} {
		start, site := calendarSite(month, layout("/day/2006-01-02"))
		if named, _, _ := walk(&Growth{}, start, site, 2000); !slices.Equal(named, []Pattern{"http://a.test" + want}) {
			t.Errorf("%s: named %q", want, named)
		}
	}
}

func numberIn(page, format string) (n int, ok bool) {
	_, err := fmt.Sscanf(page, format, &n)
	return n, err == nil
}

func facetSite(names, values int) modelSite {
	return func(page string) (refs []string) {
		for i := range names * values {
			if name := fmt.Sprintf("&f%d=", i/values); !strings.Contains(page, name) {
				refs = append(refs, fmt.Sprint(page, name, i%values))
			}
		}
		return refs
	}
}

func TestChainsAndFacetsAreNamed(t *testing.T) {
	appending := func(separator string) modelSite {
		return func(page string) (refs []string) {
			for _, value := range "abcdef" {
				refs = append(refs, page+separator+string(value))
			}
			return refs
		}
	}
	for _, c := range []struct {
		start string
		site  modelSite
		want  Pattern
	}{
		{"/cal?offset=0", func(page string) []string {
			n, _ := numberIn(page, "/cal?offset=%d")
			return []string{fmt.Sprint("?offset=", n+1), "/about"}
		}, "/cal?offset=*"},
		{"/index.php?do=list", facetSite(6, 5), "/index.php?do=list&*&*"},
		{"/shop/7?in=toys", facetSite(12, 1), "/shop/*?in=toys&*&*"},
		{"/shop?tag=z", appending("&tag="), "/shop?tag=z&*&*"},
		{"/shop?tag=z", appending("%2C"), "/shop?tag=z&*&*"},
		{"/en/shop", appending("/"), "/en/shop/**"},
		{"/docs/", everyPage("about/", "news/", "contact/"), "/docs/**"},
	} {
		if named, _, _ := walk(&Growth{}, c.start, c.site, 1500); !slices.Equal(named, []Pattern{"http://a.test" + c.want}) {
			t.Errorf("%s: named %q", c.want, named)
		}
	}
}

func TestALargeDirectoryIsNoTrap(t *testing.T) {
	const entries, perPage = 4400, 2 // the numbers of its pages run through those of the coming years
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		listing, entry string
		entryLinks     func(page string, id int) []string
	}{
		{"/list?page=%d", "/supplier/%d", func(string, int) []string { return nil }},
		{"/list/%d", "/list/entry/%d", func(_ string, id int) []string { return []string{fmt.Sprint(min(id+1, entries))} }},
		{"/list/%d", "/p/%d", func(string, int) []string { return []string{fmt.Sprint(random.IntN(entries))} }},
		{"/blog/list/%d", "/blog/post-%d/", func(page string, _ int) []string {
			if strings.Count(page, "/") > 3 {
				return nil
			}
			return []string{"amp/", "feed/", "print/"}
		}},
		{"/?a=1&b=2&page=%d", "/?a=1&b=2&id=%d", func(page string, _ int) []string {
			page, _, _ = strings.Cut(page, "&tab=")
			return []string{page + "&tab=map", page + "&tab=news", page + "&tab=staff"}
		}},
	} {
		named, pages, stopped := walk(&Growth{}, fmt.Sprintf(c.listing, 0), func(page string) (refs []string) {
			n, isListing := numberIn(page, c.listing)
			if !isListing {
				id, _ := numberIn(page, c.entry)
				return c.entryLinks(page, id)
			}
			for i := range perPage {
				refs = append(refs, fmt.Sprintf(c.entry, n*perPage+i))
			}
			return append(refs, fmt.Sprintf(c.listing, min(n+1, entries/perPage)))
		}, 10*entries)
		if len(named)+len(stopped) > 0 || pages < entries {
			t.Errorf("%s: %d pages, named %q, stopped %d", c.entry, pages, named, len(stopped))
		}
	}
}

func TestADeepTreeIsNoTrap(t *testing.T) {
	for name, child := range map[string]func(level, i int) string{
		"the same names on each level": func(level, i int) string { return fmt.Sprintf("level%d-%d/", level, i) },
		"numbers":                      func(_, i int) string { return fmt.Sprintf("%d/", i) },
	} {
		named, _, _ := walk(&Growth{}, "/docs/", func(page string) (refs []string) {
			for i := range 5 {
				refs = append(refs, child(strings.Count(page, "/"), i))
			}
			return refs
		}, 1500)
		if len(named) > 0 {
			t.Errorf("%s: named %q", name, named)
		}
	}
}

func TestATrapIsFoundAmongMoreSuspectsThanAreRemembered(t *testing.T) {
	var g Growth
	var named []Pattern
	step := func(host string, n int) {
		page := func(n int) URL { return URL(fmt.Sprintf("http://%s.test/%d", host, n)) }
		named = append(named, g.Observe(Discovery{Page: page(n), Links: []URL{page(n + 1)}, Depth: chainDepth + n})...)
	}
	for i := range 20 * maxSuspects {
		if i%10 == 0 {
			step("trap", i)
		}
		step(fmt.Sprint("h", i), 1)
	}
	if !slices.Equal(named, []Pattern{"http://trap.test/*"}) || len(g.chains) > maxSuspects {
		t.Errorf("named %q, with %d suspects", named, len(g.chains))
	}
}

func TestAPatternMatchesOnlyItsFamily(t *testing.T) {
	for pattern, urls := range map[Pattern]map[URL]bool{
		"/*/*":          {"/2030/1": true, "/2030/May": true, "/about/us": false, "/2030/1/a-post": false, "/2030/1?a": false},
		"/shop/**":      {"/shop/a/b/c?d": true, "/shop/item/7/": false, "/shops/a/b/c": false},
		"/caf%C3%A9/p*": {"/caf%C3%A9/p12": true, "/caf%C3%A9/photos": false},
		"/?do=list&*&*": {"/?a=1&do=list&b=2": true, "/?do=list&a=1,2": true, "/?do=list&p=2": false, "/?do=show&a=1&b=2": false},
	} {
		for u, want := range urls {
			if p := "http://a.test" + pattern; p.Match("http://a.test"+u) != want || p.Match("http://b.test"+u) {
				t.Errorf("%s on %s: want %v", pattern, u, want)
			}
		}
	}
}
