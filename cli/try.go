package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/human"
	"github.com/dogged-crawler/dogged/internal/runner"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

func (a *app) tryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "try SPIDER.yaml [URL|FILE]",
		Short: "Print what a spider makes of one page",
		Long: `Print the items and links that a spider makes of one page, and the selectors that matched nothing. Nothing is stored.

The page is fetched as a crawl would fetch it, or read from a saved file. By default it is the first seed.
It exits 1 if the page would fail.`,
		Example: a.examples(`try shop.yaml`, `try shop.yaml https://shop.example.com/product/7 --as detail`, `try shop.yaml saved.html --as detail --json`),
		Args:    takes(0, 2),
	}
	if len(a.spiders) > 0 {
		command.Use = "try [" + strings.Join(a.spiderNames(), "|") + "|SPIDER.yaml] [URL|FILE]"
	}
	set, flags := command.Flags(), &crawlFlags{}
	var sample runner.Sample
	set.SortFlags = false
	set.StringVar(&sample.Label, "as", "", "read the page under this `LABEL` (default start)")
	data := set.String("data", "", "what its request carries, as a `JSON` object")
	asJSON := set.Bool("json", false, "print one JSON object")
	flags.addArguments(set)
	flags.addCredentials(set)
	flags.addSettings(set, settingsNamed("retries", "timeout", "max-body", "user-agent", "proxy", "ca-bundle", "insecure", "chromium", "ignore-robots", "allow-private"))
	command.RunE = func(_ *cobra.Command, args []string) error {
		if *data != "" {
			var object map[string]json.RawMessage
			if err := json.Unmarshal([]byte(*data), &object); err != nil {
				return crawl.Usagef(`--data is a JSON object, as in '{"city":"Bonn"}': %w`, err)
			}
			sample.Data, _ = crawl.Marshal(object) // it has just been read
		}
		trial, err := a.try(args, flags, sample)
		if err != nil {
			return err
		}
		if *asJSON {
			err = jsonEncoder(a.stdout).Encode(trialJSON(trial))
		} else {
			printTrial(a.stdout, trial)
		}
		if trial.Err != nil {
			return fmt.Errorf("the page would fail: %w", trial.Err)
		}
		return err
	}
	return command
}

func (a *app) try(args []string, flags *crawlFlags, sample runner.Sample) (*runner.Trial, error) {
	if len(a.spiders) == 1 && len(args) == 1 && args[0] != a.spiders[0].Name && !isSpiderFile(args[0]) {
		args = []string{a.spiders[0].Name, args[0]}
	}
	spider, err := a.findSpider(args[:min(len(args), 1)])
	if err != nil {
		return nil, err
	}
	options, err := flags.options()
	if err != nil {
		return nil, err
	}
	if len(args) == 2 {
		if err := findSample(&sample, args[1]); err != nil {
			return nil, err
		}
	}
	display := newDisplay(a.stderr)
	options.Log = slog.New(slog.NewTextHandler(display, nil))
	ctx, signalled := watchSignals(display, "Stopping.")
	trial, err := runner.Try(ctx, spider, options, runner.Hooks{}, sample)
	if code := signalled(); code != 0 {
		return nil, code
	}
	return trial, err
}

// findSample takes a path that is no file for one on the spider's site.
func findSample(sample *runner.Sample, what string) (err error) {
	if info, err := os.Stat(what); err != nil || info.IsDir() {
		if sample.URL = what; !strings.Contains(what, "://") && !strings.HasPrefix(what, "/") {
			return crawl.Usagef("%q is neither a file nor a URL; a URL starts with https:// or http://", weburl.Redact(what))
		}
		return nil
	}
	mediaType, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(what)), ";")
	sample.Header = http.Header{"Content-Type": {mediaType}}
	sample.Saved, err = os.ReadFile(what)
	return err
}

type triedItem struct {
	Type   string          `json:"type"`
	Key    string          `json:"key"`
	Fields json.RawMessage `json:"fields"`
}

type triedRequest struct {
	URL      string          `json:"url"`
	Method   string          `json:"method"`
	Label    string          `json:"label"`
	Priority int             `json:"priority"`
	Body     string          `json:"body,omitempty"`
	Data     json.RawMessage `json:"data,omitempty"`
	Download bool            `json:"download,omitempty"`
	InScope  bool            `json:"in_scope"`
}

type triedPage struct {
	URL       string         `json:"url"`
	Label     string         `json:"label"`
	Items     []triedItem    `json:"items"`
	Requests  []triedRequest `json:"requests"`
	Unmatched []string       `json:"unmatched"`
	Error     string         `json:"error,omitempty"`
}

func trialJSON(t *runner.Trial) triedPage {
	page := triedPage{URL: t.Page.URL, Label: t.Page.Request.Label, Items: []triedItem{}, Requests: []triedRequest{}, Unmatched: t.Trace.Unmatched()}
	for _, item := range t.Items {
		page.Items = append(page.Items, triedItem{item.Type, item.Key, item.Fields})
	}
	for _, r := range t.Links {
		shown := triedRequest{r.URL, cmp.Or(r.Method, http.MethodGet), r.Label, r.Priority, string(r.Body), r.Data, r.Download, !t.OutOfScope[r]}
		if r.Label == crawl.SitemapLabel {
			shown.Data = nil
		}
		page.Requests = append(page.Requests, shown)
	}
	if t.Err != nil {
		page.Error = t.Err.Error()
	}
	return page
}

func printTrial(out io.Writer, t *runner.Trial) {
	say := func(format string, args ...any) { fmt.Fprintln(out, human.Printable(fmt.Sprintf(format, args...))) }
	heading := func(format string, args ...any) { fmt.Fprintln(out); say(format, args...) }
	page := trialJSON(t)
	say("%s, as %s", page.URL, page.Label)
	heading("%s", human.Plural(int64(len(page.Items)), "item"))
	for _, item := range page.Items {
		say("  %s %s", item.Type, item.Fields)
	}
	heading("%s", human.Plural(int64(len(page.Requests)), "link"))
	for _, r := range page.Requests {
		words := []string{r.Label, r.Method, r.URL, r.Body}
		if r.Data != nil {
			words = append(words, "with "+string(r.Data))
		}
		if !r.InScope {
			words = append(words, "(out of scope)")
		}
		say("  %s", strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" || word == http.MethodGet }), " "))
	}
	if len(page.Unmatched) == 0 {
		heading("Every selector that was tried matched.")
	} else {
		heading("Matched nothing:")
	}
	for _, selector := range page.Unmatched {
		say("  %s", selector)
	}
	for _, use := range t.Trace.Uses {
		if use.Matched > 0 && use.Matched < use.Tried {
			say("%s matched in %d of %d places.", use.Selector, use.Matched, use.Tried)
		}
	}
	for _, change := range t.Changes {
		if change.Value == nil {
			say("Counted: %s %+d", change.Name, change.Add)
		}
	}
}
