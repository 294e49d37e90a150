package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sweep"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/text/units"
)

type sweepFlags struct {
	rule               sweep.Rule
	name, reason, file string
	dry                bool
}

func (f *sweepFlags) addShared(command *cobra.Command) {
	addFilterFlags(command.Flags(), &f.rule.Selector)
	addSweepFlags(command.Flags(), &f.reason, &f.dry)
}

func addSweepFlags(set *pflag.FlagSet, reason *string, dry *bool) {
	set.StringVar(reason, "reason", "", "`TEXT` to record with the sweep")
	set.BoolVar(dry, "dry-run", false, "give a count and examples, and change nothing")
}

func (cmds *storeCommands) sweepCommand() *cobra.Command {
	var f sweepFlags
	requests := &cobra.Command{
		Use:   "requests [--name CRAWL] FILTERS (--drop | --retry | --priority N)",
		Short: "Drop, retry or reprioritise a crawl's requests, also while it runs",
		Long: `Drop, retry or reprioritise a crawl's requests, also while it runs.

Without --state, it is for failed requests with --retry or --category, and otherwise for pending ones.
It never touches a request in flight. After a kill, the same command carries on.`,
		Example: cmds.examples(
			`sweep requests --url '*/calendar/*' --drop --dry-run`,
			`sweep requests --label detail --priority 5`,
			`sweep requests --sweep 3 --retry     # undoes the drops of sweep 3`,
			`sweep requests --rules nightly.yaml`),
		Args: argsBetween(0, 0),
		RunE: func(*cobra.Command, []string) error { return cmds.sweep(&f) },
	}
	f.addShared(requests)
	set := requests.Flags()
	set.BoolVar(&f.rule.Drop, "drop", false, "give them up; they are not accepted again in this window")
	set.BoolVar(&f.rule.Retry, "retry", false, "make them pending, with fresh attempts")
	set.Func("priority", "give them the priority `N`", func(value string) error {
		n, err := units.ParseInt(value)
		f.rule.Priority = &n
		return err
	})
	set.BoolVar(&f.rule.All, "all", false, "allow a drop with no filter")
	set.StringVar(&f.file, "rules", "", "apply the rules in this YAML `FILE`, in order")
	set.StringVar(&f.name, "name", "", "the `CRAWL`, if the store holds several")

	command := &cobra.Command{
		Use: "sweep", Short: "Change many requests or jobs at once, safely", Example: requests.Example, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return crawl.Usagef("say what to sweep: %s sweep requests, or %[1]s sweep jobs", cmds.program)
		},
	}
	command.AddCommand(requests, cmds.sweepJobsCommand())
	return command
}

func (f *sweepFlags) rules() ([]*sweep.Rule, string, error) {
	if f.file == "" {
		if err := f.rule.Check("--"); err != nil {
			return nil, "", &crawl.UsageError{Err: err}
		}
		return []*sweep.Rule{&f.rule}, f.reason, nil
	}
	if f.rule.String() != "" || f.rule.All {
		return nil, "", crawl.Usagef("--rules takes no other filter or action; put those in the file")
	}
	rules, reason, err := sweep.Load(f.file)
	return rules, cmp.Or(f.reason, reason), err
}

func (cmds *storeCommands) sweep(f *sweepFlags) error {
	rules, reason, err := f.rules()
	if err != nil {
		return err
	}
	var args []string
	if f.name != "" {
		args = []string{f.name}
	}
	return cmds.stores.withCrawl(args, func(c openedCrawl) error {
		for i, rule := range rules {
			if err := c.checkNames(&rule.Selector); err != nil && f.file == "" {
				return err
			} else if err != nil { // only a warning: a rules file is reused for windows that may lack some of its labels
				fmt.Fprintf(cmds.stderr, "%s: rule %d: %v\n", cmds.program, i+1, err)
			}
		}
		plan := sweep.NewPlan(rules)
		plan.Reason, plan.DryRun = reason, f.dry
		var result sweep.RequestResult
		err := cmds.runSweep("request", func(ctx context.Context, report func(sweep.Progress)) (_ sweep.Progress, err error) {
			result, err = sweep.Requests(ctx, c, plan, report)
			return result.Progress, err
		})
		if err != nil {
			return err
		}
		return cmds.reportSweep(c, rules, result, f.dry)
	})
}

func describeAction(a sweep.Action) string {
	switch {
	case a.Drop:
		return "dropped"
	case a.Retry:
		return "made pending again"
	}
	return "given priority " + strconv.Itoa(*a.Priority)
}

func (cmds *storeCommands) reportSweep(c openedCrawl, rules []*sweep.Rule, r sweep.RequestResult, dry bool) error {
	what := "changed"
	if len(rules) == 1 {
		what = describeAction(rules[0].Action)
	}
	cmds.printSweepSummary("request", what, r.Progress)
	var dropped, retried bool
	for i, rule := range rules {
		if len(rules) > 1 {
			printLine(cmds.stdout, "  rule %d: %s %s", i+1, human.Number(r.ByRule[i]), describeAction(rule.Action))
		}
		dropped, retried = dropped || rule.Drop && r.Changed > 0, retried || rule.Retry && r.Changed > 0
	}
	if dry {
		for _, e := range r.Examples {
			printLine(cmds.stdout, "  %-7s  %s  %.200s", e.Request.State, e.Request.Label, e.Request.URL)
		}
		return nil
	}
	if dropped {
		undo := cmds.hints.commandLine("retry", c.name, "--sweep", strconv.FormatInt(r.ID, 10))
		printLine(cmds.stdout, "To undo the drop: %s", undo)
	}
	status, err := c.status()
	if retried && status.State != crawl.Running {
		printLine(cmds.stdout, "Run the crawl command to carry on.")
	}
	return err
}
