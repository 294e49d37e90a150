package cli

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// specFlags gives, for each flag of the schedule command, the parameter that it becomes.
var specFlags = []struct{ name, param, usage string }{
	{"priority", "priority", "start it before jobs with a lower priority `N` (default 0)"},
	{"version", "_version", "`NAME` of the project's version (default the latest when it starts)"},
	{"id", "jobid", "give the job this `ID` (default a random one)"},
	{"max-time", "_max_time", "stop it, as failed, after the time `D`"},
	{"name", "_crawl", "work this `CRAWL` of the store (default one of its own)"},
	{"window", "_window", "resume the crawl's window with this `LABEL`, or open it"},
	{"cron", "_cron", "run it again and again, by this `EXPRESSION`; with --name, each time as the next window"},
	{"zone", "_zone", "time `ZONE` of --cron, such as Europe/Berlin (default UTC)"},
	{"schedule", "_schedule", "`NAME` of the schedule, which replaces any that has it (default the crawl's, or PROJECT.SPIDER)"},
}

// scheduleSwitches is the same for the flags that take no value.
var scheduleSwitches = []struct{ name, param, usage string }{
	{"same-window", "_same_window", "with --cron and --name, go on with the crawl's current window each time"},
	{"paused", "_paused", "with --cron, add no job until the schedule is saved again without this, or resumed in the dashboard"},
}

func (cmds *clientCommands) scheduleCommand() *cobra.Command {
	var arguments, settings []string
	command := &cobra.Command{
		Use:   "schedule PROJECT SPIDER",
		Short: "Put a job in a server's queue, once or by cron",
		Long:  "Put a job in a server's queue, and print its id. It is on disk when this returns.",
		Example: cmds.examples(`schedule shop suppliers -a url=https://example.com/ --priority 5`,
			`schedule shop suppliers --cron '30 2 * * *' --zone Europe/Berlin --name nightly`),
		Args: argsBetween(2, 2),
	}
	set, params := command.Flags(), url.Values{}
	set.SortFlags = false
	set.StringArrayVarP(&arguments, "arg", "a", nil, "give the spider an argument, as `NAME=VALUE`; may be repeated")
	set.StringArrayVarP(&settings, "setting", "s", nil,
		"set an option of the crawl, or of Scrapy, as `KEY=VALUE`; may be repeated")
	reserved := []string{"project", "spider", "setting"}
	for _, f := range specFlags {
		reserved = append(reserved, f.param)
		set.Func(f.name, f.usage, func(value string) error {
			value, err := nonEmpty(value)
			params.Set(f.param, value)
			return err
		})
	}
	for _, f := range scheduleSwitches {
		reserved = append(reserved, f.param)
		set.BoolFunc(f.name, f.usage, func(value string) error {
			params.Set(f.param, value)
			return nil
		})
	}
	c := newClient(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		params["project"], params["spider"], params["setting"] = args[:1], args[1:], settings
		given, err := parseArguments(arguments)
		if err != nil {
			return err
		}
		for name, value := range given {
			if slices.Contains(reserved, name) {
				return crawl.Usagef("the server takes %s for itself; give the spider's argument another name", name)
			}
			params.Set(name, value)
		}
		return cmds.schedule(c, params)
	}
	return command
}

func (cmds *clientCommands) schedule(c *client, params url.Values) error {
	repeats := params.Has("_cron")
	if !repeats && slices.ContainsFunc([]string{"_zone", "_schedule", "_same_window", "_paused"}, params.Has) ||
		repeats && params.Has("jobid") {
		return crawl.Usagef("--zone, --schedule, --same-window and --paused go with --cron, and --id without")
	}
	if !repeats {
		scheduled, err := c.post("/schedule.json", params)
		if err == nil {
			fmt.Fprintln(cmds.stdout, human.Printable(scheduled.JobID))
		}
		return err
	}
	saved, err := c.post("/addschedule.json", params)
	if err != nil {
		return err
	}
	if s := saved.Schedule; s.Paused {
		printLine(cmds.stdout, "Schedule %s is paused.", s.Name)
	} else {
		printLine(cmds.stdout, "Schedule %s is next due at %s.", s.Name, s.Next.Format(timeWithOffset))
	}
	if saved.Warning != "" {
		printLine(cmds.stderr, "Warning: %s.", saved.Warning)
	}
	return nil
}

const timeWithOffset = "2006-01-02 15:04:05 -07:00"
