package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/run"
)

func (cmds *spiderCommands) crawlCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "crawl URL|SPIDER.yaml",
		Short: "Start a crawl, or carry on with it",
		Long: `Start a crawl, or carry on with it: after a crash, a kill or Ctrl-C, run the same command again.

A URL is crawled on its host, at or below its folder, and gives an item for each HTML page.
Ctrl-C finishes the pages in flight. A second one exits at once.`,
		Example: cmds.examples(
			`crawl https://example.com/docs/ -o pages.jsonl`,
			`crawl https://example.com/docs/ --content markdown -o 'corpus/{path}.md'`,
			`crawl suppliers.yaml -a url=http://127.0.0.1:8000/ -o suppliers.csv`,
			`crawl shop.yaml --delay 1s --delay 'img.example.com=0' -o 'shop.csv#meta=false'`),
		Args: argsBetween(0, 1),

		ValidArgsFunction: cmds.spiders.complete,
	}
	if len(cmds.spiders.builtIn) > 0 {
		command.Use = "crawl [" + strings.Join(cmds.spiders.names(), "|") + "|URL|SPIDER.yaml]"
	}
	flags := addCrawlFlags(command.Flags())
	cmds.logging.addVerbose(command.Flags())
	cmds.logging.addFormat(command.Flags())
	command.RunE = func(_ *cobra.Command, args []string) error {
		return cmds.runSpider(args, flags, run.Run, (*runPrinter).summarise)
	}
	return command
}
