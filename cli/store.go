package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// openedCrawl is a crawl that a command works on.
type openedCrawl struct {
	*store.Crawl
	name  string
	store *store.Store
}

// storeLocations returns the value of --store or, without that, the different stores that the program's spiders name. An empty
// location stands for the default store.
func (a *app) storeLocations() (locations []string) {
	if a.store != "" || len(a.spiders) == 0 {
		return []string{a.store}
	}
	for _, s := range a.spiders {
		if !slices.Contains(locations, s.Options.Store) {
			locations = append(locations, s.Options.Store)
		}
	}
	return locations
}

// commonStore returns the location for work that belongs to none of the program's spiders, such as a link check. If the spiders
// name different stores, it is the first spider's.
func (a *app) commonStore() string { return a.storeLocations()[0] }

func (a *app) describeDefaultStore() string {
	if slices.Equal(a.storeLocations(), []string{""}) {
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
func (a *app) allCrawls() (crawls []storedCrawl, where string, _ error) {
	var seen, shown []string
	for _, location := range a.storeLocations() {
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

// findCrawl returns the store and the name of the crawl in args. If args is empty, there must be exactly one crawl.
func (a *app) findCrawl(args []string) (*store.Store, string, error) {
	crawls, where, err := a.allCrawls()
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
		return nil, "", err
	case len(found) == 1:
		return found[0].store, found[0].name, nil
	case len(names) == 0:
		return nil, "", crawl.Usagef("there is no crawl in %s; start one with '%s crawl', or name another --store",
			where, a.program)
	case len(args) == 0:
		return nil, "", crawl.Usagef("%s holds several crawls; name one of: %.500s", where, strings.Join(names, ", "))
	case len(found) == 0:
		return nil, "", crawl.Usagef("there is no crawl %q in %s; %s", args[0], where, suggest.Hint(args[0], names))
	}
	return nil, "", crawl.Usagef("both %s and %s have a crawl %q; name one of them with --store",
		found[0].store, found[1].store, args[0])
}

// withCrawl opens the crawl that args name, calls use, and closes the crawl.
func (a *app) withCrawl(args []string, use func(openedCrawl) error) error {
	at, name, err := a.findCrawl(args)
	if err != nil {
		return err
	}
	c, err := at.Open(name)
	if errors.Is(err, store.ErrNoCrawl) {
		return crawl.Usagef("crawl %q has stored nothing yet; run its crawl command", name)
	}
	if err != nil {
		return err
	}
	return errors.Join(use(openedCrawl{c, name, at}), c.Close())
}
