package runner

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/s3"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// plan is a run with every mistake ruled out that can be, before anything is stored.
type plan struct {
	Options
	args   map[string]string
	seeds  []*crawl.Request
	scope  *weburl.Scope
	access *Access
	feeds  []feed.Spec
	s3     *s3.Client // nil unless something goes to a bucket
}

func newPlan(s *Spider, given Options) (*plan, error) {
	given.Args = merge(s.Options.Args, given.Args)
	args, err := s.arguments(given.Args)
	if err != nil {
		return nil, err
	}
	s, err = s.expand(given, args)
	if err != nil {
		return nil, err
	}
	p := &plan{args: args, Options: s.Options.Over(defaults())}
	if err := p.check(); err != nil {
		return nil, err
	}
	starts, err := p.readSeeds(s)
	if err != nil {
		return nil, err
	}
	p.Name = cmp.Or(p.Name, s.crawlName(p.Args, p.seeds))
	if err := cmp.Or(CheckName(s.Name), CheckName(p.Name), CheckLabel(p.Window), s.Expect.check(), p.readScope(s)); err != nil {
		return nil, err
	}
	if p.access, err = newAccess(p.Options, args, crawlerPace, starts); err != nil {
		return nil, err
	}
	return p, p.readOutputs(s)
}

func (p *plan) readOutputs(s *Spider) (err error) {
	needsS3 := strings.HasPrefix(p.Files, s3.Scheme)
	if needsS3 {
		_, _, err = s3.Split(p.Files)
	} else if strings.Contains(p.Files, "://") {
		err = errors.New("downloads go to a folder or to s3://BUCKET/PREFIX")
	}
	if err != nil {
		return fmt.Errorf("option files: %w", err)
	}
	for i, text := range p.Output {
		spec, err := feed.Parse(text)
		if err = cmp.Or(err, spec.Check(s.Types)); err != nil {
			return err
		}
		if !slices.Contains(p.Output[:i], text) {
			p.feeds, needsS3 = append(p.feeds, spec), needsS3 || spec.NeedsS3()
		}
	}
	if needsS3 {
		p.s3, err = s3.New(p.S3Endpoint)
	}
	return err
}

// readSeeds returns the start hosts, with the credentials that their URLs held.
func (p *plan) readSeeds(s *Spider) (map[string]*url.Userinfo, error) {
	if len(s.Start) == 0 {
		return nil, errors.New("the spider has no start URL")
	}
	starts := map[string]*url.Userinfo{}
	for i, text := range s.Start {
		u, user, err := weburl.Parse(text)
		if err != nil {
			if strings.Contains(text, "@") { // it may hold a password
				return nil, fmt.Errorf("start URL number %d: %w", i+1, err)
			}
			return nil, fmt.Errorf("start URL %.200q: %w", text, err)
		}
		if len(u) > p.MaxURL {
			return nil, fmt.Errorf("start URL %.60s… is longer than %d bytes; raise --max-url", u, p.MaxURL)
		}
		starts[u.Host()] = cmp.Or(starts[u.Host()], user)
		seed := &crawl.Request{URL: string(u), Label: crawl.StartLabel, Private: true}
		engine.Identify(seed, s.IgnoreParams)
		p.seeds = append(p.seeds, seed)
	}
	return starts, nil
}

func (p *plan) readScope(s *Spider) error {
	scope := weburl.Scope{Paths: s.Scope.Paths, Exclude: s.Scope.Exclude, Folders: s.bare}
	for _, text := range s.Scope.Hosts {
		glob, err := weburl.ParseHostGlob(text)
		if err != nil {
			return fmt.Errorf("scope host %q: %w", text, err)
		}
		scope.Hosts = append(scope.Hosts, glob)
	}
	for _, path := range scope.Paths {
		if err := weburl.CheckPrefix(path); err != nil {
			return err
		}
	}
	for _, glob := range scope.Exclude {
		if err := weburl.CheckURLGlob(glob); err != nil {
			return err
		}
	}
	urls := make([]weburl.URL, len(p.seeds))
	for i, seed := range p.seeds {
		urls[i] = weburl.URL(seed.URL)
	}
	p.scope = scope.With(urls...)
	return nil
}
