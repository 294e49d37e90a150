package dogged

import (
	"cmp"
	"fmt"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/spider/template"
)

// Seed is something to start from: one of Sitemap, File and Range or, with none of
// them, its Request alone. Its texts may refer to the spider's arguments as ${name}.
type Seed struct {
	// Request is the pattern of the requests, whose Label is "start" by default. With a File or a
	// Range, it may refer to their values too. A Sitemap takes only Label, Priority and Data from it.
	Request Request

	// Sitemap is the URL of a sitemap, an index of them, an RSS or Atom feed, or a
	// robots.txt that names some. A site's root stands for its robots.txt.
	Sitemap string
	// Since leaves out the entries that were last changed before a date, "2030-01-31", or a time ago, "7d".
	Since string

	// File is a list of URLs, or a CSV file, of any length. Its other columns become each request's data.
	File string
	// Column names the one with the URLs, if that is not plain to see.
	Column string

	// Range is written "1..500", "001..500" or "0..1000 by 50". Each number is ${n}, and "n" in the data.
	Range string

	// Match and Exclude are globs, as in [Scope], that pick among the URLs.
	Match, Exclude []string
}

func (s *Spider) compileSeeds(compiled *spider.Spider) error {
	for _, url := range s.Start {
		if s.Handlers[crawl.StartLabel] == nil {
			return fmt.Errorf("it has no handler named %q, to which its start URLs go", crawl.StartLabel)
		}
		compiled.Seeds = append(compiled.Seeds, seed.Source{Request: template.Request{URL: url}})
	}
	for i, given := range s.Seeds {
		source := seed.Source{
			Sitemap: given.Sitemap, Since: given.Since, File: given.File, Column: given.Column, Range: given.Range,
			Filter: seed.Filter{Match: given.Match, Exclude: given.Exclude},
		}
		var err error
		source.Request, source.Data, err = given.Request.template(s, crawl.StartLabel)
		if err == nil && given.File+given.Range != "" && source.Data != nil && source.Data[0] != '{' {
			err = fmt.Errorf("its data must be a struct or a map for a row to add to, not %T", given.Request.Data)
		}
		if err = cmp.Or(err, source.Check()); err != nil {
			return fmt.Errorf("seed number %d: %w", i+1, err)
		}
		compiled.Seeds = append(compiled.Seeds, source)
	}
	return nil
}
