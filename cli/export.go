package cli

import (
	"cmp"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/sys/s3"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

type exportFlags struct {
	outputs   []string
	endpoint  string
	caBundle  string
	overwrite bool
	view      crawl.View
}

func (cmds *storeCommands) exportCommand() *cobra.Command {
	var flags exportFlags
	command := &cobra.Command{
		Use:   "export [CRAWL] -o FEED",
		Short: "Write a crawl's items out, in any format",
		Long: `Write the items that a crawl has committed, also while it runs: by default the latest observation of each.

A file is written under a hidden name and then takes the place of any that has its name,
so a reader sees the old one or the new one, whole.`,
		Example: cmds.examples(`export -o items.parquet`, `export suppliers -o 'phones.csv#fields=name,phone'`,
			`export --changes -o - | head`),
		Args: argsBetween(0, 1),

		ValidArgsFunction: cmds.stores.completeCrawl,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(flags.outputs) == 0 {
				return crawl.Usagef("say where the items go, as in: -o items.csv")
			}
			if v := flags.view; v.History && (v.Changes || v.Window != "") {
				return crawl.Usagef("--history covers every window; leave out --window and --changes")
			}
			return cmds.stores.withCrawl(args, func(c openedCrawl) error { return cmds.export(c, flags) })
		},
	}
	command.Flags().StringArrayVarP(&flags.outputs, "output", "o", nil, "write to this `FEED`: "+feedKinds+"; may be repeated")
	command.Flags().StringVar(&flags.endpoint, "s3-endpoint", "", "`URL` of the "+options.S3EndpointUsage)
	command.Flags().StringVar(&flags.caBundle, "ca-bundle", "", "PEM `FILE` of certificates to trust for a bucket or a webhook")
	command.Flags().BoolVar(&flags.overwrite, "overwrite", false, "replace a file even if it is one of the crawl's feeds")
	command.Flags().StringVar(&flags.view.Window, "window", "", "only the items of the window with this `LABEL`")
	command.Flags().BoolVar(&flags.view.History, "history", false, "each item once for every window that observed it")
	command.Flags().BoolVar(&flags.view.Changes, "changes", false,
		"what was added, changed or removed since the window before, in _change")
	return command
}

func (cmds *storeCommands) export(c openedCrawl, flags exportFlags) error {
	view, err := c.View(flags.view)
	if err != nil {
		return err
	}
	specs, err := c.exportSpecs(flags)
	if err != nil {
		return err
	}
	config := feed.Config{
		Store: view, Home: c.store.Home(), Overwrite: flags.overwrite, Stdout: cmds.stdout, Log: slog.New(slog.DiscardHandler),
		CABundle: flags.caBundle,
	}
	if slices.ContainsFunc(specs, feed.Spec.NeedsS3) {
		if config.S3, err = s3.NewClient(s3.Config{Endpoint: flags.endpoint, CABundle: flags.caBundle}); err != nil {
			return &crawl.UsageError{Err: err}
		}
		defer config.S3.Close()
	}
	done, err := feed.Export(specs, config)
	for _, d := range done {
		printLine(cmds.stderr, "Exported %s to %s.", human.Plural(d.Records, "item"), d.Spec.String())
	}
	if view.HasCollapsed() {
		printLine(cmds.stderr, "This window has far fewer items than the one before. "+
			"Before you act on the removals, check that the site was not showing a maintenance page.")
	}
	return err
}

func (c openedCrawl) exportSpecs(flags exportFlags) (specs []feed.Spec, _ error) {
	status, err := c.status()
	types, typesErr := c.ItemTypes()
	if err = cmp.Or(err, typesErr); err != nil {
		return nil, err
	}
	for _, text := range flags.outputs {
		spec, err := feed.Parse(text)
		if err = cmp.Or(err, spec.Check(types), spec.CheckView(flags.view)); err != nil {
			return nil, &crawl.UsageError{Err: err}
		}
		specs = append(specs, spec.Expand(c.name, cmp.Or(flags.view.Window, status.Window)))
	}
	return specs, nil
}
