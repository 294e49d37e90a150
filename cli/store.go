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

// findCrawl returns the store and the name of the crawl in args. If args is empty, the store must hold exactly one crawl.
func (a *app) findCrawl(args []string) (*store.Store, string, error) {
	at, err := store.Locate(a.store)
	if err != nil {
		return nil, "", err
	}
	names, err := at.Names()
	switch {
	case err != nil:
		return nil, "", err
	case len(names) == 0:
		return nil, "", crawl.Usagef("there is no crawl in %s; start one with '%s crawl', or name another --store", at, a.program)
	case len(args) == 0 && len(names) > 1:
		return nil, "", crawl.Usagef("%s holds several crawls; name one of: %.500s", at, strings.Join(names, ", "))
	case len(args) == 0:
		return at, names[0], nil
	case !slices.Contains(names, args[0]):
		return nil, "", crawl.Usagef("there is no crawl %q in %s; %s", args[0], at, suggest.Hint(args[0], names))
	}
	return at, args[0], nil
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
