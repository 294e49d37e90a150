package cli

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
)

func (cmds *clientCommands) cancelCommand() *cobra.Command {
	var project, signal string
	var schedule bool
	command := &cobra.Command{
		Use:     "cancel JOB",
		Short:   "Cancel a server's job, or remove a schedule",
		Long:    "Take a pending job out of the queue, or ask a running one to stop. A second cancel stops it at once.",
		Example: cmds.examples(`cancel 6487ec79947edab326d6db28a2d86511`, `cancel --schedule nightly`),
		Args:    argsBetween(1, 1),
	}
	c := newClient(command)
	command.Flags().StringVar(&project, "project", "", "`NAME` of the job's project, if several have a job with that id")
	command.Flags().StringVar(&signal, "signal", "INT", "`NAME` of the signal for a running job")
	command.Flags().BoolVar(&schedule, "schedule", false, "remove the cron schedule with this name; its jobs stay")
	command.RunE = func(_ *cobra.Command, args []string) error {
		if schedule {
			_, err := c.post("/delschedule.json", url.Values{"schedule": args})
			if err == nil {
				fmt.Fprintln(cmds.stdout, "The schedule was removed.")
			}
			return err
		}
		j, err := c.find(args[0], project)
		if err != nil {
			return err
		}
		cancelled, err := c.post("/cancel.json", url.Values{
			"project": {j.Project}, "job": args, "signal": {strings.TrimPrefix(strings.ToUpper(signal), "SIG")},
		})
		switch {
		case err != nil:
			return err
		case cancelled.Prevstate == nil:
			fmt.Fprintln(cmds.stdout, "The job had already ended.")
		case *cancelled.Prevstate == "running":
			fmt.Fprintln(cmds.stdout, "The job was sent the signal.")
		default:
			fmt.Fprintln(cmds.stdout, "The job was taken out of the queue.")
		}
		return nil
	}
	return command
}
