package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/options"
)

// version returns dogged's version with the build details that a bug report needs.
func version() string {
	details := fmt.Sprintf("%s %s/%s", runtime.Version(), runtime.GOOS, runtime.GOARCH)
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				details += fmt.Sprintf(", commit %.12s", setting.Value)
			} else if setting.Key == "vcs.modified" && setting.Value == "true" {
				details += ", modified"
			}
		}
	}
	return options.Version + " (" + details + ")"
}

func versionCommand(out console) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print dogged's version, and how this program was built",
		Example: out.examples(`version`),
		Args:    cobra.NoArgs,
		Run:     func(*cobra.Command, []string) { fmt.Fprintln(out.stdout, "dogged", version()) },
	}
}
