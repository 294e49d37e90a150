package cli

import (
	"io"
	"log/slog"

	"github.com/spf13/pflag"

	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// logFlags say how much is logged, and in which format.
type logFlags struct {
	verbosity int
	asJSON    bool
}

func (f *logFlags) addVerbose(set *pflag.FlagSet) {
	set.CountVarP(&f.verbosity, "verbose", "v", "log each request; -vv adds its headers, with secrets hidden")
}

func (f *logFlags) addFormat(set *pflag.FlagSet) {
	set.Func("log-format", "write the log as `text|json` (default text)", func(name string) error {
		f.asJSON = name == "json"
		return suggest.Check(name, []string{"text", "json"})
	})
}

func (f *logFlags) logger(out io.Writer) *slog.Logger {
	levels := []slog.Level{slog.LevelInfo, slog.LevelDebug, fetch.HeadersLevel}
	options := &slog.HandlerOptions{Level: levels[max(min(f.verbosity, 2), 0)]}
	if f.asJSON {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}

// newDisplay returns the display of a command that logs. In JSON, its messages are lines of the log too.
func (f *logFlags) newDisplay(stderr io.Writer) *display {
	d := newDisplay(stderr)
	d.log, d.logsMessages = f.logger(d), f.asJSON
	if f.asJSON {
		d.terminal = nil
	}
	return d
}
