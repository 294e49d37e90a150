package cli

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/runner"
	"github.com/dogged-crawler/dogged/internal/s3"
)

type exportFlags struct {
	outputs   []string
	endpoint  string
	overwrite bool
}

func (a *app) exportCommand() *cobra.Command {
	var flags exportFlags
	command := &cobra.Command{
		Use:   "export [CRAWL] -o FEED",
		Short: "Write a crawl's items out, in any format",
		Long: `Write the items that a crawl has committed, also while it runs.

A file is written under a hidden name and then takes the place of any that has its name,
so a reader sees the old one or the new one, whole.`,
		Example: a.examples(`export -o items.parquet`, `export suppliers -o 'phones.csv#fields=name,phone'`, `export -o - | head`),
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(flags.outputs) == 0 {
				return crawl.Usagef("say where the items go, as in: -o items.csv")
			}
			return a.withCrawl(args, func(c opened) error { return a.export(c, flags) })
		},
	}
	command.Flags().StringArrayVarP(&flags.outputs, "output", "o", nil, "write to this `FEED`: "+feedKinds+"; may be repeated")
	command.Flags().StringVar(&flags.endpoint, "s3-endpoint", "", "`URL` of the "+runner.S3EndpointUsage)
	command.Flags().BoolVar(&flags.overwrite, "overwrite", false, "replace a file even if it is one of the crawl's feeds")
	return command
}

func (a *app) export(c opened, flags exportFlags) error {
	status, err := c.status()
	if err != nil {
		return err
	}
	var specs []feed.Spec
	for _, text := range flags.outputs {
		spec, err := feed.Parse(text)
		if err != nil {
			return &crawl.UsageError{Err: err}
		}
		specs = append(specs, spec.For(c.name, status.Window))
	}
	config := feed.Config{
		Store: c, Home: string(c.folder), Overwrite: flags.overwrite, Stdout: a.stdout, Log: slog.New(slog.DiscardHandler),
	}
	if slices.ContainsFunc(specs, feed.Spec.NeedsS3) {
		if config.S3, err = s3.New(flags.endpoint); err != nil {
			return &crawl.UsageError{Err: err}
		}
		defer config.S3.Close()
	}
	counts, err := feed.Export(specs, config)
	for i, count := range counts {
		fmt.Fprintf(a.stderr, "Exported %s to %s.\n", plural(count, "item"), printable(specs[i].String()))
	}
	return err
}
