package cli

import (
	"os"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/bridge"
	"github.com/dogged-crawler/dogged/internal/spider/spiderfile"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

func (a *app) spiderNames() (names []string) {
	for _, s := range a.spiders {
		names = append(names, s.Name)
	}
	return names
}

func (a *app) findSpider(args []string) (*spider.Spider, error) {
	switch {
	case len(args) == 0 && len(a.spiders) == 1:
		return bridge.Compile(a.spiders[0])
	case len(args) == 0 && len(a.spiders) > 1:
		return nil, crawl.Usagef("name one of the spiders: %s", strings.Join(a.spiderNames(), ", "))
	case len(args) == 0:
		return nil, crawl.Usagef("give a URL or a spider file, as in: %s crawl https://example.com/ -o pages.jsonl", a.program)
	}
	arg := args[0]
	for _, s := range a.spiders {
		if s.Name == arg {
			return bridge.Compile(s)
		}
	}
	if strings.Contains(arg, "://") {
		return spider.ForURL(arg, ""), nil
	}
	_, err := os.Stat(arg)
	switch {
	case isFile(arg) && strings.HasSuffix(arg, ".py"):
		return nil, crawl.Usagef("that is a Python file; for a Scrapy spider, run: %s scrapy runspider %s",
			a.program, shellWord(arg))
	// arg may name the project's folder.
	case isFile("scrapy.cfg") && !isFile(arg) && !spiderfile.IsFile(arg) && !strings.Contains(arg, "@"):
		return nil, crawl.Usagef("%q is neither a spider file nor a URL; for a spider of this Scrapy project, run: %s scrapy crawl %s",
			arg, a.program, arg)
	case err == nil || spiderfile.IsFile(arg):
		return spiderfile.Load(arg)
	case strings.Contains(arg, "@"): // do not quote the argument, which may hold a password
		return nil, crawl.Usagef("that is neither a file nor a URL; a URL starts with https:// or http://")
	case len(a.spiders) > 0:
		return nil, crawl.Usagef("%q is not a spider, a file or a URL; %s", arg, suggest.Hint(arg, a.spiderNames()))
	}
	return nil, crawl.Usagef("%q is neither a file nor a URL; for a site, write https://%s", arg, arg)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
