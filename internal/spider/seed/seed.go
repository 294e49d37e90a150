// Package seed turns a spider's start entries into requests. An entry is a single request, a list of any length from a file
// or a range of numbers, or a site's sitemap, RSS or Atom document.
package seed

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Source is one entry of a spider's start. [dogged.Seed] documents the fields. Its strings may refer to arguments.
//
// Its fields and their order are part of stored IDs; see Source.id before changing them.
type Source struct {
	Request        template.Request
	Data           []byte // a JSON object
	Sitemap, Since string
	File, Column   string
	Range          string
	Filter         Filter
	// Columns are names that the spider refers to but that no argument or rule defines, so File must have them as columns.
	Columns []string
}

// Filter selects URLs by globs. Its fields and their order are part of stored IDs and keys, so they must not change.
type Filter struct {
	Match   []string `json:"match,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
}

// Allows reports whether u matches at least one glob of Match and no glob of Exclude. An empty Match matches every URL.
func (f Filter) Allows(u weburl.URL) bool {
	matches := func(glob string) bool { return weburl.MatchURL(glob, u) }
	return (len(f.Match) == 0 || slices.ContainsFunc(f.Match, matches)) && !slices.ContainsFunc(f.Exclude, matches)
}

// Check returns an error if the source is invalid whatever the values of the arguments.
func (s *Source) Check() error {
	kinds := slices.DeleteFunc([]string{s.Sitemap, s.File, s.Range}, func(text string) bool { return text == "" })
	r := s.Request
	switch {
	case len(kinds) > 1:
		return errors.New("a seed is one of a sitemap, a file and a range; make each an entry of its own")
	case s.Sitemap == "" && s.File == "" && r.URL == "":
		return errors.New("this seed has no URL; add one")
	case s.Range != "" && !slices.Contains(r.Names(), "n"):
		return errors.New("a range's request needs ${n} where the number goes")
	case s.Sitemap != "" && (r.URL != "" || r.Method != "" || r.Key != "" || r.HasBody() || len(r.Headers)+len(r.Secrets) > 0):
		return errors.New("the pages of a sitemap take only a label, a priority and data")
	case s.Since != "" && s.Sitemap == "":
		return errors.New("since is for a sitemap or a feed")
	case s.Column != "" && s.File == "":
		return errors.New("column is for a file")
	}
	for _, glob := range slices.Concat(s.Filter.Match, s.Filter.Exclude) {
		if err := weburl.CheckURLGlob(glob); err != nil {
			return err
		}
	}
	return r.Check()
}

// Resolved is a source with its arguments filled in. Its URLs keep their hash routes, for the caller to drop where the
// page is not rendered.
type Resolved struct {
	// First is the request to queue for a single seed or a sitemap. For a list it is not queued and only names the host: it
	// is the root URL of the host that all rows are on, or nil if the URL template does not fix a host.
	First *crawl.Request
	// User holds the user name and password that were removed from First's URL, if it had any.
	User *url.Userinfo
	// List is nil unless the source is a file or a range.
	List *List
}

// Open fills in the arguments and validates the source. Of a file, it reads only the first rows.
func (s Source) Open(args map[string]string, now time.Time) (*Resolved, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	values := template.Values{Args: args}
	var err error
	for _, text := range []*string{&s.Since, &s.File, &s.Column, &s.Range} {
		var missing error
		*text, missing = values.Text(*text)
		err = cmp.Or(err, missing)
	}
	if s.Data != nil && err == nil {
		s.Data, err = values.JSON(nil, gjson.ParseBytes(s.Data))
	}
	s.Request.Label, values.Data = cmp.Or(s.Request.Label, crawl.StartLabel), s.Data
	switch {
	case err != nil:
		return nil, addHint(err, args, nil)
	case s.File != "":
		return s.openFile(args)
	case s.Range != "":
		return s.openRange(args)
	}
	text := cmp.Or(s.Sitemap, s.Request.URL)
	if !s.Request.Literal {
		if text, err = values.URL(text); err != nil {
			return nil, addHint(err, args, nil)
		}
	}
	u, user, err := weburl.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("start URL %.200q: %w", secret.MaskURL(text), err)
	}
	resolved := &Resolved{User: user}
	if s.Sitemap != "" {
		resolved.First, err = s.sitemapRequest(u, now)
	} else {
		resolved.First, err = s.Request.Fill(u+weburl.URL(weburl.Route(text)), values)
	}
	return resolved, addHint(err, args, nil)
}

// addHint adds advice to a [template.MissingError], such as the name that was probably meant. Other errors are unchanged.
func addHint(err error, args map[string]string, columns []string) error {
	if missing, ok := errors.AsType[template.MissingError](err); ok {
		if _, isSecret := template.SecretVariable(missing.Name); isSecret {
			return fmt.Errorf("${%s} would be stored here; use it in the headers of options", missing.Name)
		}
		return fmt.Errorf("%w; %s", err, suggest.Hint(missing.Name, slices.AppendSeq(slices.Clone(columns), maps.Keys(args))))
	}
	return err
}
