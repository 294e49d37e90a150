package cli

import (
	"io"
	"log/slog"

	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/spf13/pflag"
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
func (a *app) newDisplay() *display {
	d := newDisplay(a.stderr)
	if d.log, d.logsMessages = a.logging.logger(d), a.logging.asJSON; a.logging.asJSON {
		d.terminal = nil
	}
	return d
}
