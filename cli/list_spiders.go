package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/project"
	"github.com/dogged-crawler/dogged/internal/spider/bridge"
)

func (cmds *spiderCommands) listSpidersCommand() *cobra.Command {
	return &cobra.Command{
		Use: project.ListCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			spiders := map[string]job.Spider{}
			for _, s := range cmds.spiders.builtIn {
				compiled, err := bridge.Compile(s)
				if err != nil {
					return err
				}
				spiders[s.Name] = project.Describe(compiled)
			}
			reporter := *cmds.job
			*cmds.job = jobReporter{} // so that no final report overwrites the list
			return reporter.writeReport(json.Marshal(spiders))
		},
	}
}
