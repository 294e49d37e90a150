package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/runner"
	"github.com/dogged-crawler/dogged/internal/store/sqlite"
	"github.com/dogged-crawler/dogged/internal/suggest"
)

// opened is a crawl that a command works on.
type opened struct {
	*sqlite.Crawl
	name   string
	folder sqlite.Folder
}

// findCrawl returns the crawl that args name or, if they are empty, the store's only one.
func (a *app) findCrawl(args []string) (sqlite.Folder, string, error) {
	folder, err := runner.OpenStore(a.store)
	if err != nil {
		return "", "", err
	}
	names, err := folder.Names()
	switch {
	case err != nil:
		return "", "", err
	case len(names) == 0:
		return "", "", crawl.Usagef("there is no crawl in %s; start one with '%s crawl', or name another --store", folder, a.program)
	case len(args) == 0 && len(names) > 1:
		return "", "", crawl.Usagef("%s holds several crawls; name one of: %s", folder, strings.Join(names, ", "))
	case len(args) == 0:
		return folder, names[0], nil
	case !slices.Contains(names, args[0]):
		return "", "", crawl.Usagef("there is no crawl %q in %s; %s", args[0], folder, suggest.Hint(args[0], names))
	}
	return folder, args[0], nil
}

// withCrawl runs use on the crawl that args name.
func (a *app) withCrawl(args []string, use func(opened) error) error {
	folder, name, err := a.findCrawl(args)
	if err != nil {
		return err
	}
	store, err := folder.Open(name)
	if errors.Is(err, sqlite.ErrNoCrawl) {
		return crawl.Usagef("crawl %q has stored nothing yet; run its crawl command", name)
	} else if err != nil {
		return err
	}
	return errors.Join(use(opened{store, name, folder}), store.Close())
}
