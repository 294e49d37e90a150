package cli

import (
	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/spider/spiderfile"
)

func schemaCommand(out console) *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of spider files",
		Example: out.examples(`schema > ` + spiderfile.SchemaFile),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := out.stdout.Write(spiderfile.Schema())
			return err
		},
	}
}
