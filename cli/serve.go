package cli

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // schedules have time zones, and a minimal container has no zone database

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/server"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/text/units"
)

// serveFlags holds the flags' changes until the config file has been read, so that the flags override the file.
type serveFlags struct {
	set     *pflag.FlagSet
	changes []func(*server.Config)
}

func serveFlag[T any](f *serveFlags, name, usage string, parse func(string) (T, error), apply func(*server.Config, T)) {
	f.set.Func(name, usage, func(text string) error {
		value, err := parse(text)
		f.changes = append(f.changes, func(c *server.Config) { apply(c, value) })
		return err
	})
}

func (f *serveFlags) text(name, usage string, field func(*server.Config) *string) {
	serveFlag(f, name, usage, nonEmpty, func(c *server.Config, text string) { *field(c) = text })
}

func (f *serveFlags) toggle(name, usage string, field func(*server.Config) *bool) {
	f.set.BoolFunc(name, usage, func(text string) error {
		on, err := strconv.ParseBool(text)
		f.changes = append(f.changes, func(c *server.Config) { *field(c) = on })
		return err
	})
}

func parseCount(text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 30)
	if err != nil {
		return 0, errors.New("want a whole number")
	}
	return int(n), nil
}

func parseShare(text string) (job.Shares, error) {
	project, slots, named := strings.Cut(text, "=")
	if !named {
		project, slots = "", text
	}
	n, err := parseCount(slots)
	return job.Shares{project: n}, err
}

func serveCommand(out console, stores *storeSet, logging *logFlags) *cobra.Command {
	var file string
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run a job server, with Scrapyd's API and a dashboard",
		Long: `Run a job server: one queue for all projects, with Scrapyd's API and a dashboard.

An upload runs code, so any address but loopback needs DOGGED_USERNAME and DOGGED_PASSWORD.
Scrapyd's config files and variables are read too. After a kill, the same command carries on.`,
		Example: out.examples(`serve`, `serve --slots 8 --share 3 --python /srv/venv/bin/python`,
			`serve --listen :6800 --store postgres://db/crawls`),
		Args: cobra.NoArgs,
	}
	f := &serveFlags{set: command.Flags()}
	f.set.SortFlags = false
	f.text("listen", "`ADDRESS` to listen on, or unix:PATH (default 127.0.0.1:6800)",
		func(c *server.Config) *string { return &c.Listen })
	serveFlag(f, "slots", "run `N` jobs at once; 0 only takes them in (default 4 for each CPU)",
		parseCount, func(c *server.Config, n int) { c.Slots = n })
	serveFlag(f, "share", "while another project waits, let each have `N` slots; PROJECT=N sets it for one",
		parseShare, func(c *server.Config, share job.Shares) { maps.Copy(c.Shares, share) })
	f.text("python", "`PATH` of the Python, with Scrapy, that runs eggs (default python3)",
		func(c *server.Config) *string { return &c.Python })
	f.toggle("resume-eggs", "let eggs resume after a kill, unless DOGGED_RESUME is false",
		func(c *server.Config) *bool { return &c.ResumeEggs })
	f.toggle("separate-pace", "let each job pace its hosts by itself, and not share their limits and pauses with the others",
		func(c *server.Config) *bool { return &c.SeparatePace })
	f.text("webhook", "post each job that fails or falls short to this `URL` (default $DOGGED_WEBHOOK)",
		func(c *server.Config) *string { return &c.Webhook })
	f.text("logs", "`FOLDER` for the jobs' logs (default server/logs in the store)",
		func(c *server.Config) *string { return &c.Files.Logs })
	f.text("items", "`FOLDER` for the jobs' items (default server/items in the store)",
		func(c *server.Config) *string { return &c.Files.Items })
	serveFlag(f, "keep", "keep the logs, items and own crawls of only the last `N` jobs of each spider (default all)",
		parseCount, func(c *server.Config, n int) { c.Keep = n })
	serveFlag(f, "max-upload", "`SIZE` of the largest project (default 256MiB)",
		units.ParseSize, func(c *server.Config, n int) { c.MaxUpload = int64(n) })
	f.text("node", "`NAME` of this server (default the machine's)", func(c *server.Config) *string { return &c.Node })
	serveFlag(f, "lease", "on PostgreSQL, the time `D` within which others take over from a silent server (default 15s)",
		units.ParseDuration, func(c *server.Config, d time.Duration) { c.Lease = d })
	f.text("tls-cert", "serve HTTPS with the certificate in this `FILE`", func(c *server.Config) *string { return &c.TLSCert })
	f.text("tls-key", "`FILE` with the certificate's key", func(c *server.Config) *string { return &c.TLSKey })
	f.set.StringVar(&file, "config", "", "read this scrapyd.conf `FILE`, in place of the usual ones")
	command.RunE = func(*cobra.Command, []string) error { return serve(out, logging, stores.common(), file, f) }
	logging.addFormat(command.Flags())
	return command
}

func serve(out console, logging *logFlags, location, file string, flags *serveFlags) error {
	at, err := store.Locate(location)
	if err != nil {
		return err
	}
	config, notes, err := server.Load(at, file)
	if err != nil {
		return &crawl.UsageError{Err: err}
	}
	for _, change := range flags.changes {
		change(config)
	}
	display := logging.newDisplay(out.stderr)
	for _, note := range notes {
		display.printLine("Note: %s.", note)
	}
	config.Log = display.log
	ctx, signalled := watchSignals(display, "Stopping the running jobs, which start again first next time.")
	err = server.Serve(ctx, config, func(url string) {
		display.printLine("Serving the store %s, with %s, at:", at, human.Plural(int64(config.Slots), "slot"))
		fmt.Fprintln(out.stdout, url)
	})
	if code := signalled(); err == nil && code != 0 {
		return code
	}
	return err
}
