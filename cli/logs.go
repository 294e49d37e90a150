package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

func (cmds *clientCommands) logsCommand() *cobra.Command {
	var project string
	var follow bool
	command := &cobra.Command{
		Use:   "logs JOB",
		Short: "Print the log of a server's job",
		Long: `Print a job's log.
With -f it goes on until the job ends, and exits 0 if that succeeded, 3 if it fell short, and otherwise 1.`,
		Example: cmds.examples(`logs -f "$(` + cmds.program + ` schedule shop suppliers)"`),
		Args:    argsBetween(1, 1),
	}
	c := newClient(command)
	command.Flags().BoolVarP(&follow, "follow", "f", false, "wait for the job to start, and print its log as it grows")
	command.Flags().StringVar(&project, "project", "", "`NAME` of the job's project, if several have a job with that id")
	command.RunE = func(_ *cobra.Command, args []string) error { return cmds.logs(c, args[0], project, follow) }
	return command
}

func (cmds *clientCommands) logs(c *client, id, project string, follow bool) error {
	out := cmds.stdout
	if asTerminal(out) != nil {
		out = printableLines{out}
	}
	const retryPeriod = time.Minute // for a server that is restarting
	var offset int64
	for lastSuccess := (time.Time{}); ; time.Sleep(250 * time.Millisecond) {
		// The state is read before the log, so that the log is complete if the state says that the job has ended.
		j, err := c.find(id, project)
		if err == nil && j.LogURL != nil {
			err = c.copyLog(out, *j.LogURL, &offset)
		}
		switch {
		case err != nil && time.Since(lastSuccess) < retryPeriod:
			continue
		case err != nil:
			return err
		case j.LogURL == nil && j.PID == 0 && j.Outcome == nil && follow:
		case j.LogURL == nil && j.Cleared:
			return errors.New("the log has been deleted, by the server's --keep")
		case j.LogURL == nil && len(j.Starts) > 0:
			return fmt.Errorf("this server does not have the log; the job ran on %s", j.Node)
		case j.LogURL == nil:
			return fmt.Errorf("the job is %s, and has no log. %s", j.State, j.Reason)
		case !follow || j.State == job.Succeeded.String():
			return nil
		case j.Outcome != nil:
			printLine(cmds.stderr, "The job's outcome is %s: %s", j.State, j.Reason)
			if j.State == job.Short.String() {
				return exitCode(exitShort)
			}
			return exitCode(exitFailed)
		}
		lastSuccess = time.Now()
	}
}

func (c *client) copyLog(out io.Writer, path string, offset *int64) error {
	response, err := c.send(http.MethodGet, (&url.URL{Path: path}).EscapedPath(),
		http.Header{"Range": {fmt.Sprintf("bytes=%d-", *offset)}}, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code == http.StatusRequestedRangeNotSatisfiable: // nothing is new
		return nil
	case code == http.StatusOK: // a proxy has ignored the range
		_, _ = io.CopyN(io.Discard, response.Body, *offset)
	case code != http.StatusPartialContent:
		return fmt.Errorf("the server answered %s for the log", response.Status)
	}
	n, err := io.Copy(out, response.Body)
	*offset += n
	return err
}

// printableLines keeps control characters in a job's log from reaching a terminal.
type printableLines struct{ io.Writer }

func (w printableLines) Write(p []byte) (int, error) {
	lines := strings.Split(string(p), "\n")
	for i, line := range lines {
		lines[i] = human.Printable(line)
	}
	_, err := io.WriteString(w.Writer, strings.Join(lines, "\n"))
	return len(p), err
}
