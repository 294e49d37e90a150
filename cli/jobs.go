package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

func (cmds *clientCommands) jobsCommand() *cobra.Command {
	var asJSON, schedules bool
	var limit int
	command := &cobra.Command{
		Use:   "jobs [JOB] [FILTERS]",
		Short: "List a server's jobs",
		Long: `List a server's jobs: those that run, the pending ones in the order they will start, and the last to end.
With an id or a filter, it lists those that match, newest first.`,
		Example: cmds.examples(`jobs`, `jobs --project shop --state failed --json`, `jobs --schedules`),
		Args:    argsBetween(0, 1),
	}
	set, params := command.Flags(), url.Values{}
	set.SortFlags = false
	for _, condition := range job.Conditions {
		set.Func(condition.Name, "only "+condition.Usage, func(value string) error {
			params.Add(condition.Name, value)
			return new(job.Filter).Add(condition, value)
		})
	}
	set.IntVar(&limit, "limit", 100, "list at most `N` that match, or N pending and N finished")
	set.BoolVar(&schedules, "schedules", false, "list the cron schedules instead")
	set.BoolVar(&asJSON, "json", false, "print JSON Lines")
	c := newClient(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		endpoint := "/jobs.json"
		if schedules {
			endpoint = "/listschedules.json"
		}
		params["job"], params["limit"] = args, []string{strconv.Itoa(limit)}
		found, err := c.get(endpoint, params)
		switch {
		case err != nil:
			return err
		case schedules:
			return printList(cmds.console, found.Schedules, asJSON, "schedule", scheduleHeader, scheduleRow)
		}
		return printList(cmds.console, found.Jobs, asJSON, "job", jobHeader, jobRow)
	}
	return command
}

func printList[T any](out console, all []T, asJSON bool, noun string, header []string, row func(T) []string) error {
	rows, encoder := [][]string{header}, rawjson.NewEncoder(out.stdout)
	for _, one := range all {
		if !asJSON {
			rows = append(rows, row(one))
		} else if err := encoder.Encode(one); err != nil {
			return err
		}
	}
	writeRows(out.stdout, rows)
	if len(all) == 0 {
		fmt.Fprintf(out.stderr, "There is no such %s.\n", noun)
	}
	return nil
}

var jobHeader = []string{"JOB", "PROJECT", "SPIDER", "STATE", "PRIORITY", "PAGES", "ITEMS", "SINCE", "REASON"}

func jobRow(j listedJob) []string {
	return []string{
		j.ID, j.Project, j.Spider, j.State, fmt.Sprint(j.Priority), human.Number(j.Counts.Pages), human.Number(j.Counts.Items),
		human.Clock(cmp.Or(j.Ended, j.Started, j.Scheduled)), fmt.Sprintf("%.100s", j.Reason),
	}
}

var scheduleHeader = []string{"SCHEDULE", "PROJECT", "SPIDER", "CRON", "ZONE", "NEXT", "SKIPPED"}

func scheduleRow(s job.ScheduleEntry) []string {
	next := s.Next.Format(timeWithOffset)
	if s.Paused {
		next = "paused"
	}
	return []string{s.Name, s.Project, s.Spider, s.Cron, s.Zone, next, human.Number(s.Skipped)}
}
