package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/sweep"
)

func (cmds *storeCommands) sweepJobsCommand() *cobra.Command {
	var plan job.Plan
	command := &cobra.Command{
		Use:   "jobs FILTERS (--drop | --retry | --priority N | --undo N)",
		Short: "Drop, retry or reprioritise the jobs in a store's queue, also while it is served",
		Long: `Drop, retry or reprioritise the jobs in a store's queue, also while it is served.

Without --state, it is for failed and short jobs with --retry, and otherwise for pending ones.
It never touches a job that is running. After a kill, the same command carries on.`,
		Example: cmds.examples(`sweep jobs --project shop --arg 'url=*/calendar/*' --drop --dry-run`,
			`sweep jobs --spider suppliers --retry`,
			`sweep jobs --undo 3`),
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return cmds.sweepJobs(&plan) },
	}
	set := command.Flags()
	set.SortFlags = false
	for _, condition := range job.Conditions {
		set.Func(condition.Name, "only "+condition.Usage, func(value string) error { return plan.Add(condition, value) })
	}
	set.BoolVar(&plan.Drop, "drop", false, "give them up")
	set.BoolVar(&plan.Retry, "retry", false, "make them pending again, under the same ids")
	set.Func("priority", "give them the priority `N`", func(value string) error {
		priority, err := job.ParsePriority(value)
		plan.Priority = &priority
		return err
	})
	set.Int64Var(&plan.Undo, "undo", 0, "take back the drops or the priorities of sweep `N`")
	set.BoolVar(&plan.All, "all", false, "allow a drop with no filter")
	addSweepFlags(set, &plan.Reason, &plan.Dry)
	return command
}

func (cmds *storeCommands) sweepJobs(plan *job.Plan) error {
	if err := plan.Normalize(); err != nil {
		return &crawl.UsageError{Err: err}
	}
	at, err := store.Locate(cmds.stores.common())
	if err != nil {
		return err
	}
	jobs, err := queue.Open(at)
	if errors.Is(err, queue.ErrNoQueue) {
		return crawl.Usagef("%s has no job queue; give the --store that the server has", at)
	}
	if err != nil {
		return err
	}
	defer jobs.Close()
	if err := checkJobSweeps(jobs, append(slices.Clone(plan.Sweeps), plan.Undo)); err != nil {
		return err
	}
	var s sweep.Result[*job.Job]
	err = cmds.runSweep("job", func(ctx context.Context, report func(sweep.Progress)) (_ sweep.Progress, err error) {
		s, err = jobs.Sweep(ctx, plan, report)
		return s.Progress, err
	})
	if err != nil {
		return err
	}
	cmds.printSweepSummary("job", plan.Action(), s.Progress)
	if plan.Dry {
		for _, j := range s.Examples {
			printLine(cmds.stdout, "  %-7s  %.40s  %s  %s", j.State, j.ID, j.Project, j.Spider)
		}
	} else if (plan.Drop || plan.Priority != nil && !plan.Retry) && s.Changed > 0 {
		fmt.Fprintln(cmds.stdout, "To undo it:", cmds.hints.commandLine("sweep", "jobs", "--undo", strconv.FormatInt(s.ID, 10)))
	}
	return nil
}

// checkJobSweeps rejects the number of a sweep that does not exist, which is most likely a typo.
func checkJobSweeps(jobs *queue.Queue, numbers []int64) error {
	latest, err := jobs.Sweeps(math.MaxInt64, 1)
	for _, n := range numbers {
		if err == nil && n != 0 && (len(latest) == 0 || n > latest[0].ID) {
			err = crawl.Usagef("there is no sweep %d; the dashboard lists those that there are", n)
		}
	}
	return err
}
