package engine

import (
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/robots"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

const (
	maxCachedSites = 4096
	// maxCachedCookieBytes limits the total size of the jars.
	maxCachedCookieBytes = 32 << 20
	// The jars grow in the workers, unseen by the loop, so they are measured once in measureJarsEvery requests.
	measureJarsEvery = 256
	robotsMaxAge     = 24 * time.Hour // the most that RFC 9309 allows
)

// sites caches the cookies and robots.txt rules that the store has for the sites in use. It belongs to the loop.
type sites struct {
	store      Store
	robotsName string
	jars       *simplelru.LRU[string, *fetch.Jar]
	robots     *simplelru.LRU[string, datedRules]
	jarUses    int
}

type datedRules struct {
	*robots.Rules
	fetchedAt time.Time
}

func newSites(store Store, robotsName string) *sites {
	s := &sites{store: store, robotsName: robotsName}
	s.jars, _ = simplelru.NewLRU[string, *fetch.Jar](maxCachedSites, nil) // only a size below 1 is an error
	s.robots, _ = simplelru.NewLRU[string, datedRules](maxCachedSites, nil)
	return s
}

func (s *sites) jar(u weburl.URL) (*fetch.Jar, error) {
	if s.jarUses++; s.jarUses%measureJarsEvery == 0 {
		s.trimJars()
	}
	site := fetch.Site(u)
	if jar, ok := s.jars.Get(site); ok {
		return jar, nil
	}
	cookies, err := s.store.Cookies(site)
	jar := fetch.NewJar(site, cookies)
	s.jars.Add(site, jar)
	return jar, err
}

// trimJars drops the jars that were used least recently, until the rest are within maxCachedCookieBytes.
func (s *sites) trimJars() {
	total := 0
	for _, jar := range s.jars.Values() {
		total += jar.Size()
	}
	for total > maxCachedCookieBytes && s.jars.Len() > 1 {
		_, jar, _ := s.jars.RemoveOldest()
		total -= jar.Size()
	}
}

// applyPeerCookies gives the jars in use the cookies that other workers were sent.
func (s *sites) applyPeerCookies(cookies []crawl.Cookie) {
	for _, cookie := range cookies {
		if jar, ok := s.jars.Peek(cookie.Site); ok {
			jar.Add(cookie)
		}
	}
}

// robotsRules returns nil if the origin's robots.txt was never fetched. Stale says that the file has to be fetched now.
func (s *sites) robotsRules(origin string, now time.Time) (_ *robots.Rules, stale bool, _ error) {
	rules, ok := s.robots.Get(origin)
	if !ok {
		stored, err := s.store.Robots(origin)
		if stored == nil {
			return nil, true, err
		}
		rules = s.addRobots(stored)
	}
	return rules.Rules, now.Sub(rules.fetchedAt) > robotsMaxAge, nil
}

func (s *sites) addRobots(file *crawl.Robots) datedRules {
	rules := datedRules{robots.Parse(file.Body, s.robotsName), file.FetchedAt}
	s.robots.Add(file.Origin, rules)
	return rules
}
