package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/linkcheck"
	"github.com/dogged-crawler/dogged/internal/linkcheck/report"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

func checkCommand(out console, stores *storeSet) *cobra.Command {
	command := &cobra.Command{
		Use:   "check FILE|FOLDER|GLOB|URL|-...",
		Short: "Check the links in files or on a site",
		Long: `Check the links in HTML, Markdown, reStructuredText and plain text, on a page, or on the pages of a sitemap.
The sources of a site follow the rules of its generator, such as MkDocs or Sphinx, which is known by its config file.

A host that limits its rate is waited for while the others finish. Successes are remembered for a day.
It exits 1 if a link is broken, 3 if a limit or a timeout left some unanswered, and 2 if it could not run.`,
		Example: out.examples(
			`check README.md docs`,
			`check public --offline --root-dir public`,
			`check https://example.com/ --recursive --max-time 10m --format junit -o links.xml`),
	}
	set := command.Flags()
	set.SortFlags = false
	config := set.StringP("config", "c", "",
		"read options from this YAML `FILE`, or lychee's TOML (default "+linkcheck.DefaultConfig+" and lychee.toml, if they are there)")
	// The values are parsed later, because they override the config file, and because an error from pflag would quote any
	// password in them.
	var given []checkFlag
	for _, s := range slices.Concat(linkcheck.Settings, linkcheck.LycheeFlags) {
		addSetting(set, s, func(value string) error {
			given = append(given, checkFlag{s, value})
			return nil
		})
		set.Lookup(s.Name).Hidden = s.Usage == ""
	}
	web := &crawlFlags{}
	web.addCredentials(set)
	web.addSettings(set, linkcheck.WebSettings)
	command.RunE = func(_ *cobra.Command, args []string) error {
		o, err := checkOptions(*config, given, web)
		if err == nil {
			o.Web.Store = stores.common()
			if len(args) > 0 {
				o.Inputs = args
			}
			err = check(out, o)
		}
		if err == nil || errors.As(err, new(exitCode)) {
			return err
		}
		return &crawl.UsageError{Err: err} // exit code 1 is reserved for bad links
	}
	return command
}

// checkOptions reads the config file and then applies the flags, which override it.
func checkOptions(config string, given []checkFlag, web *crawlFlags) (*linkcheck.Options, error) {
	o := linkcheck.NewOptions()
	flags, err := web.options()
	err = errors.Join(err, o.ReadConfig(config))
	for _, flag := range given {
		if setErr := flag.setting.Set(o, flag.value); setErr != nil && !linkcheck.IsHarmless(setErr) {
			err = errors.Join(err, fmt.Errorf("--%s: %w", flag.setting.Name, setErr))
		}
	}
	o.Web = flags.Merge(o.Web)
	return o, err
}

// checkFlag is a flag from the command line whose value has not been parsed yet.
type checkFlag struct {
	setting linkcheck.Setting
	value   string
}

func check(out console, o *linkcheck.Options) error {
	if len(o.Inputs) == 0 {
		return fmt.Errorf("name what to check, as in: %s check README.md docs; - is standard input", out.program)
	}
	defer runtime.KeepAlive(make([]byte, 4*heapFloor)) // ballast; see heapFloor
	display := newDisplay(out.stderr)
	ctx, signalled := watchSignals(display, "Stopping, to report what is known.")
	lastPrinted := time.Now()
	result, err := linkcheck.Run(ctx, o, linkcheck.Hooks{
		Stdin:  os.Stdin,
		Notify: func(text string) { display.printLine("%s", text) },
		Progress: func(p linkcheck.Progress) {
			if now := time.Now(); display.terminal != nil {
				display.setLive(progressBar(p) + " " + checkProgress(p, now))
			} else if now.Sub(lastPrinted) > 30*time.Second {
				display.printLine("%s %s", human.Clock(now), checkProgress(p, now))
				lastPrinted = now
			}
		},
	})
	display.setLive("")
	code := signalled()
	if err == nil && o.DryRun { // the diff has standard output to itself, so that it can be applied
		_, err = io.WriteString(out.stdout, result.Diff)
		err = cmp.Or(err, report.Write(out.stderr, result, o))
	} else if err == nil {
		err = report.Write(out.stdout, result, o)
	}
	if err != nil && code == 0 {
		return err
	}
	if code != 0 {
		return code
	}
	switch badLinks, unanswered := result.Failures(); {
	case badLinks:
		return exitCode(exitFailed)
	case unanswered:
		return exitCode(exitShort)
	}
	return nil
}

func progressBar(p linkcheck.Progress) string {
	const width = 24
	filled := int(width * p.Done / max(p.Total, 1))
	return "[" + strings.Repeat("#", filled) + strings.Repeat("-", width-filled) + "]"
}

func checkProgress(p linkcheck.Progress, now time.Time) string {
	return fmt.Sprintf("%s of %s URLs%s", human.Number(p.Done), human.Number(p.Total), describePauses(p.Paused, now))
}
