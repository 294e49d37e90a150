package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/run/lookup"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// storeCommands are the commands that read or change what a store holds. They need no spider.
type storeCommands struct {
	console
	stores *storeSet
	hints  hints
}

// storeSet finds and opens crawls in the stores that the program uses.
type storeSet struct {
	program string
	flag    string // the value of --store
	spiders []*dogged.Spider
}

// openedCrawl is a crawl that a command works on.
type openedCrawl struct {
	*store.Crawl
	storedCrawl
}

// locations returns the value of --store or, without that, the different stores that the program's spiders name. An empty
// location stands for the default store.
func (s *storeSet) locations() (locations []string) {
	if s.flag != "" || len(s.spiders) == 0 {
		return []string{s.flag}
	}
	for _, spider := range s.spiders {
		if !slices.Contains(locations, spider.Options.Store) {
			locations = append(locations, spider.Options.Store)
		}
	}
	return locations
}

// common returns the location for work that belongs to none of the program's spiders, such as a link check. If the spiders
// name different stores, it is the first spider's.
func (s *storeSet) common() string { return s.locations()[0] }

func (s *storeSet) describeDefault() string {
	if slices.Equal(s.locations(), []string{""}) {
		return "$DOGGED_STORE, or .dogged"
	}
	return "the spider's own"
}

// storedCrawl names a crawl and its store.
type storedCrawl struct {
	store *store.Store
	name  string
}

// allCrawls returns the crawls of every store that the program uses, and the names of those stores for a message.
func (s *storeSet) allCrawls() (crawls []storedCrawl, where string, _ error) {
	var seen, shown []string
	for _, location := range s.locations() {
		at, err := store.Locate(location)
		if err != nil {
			return nil, "", err
		}
		if location, err = at.Location(); err != nil {
			return nil, "", err
		}
		if slices.Contains(seen, location) { // two spellings of one store
			continue
		}
		names, err := at.Names()
		if err != nil {
			return nil, "", err
		}
		for _, name := range names {
			crawls = append(crawls, storedCrawl{at, name})
		}
		seen, shown = append(seen, location), append(shown, at.String())
	}
	return crawls, strings.Join(shown, " or "), nil
}

// findCrawl returns the crawl that args name. If args is empty, there must be exactly one crawl.
func (s *storeSet) findCrawl(args []string) (storedCrawl, error) {
	crawls, where, err := s.allCrawls()
	var names []string
	var found []storedCrawl
	for _, c := range crawls {
		names = append(names, c.name)
		if len(args) == 0 || c.name == args[0] {
			found = append(found, c)
		}
	}
	switch {
	case err != nil:
		return storedCrawl{}, err
	case len(found) == 1:
		return found[0], nil
	case len(names) == 0:
		return storedCrawl{}, crawl.Usagef("there is no crawl in %s; start one with '%s crawl', or name another --store",
			where, s.program)
	case len(args) == 0:
		return storedCrawl{}, crawl.Usagef("%s holds several crawls; name one of: %.500s", where, strings.Join(names, ", "))
	case len(found) == 0:
		return storedCrawl{}, crawl.Usagef("there is no crawl %q in %s; %s", args[0], where, suggest.Hint(args[0], names))
	}
	return storedCrawl{}, crawl.Usagef("both %s and %s have a crawl %q; name one of them with --store",
		found[0].store, found[1].store, args[0])
}

// withCrawl opens the crawl that args name, calls use, and closes the crawl.
func (s *storeSet) withCrawl(args []string, use func(openedCrawl) error) error {
	found, err := s.findCrawl(args)
	if err != nil {
		return err
	}
	c, err := found.store.Open(found.name)
	if errors.Is(err, store.ErrNoCrawl) {
		return crawl.Usagef("crawl %q has stored nothing yet; run its crawl command", found.name)
	}
	if err != nil {
		return err
	}
	return errors.Join(use(openedCrawl{c, found}), c.Close())
}

// withLookup is withCrawl for a command that finds requests by URL.
func (s *storeSet) withLookup(args []string, use func(openedCrawl, *lookup.Crawl) error) error {
	return s.withCrawl(args, func(c openedCrawl) error {
		byURL, err := lookup.New(c.Crawl)
		if err != nil {
			return err
		}
		return use(c, byURL)
	})
}

// cachedPage returns the page that --cached asks for. The name may be empty if there is only one crawl.
func (s *storeSet) cachedPage(url, crawlName string) (page *crawl.Response, err error) {
	err = s.withLookup(strings.Fields(crawlName), func(_ openedCrawl, c *lookup.Crawl) (err error) {
		page, err = c.Cached(url)
		return err
	})
	return page, err
}

func (s *storeSet) completeCrawl(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	crawls, _, _ := s.allCrawls() // a shell has nowhere to show an error
	for _, c := range crawls {
		names = append(names, c.name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
