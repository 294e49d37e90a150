package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/cookie"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// cookieLine is a cookie as --json prints it. It leaves out the value, which may be a secret.
type cookieLine struct {
	Site     string     `json:"site"`
	Domain   string     `json:"domain"`
	Name     string     `json:"name"`
	Path     string     `json:"path"`
	Expires  *time.Time `json:"expires"` // null for a session cookie
	Secure   bool       `json:"secure"`
	HTTPOnly bool       `json:"http_only"`
}

func newCookieLine(c cookie.Stored) cookieLine {
	line := cookieLine{Site: c.Site, Domain: c.Domain, Name: c.Name, Path: c.Path, Secure: c.Secure, HTTPOnly: c.HTTPOnly}
	if !c.Expires.IsZero() {
		line.Expires = new(c.Expires.UTC().Truncate(time.Second))
	}
	return line
}

func (l cookieLine) cells() []string {
	expires := "session"
	if l.Expires != nil {
		expires = l.Expires.Format(time.RFC3339)
	}
	return []string{l.Site, l.Domain, cmp.Or(l.Name, "(no name)"), l.Path, expires}
}

func (cmds *storeCommands) cookiesCommand() *cobra.Command {
	var asJSON, shouldClear bool
	var site string
	command := &cobra.Command{
		Use:   "cookies [CRAWL]",
		Short: "List or clear a crawl's cookies",
		Long: `List a crawl's cookies, without their values, also while it runs.
With --clear, remove them from a crawl that is not running. Once all are cleared, a spider with a login logs in again.
A Scrapy spider does not: it logs in again only in a new window.`,
		Example: cmds.examples(`cookies`, `cookies suppliers --json`, `cookies suppliers --clear`,
			`cookies suppliers --clear --site example.com`),
		Args: argsBetween(0, 1),

		ValidArgsFunction: cmds.stores.completeCrawl,
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON Lines")
	command.Flags().BoolVar(&shouldClear, "clear", false, "remove the cookies")
	command.Flags().StringVar(&site, "site", "", "only the site of this `DOMAIN` or URL, with all its subdomains")
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		if command.Flags().Changed("site") { // an empty one, as from an unset variable, must not clear every site
			if site, err = parseSite(site); err != nil {
				return err
			}
		}
		return cmds.stores.withCrawl(args, func(c openedCrawl) error {
			if shouldClear {
				return cmds.clearCookies(c, site, asJSON)
			}
			return cmds.listCookies(c, site, asJSON)
		})
	}
	return command
}

// parseSite returns the site of a domain, a host or a URL.
func parseSite(text string) (string, error) {
	if strings.Count(text, ":") > 1 && !strings.ContainsAny(text, "[/") { // an IPv6 address, as the list shows it
		text = "[" + text + "]"
	}
	if !strings.Contains(text, "://") {
		text = "http://" + strings.TrimPrefix(text, ".")
	}
	u, _, err := weburl.Parse(text)
	if err != nil || fetch.Site(u) == "" {
		return "", crawl.Usagef("--site takes a domain, such as example.com, or a URL")
	}
	return fetch.Site(u), nil
}

func (cmds *storeCommands) listCookies(c openedCrawl, site string, asJSON bool) error {
	cookies, err := c.LiveCookies(time.Now())
	if err != nil {
		return err
	}
	cookies = slices.DeleteFunc(cookies, func(c cookie.Stored) bool { return site != "" && c.Site != site })
	if len(cookies) == 0 {
		printLine(cmds.stderr, "Crawl %s has no cookies%s.", c.name, forSite(site))
	}
	out := bufio.NewWriter(cmds.stdout)
	encoder, rows := rawjson.NewEncoder(out), [][]string{{"SITE", "DOMAIN", "NAME", "PATH", "EXPIRES"}}
	for _, stored := range cookies {
		if line := newCookieLine(stored); !asJSON {
			rows = append(rows, line.cells())
		} else if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	writeRows(out, rows)
	return out.Flush()
}

func (cmds *storeCommands) clearCookies(c openedCrawl, site string, asJSON bool) error {
	removed, err := c.ClearCookies(time.Now(), site)
	if err != nil {
		return fmt.Errorf("no cookie was cleared: %w", err)
	}
	if asJSON {
		return rawjson.NewEncoder(cmds.stdout).Encode(map[string]int{"cleared": removed})
	}
	printLine(cmds.stdout, "Cleared %s of crawl %s%s.", human.Plural(int64(removed), "cookie"), c.name, forSite(site))
	return nil
}

func forSite(site string) string {
	if site == "" {
		return ""
	}
	return " for " + site
}
