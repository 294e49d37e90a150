package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/bridge"
	"github.com/dogged-crawler/dogged/internal/spider/spiderfile"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// spiderSet finds the spider that an argument names: one that is built into the program, a spider file or a URL.
type spiderSet struct {
	program string
	builtIn []*dogged.Spider
}

func (set spiderSet) names() (names []string) {
	for _, s := range set.builtIn {
		names = append(names, s.Name)
	}
	return names
}

func (set spiderSet) find(args []string) (*spider.Spider, error) {
	switch {
	case len(args) == 0 && len(set.builtIn) == 1:
		return bridge.Compile(set.builtIn[0])
	case len(args) == 0 && len(set.builtIn) > 1:
		return nil, crawl.Usagef("name one of the spiders: %s", strings.Join(set.names(), ", "))
	case len(args) == 0:
		return nil, crawl.Usagef("give a URL or a spider file, as in: %s crawl https://example.com/ -o pages.jsonl", set.program)
	}
	arg := args[0]
	for _, s := range set.builtIn {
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
			set.program, shellWord(arg))
	// arg may name the project's folder.
	case isFile("scrapy.cfg") && !isFile(arg) && !spiderfile.IsFile(arg) && !strings.Contains(arg, "@"):
		return nil, crawl.Usagef("%q is neither a spider file nor a URL; for a spider of this Scrapy project, run: %s scrapy crawl %s",
			arg, set.program, arg)
	case err == nil || spiderfile.IsFile(arg):
		return spiderfile.Load(arg)
	case strings.Contains(arg, "@"): // do not quote the argument, which may hold a password
		return nil, crawl.Usagef("that is neither a file nor a URL; a URL starts with https:// or http://")
	case len(set.builtIn) > 0:
		return nil, crawl.Usagef("%q is not a spider, a file or a URL; %s", arg, suggest.Hint(arg, set.names()))
	}
	return nil, crawl.Usagef("%q is neither a file nor a URL; for a site, write https://%s", arg, arg)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// findWithFlags is find for a command that has --content and --render.
func (set spiderSet) findWithFlags(args []string, flags *crawlFlags) (*spider.Spider, error) {
	switch {
	case flags.content == "" && !flags.render:
		return set.find(args)
	case len(args) > 0 && strings.Contains(args[0], "://"):
		s := spider.ForURL(args[0], flags.content)
		if flags.render {
			s.RenderAll()
		}
		return s, nil
	case flags.render:
		return nil, crawl.Usagef("--render is for a URL, which starts with https:// or http://; in a spider file, give a page render: true")
	}
	return nil, crawl.Usagef("--content is for a URL, which starts with https:// or http://; in a spider file, give a field such as "+
		"content: {content: %s}", flags.content)
}

// complete offers the program's own spiders, and lets the shell offer files.
func (set spiderSet) complete(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return set.names(), cobra.ShellCompDirectiveDefault
}
