package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/spiderfile"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/text/secret"
)

func (cmds *spiderCommands) tryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "try SPIDER.yaml [URL|FILE]",
		Short: "Print what a spider makes of one page",
		Long: `Print the items and links that a spider makes of one page, and the selectors that matched nothing.

The page is fetched as a crawl would fetch it, or read from a saved file. By default it is the first seed.
Nothing is stored. It exits 1 if the page would fail.`,
		Example: cmds.examples(`try shop.yaml`, `try shop.yaml https://shop.example.com/product/7 --as detail`,
			`try shop.yaml saved.html --as detail --json`),
		Args: argsBetween(0, 2),

		ValidArgsFunction: cmds.spiders.complete,
	}
	if len(cmds.spiders.builtIn) > 0 {
		command.Use = "try [" + strings.Join(cmds.spiders.names(), "|") + "|SPIDER.yaml] [URL|FILE]"
	}
	set, flags := command.Flags(), &crawlFlags{}
	var sample run.Sample
	set.SortFlags = false
	set.StringVar(&sample.Label, "as", "", "read the page under this `LABEL` (default start)")
	data := set.String("data", "", "what its request carries, as a `JSON` object")
	asJSON := set.Bool("json", false, "print one JSON object")
	flags.addContent(set, "for a URL, add the page's main content and metadata, as `markdown|text`")
	flags.addRender(set)
	set.StringVar(&flags.screenshot, "screenshot", "", "save a picture of a rendered page, as it was read or as it failed, in this PNG `FILE`")
	flags.addArguments(set)
	flags.addCached(set)
	flags.addForOnePage(set)
	cmds.logging.addVerbose(set)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if *data != "" {
			var object map[string]json.RawMessage
			if err := json.Unmarshal([]byte(*data), &object); err != nil {
				return crawl.Usagef(`--data is a JSON object, as in '{"city":"Bonn"}': %w`, err)
			}
			sample.Data, _ = rawjson.Marshal(object) // cannot fail, since the object was just parsed from JSON
		}
		trial, err := cmds.try(args, flags, sample)
		if err != nil {
			return err
		}
		if *asJSON {
			err = rawjson.NewEncoder(cmds.stdout).Encode(newTriedPage(trial))
		} else {
			printTrial(cmds.stdout, trial)
		}
		if trial.Err != nil {
			return fmt.Errorf("the page would fail: %w", trial.Err)
		}
		return err
	}
	return command
}

func (cmds *spiderCommands) try(args []string, flags *crawlFlags, sample run.Sample) (*run.Trial, error) {
	// A program with one spider may be given only the page.
	if names := cmds.spiders.names(); len(names) == 1 && len(args) == 1 && args[0] != names[0] && !spiderfile.IsFile(args[0]) {
		args = []string{names[0], args[0]}
	}
	spider, err := cmds.spiders.findWithFlags(args[:min(len(args), 1)], flags)
	if err != nil {
		return nil, err
	}
	switch {
	case flags.cached && len(args) < 2:
		return nil, crawl.Usagef("--cached needs the page's URL")
	case flags.cached:
		if sample.Cached, err = cmds.stores.cachedPage(args[1], flags.cachedIn); err != nil {
			return nil, err
		}
	case len(args) == 2:
		if err := findSample(&sample, args[1]); err != nil {
			return nil, err
		}
	}
	return cmds.runTrial(spider, flags, sample)
}

func (cmds *spiderCommands) runTrial(spider *spider.Spider, flags *crawlFlags, sample run.Sample) (*run.Trial, error) {
	given, err := flags.options()
	if err != nil {
		return nil, err
	}
	display := cmds.logging.newDisplay(cmds.stderr)
	given.Log = display.log
	ctx, signalled := watchSignals(display, "Stopping.")
	var hooks run.Hooks
	var png []byte
	if flags.screenshot != "" {
		hooks.OnScreenshot = func(latest []byte) { png = latest }
		given.Retries = cmp.Or(given.Retries, options.Zero) // the first failure is the one to look at
	}
	trial, err := run.Try(ctx, spider, given, hooks, sample)
	if code := signalled(); code != 0 {
		return nil, code
	}
	if png != nil {
		err = errors.Join(err, os.WriteFile(flags.screenshot, png, 0o666))
	} else if flags.screenshot != "" && err == nil {
		err = crawl.Usagef("--screenshot is for a page that is rendered; give it render: true")
	}
	return trial, err
}

// findSample sets the sample's page from arg: a saved file, a URL, or a path such as /product/7. A path that is not a local
// file is taken to be on the spider's site.
func findSample(sample *run.Sample, arg string) (err error) {
	if info, err := os.Stat(arg); err != nil || info.IsDir() {
		sample.URL = arg
		if !strings.Contains(arg, "://") && !strings.HasPrefix(arg, "/") {
			return crawl.Usagef("%q is neither a file nor a URL; a URL starts with https:// or http://", secret.MaskURL(arg))
		}
		return nil
	}
	mediaType, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(arg)), ";")
	sample.Header = http.Header{"Content-Type": {mediaType}}
	sample.Saved, err = os.ReadFile(arg)
	return err
}
