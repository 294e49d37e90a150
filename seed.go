package dogged

import (
	"cmp"
	"fmt"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/spider/template"
)

// Seed is a source of start requests. Set one of Sitemap, File and Range, or none of them to start from Request alone. Its
// strings may refer to the spider's arguments as ${name}.
type Seed struct {
	// Request is the template for the seed's requests. Its Label defaults to "start". With File or Range, the template may
	// also refer to the values of each row. With Sitemap, only Label, Priority and Data are used.
	Request Request

	// Sitemap is the URL of a sitemap, a sitemap index, an RSS or Atom feed, or a robots.txt that lists sitemaps. A site's
	// root URL stands for its robots.txt.
	Sitemap string
	// Since skips the sitemap entries that last changed before a date, such as "2030-01-31", or longer ago than a
	// duration, such as "7d".
	Since string

	// File is the path of a list of URLs, or of a CSV file, of any length. In a CSV file, the columns other than the URL
	// become each request's data.
	File string
	// Column names the CSV column that holds the URLs. It is needed only if that column cannot be detected.
	Column string

	// Range is a range of numbers, written "1..500", "001..500" or "0..1000 by 50". Each number is available as ${n} in
	// Request, and as "n" in the request's data.
	Range string

	// Match and Exclude select among the seed's URLs. They are globs, as in [Scope].
	Match, Exclude []string
}

func (s *Spider) compileSeeds(compiled *spider.Spider) error {
	for _, url := range s.Start {
		if s.checkLabel(crawl.StartLabel) != nil {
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
