package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/suggest"
	"github.com/dogged-crawler/dogged/internal/units"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// filterFlags select requests: those that meet every flag, by any of its values.
type filterFlags struct {
	states, labels, categories, hosts, urls []string
	olderThan                               string
}

func addFilterFlags(set *pflag.FlagSet) *filterFlags {
	f := &filterFlags{}
	set.SortFlags = false
	set.StringSliceVar(&f.states, "state", nil, "only in this `STATE`: "+strings.Join(crawl.StateNames, ", "))
	set.StringArrayVar(&f.labels, "label", nil, "only with this `LABEL`")
	set.StringSliceVar(&f.hosts, "host", nil, "only on hosts that match this `GLOB`")
	set.StringArrayVar(&f.urls, "url", nil, "only URLs that match this `GLOB`, such as '*/calendar/*'")
	set.StringSliceVar(&f.categories, "category", nil, "only failures of this `CATEGORY`: "+strings.Join(categoryNames(), ", "))
	set.StringVar(&f.olderThan, "older-than", "", "only if unchanged for this `DURATION`, such as 2h or 7d")
	return f
}

func categoryNames() (names []string) {
	for _, category := range crawl.Categories {
		names = append(names, string(category))
	}
	return names
}

func (f *filterFlags) filter() (crawl.Filter, error) {
	filter := crawl.Filter{Labels: f.labels}
	for _, name := range f.states {
		state := slices.Index(crawl.StateNames, name)
		if state < 0 {
			return filter, crawl.Usagef("unknown --state %q; %s", name, suggest.Hint(name, crawl.StateNames))
		}
		filter.States = append(filter.States, crawl.State(state))
	}
	for _, name := range f.categories {
		if !slices.Contains(crawl.Categories, crawl.Category(name)) {
			return filter, crawl.Usagef("unknown --category %q; %s", name, suggest.Hint(name, categoryNames()))
		}
		filter.Categories = append(filter.Categories, crawl.Category(name))
	}
	if f.olderThan != "" {
		age, err := units.ParseDuration(f.olderThan)
		if err != nil {
			return filter, crawl.Usagef("--older-than: %w", err)
		}
		filter.Before = time.Now().Add(-age)
	}
	var err error
	filter.Match, err = f.matcher()
	return filter, err
}

// matcher tests a request by the URL that was asked for and by where it was redirected to.
func (f *filterFlags) matcher() (func(*crawl.Request) bool, error) {
	var hosts []weburl.HostGlob
	for _, text := range f.hosts {
		glob, err := weburl.ParseHostGlob(text)
		if err != nil {
			return nil, crawl.Usagef("--host: %w", err)
		}
		hosts = append(hosts, glob)
	}
	for _, glob := range f.urls {
		if err := weburl.CheckURLGlob(glob); err != nil {
			return nil, crawl.Usagef("--url: %w", err)
		}
	}
	matches := func(u weburl.URL) bool {
		return (len(hosts) == 0 || slices.ContainsFunc(hosts, func(g weburl.HostGlob) bool { return g.Match(u.Host()) })) &&
			(len(f.urls) == 0 || slices.ContainsFunc(f.urls, func(g string) bool { return weburl.MatchURL(g, u) }))
	}
	return func(r *crawl.Request) bool {
		return matches(weburl.URL(r.URL)) || r.Hop != nil && matches(weburl.URL(r.Hop.URL))
	}, nil
}
