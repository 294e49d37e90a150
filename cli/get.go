package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/extract/content"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/spider"
)

func (cmds *spiderCommands) getCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "get URL|FILE",
		Short: "Print one page as Markdown, or what a selector matches in it",
		Long: `Print a page's main content as Markdown or, with --select, each match of a selector.

The page is fetched as a crawl would fetch it, or read from a saved file. Nothing is stored.
It exits 1 if the page cannot be had, or if there is nothing to print.`,
		Example: cmds.examples(`get https://example.com/docs/intro`, `get saved.html --content text`,
			`get https://example.com/ --select 'a::attr(href)'`, `get https://app.example.com/ --render --select main`),
		Args: argsBetween(1, 1),
	}
	set, flags := command.Flags(), &crawlFlags{}
	set.SortFlags = false
	var selector *extract.Selector
	flags.addContent(set, "how to print a page or an element: `markdown|text` (default markdown)")
	const selectUsage = "print each match of this `SELECTOR`: CSS, XPath, $.json.path or jsonld:Type.path"
	set.Func("select", selectUsage, func(source string) (err error) {
		selector, err = extract.Compile(source)
		return err
	})
	render := set.Bool("render", false, "run the page's scripts in Chromium first")
	source := set.Bool("source", false, "print the page's own text, such as its HTML")
	flags.addCached(set)
	flags.addForOnePage(set)
	cmds.logging.addVerbose(set)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if *source && (selector != nil || flags.content != "") {
			return crawl.Usagef("--source prints the whole page; leave out --select and --content")
		}
		page, err := cmds.getPage(args[0], flags, *render)
		if err != nil {
			return err
		} else if *source {
			return cmds.printTexts([]string{strings.TrimSuffix(string(extract.New(page).Text()), "\n")})
		}
		texts, err := readPage(page, selector, cmp.Or(flags.content, content.Markdown))
		if err != nil {
			return err
		}
		return cmds.printTexts(texts)
	}
	return command
}

// getPage fetches or reads a page. A saved page has no URL.
func (cmds *spiderCommands) getPage(arg string, flags *crawlFlags, render bool) (*crawl.Response, error) {
	if flags.cached {
		return cmds.stores.cachedPage(arg, flags.cachedIn)
	}
	var sample run.Sample
	if err := findSample(&sample, arg); err != nil {
		return nil, err
	}
	s := spider.ForFetching(arg, render)
	switch {
	case sample.Saved != nil && !render:
		return &crawl.Response{Header: sample.Header, Body: sample.Saved}, nil
	case sample.Saved != nil:
		s = spider.ForRenderingFile(arg)
	case !strings.Contains(arg, "://"):
		return nil, crawl.Usagef("there is no file %s", arg)
	}
	trial, err := cmds.runTrial(s, flags, run.Sample{})
	if err != nil {
		return nil, err
	}
	if sample.Saved != nil {
		trial.Page.URL = ""
	}
	return trial.Page, nil
}

// readPage returns the main content or, given a selector, the content or value of each match.
func readPage(page *crawl.Response, selector *extract.Selector, format content.Format) (texts []string, _ error) {
	document, mediaType := extract.New(page), extract.MediaType(page.Header)
	nodes := []extract.Node{document.Root()}
	switch {
	case selector != nil:
		if nodes = selector.All(nodes[0]); len(nodes) == 0 {
			return nil, cmp.Or(document.Err(), fmt.Errorf("nothing matches %s", selector))
		}
	case mediaType != "" && !extract.IsHTML(page.Header, page.Body):
		return nil, fmt.Errorf("the page is %s, and not HTML; --select reads JSON and XML", mediaType)
	}
	for _, n := range nodes {
		if found, err := n.Content(); err == nil && n.HoldsContent() {
			texts = append(texts, found.Render(format))
		} else {
			texts = append(texts, n.Text())
		}
	}
	if selector == nil && texts[0] == "" {
		return nil, cmp.Or(document.Err(), errors.New("the page has no text; if its scripts make that, pass --render"))
	}
	return texts, document.Err()
}

// printTexts prints each text on a line, or with a blank line between them if any has several lines.
func (cmds *spiderCommands) printTexts(texts []string) error {
	all := strings.Join(texts, "\n")
	if strings.Count(all, "\n") >= len(texts) {
		all = strings.Join(texts, "\n\n")
	}
	if asTerminal(cmds.stdout) != nil { // a page must not send escape sequences to the terminal
		all = controlCharacters.ReplaceAllString(all, "\uFFFD")
	}
	_, err := fmt.Fprintln(cmds.stdout, all)
	return err
}

var controlCharacters = regexp.MustCompile(`[^\P{Cc}\n\t]`)
