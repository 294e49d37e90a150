package run

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// openSeeds sorts the spider's seeds into single requests and lists. It returns the start hosts, each with the user and
// password from its URL, or nil.
func (p *plan) openSeeds(s *spider.Spider) (map[string]*url.Userinfo, error) {
	if len(s.Seeds) == 0 && s.Handler != nil { // an outside crawler has no handler, and brings its own
		return nil, errors.New("the spider has no start URL")
	}
	starts := map[string]*url.Userinfo{}
	for _, source := range s.Seeds {
		opened, err := source.Open(p.args, time.Now())
		if err != nil {
			return nil, err
		}
		if r := opened.First; r != nil {
			p.dropUnusedRoute(r)
			u := weburl.URL(r.Target().URL)
			starts[u.Host()] = cmp.Or(starts[u.Host()], opened.User)
			p.startURLs = append(p.startURLs, u)
		}
		if opened.List != nil {
			p.lists = append(p.lists, opened.List)
			continue
		}
		if err := p.checkSeed(opened.First); err != nil {
			return nil, err
		}
		p.seeds = append(p.seeds, opened.First)
	}
	return starts, nil
}

// prepareSeed checks a seed, and fills in its key and host.
func (p *plan) prepareSeed(r *crawl.Request) error {
	p.dropUnusedRoute(r)
	engine.Identify(r, p.ignoredParams)
	return p.checkSeed(r)
}

// dropUnusedRoute takes the hash route off a seed whose page is not rendered, since its host never sees that.
func (p *plan) dropUnusedRoute(r *crawl.Request) {
	if p.render[r.Label] == nil {
		r.URL = r.Target().URL
	}
}

// identifiedSeeds returns copies of the single seeds with their keys, which depend on the key rule of the crawl.
func (p *plan) identifiedSeeds() (seeds []*crawl.Request) {
	for _, r := range p.seeds {
		seed := *r
		engine.Identify(&seed, p.ignoredParams)
		seeds = append(seeds, &seed)
	}
	return seeds
}

// checkSeed checks a seed against the size limits. Because the user named the seed, it may reach a private address.
func (p *plan) checkSeed(r *crawl.Request) error {
	if len(r.URL) > p.MaxURL {
		return fmt.Errorf("start URL %.60s… is longer than %d bytes; raise --max-url", r.URL, p.MaxURL)
	}
	r.Private = true
	return template.CheckSize(r, p.MaxData)
}
